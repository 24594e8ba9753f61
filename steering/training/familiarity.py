"""Learns what the training frames look like, and how far other drives in the same place stray from that."""

import numpy as np

from steering.familiarity import Familiarity, textures
from steering.features import Floats
from steering.frames import Pixels

FOLDS = 5
LEAST_VARIANCE = 0.002  # of a log measure: nothing counts as steadier than about 4%
PERCENTILE = 99


def learn_familiarity(training: Pixels, held_out: Pixels) -> Familiarity:
    """Both are reduced frames in the order driven.

    The held-out frames alone are too few stretches to set a limit by, so each fifth of the training
    frames is also judged by a fit to the other four.
    """
    known, others = (
        np.vstack([textures(frames[at : at + 128]) for at in range(0, len(frames), 128)])
        for frames in (training, held_out)
    )
    whole = _gaussian(known)
    distances = [whole.unfamiliarity(others)]
    for fold in np.array_split(np.arange(len(known)), FOLDS):
        distances.append(_gaussian(np.delete(known, fold, axis=0)).unfamiliarity(known[fold]))
    limit = max(float(np.percentile(np.concatenate(distances), PERCENTILE)), 1.0)
    return Familiarity(whole.usual, whole.whitening / np.float32(limit**0.5))


def _gaussian(samples: Floats) -> Familiarity:
    variances, directions = np.linalg.eigh(np.cov(samples, rowvar=False))
    whitening = directions / np.sqrt(variances + LEAST_VARIANCE)
    return Familiarity(samples.mean(axis=0), np.ascontiguousarray(whitening, np.float32))
