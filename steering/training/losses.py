"""Each loss takes a batch's outputs and its labels, and gives every row's loss and its gradient."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from steering.features import Floats
from steering.model import bin_centres, softmax

Loss: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats]]

HUBER_KNEE = 0.2  # of full lock: past this, an error counts as a slip of the driver's


def squared(outputs: Floats, labels: Floats) -> tuple[Floats, Floats]:
    error = outputs - labels[:, None]
    return error[:, 0] ** 2, 2 * error


def absolute(outputs: Floats, labels: Floats) -> tuple[Floats, Floats]:
    error = outputs - labels[:, None]
    return np.abs(error[:, 0]), np.sign(error)


def huber(outputs: Floats, labels: Floats) -> tuple[Floats, Floats]:
    error = outputs - labels[:, None]
    held = error.clip(-HUBER_KNEE, HUBER_KNEE)
    return (held * (error - held / 2))[:, 0], held


def cross_entropy(logits: Floats, labels: Floats) -> tuple[Floats, Floats]:
    """A label is shared between the two bins beside it, so that their mean is the label itself."""
    wanted = np.maximum(1 - _bins_away(labels, logits.shape[1]), 0)
    shifted = logits - logits.max(axis=1, keepdims=True)
    losses = np.log(np.exp(shifted).sum(axis=1)) - (wanted * shifted).sum(axis=1)
    return losses, softmax(logits) - wanted


def hinge(logits: Floats, labels: Floats) -> tuple[Floats, Floats]:
    """The nearest bin must beat each other one by its distance in bins, so that far bins fall away."""
    rows, bins = np.arange(len(logits)), np.arange(logits.shape[1])
    nearest = _bins_away(labels, logits.shape[1]).argmin(axis=1)
    margins = np.abs(bins - nearest[:, None]).astype(logits.dtype)
    shortfall = np.maximum(logits - logits[rows, nearest, None] + margins, 0)
    gradient = np.sign(shortfall)
    gradient[rows, nearest] = -gradient.sum(axis=1)
    return shortfall.sum(axis=1), gradient


def _bins_away(labels: Floats, bins: int) -> Floats:
    distance: Floats = np.abs(labels[:, None] - bin_centres(bins)) * ((bins - 1) / 2)
    return distance


ON_ANGLE: dict[str, Loss] = {"squared": squared, "absolute": absolute, "huber": huber}
ON_BINS: dict[str, Loss] = {"cross-entropy": cross_entropy, "hinge": hinge}
