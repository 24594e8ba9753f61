"""The pictures that the film and the cockpit share. All are RGB."""

from collections.abc import Callable
from typing import TypeAlias, cast

import cv2
import numpy as np

from steering.explanation import Explanation
from steering.frames import Frame, Pixels, to_rgb
from steering.view import View

Explainer: TypeAlias = Callable[[Frame, float | None], Explanation]  # takes a frame and the speed

LEFT, RIGHT = (64, 176, 255), (255, 150, 48)  # blue and orange, which colour-blind eyes tell apart
PATH = (120, 255, 190)
GUESSED_VIEW = View(horizon=0.4, gain=2.5, aim=0.2)  # for drawing only, when no model has measured the camera
FAINT_PUSH = 0.005  # of full lock: if no pixel pushes harder, none is drawn at full colour
SUBPIXEL_BITS = 4


def camera_with_path(frame: Frame, steering: float | None, view: View, width: int) -> Pixels:
    """The frame at `width`, with the arc that `steering` would follow."""
    picture = to_rgb(frame)
    height = round(width * picture.shape[0] / picture.shape[1])
    picture = cast(Pixels, cv2.resize(picture, (width, height), interpolation=cv2.INTER_LINEAR))
    if steering is None:
        return picture
    x, y, half_width = _arc(steering, view)
    sides = [np.column_stack([(x + side * half_width) * width, y * height]) for side in (-1, 1)]
    left, right = ((side * 2**SUBPIXEL_BITS).astype(np.int32) for side in sides)
    tinted = cv2.fillPoly(picture.copy(), [np.vstack([left, right[::-1]])], PATH, cv2.LINE_AA, SUBPIXEL_BITS)
    cv2.addWeighted(tinted, 0.25, picture, 0.75, 0, picture)
    cv2.polylines(picture, [left, right], False, PATH, 1, cv2.LINE_AA, SUBPIXEL_BITS)
    return picture


def seen_picture(explanation: Explanation) -> Pixels:
    """What the model sees, pixel for pixel, stretched to full contrast as the model stretches it."""
    return to_rgb(
        cast(Pixels, cv2.normalize(explanation.seen, explanation.seen.copy(), 0, 255, cv2.NORM_MINMAX))
    )


def push_picture(explanation: Explanation) -> Pixels:
    """The same, dimmed, with the pixels that pushed left in blue and those that pushed right in orange."""
    push = cv2.GaussianBlur(explanation.push, (3, 3), 0.6)[..., None]
    strength = np.minimum(np.abs(push) / max(float(np.abs(push).max()), FAINT_PUSH), 1)
    mixed = seen_picture(explanation) * 0.3 * (1 - strength) + np.where(push < 0, LEFT, RIGHT) * strength
    return cast(Pixels, mixed.astype(np.uint8))


def _arc(steering: float, view: View) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points along the path and its half width, all as shares of the picture."""
    if view.horizon is None:  # from above, with the car three quarters of the way down
        ahead = np.linspace(0, 0.3, 16)
        return 0.5 + 3 * steering * ahead**2, 0.7 - ahead, np.full(16, 0.02)
    # An arc's sideways place in the picture grows with distance, which is 1 / (rows below the horizon).
    ground = 1 - view.horizon
    below = np.geomspace(ground, 0.6 * view.aim, 16)
    x = 0.5 + steering / (view.gain or GUESSED_VIEW.gain) * view.aim / below
    return x, view.horizon + below, 0.2 * below / ground
