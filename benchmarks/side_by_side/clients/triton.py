from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue

import numpy as np
from tritonclient.grpc import InferenceServerClient, InferInput
from tritonclient.grpc import service_pb2 as pb

from clients.stream import CHANNEL_OPTIONS

METHOD = "/inference.GRPCInferenceService/ModelStreamInfer"


@contextmanager
def usual(address: str) -> Iterator[Callable[[bytes | np.ndarray], float]]:
    inbox: SimpleQueue = SimpleQueue()

    def predict(frame: bytes | np.ndarray) -> float:
        pixels = _tensor(frame)
        tensor = InferInput("frame", pixels.shape, "UINT8").set_data_from_numpy(pixels)
        client.async_stream_infer("pilot", [tensor])
        result, error = inbox.get()
        if error:
            raise error
        return result.as_numpy("steering").item()

    with InferenceServerClient(address, channel_args=list(CHANNEL_OPTIONS)) as client:
        client.start_stream(lambda result, error: inbox.put((result, error)))
        yield predict


def request(jpeg: bytes) -> bytes:
    message = pb.ModelInferRequest(model_name="pilot", raw_input_contents=[jpeg])
    message.inputs.add(name="frame", datatype="UINT8", shape=_tensor(jpeg).shape)
    return message.SerializeToString()


def angle(reply: bytes) -> float:
    message = pb.ModelStreamInferResponse.FromString(reply)
    if message.error_message:
        raise RuntimeError(message.error_message)
    return np.frombuffer(message.infer_response.raw_output_contents[0], np.float32).item()


def _tensor(frame: bytes | np.ndarray) -> np.ndarray:
    """A batch of one. A JPEG goes as one row of UINT8, which is copied less than BYTES."""
    return np.frombuffer(frame, np.uint8).reshape(1, 1, -1, 1) if isinstance(frame, bytes) else frame[None]
