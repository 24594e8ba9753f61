"""Sets frames aside to judge a model by. Neighbouring frames are near copies, so they go in blocks."""

from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from steering.training.dataset import Dataset, Indexes

HELD_OUT_SHARE = 0.15
BLOCKS = 40  # into which a log with few drives is cut, so that what is held out is spread over it
MIN_BLOCK = 40  # frames
GAP = 1.0  # s beside a held-out frame that neither side gets: further than smoothing reaches


@dataclass(frozen=True)
class Split:
    train: Indexes
    held_out: Indexes


def split(
    data: Dataset,
    held_before: Set[bytes] = frozenset(),
    seen_before: Set[bytes] = frozenset(),
    lead: float = 0.0,
) -> Split:
    """Frames in `held_before` stay held out. New blocks come only from frames outside `seen_before`."""
    count = len(data.rows)
    first_copy = dict(zip(data.digests[::-1], range(count - 1, -1, -1), strict=True))
    original = np.array([first_copy[digest] for digest in data.digests])
    is_original = original == np.arange(count)
    held = np.array([digest in held_before for digest in data.digests])
    unseen = np.flatnonzero(is_original & ~held & [digest not in seen_before for digest in data.digests])
    for block in _blocks_to_hold(unseen, data.drives[unseen]):
        held[block] = True

    gap = min(GAP + lead, count / 25 * np.median(np.diff(data.clock, prepend=0)))  # a short log spares less
    held_times = np.concatenate([[-np.inf], data.clock[held[original]], [np.inf]])
    after = np.searchsorted(held_times, data.clock)
    near = np.minimum(held_times[after] - data.clock, data.clock - held_times[after - 1]) <= gap
    barred = np.zeros(count, bool)
    barred[original[near]] = True  # a frame is barred if any copy of it is
    return Split(np.flatnonzero(is_original & ~barred), np.flatnonzero(is_original & held))


def _blocks_to_hold(indexes: Indexes, drives: Indexes) -> list[Indexes]:
    """Evenly spaced units: whole drives where they are short enough, and blocks of the others."""
    if not len(indexes):
        return []
    wanted = HELD_OUT_SHARE * len(indexes)
    block = min(max(len(indexes) / BLOCKS, MIN_BLOCK), max(wanted, 1))
    units: list[Indexes] = []
    for drive in np.split(indexes, np.flatnonzero(np.diff(drives)) + 1):
        units += (
            [drive] if len(drive) <= wanted / 2 else np.array_split(drive, max(round(len(drive) / block), 1))
        )
    chosen, owed = [], 0.0
    for unit in units:
        owed += HELD_OUT_SHARE * len(unit)
        if owed >= len(unit) / 2:
            chosen.append(unit)
            owed -= len(unit)
    return chosen or units[-1:]
