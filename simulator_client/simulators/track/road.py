"""The shape of a road. Positions are complex numbers in metres; a positive turn is to the right."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SPACING = 0.5  # m between points of the centre line
TIGHTEST_RADIUS = (13.0, 22.0)  # m: every road's sharpest bend is in this range
MIN_COUNTER_BEND = 1 / 35  # 1/m: every road has a bend at least this sharp each way


@dataclass(frozen=True)
class Road:
    centre: NDArray[np.complex128]
    direction: NDArray[np.complex128]  # unit vectors
    curvature: NDArray[np.float64]  # 1/m
    width: float  # m

    @property
    def length(self) -> float:
        return len(self.centre) * SPACING

    def beside(self, offset: float | NDArray[np.float64]) -> NDArray[np.complex128]:
        """The line `offset` metres to the right of the centre."""
        return self.centre + 1j * self.direction * offset

    def locate(self, position: complex, near: int) -> tuple[int, float]:
        """The nearest point, counted on from `near` without wrapping, and the offset to its right."""
        candidates = np.arange(near - 6, near + 12)
        index = int(candidates[np.abs(self.centre.take(candidates, mode="wrap") - position).argmin()])
        point = index % len(self.centre)
        return index, float(((position - self.centre[point]) / self.direction[point]).imag)


def random_road(rng: np.random.Generator) -> Road:
    """A circle with random ripples in its radius, which can never cross itself."""
    angle = np.linspace(0, 2 * np.pi, 1024)
    ripples = np.arange(2, 9)[:, None]
    while True:
        sizes = rng.uniform(0, 0.62, ripples.shape) / ripples**1.35
        waves = sizes * np.cos(ripples * angle + rng.uniform(0, 2 * np.pi, ripples.shape))
        outline = rng.uniform(48, 70) * (1 + waves.sum(axis=0)) * np.exp(1j * rng.choice((-1, 1)) * angle)
        distance = np.concatenate(([0], np.cumsum(np.abs(np.diff(outline)))))
        stops = np.linspace(0, distance[-1], round(distance[-1] / SPACING), endpoint=False)
        centre = np.interp(stops, distance, outline)
        direction = np.roll(centre, -1) - np.roll(centre, 1)
        direction /= np.abs(direction)
        curvature = np.angle(np.roll(direction, -2) / np.roll(direction, 2)) / (4 * SPACING)
        bends_both_ways = min(curvature.max(), -curvature.min()) > MIN_COUNTER_BEND
        if bends_both_ways and TIGHTEST_RADIUS[0] < 1 / np.abs(curvature).max() < TIGHTEST_RADIUS[1]:
            return Road(centre, direction, curvature, rng.uniform(4.6, 5.8))
