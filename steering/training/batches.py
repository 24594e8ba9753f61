"""Endless fresh views of the training frames."""

from dataclasses import dataclass

import numpy as np

from steering.drives import DriveLog
from steering.features import Floats
from steering.training.augmentation import MAX_TURN, SIDE_CAMERA_SHIFT, Warp, lightings
from steering.training.dataset import Dataset, Indexes, load_side_strips
from steering.training.settings import Settings

WARPED_SHARE = 0.85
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
        stock_rng = np.random.default_rng(settings.seed)
        self._lightings = lightings(data.spec.size, stock_rng) if settings.relight else None
        sources = [(rows, data.strips[rows], 0.0)]
        for side, sign in (("left", 1), ("right", -1)) if self._warps else ():
            sources.append((*load_side_strips(data, rows, side, tally), sign * SIDE_CAMERA_SHIFT))
        self._rows = np.concatenate([owners for owners, _, _ in sources])
        self._strips = np.concatenate([strips for _, strips, _ in sources])
        self._mounts = np.concatenate(
            [np.full(len(owners), mount, np.float32) for owners, _, mount in sources]
        )
        self.side_views = len(self._rows) - len(rows)

        weights = np.where(self._mounts == 0, 1.0, SIDE_CAMERA_WEIGHT)
        sharpness = np.square(
            data.targets[self._rows]
        )  # the sharpest bends are rare, and are where cars leave
        weights *= 1 + np.minimum(sharpness / (4 * sharpness.mean() + 1e-9), MAX_BEND_WEIGHT)
        corrections = data.column("correction")[self._rows] > 0
        if corrections.any():
            due = (
                CORRECTION_SHARE
                / (1 - CORRECTION_SHARE)
                * weights[~corrections].sum()
                / weights[corrections].sum()
            )
            weights[corrections] *= np.clip(due, 1, MAX_CORRECTION_WEIGHT)
        self._cumulative_weights = np.cumsum(weights) / weights.sum()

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
            shifts, turns = shifts * (mounts == 0) * self._warp.largest_shift, turns * MAX_TURN
            views = self._warp.apply(self._strips[sources], shifts, turns)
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
