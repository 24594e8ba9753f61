"""What a set of logs holds, ready to print or to write as JSON."""

from collections.abc import Sequence
from statistics import median
from typing import TypedDict

import numpy as np

from steering.drives.images import decode_rows
from steering.drives.log import DriveLog, all_skips, require_rows
from steering.drives.timeline import frame_period

_BINS = 21  # odd, so that straight ahead is the middle of a bin


class Spread(TypedDict):
    mean: float
    std: float
    min: float
    max: float


class Histogram(TypedDict):
    edges: list[float]  # from -1 to 1; one more than the counts
    counts: list[int]


class LogSummary(TypedDict):
    path: str
    format: str
    frames: int
    drives: int
    rate_hz: float | None
    image_size: list[int] | None  # width, height
    side_cameras: int  # frames that have a left or a right picture
    full_lock: float | None  # degrees


class Summary(TypedDict):
    frames: int
    skipped: dict[str, int]
    examples: dict[str, str]  # the first place of each reason in `skipped`
    steering: Spread
    straight: float  # the share of labels that are exactly 0
    histogram: Histogram
    formats: list[str]
    drives: int
    rate_hz: float | None  # the median of the logs that have times
    image_sizes: list[list[int]]
    side_cameras: int
    full_lock: float | None
    warnings: list[str]
    logs: list[LogSummary]


def summarise(logs: Sequence[DriveLog]) -> Summary:
    """Decodes the pictures, unless that has been done, so that `frames` counts what can be trained on."""
    for log in logs:
        if log.size is None:
            decode_rows(log, lambda *_: None)
    require_rows(logs)
    skips = all_skips(logs)
    labels = np.array([row.steering for log in logs for row in log.rows])
    counts, edges = np.histogram(labels, _BINS, (-1, 1))
    each = [_summarise_log(log) for log in logs]
    rates = [log["rate_hz"] for log in each if log["rate_hz"]]
    return Summary(
        frames=len(labels),
        skipped={reason: skip.count for reason, skip in skips.items()},
        examples={reason: skip.example for reason, skip in skips.items()},
        steering=Spread(
            mean=float(labels.mean()),
            std=float(labels.std()),
            min=float(labels.min()),
            max=float(labels.max()),
        ),
        straight=float(np.mean(labels == 0)),
        histogram=Histogram(edges=edges.tolist(), counts=counts.tolist()),
        formats=sorted({log.format for log in logs if log.rows}),
        drives=sum(log["drives"] for log in each),
        rate_hz=median(rates) if rates else None,
        image_sizes=[list(size) for size in sorted({log.size for log in logs if log.size})],
        side_cameras=sum(log["side_cameras"] for log in each),
        full_lock=next((log.full_lock for log in logs if log.full_lock), None),
        warnings=[warning for log in logs if (warning := _warning(log))],
        logs=each,
    )


def _summarise_log(log: DriveLog) -> LogSummary:
    period = frame_period(log.rows)
    return LogSummary(
        path=str(log.path),
        format=log.format,
        frames=len(log.rows),
        drives=len({row.drive for row in log.rows}),
        rate_hz=round(1 / period, 2) if period else None,
        image_size=list(log.size) if log.size else None,
        side_cameras=sum(bool(row.left or row.right) for row in log.rows),
        full_lock=log.full_lock,
    )


def _warning(log: DriveLog) -> str | None:
    labels = {row.steering for row in log.rows}
    if not labels:
        return f"{log.path} adds no frames: {'; '.join(log.skipped)}"
    if len(labels) == 1:
        return (
            f"every label in {log.path} is {labels.pop():g}, so it cannot teach steering; "
            "record a drive with turns, and check that the controller's steering is logged"
        )
    return None
