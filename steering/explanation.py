"""Why a model steered as it did."""

from dataclasses import dataclass

import numpy as np

from steering.features import Floats
from steering.frames import Pixels
from steering.model import Model, activate, bin_centres, softmax
from steering.view import View


@dataclass(frozen=True, eq=False)
class Explanation:
    seen: Pixels  # the reduced frame
    push: (
        Floats  # for each of its pixels: how far it moved the angle from the mean frame's; positive is right
    )
    view: View


def explain(model: Model, reduced: Pixels, speed: float | None = None) -> Explanation:
    """Each input times the angle's slope at it: exact for a linear model, and to first order otherwise."""
    wiring, centred = model.wiring, model.centred(reduced)
    values, slopes = wiring.inputs(centred, speed or 0.0), []
    for weights, biases in model.layers[:-1]:
        values = activate(values @ weights + biases, wiring.activation)
        slopes.append(values > 0 if wiring.activation == "relu" else values * (1 - values))
    weights, biases = model.layers[-1]
    gradient = weights[:, 0]
    if wiring.bins:
        shares, centres = softmax((values @ weights + biases)[: wiring.bins]), bin_centres(wiring.bins)
        gradient = weights[:, : wiring.bins] @ (shares * (centres - shares @ centres))
    for (weights, _), slope in zip(model.layers[-2::-1], slopes[::-1], strict=True):
        gradient = weights @ (gradient * slope)
    push = (gradient[: model.spec.length] * centred).reshape(-1, *reduced.shape).sum(axis=0)
    return Explanation(reduced, push.astype(np.float32), model.view)
