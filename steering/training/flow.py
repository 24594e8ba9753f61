"""How the picture moves from one frame to the next, and what that says about the camera."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from steering.frames import Pixels

Reals = NDArray[np.float64]

WIDTH = 160  # pixels: pictures are tracked at this width, and all lengths here are in those pixels
CORNERS = 96  # at most, in one picture
MIN_CORNERS = 12
ROUND_TRIP = 0.7  # pixels by which a corner, tracked forth and back, may miss its start
NOISE = 0.3  # pixels: the usual error of a tracked corner


@dataclass(frozen=True)
class Flow:
    """Corners (last axis) of several pairs of frames. x is from the middle column, y from the top."""

    x: Reals
    y: Reals
    dx: Reals
    dy: Reals
    real: Reals  # 1 for a corner, 0 for padding


def shrink(gray: Pixels) -> Pixels:
    height = max(round(gray.shape[0] * WIDTH / gray.shape[1]), 8)
    return np.asarray(cv2.resize(gray, (WIDTH, height), interpolation=cv2.INTER_AREA), np.uint8)


def track_corners(before: Pixels, after: Pixels, bottom: float) -> Reals | None:
    """One pair's five rows of a Flow, or None if too little could be followed or nothing moved.

    Only the top `bottom` of the picture is searched.
    """
    corners = cv2.goodFeaturesToTrack(before[: int(bottom * len(before))], CORNERS, 0.002, 7)
    if corners is None:
        return None
    there, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), winSize=(11, 11))
    back, returned, _ = cv2.calcOpticalFlowPyrLK(after, before, there, there.copy(), winSize=(11, 11))
    start, moved = corners.reshape(-1, 2), (there - corners).reshape(-1, 2)
    good = np.logical_and(found, returned).ravel() & (
        np.abs(back - corners).reshape(-1, 2).max(1) < ROUND_TRIP
    )
    if good.sum() < MIN_CORNERS or np.percentile(np.hypot(*moved[good].T), 80) < NOISE:
        return None
    rows = np.zeros((5, CORNERS))
    rows[:, : good.sum()] = [*(start[good] + (0.5 - WIDTH / 2, 0.5)).T, *moved[good].T, good[good]]
    return rows


def fit_turns(flow: Flow, horizon: float) -> tuple[Reals, Reals, float]:
    """Each pair's sideways and upward slide, and how badly the rest fails to spread from the horizon.

    Driving forward moves every corner straight away from the middle of the horizon, however far it is.
    Whatever moves across those rays is the car turning or pitching.
    """
    below = flow.y - horizon
    reach = np.hypot(flow.x, below) + 1
    across = np.stack([below, -flow.x], axis=1) / reach[:, None]
    crossing = across[:, 0] * flow.dx + across[:, 1] * flow.dy
    weights = flow.real
    for _ in range(5):  # least squares, trusting corners less each time the further off they are
        weighted = across * weights[:, None]
        normal = weighted @ across.transpose(0, 2, 1) + 1e-3 * np.eye(2)
        slides = np.linalg.solve(normal, weighted @ crossing[..., None])
        surprise = 1 + ((crossing - (slides * across).sum(axis=1)) / NOISE) ** 2
        weights = flow.real / surprise
    return slides[:, 0, 0], slides[:, 1, 0], float((flow.real * np.log(surprise)).sum() / flow.real.sum())
