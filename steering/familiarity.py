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
FLOOR = np.array(0.3, np.float32)  # gray levels: differences below this are rounding


@dataclass(frozen=True, eq=False)
class Familiarity:
    usual: Floats  # the mean texture of the training frames
    whitening: Floats  # scales a departure from it so that 1 is the edge of what held-out drives showed

    def unfamiliarity(self, textures: Floats) -> Floats:
        departure = (textures - self.usual).dot(self.whitening)
        squared_distance: Floats = np.vecdot(departure, departure)
        return squared_distance


def textures(reduced: Pixels) -> Floats:
    """For each row of each frame: its brightness, contrast, and changes across, down and diagonally.

    Each is averaged plainly and by its root, which tells a few strong edges from an even grain.
    """
    rows, columns = reduced.shape[-2:]
    average = _averaging(columns)
    # The frames end to end, so that every step is one pass. Each frame's last row is dropped at the end.
    planes = np.zeros((MEASURES, reduced.size), np.float32)
    gray, contrast, across, down, diagonal = planes[0], planes[1], planes[2], planes[3], planes[4]
    gray[:] = reduced.ravel()
    by_row = gray.reshape(-1, columns)
    np.subtract(by_row, by_row.dot(average), contrast.reshape(-1, columns))
    np.subtract(gray[1:], gray[:-1], across[:-1])
    np.subtract(gray[columns:], gray[:-columns], down[:-columns])
    np.subtract(down[1:], down[:-1], diagonal[:-1])
    plain, roots = planes[: MEASURES // 2], planes[MEASURES // 2 :]
    np.sqrt(np.abs(plain, plain), roots)
    means = planes.reshape(-1, columns).dot(average)
    means += FLOOR
    logs: Floats = np.log(means, means).reshape(MEASURES, -1, rows).swapaxes(0, 1)
    return logs[..., :-1].reshape(*reduced.shape[:-2], -1)


@cache
def _averaging(columns: int) -> Floats:
    """Leaves out the last column, where differences along the flattened frame wrap round."""
    return np.append(np.full(columns - 1, 1 / (columns - 1)), 0).astype(np.float32)[:, None]
