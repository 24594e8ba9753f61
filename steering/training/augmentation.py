"""Views that the car never had, each with the steering that would be right for it."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from steering.features import FeatureSpec, Floats
from steering.frames import Pixels
from steering.view import View

MAX_SHIFT = 0.14  # picture widths that the road moves, where the driver aims, for the largest shift...
MAX_TURN = 0.15  # ...and the largest turn
MAX_SHIFT_HEIGHTS = 1.5  # camera heights: any further, and the nearest rows leave the picture altogether
SIDE_CAMERA_SHIFT = 0.68  # camera heights: Udacity's sit 0.82 m to each side, 1.2 m up
SHADOW_SHARE = 0.7
SHADOW_ONSET, SHADOW_SHARPNESS = 0.4, 3  # a shadow lies where smooth unit noise passes the onset
SHADOW_GRID = (6, 6)  # random values across and down a view, so a patch is about a tree's shadow


@dataclass(frozen=True)
class Warp:
    """On flat ground, a car that has moved sideways sees the picture sheared about the horizon, and one
    that has turned sees it slid. Both only move rows sideways.

    A positive shift or turn is to the left, so the road appears to the right and the correction is positive.
    """

    spec: FeatureSpec
    view: View

    @property
    def aim(self) -> float:
        """Picture widths by which a shift of one camera height moves the road where the driver aims."""
        return self.view.aim * self.spec.camera[1] / self.spec.camera[0]

    @property
    def largest_shift(self) -> float:
        """In camera heights."""
        return min(MAX_SHIFT / self.aim, MAX_SHIFT_HEIGHTS)

    def correction(self, shifts: Floats, turns: Floats) -> Floats:
        return self.view.gain * (turns + shifts * self.aim)

    def apply(self, strips: Pixels, shifts: Floats, turns: Floats) -> Floats:
        """`strips` are reduced frames with extra columns, so that rows can move by whole ones, unblurred."""
        count, rows, columns = strips.shape
        (width, height), (top, bottom) = self.spec.camera, self.spec.crop
        centres = top + (np.arange(rows, dtype=np.float32) + 0.5) * ((bottom - top) / rows)
        below_horizon = np.maximum(centres - (self.view.horizon or 0.0) * height, 0) / width
        moves = np.rint((turns[:, None] + shifts[:, None] * below_horizon) * columns).astype(np.intp).ravel()
        pad = int(np.abs(moves).max())
        padded = cv2.copyMakeBorder(strips.reshape(-1, columns), 0, 0, pad, pad, cv2.BORDER_REPLICATE)
        moved = sliding_window_view(padded, columns, axis=1)[np.arange(count * rows), pad - moves]
        narrow = cv2.resize(
            moved.astype(np.float32), (self.spec.size[0], count * rows), interpolation=cv2.INTER_AREA
        )
        return cast(Floats, narrow.reshape(count, rows, -1))


def relight(views: Floats, rng: np.random.Generator) -> None:
    """Brighter or darker as a whole, and some with soft patches of shadow."""
    count, rows, columns = views.shape
    grid = rng.standard_normal((count * SHADOW_GRID[1], SHADOW_GRID[0]), np.float32)
    cloud = cv2.resize(SHADOW_SHARPNESS * (grid - SHADOW_ONSET), (columns, count * rows)).reshape(views.shape)
    light = rng.uniform(0.6, 1.3, (count, 1, 1))
    depth = rng.uniform(0.2, 0.55, (count, 1, 1)) * (rng.random((count, 1, 1)) < SHADOW_SHARE)
    lighting = cloud.clip(0, 1).astype(np.float32, copy=False)
    lighting *= (-light * depth).astype(np.float32)
    lighting += light.astype(np.float32)
    views *= lighting
    np.minimum(views, 255, out=views)
