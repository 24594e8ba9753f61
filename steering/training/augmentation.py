"""Views that the car never had, each with the steering that would be right for it."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from steering.features import FeatureSpec, Floats
from steering.frames import Pixels
from steering.view import View

MAX_SHIFT = 0.7  # camera heights to either side
MAX_TURN = 0.1  # picture widths to either side
SIDE_CAMERA_SHIFT = 0.68  # camera heights: Udacity's sit 0.82 m to each side, 1.2 m up
SHADOW_SHARE = 0.3
import os

BORDER = os.environ.get("BORDER", "sym")


@dataclass(frozen=True)
class Warp:
    """On flat ground, a car that has moved sideways sees the picture sheared about the horizon, and one
    that has turned sees it slid. Both only move rows sideways.

    A positive shift or turn is to the left, so the road appears to the right and the correction is positive.
    """

    spec: FeatureSpec
    view: View

    def correction(self, shifts: Floats, turns: Floats) -> Floats:
        aspect = self.spec.camera[1] / self.spec.camera[0]
        return self.view.gain * (turns + shifts * (self.view.aim_below_horizon * aspect))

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
        if BORDER == "rep":
            source_x = np.arange(columns, dtype=np.float32) - moves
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
    """Brighter or darker as a whole, and some with a shadow whose soft edge crosses at any angle."""
    count, rows, columns = views.shape
    shaded = round(count * SHADOW_SHARE)
    angle, place, depth = rng.random((3, shaded, 1, 1), np.float32)
    x, y = np.linspace(-1, 1, columns, dtype=np.float32), np.linspace(-1, 1, rows, dtype=np.float32)[:, None]
    inside = (x * np.cos(2 * np.pi * angle) + (y * np.sin(2 * np.pi * angle) - place)) * 8
    views[rng.permutation(count)[:shaded]] *= 1 - 0.5 * depth * inside.clip(0, 1)
    views *= rng.uniform(0.6, 1.3, (count, 1, 1)).astype(np.float32)
    np.minimum(views, 255, out=views)
