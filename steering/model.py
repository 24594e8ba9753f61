"""A trained model: a recipe, some affine layers, and how to read their outputs."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from typing import Any, Literal, TypeAlias

import cv2
import numpy as np

from steering.errors import FrameError, SteeringError
from steering.familiarity import MEASURES, Familiarity, textures
from steering.features import FeatureSpec, Floats
from steering.frames import Channels, Frame, Pixels
from steering.prediction import Prediction
from steering.view import View

Activation: TypeAlias = Literal["relu", "sigmoid"]
Pace: TypeAlias = Literal["speed", "throttle"]

BLANK_SPREAD = 1.5  # gray levels; a reduced frame flatter than this shows nothing to steer by
MAX_SPEED = 1000.0  # m/s; anything faster is a broken speedometer
_ZERO = np.zeros((), np.float32)  # converting a Python 0 takes longer than a small layer's ReLU


def activate(values: Floats, activation: Activation) -> Floats:
    result: Floats = np.maximum(values, _ZERO) if activation == "relu" else 0.5 + 0.5 * np.tanh(0.5 * values)
    return result


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    result: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return result


@cache
def bin_centres(bins: int) -> Floats:
    return np.linspace(-1, 1, bins, dtype=np.float32)


@cache
def _bin_powers(bins: int) -> Floats:
    return np.vander(bin_centres(bins), 3, increasing=True).astype(np.float32)


@dataclass(frozen=True)
class Wiring:
    """What the inputs and outputs beyond pixels and angle are."""

    activation: Activation = "relu"
    bins: int = 0  # 0: the first output is the angle. Otherwise the first `bins` are logits over angles.
    pace: Pace | None = None  # what the last output is, if there is one more
    uses_speed: bool = False  # the last input is the measured speed
    speed_zero: float = 0.0  # m/s that an input of 0 stands for...
    speed_unit: float = 1.0  # ...and how much more for each 1
    pace_zero: float = 0.0  # the same for the pace output
    pace_unit: float = 1.0

    @property
    def outputs(self) -> int:
        return max(self.bins, 1) + (self.pace is not None)

    def inputs(self, centred: Floats, speeds: Floats | list[float] | float | None) -> Floats:
        if not self.uses_speed:
            return centred
        column = (np.asarray(speeds, np.float32)[..., None] - self.speed_zero) / self.speed_unit
        return np.concatenate((centred, column), axis=-1)

    def moments(self, outputs: Floats) -> Floats:
        """For each row, the bins' total weight, and the weighted sums of their angles and squared angles."""
        logits = outputs[..., : self.bins]
        weights = np.exp(logits - np.maximum.reduce(logits, -1, keepdims=True))
        sums: Floats = weights.dot(_bin_powers(self.bins))
        return sums

    def angles(self, outputs: Floats) -> Floats:
        """Not yet held to -1..1."""
        if not self.bins:
            return outputs[:, 0]
        weight, angle, _ = self.moments(outputs).T
        means: Floats = angle / weight
        return means


