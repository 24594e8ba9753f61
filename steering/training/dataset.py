"""Logs decoded once into the small arrays that training and scoring work on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from steering.drives import DriveLog, Row, decode_rows, require_rows
from steering.errors import SteeringError
from steering.features import FeatureSpec, Floats
from steering.frames import Pixels
from steering.training import labels
from steering.training.settings import Settings

Indexes = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Dataset:
    spec: FeatureSpec
    rows: list[Row]
    reduced: Pixels  # exactly what the daemon would give the model
    strips: Pixels  # the same with twice the columns, for warping
    digests: list[bytes]  # of the image files: a frame's identity, whatever its name or log
    driven: Floats  # the labels as logged, moved by the lead
    targets: Floats  # the same with keyboard pulses smoothed
    drives: Indexes  # numbered across all the logs
    clock: Floats  # s, always rising, with a long wait between rows that were not recorded together

    def column(self, name: str) -> Floats:
        """One field of every row, with NaN where it is missing."""
        return np.array([getattr(row, name) for row in self.rows], np.float32)


def load_dataset(logs: Sequence[DriveLog], spec: FeatureSpec, settings: Settings) -> Dataset:
    """Rows whose picture is damaged leave their log, and are counted there."""
    (reduced, strips), digests = _decode(logs, (spec, _wide(spec)))
    require_rows(logs)
    driven, targets, waits, drives = [], [], [], [np.array([-1])]
    for log in filter(lambda log: log.rows, logs):
        period = labels.period_of(log)
        driven.append(labels.labels_of(log.rows, period, settings.lead))
        pulsed = settings.smooth and labels.is_pulsed(log.rows)
        targets.append(labels.smoothed(driven[-1], log.rows, period) if pulsed else driven[-1])
        waits.append(labels.waits_of(log.rows, period))
        drives.append(np.array([row.drive for row in log.rows]) + drives[-1].max() + 1)
    rows = [row for log in logs for row in log.rows]
    columns = np.concatenate(driven), np.concatenate(targets), np.concatenate(drives[1:])
    return Dataset(spec, rows, reduced, strips, digests, *columns, np.concatenate(waits).cumsum())


def load_side_strips(data: Dataset, chosen: Indexes, side: str, tally: DriveLog) -> tuple[Indexes, Pixels]:
    """Those of the chosen rows that have a sound "left" or "right" picture, and its strip."""
    owners = [index for index in chosen.tolist() if getattr(data.rows[index], side)]
    rows = [replace(data.rows[index], image=getattr(data.rows[index], side)) for index in owners]
    owner_of = {id(row): index for row, index in zip(rows, owners, strict=True)}
    log = DriveLog(tally.path, tally.format, rows)
    (strips,), _ = _decode([log], [_wide(data.spec)])
    for reason, skip in log.skipped.items():
        tally.skip(f"side camera: {reason}", skip.example, skip.count)
    return np.array([owner_of[id(row)] for row in log.rows], np.intp), strips


def _decode(logs: Sequence[DriveLog], specs: Sequence[FeatureSpec]) -> tuple[list[Pixels], list[bytes]]:
    """A stack of reduced frames for each spec, written in place so that a long log is held only once."""
    place_of = {id(row): place for place, row in enumerate(row for log in logs for row in log.rows)}
    stacks = [np.empty((len(place_of), *spec.size[::-1]), np.uint8) for spec in specs]

    def keep(row: Row, data: bytes, gray: Pixels) -> bytes:
        for spec, stack in zip(specs, stacks, strict=True):
            if spec.fits(gray.shape[1], gray.shape[0]):  # if not, the row is dropped or its log refused
                stack[place_of[id(row)]] = spec.reduce(gray)
        return digest(data)

    digests: list[bytes] = []
    for log in logs:
        digests += decode_rows(log, keep)
        if log.size and not specs[0].fits(*log.size):
            sizes = "{}x{} pictures, another shape than {}x{}".format(*log.size, *specs[0].camera)
            raise SteeringError(f"{log.path} has {sizes}; a model is for one camera, so use its logs only")
    for place, row in enumerate(row for log in logs for row in log.rows):  # close the gaps of dropped rows
        for stack in stacks:
            stack[place] = stack[place_of[id(row)]]
    return [stack[: len(digests)] for stack in stacks], digests


def digest(image_file: bytes) -> bytes:
    return hashlib.sha256(image_file).digest()[:12]


def _wide(spec: FeatureSpec) -> FeatureSpec:
    width, height = spec.size
    return replace(spec, size=(2 * width, height)) if 2 * width <= spec.camera[0] else spec
