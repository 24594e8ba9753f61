"""Decodes a log's pictures, and takes out the rows whose picture is of no use."""

import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from steering.cores import usable_cores
from steering.drives.files import MISSING_IMAGE
from steering.drives.log import DriveLog, Row
from steering.drives.timeline import number_drives
from steering.errors import FrameError
from steering.frames import MAX_FRAME_BYTES, Pixels, to_gray

T = TypeVar("T")
Size = tuple[int, int]  # width, height

_CHUNK_ROWS = 128  # enough work to hide the cost of handing it to a thread
_MOST_THREADS = 8  # the part that holds Python's lock leaves nothing for more to gain


def decode_rows(log: DriveLog, keep: Callable[[Row, bytes, Pixels], T]) -> list[T]:
    """`keep(row, file_bytes, gray)` for each usable row, lined up with `log.rows`, which loses the others.

    `keep` is called from several threads in any order, and may see rows that are then dropped for their size.
    Drives are numbered afresh afterwards. The result is empty if no picture is usable: see `require_rows`.
    """

    def decode(row: Row) -> tuple[Size, T] | str:
        picture = _load(row.image)
        if isinstance(picture, str):
            return picture
        data, gray = picture
        return (gray.shape[1], gray.shape[0]), keep(row, data, gray)

    chunks = [log.rows[start : start + _CHUNK_ROWS] for start in range(0, len(log.rows), _CHUNK_ROWS)]
    with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
        decoded = [each for chunk in pool.map(lambda rows: list(map(decode, rows)), chunks) for each in chunk]
    sizes = Counter(outcome[0] for outcome in decoded if not isinstance(outcome, str))
    usual = max(sizes, key=sizes.__getitem__, default=(0, 0))
    rows, results = [], []
    for row, outcome in zip(log.rows, decoded, strict=True):
        if isinstance(outcome, str):
            log.skip_row(outcome, row)
        elif (size := outcome[0]) != usual:
            log.skip_row(f"image size is {size[0]}x{size[1]}, not the log's {usual[0]}x{usual[1]}", row)
        else:
            rows.append(row)
            results.append(outcome[1])
    if len(rows) < len(log.rows):
        number_drives(rows)
    log.rows, log.size = rows, usual if rows else None
    return results


def _load(path: str) -> tuple[bytes, Pixels] | str:
    """The file's bytes and pixels, or the reason to skip it."""
    try:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_FRAME_BYTES:
                return f"image is over {MAX_FRAME_BYTES >> 20} MB"
            data = file.readall()
    except FileNotFoundError:
        return MISSING_IMAGE
    except (OSError, ValueError):
        return "image cannot be opened"
    try:
        return data, to_gray(data)
    except FrameError:
        return "cut or damaged image" if data else "empty image"
