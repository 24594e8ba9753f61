"""The road as it lies around the car. Points are complex numbers, so a product turns them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

HALF_WIDTH = 40 / 6  # m


@dataclass(frozen=True, slots=True)
class Pose:
    position: complex  # m
    heading: complex  # of length 1


class Road:
    """A closed centre line, given in the order of driving."""

    def __init__(self, centre: NDArray[np.complex128]) -> None:
        self._centre = centre
        steps = np.roll(centre, -1) - centre
        self._lengths = np.abs(steps)
        self._directions = steps / self._lengths
        self._loop = np.append(centre, centre[0])
        self._stations = np.append(0.0, self._lengths.cumsum())  # m along the loop, at each of its points

    def locate(self, position: complex) -> tuple[float, float]:
        """Metres along the centre line, and metres to the right of it."""
        relative = (position - self._centre) / self._directions
        along = relative.real.clip(0.0, self._lengths)
        gaps = np.abs(relative - along)
        nearest = gaps.argmin()
        offset = np.copysign(gaps[nearest], -relative[nearest].imag)
        return float(self._stations[nearest] + along[nearest]), float(offset)

    def ahead(self, pose: Pose, distances: list[float]) -> list[complex]:
        """The centre line so many metres on, from the driver's seat: real is forward, imaginary is right."""
        station, _ = self.locate(pose.position)
        points = np.interp(np.add(station, distances) % self._stations[-1], self._stations, self._loop)
        return [complex(point) for point in np.conj((points - pose.position) / pose.heading)]
