"""Gets a car onto a Donkey track, and keeps it supplied with commands."""

import logging
import math
from enum import StrEnum

from simulator_client.simulator import Command, Observation, Progress
from simulator_client.simulators.donkey import referee, wire
from simulator_client.simulators.fields import read_image
from simulator_client.simulators.link import STUCK, Conversation
from steering.drives.numerals import to_number
from steering.errors import SteeringError

logger = logging.getLogger(__name__)

DEFAULT_SCENE = "generated_track"
SET_UP_GAP = 0.1  # s around a set-up message, so that it has a socket read to itself
REPEAT = 0.05  # s between controls with no news: the camera's pace, and it replaces any that were dropped
NAMES_PATIENCE = 2.0  # s to wait for the list of scenes before loading ours unchecked
REDIAL = 15.0  # s at one step before starting again; a large scene loads in less
SETTLE = 1.5  # s for which messages are ignored after a reset: stale ones follow it for about a second
LAP_GRACE = 0.2  # s for which the car rolls on after a lap, in case another episode follows


class Stage(StrEnum):
    """Each value is what the user is told if the link stays there."""

    GREETING = "The simulator has accepted the connection, but says nothing. Go to its main menu"
    LISTING = "The simulator has not listed its scenes. Restart it"
    LOADING = "The simulator has not loaded the scene yet. If it stays at its menu, check --scene"
    DRIVING = "The car is loaded, but no pictures come. If the simulator is paused, resume it"


class DonkeyConversation(Conversation):
    def __init__(self, scene: str = DEFAULT_SCENE) -> None:
        super().__init__()
        self._scene = scene
        self._scene_in_doubt = scene != DEFAULT_SCENE
        self._set_up: str | None = None  # a message that waits for its turn
        self._reported = Progress()
        self._rolling_until = -math.inf
        self.connect(0.0)

    def connect(self, now: float) -> None:
        self._unfinished = b""
        self._enter(Stage.GREETING, now)
        self._command = self._sent = Command(brake=1.0)
        self._sent_at = self._quiet_until = self._stale_until = -math.inf

    def hear(self, data: bytes, now: float) -> None:
        messages, self._unfinished = wire.split(self._unfinished, data)
        for message in messages:
            match message.get("msg_type"):
                case "scene_selection_ready" if self._stage in (Stage.GREETING, Stage.DRIVING):
                    self._enter(Stage.LISTING, now, wire.encode("get_scene_names"))
                case "scene_names" if self._stage is Stage.LISTING:
                    self._check_scene(message.get("scene_names"))
                    self._load_scene(now)
                case "car_loaded":
                    self._start_driving(now)
                case "telemetry" if now >= self._stale_until:
                    self._hear_telemetry(message, now)
                case "collision_with_starting_line" if now >= self._stale_until:
                    line, stamp = message.get("starting_line_index"), to_number(message.get("timeStamp"))
                    if lap := self._lap_timer.cross(line, stamp):
                        self.progress = referee.add_lap(self.progress, lap)

    def report(self) -> Progress:
        self._reported = self.progress
        return self.progress

    def command(self, command: Command, now: float) -> None:
        # The loop stops the car at the end of every episode, and until the next one's first frame.
        if command.brake == 1 and self._reported.completed:
            self._rolling_until = now + LAP_GRACE
        self._command = command

    def speak(self, now: float) -> list[str]:
        if now - self._since > REDIAL:
            raise ConnectionError
        if self._stage is Stage.LISTING and now - self._since > NAMES_PATIENCE:
            self._load_scene(now)
        if now < self._quiet_until:
            return []
        if self._stage is Stage.DRIVING and (control := self._control(now)):
            return [control]
        if self._set_up and now - self._sent_at >= SET_UP_GAP:
            message, self._set_up = self._set_up, None
            self._sent_at, self._quiet_until = now, now + SET_UP_GAP
            return [message]
        return []

    def farewell(self) -> str | None:
        stop = Command(self._command.steering, brake=1.0)
        return wire.control(stop) if self._stage is Stage.DRIVING else None

    def stuck_at(self, now: float) -> str | None:
        return self._stage.value if now - self._since > STUCK else None

    def new_episode(self, now: float) -> None:
        ended, self._reported = self._reported, Progress()
        if referee.crashed(ended):
            self.progress, self._stale_until = Progress(), now + SETTLE
            self.frames.take()
            if self._stage is Stage.DRIVING:
                self._enter(Stage.DRIVING, now, wire.encode("reset_car"))
        elif ended.completed:  # a crash since that lap was reported belongs to the new episode
            hits, departures = self.progress.hits, self.progress.departures
            self.progress = Progress(hits=hits, departures=departures, done=bool(hits or departures))

    def _enter(self, stage: Stage, now: float, set_up: str | None = None) -> None:
        self._stage, self._since, self._set_up = stage, now, set_up
        self._lap_timer = referee.LapTimer()

    def _check_scene(self, names: object) -> None:
        if isinstance(names, list) and names and self._scene not in names:
            raise SteeringError(
                f"the Donkey simulator has no scene called {self._scene!r}; "
                f"give --scene one of {', '.join(map(str, names))}"
            )

    def _load_scene(self, now: float) -> None:
        self._scene_in_doubt = False
        self._enter(Stage.LOADING, now, wire.encode("load_scene", scene_name=self._scene))

    def _start_driving(self, now: float) -> None:
        if self._scene_in_doubt:
            self._scene_in_doubt = False
            logger.warning("Driving the track that is open. For %s, exit to the menu", self._scene)
        self._enter(Stage.DRIVING, now)

    def _hear_telemetry(self, message: wire.Message, now: float) -> None:
        if self._stage is not Stage.DRIVING:
            if self._stage is Stage.LISTING:  # a straggler from the track that was just left
                return
            self._start_driving(now)  # `car_loaded` was cut
        offset = referee.sound_offset(to_number(message.get("cte")))
        self.progress = referee.judge(self.progress, message.get("hit"), offset)
        if image := read_image(message.get("image")):
            self._since = now
            self.frames.put(Observation(image, now, to_number(message.get("speed")), offset))

    def _control(self, now: float) -> str | None:
        command = self._sent if self._command.brake == 1 and now < self._rolling_until else self._command
        news = command.steering != self._sent.steering or command.throttle == 0 < self._sent.throttle
        if not news and (self._set_up or now - self._sent_at < REPEAT):
            return None
        self._sent, self._sent_at = command, now
        return wire.control(command)