@dataclass(frozen=True, eq=False)
class Model:
    """A linear model is the case with one layer.

    The steps of a prediction take one frame or a stack: NumPy is quicker on one than on a stack of one.
    """

    spec: FeatureSpec
    mean: Floats  # of the training frames' vectors
    layers: tuple[tuple[Floats, Floats], ...]  # weights (inputs x outputs) and biases
    wiring: Wiring = Wiring()
    familiarity: Familiarity | None = None
    view: View = View()
    about: dict[str, Any] = field(default_factory=dict)  # how it was trained; never used to predict

    def __post_init__(self) -> None:
        wiring, width = self.wiring, self.spec.length + self.wiring.uses_speed
        sound = bool(self.layers) and self.mean.shape == (self.spec.length,)
        for weights, biases in self.layers:
            sound &= biases.ndim == 1 and weights.shape == (width, biases.size)
            width = biases.size
        if self.familiarity:
            measures = MEASURES * (self.spec.size[1] - 1)
            sound &= (
                self.familiarity.usual.shape * 2 == self.familiarity.whitening.shape == (measures, measures)
            )
        sound &= wiring.activation in ("relu", "sigmoid") and wiring.pace in (None, "speed", "throttle")
        sound &= type(wiring.bins) is int and wiring.bins >= 0 and wiring.speed_unit > 0
        if not sound or width != wiring.outputs:
            raise SteeringError("the model's layers do not fit its recipe")
        if not all(np.isfinite(tensor).all() for tensor in self.tensors().values()):
            raise SteeringError("the model has weights that are not finite")

    @cached_property
    def id(self) -> str:
        """A digest of everything but `about`."""
        digest = hashlib.sha256(json.dumps(self.description(), sort_keys=True).encode())
        for tensor in self.tensors().values():
            digest.update(tensor.data)
        return digest.hexdigest()[:12]

    @cached_property
    def size(self) -> int:
        """How many numbers a prediction reads."""
        return sum(tensor.size for tensor in self.tensors().values())

    def description(self) -> dict[str, Any]:
        return {"features": asdict(self.spec), "wiring": asdict(self.wiring), "view": asdict(self.view)}

    def tensors(self) -> dict[str, Floats]:
        named = {"mean": self.mean}
        for index, (weights, biases) in enumerate(self.layers):
            named |= {f"weights.{index}": weights, f"biases.{index}": biases}
        if self.familiarity:
            named |= {"usual": self.familiarity.usual, "whitening": self.familiarity.whitening}
        return {name: np.ascontiguousarray(tensor, np.float32) for name, tensor in named.items()}

    def predict(self, frame: Frame, speed: float | None = None, *, channels: Channels = "rgb") -> Prediction:
        """`frame` is JPEG or PNG bytes or a uint8 array; `speed` is in m/s."""
        return self.predict_reduced(self.spec.reduce(frame, channels), speed)

    def predict_reduced(self, reduced: Pixels, speed: float | None = None) -> Prediction:
        wiring = self.wiring
        if wiring.uses_speed and (speed is None or not abs(speed) <= MAX_SPEED):
            raise FrameError(f"this model needs the car's speed in m/s with each frame, and got {speed}")
        outputs = self.outputs(wiring.inputs(self.centred(reduced), speed))
        angle, pace, spread = outputs.item(0), wiring.pace_zero + wiring.pace_unit * outputs.item(-1), None
        if wiring.bins:  # in plain floats from here, as each NumPy call costs more than its sums
            weight, angles, squares = wiring.moments(outputs).tolist()
            angle = angles / weight
            spread = math.sqrt(max(squares / weight - angle**2, 0.0))
        unfamiliarity = float(self.unfamiliarity(reduced))
        if not math.isfinite(angle + pace + unfamiliarity):
            raise FrameError("the model's answer is not finite; train it again")
        return Prediction(
            min(max(angle, -1.0), 1.0),
            self.id,
            unfamiliarity,
            cv2.meanStdDev(reduced)[1].item() < BLANK_SPREAD,
            spread,
            max(pace, 0.0) if wiring.pace == "speed" else None,
            min(max(pace, -1.0), 1.0) if wiring.pace == "throttle" else None,
        )

    def steer(self, reduced: Pixels | Floats, speeds: Floats | None = None) -> Floats:
        """The angles for a stack of reduced frames."""
        return self.wiring.angles(self.outputs(self.wiring.inputs(self.centred(reduced), speeds))).clip(-1, 1)

    def unfamiliarity(self, reduced: Pixels) -> Floats:
        if not self.familiarity:
            return np.zeros(reduced.shape[:-2])
        return self.familiarity.unfamiliarity(textures(reduced))

    def centred(self, reduced: Pixels | Floats) -> Floats:
        vectors = self.spec.vectors(reduced)
        vectors -= self.mean
        return vectors

    def outputs(self, inputs: Floats) -> Floats:
        for weights, biases in self.layers[:-1]:
            inputs = activate(inputs.dot(weights) + biases, self.wiring.activation)
        weights, biases = self.layers[-1]
        outputs: Floats = inputs.dot(weights) + biases
        return outputs
