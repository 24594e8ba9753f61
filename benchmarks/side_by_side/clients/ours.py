from collections.abc import Callable, Iterator
from contextlib import contextmanager

import steering
from steering.frames import Frame
from steering.rpc import wire
from steering.v1 import steering_pb2 as pb

METHOD = "/steering.v1.Steering/Drive"


@contextmanager
def usual(address: str) -> Iterator[Callable[[Frame], float]]:
    with steering.Client(address) as client:
        yield lambda frame: client.predict(frame).steering


def request(jpeg: bytes) -> bytes:
    return pb.PredictRequest(image=jpeg).SerializeToString()


def reduced_request(frame: Frame, spec: steering.FeatureSpec) -> bytes:
    """What `steering.Client` sends."""
    reduced = pb.ReducedImage(recipe_id=wire.recipe_of(spec).id, pixels=spec.reduce(frame).tobytes())
    return pb.PredictRequest(reduced=reduced).SerializeToString()


def angle(reply: bytes) -> float:
    return wire.prediction_in(pb.PredictReply.FromString(reply)).steering
