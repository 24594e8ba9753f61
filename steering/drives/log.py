"""A logged drive, whatever format it came in."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(slots=True)
class Row:
    """One labelled moment."""

    image: str  # path of the front camera's picture
    steering: float  # the label: -1 is full left, +1 is full right
    source: str  # the index file that holds this row...
    line: int  # ...and where, for messages
    drive: int = 0  # rows of one unbroken stretch of driving share a number
    time: float | None = None  # s; None where the log has no times, or they mean nothing
    speed: float | None = None  # measured, m/s
    target_speed: float | None = None  # m/s that the labeller wanted
    throttle: float | None = None  # -1..1; negative brakes
    left: str | None = None  # paths of the side cameras' pictures, where those files exist
    right: str | None = None
    correction: bool = False  # a person took the wheel from a model here


@dataclass(slots=True)
class Skip:
    """How often one kind of fault was met, and the first place."""

    count: int
    example: str


@dataclass
class DriveLog:
    path: Path
    format: str
    rows: list[Row] = field(default_factory=list)
    skipped: dict[str, Skip] = field(default_factory=dict)  # by reason
    full_lock: float | None = None  # degrees that became steering 1, if the labels were in degrees
    crop: tuple[float, float] | None = None  # top and bottom, as shares of the height, if the log says
    overhead: bool = False  # the camera looks down on the car, so there is no horizon

    def skip(self, reason: str, example: str, count: int = 1) -> None:
        self.skipped.setdefault(reason, Skip(0, example)).count += count
