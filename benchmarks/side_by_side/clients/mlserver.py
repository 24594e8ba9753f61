"""MLServer's own generated stubs, without its pydantic converters, which would only slow it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from mlserver.grpc import dataplane_pb2 as pb
from mlserver.grpc.dataplane_pb2_grpc import GRPCInferenceServiceStub as Stub

from clients.stream import blocking_stream

METHOD = "/inference.GRPCInferenceService/ModelStreamInfer"


@contextmanager
def usual(address: str) -> Iterator[Callable[[bytes | np.ndarray], float]]:
    with blocking_stream(address, lambda channel: Stub(channel).ModelStreamInfer) as exchange:
        yield lambda frame: _angle_in(exchange(_message(frame)))


def request(jpeg: bytes) -> bytes:
    return _message(jpeg).SerializeToString()


def angle(reply: bytes) -> float:
    return _angle_in(pb.ModelInferResponse.FromString(reply))


def _message(frame: bytes | np.ndarray) -> pb.ModelInferRequest:
    # Pixels go as BYTES too: MLServer would unpack a UINT8 tensor into a list of Python numbers.
    name, shape, data = (
        ("jpeg", [1], frame) if isinstance(frame, bytes) else ("rgb", frame.shape, frame.tobytes())
    )
    message = pb.ModelInferRequest(model_name="steering")
    message.inputs.add(name=name, shape=shape, datatype="BYTES").contents.bytes_contents.append(data)
    return message


def _angle_in(reply: pb.ModelInferResponse) -> float:
    return reply.outputs[0].contents.fp32_contents[0]
