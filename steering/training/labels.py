"""From what the driver did to what the model should learn."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from steering.drives import DriveLog, Row
from steering.drives.timeline import frame_period
from steering.features import Floats

USUAL_PERIOD = 0.05  # s between frames, where a log does not say
SHORTEST_PERIOD = 1 / 70  # s: any quicker, and the times are a fast-running simulator's, not a camera's
LONG_WAIT = 3600.0  # s
SMOOTHING = 0.2  # s: the standard deviation of the window, about one tap of a key
PULSED = 0.2  # a log with this share of labels at exactly 0 was steered in pulses


def period_of(log: DriveLog) -> float:
    period = frame_period(log.rows)
    return period if period and period >= SHORTEST_PERIOD else USUAL_PERIOD


def stretches(rows: Sequence[Row]) -> list[slice]:
    """The runs of rows that belong to one drive each."""
    starts = [0, *(np.flatnonzero(np.diff([row.drive for row in rows])) + 1).tolist(), len(rows)]
    return [slice(start, end) for start, end in pairwise(starts)]


def labels_of(rows: Sequence[Row], period: float, lead: float = 0.0) -> Floats:
    """Each row's label, taken from `lead` seconds later in its drive."""
    labels = np.array([row.steering for row in rows], np.float32)
    for drive in stretches(rows) if lead else ():
        frames = np.arange(drive.stop - drive.start)
        labels[drive] = np.interp(frames + lead / period, frames, labels[drive])
    return labels


def waits_of(rows: Sequence[Row], period: float) -> Floats:
    """The seconds before each row. Drives with no times may follow straight on, for all that is known."""
    logged = np.diff(np.array([row.time for row in rows], float), prepend=np.inf)
    starts_drive = np.diff([row.drive for row in rows], prepend=rows[0].drive) != 0
    waits = np.where(starts_drive, np.fmax(np.where(logged < 0, LONG_WAIT, logged), period), period)
    waits[0] = LONG_WAIT
    return waits


def is_pulsed(rows: Sequence[Row]) -> bool:
    return sum(row.steering == 0 for row in rows) >= PULSED * len(rows)


def smoothed(labels: Floats, rows: Sequence[Row], period: float) -> Floats:
    """What a wheel would have done to steer the same path. One drive never bleeds into the next."""
    spread = SMOOTHING / period
    window = (1, 2 * round(3 * spread) + 1)
    return np.concatenate(
        [
            cv2.GaussianBlur(labels[drive, None], window, 0, sigmaY=spread).ravel()
            for drive in stretches(rows)
        ],
        dtype=np.float32,
    )
