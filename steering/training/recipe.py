"""Chooses what a new model sees, and what it takes and gives besides the angle."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from steering.drives import DriveLog, decode_rows, require_rows
from steering.errors import FrameError, SteeringError
from steering.features import FeatureSpec, Floats
from steering.frames import to_gray
from steering.model import Pace, Wiring
from steering.training.dataset import Dataset
from steering.training.losses import ON_BINS
from steering.training.settings import Settings

FRONT_SIZE, OVERHEAD_SIZE = (64, 16), (32, 28)  # a front view tells more across than down
SIZE_SAMPLE = 25  # pictures


def choose_spec(logs: Sequence[DriveLog], crop: tuple[float, float], settings: Settings) -> FeatureSpec:
    width, height = _camera_size(logs)
    top, bottom = min(round(crop[0] * height), height - 2), round(crop[1] * height)
    columns, rows = OVERHEAD_SIZE if logs[0].overhead else FRONT_SIZE
    size = settings.size or (min(columns, width), max(min(rows, bottom - top), 2))
    # A whole number of rows to each reduced one is quicker to average.
    if not (settings.crop or logs[0].crop):
        kept = max(round((bottom - top) / size[1]), 1) * size[1]
        top = bottom - (kept if kept <= bottom else kept - size[1])
    planes = settings.planes or (("gray",) if logs[0].overhead else ("edges",))
    return FeatureSpec((width, height), (top, bottom), size, planes, settings.standardise)


def choose_wiring(data: Dataset, settings: Settings) -> Wiring:
    speeds = data.column("speed")
    pace: Pace | None = None
    if settings.learn_pace:
        # Given its measured speed and asked for the same, a model would copy it, and never pull away.
        copies = settings.use_speed and np.isnan(data.column("target_speed")).all()
        pace = "throttle" if copies or np.isnan(paces_of(data, "speed")).any() else "speed"
    bins = settings.bins if settings.kind == "mlp" and settings.loss in ON_BINS else 0
    speed_scale = _scale(speeds) if settings.use_speed else (0.0, 1.0)
    pace_scale = _scale(paces_of(data, pace)) if pace else (0.0, 1.0)
    return Wiring(settings.activation, bins, pace, settings.use_speed, *speed_scale, *pace_scale)


def _scale(values: Floats) -> tuple[float, float]:
    """A zero and a unit that give them a spread of 2, so that one number counts among a thousand pixels."""
    known = np.nan_to_num(values)  # a missing one is reported where it is used
    return float(known.mean()), float(max(known.std() / 2, abs(known.mean()) / 20, 1e-3))


def paces_of(data: Dataset, pace: Pace) -> Floats:
    if pace == "throttle":
        return data.column("throttle")
    wanted = data.column("target_speed")
    return np.where(np.isnan(wanted), data.column("speed"), wanted)


def targets_pace(data: Dataset, wiring: Wiring) -> Floats:
    """One column in the network's units, or none."""
    if wiring.pace is None:
        return np.zeros((len(data.rows), 0), np.float32)
    paces = paces_of(data, wiring.pace)
    if np.isnan(paces).any():
        row = data.rows[int(np.isnan(paces).argmax())]
        raise SteeringError(
            f"there is no {wiring.pace} to learn at {row.source}:{row.line}; leave out --learn-pace"
        )
    return (paces[:, None] - wiring.pace_zero) / wiring.pace_unit


def _camera_size(logs: Sequence[DriveLog]) -> tuple[int, int]:
    for log in logs:
        sizes: Counter[tuple[int, int]] = Counter()
        for row in log.rows[:: max(len(log.rows) // SIZE_SAMPLE, 1)]:
            with suppress(OSError, ValueError, FrameError):
                height, width = to_gray(Path(row.image).read_bytes()).shape
                sizes[width, height] += 1
        if len(sizes) == 1:
            return next(iter(sizes))
        decode_rows(log, lambda *_: None)  # the sample settles nothing, so count them all
        if log.size:
            return log.size
    require_rows(logs)
    raise AssertionError("a log with rows has a size")
