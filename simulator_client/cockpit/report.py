"""What a page is told about one step."""

import math
from base64 import b64encode
from contextlib import suppress

import cv2

from simulator_client import overlays
from simulator_client.governor import State
from simulator_client.pilots import Decision
from simulator_client.step import Step
from steering.errors import FrameError, SteeringError
from steering.frames import Pixels, to_image_file
from steering.view import View

CAMERA_WIDTH = 640  # pixels


class Reporter:
    def __init__(
        self, explain: overlays.Explainer | None, overhead: bool, recording: bool, by_hand: bool
    ) -> None:
        self._explain = explain
        self._view = View() if overhead else overlays.GUESSED_VIEW
        self._setup = {"recording": recording, "byHand": by_hand, "hasModel": explain is not None}

    def report(self, step: Step | None, advice: Decision | None) -> dict[str, object]:
        """Ready for JSON. `advice` is what the model or the teacher wanted, whoever steered."""
        if step is None:
            return {**self._setup, "state": "waiting for the simulator"}
        moving = step.state in (State.DRIVING, State.CRAWLING)
        prediction = advice.prediction if advice else None
        numbers = {
            "speed": step.observation.speed,
            "applied": step.command.steering,
            "throttle": step.command.throttle,
            "brake": step.command.brake,
            "predicted": advice.intent.steering if advice else None,
            "latency": advice.latency if advice else None,
            "unfamiliarity": prediction.unfamiliarity if prediction else None,
        }
        # JSON has no way to write NaN, which a faulty speedometer can send.
        finite = {name: float(n) for name, n in numbers.items() if n is not None and math.isfinite(n)}
        words = {
            "state": step.state.value,
            "failsafe": step.state.failsafe,
            "driver": step.obeyed.driver if step.obeyed and moving else None,
            "model": prediction.model_id if prediction else None,
        }
        path = finite.get("predicted", step.command.steering if moving else None)
        pictures = self._pictures(step, path, model_answers=prediction is not None)
        return {**self._setup, **finite, **words, "pictures": pictures}

    def _pictures(self, step: Step, path: float | None, model_answers: bool) -> dict[str, str]:
        observation, files = step.observation, {}
        if self._explain and model_answers:
            with suppress(SteeringError):  # the camera goes on without the daemon
                explanation = self._explain(observation.frame, observation.speed)
                self._view = explanation.view
                files["seen"] = _png(overlays.seen_picture(explanation))
                files["push"] = _png(overlays.push_picture(explanation))
        with suppress(FrameError):
            camera = overlays.camera_with_path(observation.frame, path, self._view, CAMERA_WIDTH)
            files["camera"], _ = to_image_file(camera)
        return {name: b64encode(file).decode() for name, file in files.items()}


def _png(picture: Pixels) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()
