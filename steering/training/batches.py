"""Endless fresh views of the training frames."""

from dataclasses import dataclass

import numpy as np

from steering.drives import DriveLog
from steering.features import Floats
from steering.training.augmentation import MAX_TURN, SIDE_CAMERA_SHIFT, Warp, lightings
from steering.training.dataset import Dataset, Indexes, load_side_strips
from steering.training.metrics import spread_out
from steering.training.settings import Settings

WARPED_SHARE = 0.85
LINEAR_REACH = 0.35  # of the largest warps: a line fitted to those would oversteer on all the rest
MAX_SIDE_FRAMES = 20_000  # from each side; a longer log has variety enough, and they cost memory
SIDE_CAMERA_WEIGHT = 0.5
MAX_BEND_WEIGHT = 4.0  # added for the sharpest; twice the usual steering adds 1
CORRECTION_SHARE = 0.25  # of the views that a person's corrections get, however few they are...
MAX_CORRECTION_WEIGHT = 10.0  # ...short of showing each so often that it is learned by heart


@dataclass(frozen=True)
class Batch:
    views: Floats  # reduced frames
    steering: Floats
    rows: Indexes  # in the dataset


class Views:
    def __init__(self, data: Dataset, rows: Indexes, warp: Warp, settings: Settings, tally: DriveLog) -> None:
        """Damaged side-camera pictures are counted in `tally`."""
        self._data, self._warp, self._settings = data, warp, settings
        self._warps = settings.warp and warp.view.gain != 0
        relights = settings.relight and warp.view.horizon is not None  # a game seen from above has one light
        stock_rng = np.random.default_rng(settings.seed)
        self._lightings = lightings(data.spec.size, stock_rng) if relights else None
        # A source is one camera's picture of one row.
        self._rows, self._mounts = rows, np.zeros(len(rows), np.float32)
        self._strips, self._places = data.strips, rows
        for side, sign in (("left", 1), ("right", -1)) if self._warps else ():
            owners, strips = load_side_strips(data, spread_out(rows, MAX_SIDE_FRAMES), side, tally)
            if len(owners):
                self._rows = np.append(self._rows, owners)
                self._mounts = np.append(
                    self._mounts, np.full(len(owners), sign * SIDE_CAMERA_SHIFT, np.float32)
                )
                self._places = np.append(self._places, len(self._strips) + np.arange(len(owners)))
                self._strips = np.concatenate([self._strips, strips])
        self._cumulative_weights = np.cumsum(self._weights())

    def _weights(self) -> Floats:
        weights = np.where(self._mounts == 0, 1.0, SIDE_CAMERA_WEIGHT)
        # The sharpest bends are rare, and are where cars leave the road.
        sharpness = np.square(self._data.targets[self._rows])
        weights *= 1 + np.minimum(sharpness / (4 * sharpness.mean() + 1e-9), MAX_BEND_WEIGHT)
        corrections = self._data.column("correction")[self._rows] > 0
        if corrections.any():
            due = weights[~corrections].sum() * CORRECTION_SHARE / (1 - CORRECTION_SHARE)
            weights[corrections] *= np.clip(due / weights[corrections].sum(), 1, MAX_CORRECTION_WEIGHT)
        weights /= weights.sum()
        return weights

    def order(self, count: int, rng: np.random.Generator) -> Indexes:
        """Sources for `count` views, shuffled, with each as near to its due share as whole numbers allow."""
        stops = (np.arange(count) + rng.random()) / count
        return rng.permutation(np.searchsorted(self._cumulative_weights[:-1], stops))

    def batch(self, sources: Indexes, rng: np.random.Generator) -> Batch:
        count, rows, mounts = len(sources), self._rows[sources], self._mounts[sources]
        steering = self._data.targets[rows]
        if self._warps:
            shifts, turns = rng.uniform(-1, 1, (2, count)).astype(np.float32) * (
                rng.random(count) < WARPED_SHARE
            )
            reach = LINEAR_REACH if self._settings.kind == "linear" else 1.0
            shifts *= (mounts == 0) * np.float32(reach * self._warp.largest_shift)
            turns *= reach * MAX_TURN
            views = self._warp.apply(self._strips[self._places[sources]], shifts, turns)
            steering = (steering + self._warp.correction(shifts + mounts, turns)).clip(-1, 1)
        else:
            views = self._data.reduced[rows].astype(np.float32)
        if self._settings.mirror:
            flipped = rng.random(count) < 0.5
            views[flipped], steering[flipped] = views[flipped, :, ::-1], -steering[flipped]
        if self._lightings is not None:
            views *= self._lightings[rng.integers(len(self._lightings), size=count)]
            np.minimum(views, 255, out=views)
        return Batch(views, steering, rows)
