"""Frames on disk, so that every client gets the very same bytes, and the answers that they must get."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

TOLERANCE = 1e-4  # of full lock; far above the rounding of float32 sums


@dataclass(frozen=True)
class Workload:
    frames: Path
    answers: list[float]
    model: Path | None = None

    def check(self, answers: Sequence[float], who: str) -> None:
        """Each stream goes through the frames in order, over and over."""
        error = np.abs(np.subtract(answers, np.resize(self.answers, len(answers)))).max()
        if not error <= TOLERANCE:
            raise RuntimeError(f"{who} gave an answer {error:.2g} away from the in-process one")


def save_frames(frames: Sequence[bytes | np.ndarray], path: Path) -> Path:
    np.savez(
        path, *(np.frombuffer(frame, np.uint8) if isinstance(frame, bytes) else frame for frame in frames)
    )
    return path


@cache
def load_frames(path: str) -> list[bytes | np.ndarray]:
    with np.load(path) as arrays:
        return [array.tobytes() if array.ndim == 1 else array for array in arrays.values()]
