"""Finds the horizon, the crop and the correction gain from the log itself."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from steering.drives import DriveLog
from steering.errors import FrameError
from steering.frames import Pixels, to_gray
from steering.training import flow, labels
from steering.training.settings import Settings
from steering.view import View

PAIRS = 160  # of neighbouring frames, spread over the logs
MIN_PAIRS = 16
LOOK_AHEAD = 0.75  # s in which a correction should bring the car back: several times any car's lag
USUAL_HORIZON, USUAL_GAIN = 0.35, 2.5
USUAL_AIM, AIM_RANGE = 0.3, (0.14, 0.65)  # of the way from the horizon to the bottom of the picture
GAIN_RANGE = (0.3, 8.0)
MIN_HORIZON_CONTRAST = 0.02  # by which the best horizon must fit the flow better than a middling one
MIN_CORRELATION = 0.25  # between slide and label; three standard errors over PAIRS
MIN_TURNING = 5.0  # pixels of slide a second, below which the drive is too straight to measure by
BONNET_SEARCH = 0.25  # share of the picture, from the bottom


class Pair(NamedTuple):
    """Two frames in a row."""

    before: Pixels
    after: Pixels
    steering: float
    seconds: float


@dataclass
class Calibration:
    view: View
    crop: tuple[float, float]
    notes: list[str] = field(default_factory=list)
    doubt: str | None = None  # why the labels may not be this car's steering


def calibrate(logs: Sequence[DriveLog], settings: Settings) -> Calibration:
    """Whatever `settings` gives is taken as it is."""
    if logs[0].overhead:
        return Calibration(View(), settings.crop or logs[0].crop or (0.0, 1.0))
    pairs = list(_pairs(logs))
    bottom = _find_bonnet([pair.before for pair in pairs])
    followed = [(flow.track_corners(pair.before, pair.after, bottom), pair) for pair in pairs]
    tracked = [(corners, pair) for corners, pair in followed if corners is not None]
    result = Calibration(View(), (0.0, 1.0))
    horizon, gain, aim = settings.horizon, settings.gain, USUAL_AIM
    if len(tracked) >= MIN_PAIRS:
        motion, height = (
            flow.Flow(*np.stack([corners for corners, _ in tracked], axis=1)),
            len(pairs[0].before),
        )
        steering, seconds = np.array([(pair.steering, pair.seconds) for _, pair in tracked]).T
        horizon = _find_horizon(motion, height) if horizon is None else horizon
        if horizon is not None:
            slides, nods, _ = flow.fit_turns(motion, horizon * height)
            gain = _find_gain(slides / seconds, steering, result) if gain is None else gain
            aim = _find_aim(motion, horizon * height, nods, seconds, height)
    if horizon is None:
        result.notes.append("The horizon could not be found, so a usual one is assumed; --horizon sets it.")
    if gain is None:
        result.notes.append("The gain could not be measured, so a usual one is assumed; --gain sets it.")
    horizon = USUAL_HORIZON if horizon is None else horizon
    result.crop = settings.crop or logs[0].crop or (min(max(horizon, 0.0), bottom - 0.15), bottom)
    gain = USUAL_GAIN if gain is None else gain
    result.view = View(round(horizon, 3), round(gain, 3), round(aim * (1 - horizon), 3))
    return result


def _pairs(logs: Sequence[DriveLog]) -> Iterator[Pair]:
    total = sum(len(log.rows) for log in logs)
    spots = np.unique(np.linspace(0, total - 1, PAIRS).astype(int))
    shape = None
    for log in logs:
        rows, period = log.rows, labels.period_of(log)
        turned_by = np.array(
            [row.steering if row.applied is None else row.applied for row in rows], np.float32
        )
        steering = labels.smoothed(turned_by, rows, period)
        for index in spots[(spots >= 0) & (spots < len(rows) - 1)]:
            with suppress(OSError, ValueError, FrameError):  # damage is counted when the log is decoded
                before, after = (
                    flow.shrink(to_gray(Path(row.image).read_bytes())) for row in rows[index : index + 2]
                )
                shape = shape or before.shape
                if rows[index].drive == rows[index + 1].drive and before.shape == after.shape == shape:
                    yield Pair(before, after, float(steering[index]), period)
        spots -= len(rows)


def _find_horizon(motion: flow.Flow, height: int) -> float | None:
    coarse = np.linspace(-0.2, 0.8, 21)  # a camera that looks steeply down has its horizon above the picture
    misfits = [flow.fit_turns(motion, horizon * height)[2] for horizon in coarse]
    if np.median(misfits) - min(misfits) < MIN_HORIZON_CONTRAST:
        return None
    fine = coarse[np.argmin(misfits)] + np.linspace(-0.04, 0.04, 9)
    return float(min(fine, key=lambda horizon: flow.fit_turns(motion, horizon * height)[2]))


def _find_gain(slides: flow.Reals, steering: flow.Reals, result: Calibration) -> float | None:
    """Pure pursuit: to reach a point `x` off the nose in `T` seconds, turn so the view slides at 2x/T."""
    if slides.std() < MIN_TURNING or not steering.std():
        return None
    if abs(np.corrcoef(slides, steering)[0, 1]) < MIN_CORRELATION:
        result.doubt = "the picture turns, but not with the labels"
        result.notes.append(
            "The picture turns, but not with the labels, so no recovery is taught. Check the log."
        )
        return 0.0
    widths_per_second = (
        -(slides @ steering) / (steering @ steering) / flow.WIDTH
    )  # at full lock; right slides left
    if widths_per_second < 0:
        result.doubt = "positive labels turn the car left, where right is usual"
        result.notes.append(
            "Positive labels turn this car left, where right is usual. The model will do the same."
        )
    return float(np.sign(widths_per_second) * np.clip(2 / LOOK_AHEAD / abs(widths_per_second), *GAIN_RANGE))


def _find_aim(motion: flow.Flow, horizon: float, nods: flow.Reals, seconds: flow.Reals, height: int) -> float:
    """Where the road lies LOOK_AHEAD ahead. Ground `r` rows below the horizon comes down at `rate` * r^2."""
    below = motion.y - horizon
    on_ground = (motion.real > 0) & (below > 0.1 * (height - horizon))
    if on_ground.sum() < len(nods):
        return USUAL_AIM
    rates = (motion.dy - nods[:, None])[on_ground] / (below**2 * seconds[:, None])[on_ground]
    rate = np.percentile(rates, 90)  # lane lines, shadows of the car and reflections all seem to stand still
    return float(np.clip(1 / max(rate * LOOK_AHEAD * (height - horizon), 1e-6), *AIM_RANGE))


def _find_bonnet(pictures: list[Pixels]) -> float:
    """The share of the height above the car's own body, whose edges are the same in every frame."""
    if len(pictures) < MIN_PAIRS:
        return 1.0
    edges = np.diff(np.array(pictures, np.int16), axis=1)
    fixed = np.abs(np.mean(np.sign(edges) * (np.abs(edges) > 2), axis=0)) > 0.6
    height = len(fixed) + 1
    rows = np.flatnonzero(fixed[:, flow.WIDTH // 3 : -flow.WIDTH // 3].mean(axis=1) > 0.2)
    rows = rows[rows >= height * (1 - BONNET_SEARCH)]
    return float(rows[0] - 1) / height if len(rows) else 1.0
