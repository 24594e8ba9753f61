"""Learns what the training frames look like, so that the model can say when a frame is unlike them."""

import numpy as np

from steering.features import Floats
from steering.model import Familiarity

PATTERNS = 32
PERCENTILE = 99
MARGIN = 1.2  # a few held-out stretches understate how much other drives will vary


def learn_familiarity(training: Floats, held_out: Floats, rng: np.random.Generator) -> Familiarity:
    """Both are centred vectors. The patterns are principal components, found by subspace iteration."""
    basis = rng.standard_normal((training.shape[1], min(PATTERNS, min(training.shape) // 2)), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(training.T @ (training @ basis)).Q
    patterns = np.ascontiguousarray(basis, np.float32)
    errors = Familiarity(patterns, 1.0).errors(held_out)
    return Familiarity(patterns, max(MARGIN * float(np.percentile(errors, PERCENTILE)), 1e-3))
