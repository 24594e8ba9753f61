"""The one interface that every simulator, and every real car, is driven through."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from steering.frames import Frame


@dataclass(frozen=True, slots=True)
class Intent:
    """What a pilot or a teacher wants. With neither pace given, the car cruises."""

    steering: float  # -1 is full left, +1 is full right
    target_speed: float | None = None  # m/s
    throttle: float | None = None  # -1..1; negative brakes


@dataclass(frozen=True, slots=True)
class Command:
    """What the car is told. There is no way to say "reverse"."""

    steering: float = 0.0  # -1..1
    throttle: float = 0.0  # 0..1
    brake: float = 0.0  # 0..1


@dataclass(frozen=True, slots=True)
class Progress:
    """How the episode has gone so far. A simulator fills in what it knows."""

    lap_times: tuple[float, ...] = ()  # s, one for each lap finished
    departures: int = 0  # times that the car left the road
    hits: int = 0
    score: float = 0.0  # the simulator's own measure; higher is better
    done: bool = False  # the episode is over
    completed: bool = False  # it is over because the car got to the end


@dataclass(frozen=True, slots=True)
class Observation:
    frame: Frame
    time: float  # s: simulated time in lock-step, otherwise time.monotonic() when the frame arrived
    speed: float | None = None  # m/s
    offset: float | None = None  # m to the right of the lane's centre
    teacher: Intent | None = None  # what a driver who knows the track would do now
    skipped: int = 0  # frames that came and were replaced by newer ones since the last observation
    progress: Progress = Progress()


class Simulator(ABC):
    """The drive loop calls `reset`, then `observe` and `apply` in turn until the episode is done.

    A lock-step simulator moves one frame on with each `apply`. A free-running one has its own clock:
    `observe` may have nothing new, and `apply` is called all the same, also before the first frame.
    """

    lock_step = True
    endless = False  # drive episode after episode unless told how many
    has_teacher = False  # every observation has `teacher` set
    teaches_pace = False  # speed is part of the game, so `steering improve` learns the teacher's too
    cruise_speed = 5.0  # m/s: a gentle pace for this car
    cruise_throttle = 0.2  # the same, for when it reports no speed
    pedal_gain = 0.3  # throttle or brake for each m/s off the target speed
    intervention_offset = 1.0  # m off centre at which a safety driver would take over
    crop: tuple[float, float] | None = None  # rows that a model may see, as shares of the height
    overhead = False  # the camera looks down on the car instead of ahead

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Begin an episode, without waiting for the other side. The same seed gives the same road."""

    @abstractmethod
    def observe(self, timeout: float) -> Observation | None:
        """The newest frame not yet returned, or None if none comes within `timeout` seconds."""

    @abstractmethod
    def apply(self, command: Command) -> None:
        """Hand the car a command. This never blocks on a stalled link, nor raises for a lost one."""

    def close(self) -> None:  # noqa: B027 (most simulators hold nothing)
        """Let go of sockets and windows, once the last command has gone out."""
