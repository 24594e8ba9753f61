"""A logged drive, whatever format it came in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from steering.errors import SteeringError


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
    applied: float | None = None  # the steering that the car got, where that is not the label
    number: int = 0  # the record's place in the recording; a jump shows that records were lost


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
    size: tuple[int, int] | None = None  # width and height of the pictures, once they have been decoded
    in_degrees: bool = False  # the log itself says that its labels were in degrees

    @property
    def name(self) -> str:
        """Enough to know it again, without the rest of a user's path. Index files are all named alike."""
        path = self.path.resolve()
        return path.name if path.is_dir() else f"{path.parent.name}/{path.name}"

    def skip(self, reason: str, example: str, count: int = 1) -> None:
        self.skipped.setdefault(reason, Skip(0, example)).count += count

    def skip_row(self, reason: str, row: Row) -> None:
        self.skip(reason, f"{row.source}:{row.line}")


def all_skips(logs: Sequence[DriveLog]) -> dict[str, Skip]:
    """By reason, the commonest first."""
    total = DriveLog(Path(), "")
    for log in logs:
        for reason, skip in log.skipped.items():
            total.skip(reason, skip.example, skip.count)
    return dict(sorted(total.skipped.items(), key=lambda item: -item[1].count))


def require_rows(logs: Sequence[DriveLog]) -> None:
    """Raises, naming the causes, if no log has a usable row. One empty log among good ones stops nothing."""
    if any(log.rows for log in logs):
        return
    causes = "; ".join(
        f"{reason} ({skip.count:,}, first at {skip.example})"
        for log in logs[:3]
        for reason, skip in log.skipped.items()
    )
    where = logs[0].path if len(logs) == 1 else f"any of the {len(logs)} logs"
    raise SteeringError(
        f"no usable frames in {where}: {causes or 'no records'}. Put that right, or record another drive"
    )
