"""Splits a log into drives: stretches in which each row follows straight on from the one before."""

import re
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from statistics import median_low

from steering.drives.log import Row

_GAP_PERIODS = 8  # a busy recorder stalls for a few frames; longer than this, it was paused
_MOST_LOST = 3  # records in a row that a drive can lose and go on
_CAMERA_PERIODS = (0.005, 60.0)  # s; outside these the times are a converter's, or in an unknown unit


def frame_period(rows: Sequence[Row]) -> float | None:
    """The usual time from one row to the next, in s."""
    steps = _time_steps(rows)
    return median_low(map(abs, steps)) if steps else None


def repair_times(rows: list[Row]) -> None:
    """Puts shuffled rows back in order, and forgets times that no camera could have made."""
    timed = len(_time_steps(rows)) == len(rows) - 1
    places = [row.time or 0 if timed else _number_in_name(row.image) for row in rows]
    if sum(after < before for before, after in pairwise(places)) > max(3, len(rows) / 3):
        # Left shuffled, neighbouring frames would land on both sides of a validation split.
        rows[:] = [row for _, row in sorted(zip(places, rows, strict=True), key=itemgetter(0))]
        for number, row in enumerate(rows):
            row.number = number
    period = frame_period(rows)
    if period is not None and not _CAMERA_PERIODS[0] <= period <= _CAMERA_PERIODS[1]:
        for row in rows:
            row.time = None


def number_drives(rows: Sequence[Row]) -> None:
    """Numbers the drives from 0. Rows that were in different drives stay apart."""
    longest_pause = _GAP_PERIODS * (frame_period(rows) or 0)
    stride = median_low([abs(b.number - a.number) for a, b in pairwise(rows)] or [1])  # over 1 if thinned out
    starts = [
        a.drive != b.drive
        or not 0 <= b.number - a.number <= stride * (_MOST_LOST + 1)
        or (a.time is not None and b.time is not None and not 0 <= b.time - a.time <= longest_pause)
        for a, b in pairwise(rows)
    ]
    drive = 0
    for row, starts_drive in zip(rows, [False, *starts], strict=False):
        drive += starts_drive
        row.drive = drive


def _number_in_name(image: str) -> float:
    numbers = re.findall(r"[0-9]{1,18}", image.rpartition("/")[2])
    return int(numbers[-1]) if numbers else 0


def _time_steps(rows: Sequence[Row]) -> list[float]:
    return [
        b.time - a.time
        for a, b in pairwise(rows)
        if a.drive == b.drive and a.time is not None and b.time is not None
    ]
