"""Donkey Car's default model in TFLite, called as its drive loop calls it."""

import tempfile
from collections.abc import Callable
from functools import cache

import numpy as np
from donkeycar.parts.interpreter import TfLite, keras_to_tflite
from donkeycar.parts.keras import KerasLinear
from timing import Timings, time_function
from workload import load_frames


def time_pilot(frames: str, seconds: float) -> Timings:
    return time_function(_pilots()[1], load_frames(frames), seconds)


def keras_angles(frames: str) -> list[float]:
    """What the TFLite copy has to answer."""
    return list(map(_pilots()[0], load_frames(frames)))


@cache
def _pilots() -> tuple[Callable[[np.ndarray], float], ...]:
    """In Keras and in TFLite. The weights are untrained, which does not change the time."""
    keras, lite = KerasLinear(), KerasLinear(interpreter=TfLite())
    with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
        keras_to_tflite(keras.interpreter.model, file.name)
        lite.load(file.name)
    return tuple(lambda frame, pilot=pilot: float(pilot.run(frame)[0]) for pilot in (keras, lite))
