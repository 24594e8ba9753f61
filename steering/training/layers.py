"""The parts of a network. Each maps a batch forward, and the loss's gradient back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from steering.features import Floats
from steering.model import Activation, activate


class Parameter:
    def __init__(self, value: Floats, decays: bool = False) -> None:
        self.value, self.gradient, self.decays = value, np.zeros_like(value), decays


class Layer(ABC):
    parameters: tuple[Parameter, ...] = ()

    @abstractmethod
    def forward(self, inputs: Floats) -> Floats: ...

    @abstractmethod
    def backward(self, gradient: Floats) -> Floats:
        """From the gradient at the last batch's outputs to that at its inputs, setting its parameters'."""


def he(inputs: int, outputs: int, rng: np.random.Generator) -> Floats:
    """Weights that keep the signal's size through ReLU layers."""
    return rng.standard_normal((inputs, outputs), np.float32) * np.float32(np.sqrt(2 / inputs))


def xavier(inputs: int, outputs: int, rng: np.random.Generator) -> Floats:
    """Weights that keep the signal's size through sigmoid or linear layers."""
    return rng.standard_normal((inputs, outputs), np.float32) * np.float32(np.sqrt(2 / (inputs + outputs)))


class Affine(Layer):
    def __init__(self, weights: Floats, biases: Floats) -> None:
        self.weights, self.biases = Parameter(weights.copy(), decays=True), Parameter(biases.copy())
        self.parameters = (self.weights, self.biases)

    def forward(self, inputs: Floats) -> Floats:
        self._inputs = inputs
        return inputs @ self.weights.value + self.biases.value

    def backward(self, gradient: Floats) -> Floats:
        self.set_gradients(gradient)
        return gradient @ self.weights.value.T

    def set_gradients(self, gradient: Floats) -> None:
        np.matmul(self._inputs.T, gradient, out=self.weights.gradient)
        self.biases.gradient = gradient.sum(axis=0)


class Nonlinearity(Layer):
    def __init__(self, activation: Activation) -> None:
        self._activation: Activation = activation

    def forward(self, inputs: Floats) -> Floats:
        self._outputs = activate(inputs, self._activation)
        return self._outputs

    def backward(self, gradient: Floats) -> Floats:
        outputs = self._outputs
        return gradient * (outputs > 0 if self._activation == "relu" else outputs * (1 - outputs))


class Dropout(Layer):
    """Scales up what it keeps, so that the saved model needs no trace of it."""

    def __init__(self, share: float, rng: np.random.Generator) -> None:
        self._share, self._rng = share, rng

    def forward(self, inputs: Floats) -> Floats:
        self._kept = (self._rng.random(inputs.shape, np.float32) >= self._share) / np.float32(1 - self._share)
        return inputs * self._kept

    def backward(self, gradient: Floats) -> Floats:
        return gradient * self._kept


class BatchNorm(Layer):
    EPSILON = 1e-5
    MOMENTUM = 0.1  # weight of each new batch in the running statistics

    def __init__(self, width: int) -> None:
        self.scale, self.shift = Parameter(np.ones(width, np.float32)), Parameter(np.zeros(width, np.float32))
        self.parameters = (self.scale, self.shift)
        self._mean, self._variance = np.zeros(width, np.float32), np.ones(width, np.float32)

    def forward(self, inputs: Floats) -> Floats:
        mean, variance = inputs.mean(axis=0), inputs.var(axis=0)
        self._mean += self.MOMENTUM * (mean - self._mean)
        self._variance += self.MOMENTUM * (variance - self._variance)
        self._spread = np.sqrt(variance + self.EPSILON)
        self._normal: Floats = (inputs - mean) / self._spread
        outputs: Floats = self._normal * self.scale.value + self.shift.value
        return outputs

    def backward(self, gradient: Floats) -> Floats:
        self.scale.gradient, self.shift.gradient = (gradient * self._normal).sum(axis=0), gradient.sum(axis=0)
        through_statistics = (self.shift.gradient + self._normal * self.scale.gradient) / len(gradient)
        result: Floats = (gradient - through_statistics) * self.scale.value / self._spread
        return result

    def fold_into(self, weights: Floats, biases: Floats) -> tuple[Floats, Floats]:
        """One affine layer that does the work of the given one followed by this."""
        factor = self.scale.value / np.sqrt(self._variance + self.EPSILON)
        return weights * factor, (biases - self._mean) * factor + self.shift.value


class Network:
    """Affine layers, with batch normalisation, a nonlinearity and dropout between each and the next."""

    def __init__(
        self,
        affine: Sequence[tuple[Floats, Floats]],
        activation: Activation,
        rng: np.random.Generator,
        dropout: float = 0.0,
        batch_norm: bool = False,
    ) -> None:
        self._first = Affine(*affine[0])
        self.layers: list[Layer] = [self._first]
        for weights, biases in affine[1:]:
            self.layers += [BatchNorm(len(weights))] if batch_norm else []
            self.layers += [Nonlinearity(activation)]
            self.layers += [Dropout(dropout, rng)] if dropout else []
            self.layers += [Affine(weights, biases)]
        self.parameters = [parameter for layer in self.layers for parameter in layer.parameters]

    def forward(self, inputs: Floats) -> Floats:
        for layer in self.layers:
            inputs = layer.forward(inputs)
        return inputs

    def backward(self, gradient: Floats) -> None:
        for layer in self.layers[:0:-1]:
            gradient = layer.backward(gradient)
        self._first.set_gradients(gradient)  # pixels need no gradient, and it would be a third of the work

    def folded(self) -> tuple[tuple[Floats, Floats], ...]:
        """A copy of the weights as a model holds them: affine layers alone."""
        affine = []
        for layer in self.layers:
            if isinstance(layer, Affine):
                affine.append((layer.weights.value.copy(), layer.biases.value.copy()))
            elif isinstance(layer, BatchNorm):
                affine[-1] = layer.fold_into(*affine[-1])
        return tuple(affine)


def initial_layers(
    widths: Sequence[int], activation: Activation, rng: np.random.Generator
) -> tuple[tuple[Floats, Floats], ...]:
    """`widths` run from inputs to outputs. The last layer starts small, so the model starts straight."""
    initialise = he if activation == "relu" else xavier
    weights = [initialise(inputs, outputs, rng) for inputs, outputs in pairwise(widths[:-1])]
    weights.append(0.1 * xavier(widths[-2], widths[-1], rng))
    return tuple((matrix, np.zeros(matrix.shape[1], np.float32)) for matrix in weights)
