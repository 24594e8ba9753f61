"""Ways to step parameters against their gradients."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from steering.features import Floats
from steering.training.layers import Parameter

WARM_UP = 0.1  # share of the run


def one_cycle(progress: float) -> float:
    """The share of the full learning rate at `progress` in 0..1: a short climb, then a cosine fall."""
    return min(progress / WARM_UP, 1.0) * (1 + math.cos(math.pi * progress)) / 2


class Optimiser(ABC):
    default_rate: float

    def __init__(self, parameters: Sequence[Parameter], weight_decay: float = 0.0) -> None:
        self._parameters, self._weight_decay = parameters, weight_decay
        self._velocities = [np.zeros_like(parameter.value) for parameter in parameters]
        self._steps = 0

    def step(self, rate: float) -> None:
        self._steps += 1
        for index, parameter in enumerate(self._parameters):
            if parameter.decays:  # apart from the gradient, so that it means the same for each optimiser
                parameter.value *= 1 - rate * self._weight_decay
            self._velocities[index] *= 0.9
            self._velocities[index] += parameter.gradient
            parameter.value -= self._change(index, rate)

    @abstractmethod
    def _change(self, index: int, rate: float) -> Floats: ...


class Momentum(Optimiser):
    """Stochastic gradient descent with momentum."""

    default_rate = 0.01

    def _change(self, index: int, rate: float) -> Floats:
        return rate * self._velocities[index]


class Adam(Optimiser):
    default_rate = 0.002

    def __init__(self, parameters: Sequence[Parameter], weight_decay: float = 0.0) -> None:
        super().__init__(parameters, weight_decay)
        self._squares = [np.zeros_like(parameter.value) for parameter in parameters]

    def _change(self, index: int, rate: float) -> Floats:
        # Both moments are kept as decaying sums, and made means by one factor: fewer passes over the weights.
        squares = self._squares[index]
        squares *= 0.999
        squares += np.square(self._parameters[index].gradient)
        to_means = 0.1 / (1 - 0.9**self._steps) / math.sqrt(0.001 / (1 - 0.999**self._steps))
        change = np.sqrt(squares)
        change += 1e-8
        np.divide(self._velocities[index], change, out=change)
        change *= rate * to_means
        return change


OPTIMISERS: dict[str, type[Optimiser]] = {"adam": Adam, "sgd": Momentum}
