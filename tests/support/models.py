"""Small models and frames that take no training."""

from functools import cache

import cv2
import numpy as np

from simulator_client.simulators.track import Camera, Track
from steering.familiarity import MEASURES, Familiarity
from steering.features import FeatureSpec
from steering.model import Model, Wiring


def random_model(seed=0, camera=(160, 120), size=(20, 10), hidden=(16,), planes=("gray", "edges"), **wiring):
    rng, wiring = np.random.default_rng(seed), Wiring(**wiring)
    spec = FeatureSpec(camera, (camera[1] // 3, camera[1]), size, planes)

    def normal(*shape):
        return (rng.standard_normal(shape) / np.sqrt(shape[0])).astype(np.float32)

    widths = [spec.length + wiring.uses_speed, *hidden, wiring.outputs]
    layers = tuple(
        (0.5 * normal(*widths[at : at + 2]), 0.1 * normal(widths[at + 1])) for at in range(len(widths) - 1)
    )
    measures = MEASURES * (size[1] - 1)
    familiarity = Familiarity(normal(measures), normal(measures, measures) / 40)
    return Model(spec, normal(spec.length), layers, wiring, familiarity)


@cache
def road(seed=0, size=(160, 120)):
    """An RGB frame from the start of a track."""
    track = Track(Camera(*size))
    track.reset(seed)
    return track.observe(0).frame


def encoded(rgb, suffix=".jpg"):
    return cv2.imencode(suffix, np.ascontiguousarray(rgb[..., ::-1]))[1].tobytes()


def mutated(data, rng):
    """Bytes cut, flipped, zeroed or spliced, most often near the start, where the headers are."""
    damaged, at = bytearray(data), int(len(data) * rng.random() ** 3)
    match rng.integers(5):
        case 0:
            del damaged[at:]
        case 1:
            damaged[at] ^= 1 << rng.integers(8)
        case 2:
            damaged[at : at + 4] = rng.bytes(4)
        case 3:
            damaged[at : at + 8] = bytes([rng.choice((0, 255))]) * 8
        case 4:
            damaged[at : at + rng.integers(200)] = data[rng.integers(len(data)) :][: rng.integers(200)]
    return bytes(damaged)
