"""Who decides where to go: a model, a teacher or a person. The drive loop treats them alike."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Protocol

from simulator_client.simulator import Intent, Observation
from steering.drives.recording import Driver
from steering.errors import DaemonError, FrameError, SteeringError
from steering.frames import Frame
from steering.prediction import Prediction

logger = logging.getLogger(__name__)

TICK = 0.02  # s: the longest that the loop waits for anything before the governor has its say
MAX_OPENING_REFUSALS = 40  # frames; a Donkey camera has the wrong size for about a second at most
LOCK_STEP_PATIENCE = 10.0  # s that a paused simulator waits for a daemon to come back


@dataclass(frozen=True, slots=True)
class Decision:
    intent: Intent
    driver: Driver
    frame_time: float  # the `time` of the observation that this answers
    prediction: Prediction | None = None
    latency: float | None = None  # s from asking the model to its answer


class Pilot(ABC):
    should_stop: Callable[[], bool] = staticmethod(lambda: False)  # the loop's own, for a pilot that waits

    @abstractmethod
    def decide(self, observation: Observation) -> Decision | None:
        """Take a new frame. None means no answer, or none yet."""

    @property
    def busy(self) -> bool:
        """Whether an answer is still owed."""
        return False

    def collect(self) -> Decision | None:
        """With no new frame, wait one tick for an answer that is owed."""
        return None

    def close(self) -> None:  # noqa: B027 (most pilots hold nothing)
        """Let go of any thread."""


class NoPilot(Pilot):
    """The car stands until a person takes the wheel."""

    def decide(self, observation: Observation) -> None:
        return None


class ExpertPilot(Pilot):
    """The simulator's own teacher."""

    def decide(self, observation: Observation) -> Decision | None:
        return Decision(observation.teacher, "expert", observation.time) if observation.teacher else None


class Predictor(Protocol):
    """A `steering.Model` or a `steering.Client`."""

    def predict(self, frame: Frame, speed: float | None = None) -> Prediction: ...


class ModelPilot(Pilot):
    """Asks a model and waits for it, which suits a simulator that waits too."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self._opening_refusals: int | None = 0  # None once any frame has been accepted
        self._trouble = ""

    def decide(self, observation: Observation) -> Decision | None:
        give_up = time.monotonic() + LOCK_STEP_PATIENCE
        while not self.should_stop():
            try:
                return self._ask(observation)
            except DaemonError as error:
                if time.monotonic() > give_up:
                    raise
                self._report(error)
                time.sleep(TICK)
        return None

    def _ask(self, observation: Observation) -> Decision | None:
        asked = time.perf_counter()
        try:
            prediction = self._predictor.predict(observation.frame, observation.speed)
        except FrameError as error:
            if self._opening_refusals is not None:
                self._opening_refusals += 1
                if self._opening_refusals >= MAX_OPENING_REFUSALS:
                    raise SteeringError(f"the model refuses this simulator's frames: {error}") from None
            self._report(error)
            return None
        self._opening_refusals, self._trouble = None, ""
        intent = Intent(prediction.steering, prediction.target_speed, prediction.throttle)
        return Decision(intent, "model", observation.time, prediction, time.perf_counter() - asked)

    def _report(self, error: SteeringError) -> None:
        if self._trouble != type(error).__name__:  # once for each spell of trouble, not for each frame
            self._trouble = type(error).__name__
            logger.warning("No answer: %s", error)


class BackgroundPilot(ModelPilot):
    """Asks from a thread, for a car that keeps moving: one frame in flight, and only the newest waiting."""

    def __init__(self, predictor: Predictor) -> None:
        super().__init__(predictor)
        self._thread = ThreadPoolExecutor(1, "pilot")
        self._in_flight: Future[Decision | None] | None = None
        self._waiting: Observation | None = None

    @property
    def busy(self) -> bool:
        return self._in_flight is not None or self._waiting is not None

    def decide(self, observation: Observation) -> Decision | None:
        self._waiting = observation
        return self.collect()

    def collect(self) -> Decision | None:
        if self._in_flight is None:
            if self._waiting is None:
                return None
            self._in_flight, self._waiting = self._thread.submit(self._ask, self._waiting), None
        if not wait([self._in_flight], TICK).done:
            return None
        answer, self._in_flight = self._in_flight, None
        try:
            return answer.result()
        except DaemonError as error:
            self._report(error)
            return None

    def close(self) -> None:
        self._thread.shutdown(wait=False)
