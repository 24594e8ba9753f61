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
MAX_TURN = 0.18  # ...and the largest turn
MAX_SHIFT_HEIGHTS = 1.5  # camera heights: any further, and the nearest rows leave the picture altogether
SIDE_CAMERA_SHIFT = 0.68  # camera heights: Udacity's sit 0.82 m to each side, 1.2 m up
PATCH_SHARE, STREAK_SHARE = 0.5, 0.4  # of views; each has two chances of a streak
PATCH_GRID = 6  # random values across and down a view, so that a patch is about a tree's shadow
LIGHTING_PIXELS = 3_000_000  # in the whole stock: too many masks to learn by heart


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
        return MAX_SHIFT / max(self.aim, MAX_SHIFT / MAX_SHIFT_HEIGHTS)

    def correction(self, shifts: Floats, turns: Floats) -> Floats:
        return self.view.gain * (turns + shifts * self.aim)

    def apply(self, strips: Pixels, shifts: Floats, turns: Floats, smear_both: bool = False) -> Floats:
        """`strips` are reduced frames with extra columns, so that rows can move by whole ones, unblurred.

        The edge that has nothing to show is smeared. With `smear_both`, that tells nothing of the direction.
        """
        count, rows, columns = strips.shape
        (width, height), (top, bottom) = self.spec.camera, self.spec.crop
        centres = top + (np.arange(rows, dtype=np.float32) + 0.5) * ((bottom - top) / rows)
        below_horizon = np.maximum(centres - (self.view.horizon or 0.0) * height, 0) / width
        moves = np.rint((turns[:, None] + shifts[:, None] * below_horizon) * columns).astype(np.intp).ravel()
        pad = int(np.abs(moves).max())
        padded = cv2.copyMakeBorder(strips.reshape(-1, columns), 0, 0, pad, pad, cv2.BORDER_REPLICATE)
        moved = sliding_window_view(padded, columns, axis=1)[np.arange(count * rows), pad - moves]
        if smear_both:
            margins = np.minimum(np.abs(moves), (columns - 1) // 2)[:, None]
            moved = np.take_along_axis(moved, np.arange(columns).clip(margins, columns - 1 - margins), 1)
        narrow = cv2.resize(
            moved.astype(np.float32), (self.spec.size[0], count * rows), interpolation=cv2.INTER_AREA
        )
        return cast(Floats, narrow.reshape(count, rows, -1))


def lightings(size: tuple[int, int], rng: np.random.Generator) -> Floats:
    """A stock of masks to multiply views by: each an exposure, most with shadows of trees or of poles."""
    columns, rows = size
    count = max(LIGHTING_PIXELS // (columns * rows), 1)

    def uniform(low: float, high: float) -> Floats:
        return rng.uniform(low, high, (count, 1, 1)).astype(np.float32)

    grid = rng.standard_normal((count * PATCH_GRID, PATCH_GRID), np.float32)
    cloud = cv2.resize(grid, (columns, count * rows)).reshape(count, rows, columns)
    shadow = (3 * cloud - 1.2).clip(0, 1) * (uniform(0, 1) < PATCH_SHARE)
    x, y = np.linspace(-1, 1, columns, dtype=np.float32), np.linspace(-1, 1, rows, dtype=np.float32)[:, None]
    for _ in range(2):
        slant = uniform(0, np.pi)
        across = np.abs(x * np.cos(slant) + y * np.sin(slant) - uniform(-1, 1))
        streak = ((uniform(0.05, 0.4) - across) * uniform(6, 16)).clip(0, 1)
        shadow = np.maximum(shadow, streak * (uniform(0, 1) < STREAK_SHARE))
    masks: Floats = uniform(0.6, 1.3) * (1 - uniform(0.2, 0.55) * shadow)
    return masks
