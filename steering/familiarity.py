"""How unlike the training frames a frame is.

Where the road lies changes from frame to frame, so pixels make a poor test. The brightness and grain
of each row change far less along one place than between two.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from steering.features import Floats
from steering.frames import Pixels

MEASURES = 10  # for each row but the last
FLOOR = 0.3  # gray levels: differences below this are rounding


@dataclass(frozen=True, eq=False)
class Familiarity:
    usual: Floats  # the mean texture of the training frames
    whitening: Floats  # scales a departure from it so that 1 is the edge of what held-out drives showed

    def unfamiliarity(self, textures: Floats) -> Floats:
        departure = (textures - self.usual) @ self.whitening
        squared_distance: Floats = np.vecdot(departure, departure)
        return squared_distance


def textures(reduced: Pixels) -> Floats:
    """For each row of each frame: its brightness, contrast, and changes across, down and diagonally.

    Each is averaged plainly and by its root, which tells a few strong edges from an even grain.
    """
    count, rows, columns = reduced.shape
    gray, kept = reduced.reshape(count, -1).astype(np.float32), (rows - 1) * columns
    planes = np.zeros((count, 2, MEASURES // 2, kept), np.float32)
    plain, average = planes[:, 0], _averaging(columns)
    plain[:, 0] = gray[:, :kept]
    by_row = plain[:, 0].reshape(count, -1, columns)
    plain[:, 1] = (by_row - by_row @ average).reshape(count, kept)
    np.subtract(gray[:, 1 : kept + 1], gray[:, :kept], plain[:, 2])
    np.subtract(gray[:, columns:], gray[:, :kept], plain[:, 3])
    np.subtract(plain[:, 3, 1:], plain[:, 3, :-1], plain[:, 4, :-1])
    np.sqrt(np.abs(plain, plain), planes[:, 1])
    logs: Floats = np.log((planes.reshape(-1, columns) @ average).reshape(count, -1) + FLOOR)
    return logs


@cache
def _averaging(columns: int) -> Floats:
    """Leaves out the last column, where differences along the flattened frame wrap round."""
    return np.append(np.full(columns - 1, 1 / (columns - 1)), 0).astype(np.float32)[:, None]
