"""Fits a network by backpropagation."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from steering.errors import SteeringError
from steering.features import Floats
from steering.model import Model
from steering.training.layers import Network
from steering.training.losses import ON_ANGLE, ON_BINS, squared
from steering.training.optimisers import OPTIMISERS, one_cycle
from steering.training.settings import Settings

OVERFIT = 1.25  # times the lowest held-out error; a few blocks of frames are too noisy to judge finer
PATIENCE = 0.3  # share of the run spent overfitted that ends it
PACE_WEIGHT = 0.25  # a wrong pace costs time; a wrong angle costs the road

Examples = tuple[Floats, Floats]  # inputs; and targets: the angle, then the pace if it is learned


@dataclass
class History:
    training: list[float] = field(default_factory=list)  # mean loss of each epoch
    held_out: list[float] = field(default_factory=list)


def objective(outputs: Floats, targets: Floats, loss: str) -> tuple[float, Floats]:
    """The batch's mean loss, and its gradient at the outputs."""
    paces = targets.shape[1] - 1
    losses, gradient = (ON_ANGLE | ON_BINS)[loss](outputs[:, : outputs.shape[1] - paces], targets[:, 0])
    if paces:
        pace_losses, pace_gradient = squared(outputs[:, -1:], targets[:, 1])
        losses, gradient = (
            losses + PACE_WEIGHT * pace_losses,
            np.hstack([gradient, PACE_WEIGHT * pace_gradient]),
        )
    return float(losses.mean()), gradient / len(outputs)


def descend(
    start: Model,
    epoch: Callable[[], Iterable[Examples]],
    epochs: int,
    steps_per_epoch: int,
    held_out: Examples,
    settings: Settings,
    rng: np.random.Generator,
    on_epoch: Callable[[float], None],
) -> tuple[Model, History]:
    """The model from the last epoch that had not overfitted. `on_epoch` gets the share of the run done."""
    network = Network(start.layers, start.wiring.activation, rng, settings.dropout, settings.batch_norm)
    optimiser = OPTIMISERS[settings.optimiser](network.parameters, settings.weight_decay)
    rate = settings.learning_rate or optimiser.default_rate
    best, best_epoch, history = start, 0, History()
    errors: list[float] = []
    for number in range(epochs):
        total = 0.0
        for step, (inputs, targets) in enumerate(epoch()):
            loss, gradient = objective(network.forward(inputs), targets, settings.loss)
            network.backward(gradient)
            optimiser.step(rate * one_cycle((number + (step + 0.5) / steps_per_epoch) / epochs))
            total += loss
        if not math.isfinite(total):
            raise SteeringError("training diverged, and the model is not finite; lower --learning-rate")
        model = replace(start, layers=network.folded())
        history.training.append(total / steps_per_epoch)
        outputs = model.outputs(held_out[0])
        history.held_out.append(objective(outputs, held_out[1], settings.loss)[0])
        # Judged by the angle: a loss over bins also rises when a model only grows too sure of itself.
        errors.append(float(np.mean((model.wiring.angles(outputs) - held_out[1][:, 0]) ** 2)))
        on_epoch((number + 1) / epochs)
        if errors[-1] <= OVERFIT * min(errors):
            best, best_epoch = model, number
        elif number - best_epoch > PATIENCE * epochs:
            break
    return best, history
