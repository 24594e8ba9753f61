"""Views that the car never had, each with the steering that would be right for it."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from steering.features import FeatureSpec, Floats
from steering.frames import Pixels
from steering.view import View

MAX_SHIFT = 0.14  # picture widths that the road moves, where the driver aims, for the largest shift...
MAX_TURN = 0.15  # ...and the largest turn
SIDE_CAMERA_SHIFT = 0.68  # camera heights: Udacity's sit 0.82 m to each side, 1.2 m up
SHADOW_SHARE = 0.4
SHADOW_GRID = (6, 4)  # random values across and down a view, so a patch is about a tree's shadow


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

    def correction(self, shifts: Floats, turns: Floats) -> Floats:
        return self.view.gain * (turns + shifts * self.aim)

    def apply(self, strips: Pixels, shifts: Floats, turns: Floats) -> Floats:
        """`strips` are reduced frames with more columns than the model's, so that moving them blurs little."""
        count, rows, columns = strips.shape
        (width, height), (top, bottom) = self.spec.camera, self.spec.crop
        centres = top + (np.arange(rows, dtype=np.float32) + 0.5) * ((bottom - top) / rows)
        below_horizon = np.maximum(centres - (self.view.horizon or 0.0) * height, 0) / width
        moves = ((turns[:, None] + shifts[:, None] * below_horizon) * columns).reshape(-1, 1)
        # One edge has nothing to show and is smeared. So is the other, or the smear would give the label away.
        margin = np.minimum(np.abs(moves), columns / 2 - 1)
        source_x = (
            np.minimum(np.maximum(np.arange(columns, dtype=np.float32), margin), columns - 1 - margin) - moves
        )
        source_y = np.repeat(np.arange(count * rows, dtype=np.float32), columns).reshape(source_x.shape)
        stacked = strips.reshape(-1, columns)
        moved = cv2.remap(stacked, source_x, source_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return narrowed(cast(Pixels, moved.reshape(strips.shape)), self.spec)


def narrowed(strips: Pixels, spec: FeatureSpec) -> Floats:
    count, rows, columns = strips.shape
    stacked = strips.reshape(-1, columns).astype(np.float32)
    reduced = cv2.resize(stacked, (spec.size[0], count * rows), interpolation=cv2.INTER_AREA)
    return cast(Floats, reduced.reshape(count, rows, -1))


def relight(views: Floats, rng: np.random.Generator) -> None:
    """Brighter or darker as a whole, and some with soft patches of shadow."""
    count, rows, columns = views.shape
    shaded = rng.permutation(count)[: max(round(count * SHADOW_SHARE), 1)]
    cloud = rng.standard_normal((len(shaded) * SHADOW_GRID[1], SHADOW_GRID[0]), np.float32)
    cloud = cv2.resize(cloud, (columns, len(shaded) * rows), interpolation=cv2.INTER_LINEAR)
    depth = rng.uniform(0.2, 0.5, (len(shaded), 1, 1)).astype(np.float32)
    views[shaded] *= 1 - depth * (3 * cloud.reshape(-1, rows, columns) - 1.5).clip(0, 1)
    views *= rng.uniform(0.6, 1.3, (count, 1, 1)).astype(np.float32)
    np.minimum(views, 255, out=views)
