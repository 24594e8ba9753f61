"""Ridge regression in closed form."""

from collections.abc import Iterable

import numpy as np

from steering.features import Floats


def fit_ridge(batches: Iterable[tuple[Floats, Floats]], penalty: float) -> tuple[Floats, Floats]:
    """Weights and biases that minimise the mean squared error plus `penalty` times the squared weights.

    Each batch is inputs and targets, one row a sample. Only their products are kept, not the rows.
    """
    gram, moments = np.zeros(()), np.zeros(())
    for inputs, targets in batches:
        padded = np.column_stack([inputs, np.ones(len(inputs))])
        gram, moments = gram + padded.T @ padded, moments + padded.T @ targets
    samples = gram[-1, -1]
    penalties = np.append(np.full(len(gram) - 1, penalty * samples), 0)  # the bias goes free
    solution = np.linalg.solve(gram + np.diag(penalties), moments).astype(np.float32)
    return solution[:-1], solution[-1]
