"""The Python client."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Self

import grpc

from steering.address import DEFAULT_ADDRESS
from steering.errors import DaemonError
from steering.explanation import Explanation
from steering.frames import Channels, Frame, to_gray
from steering.prediction import Prediction
from steering.rpc import wire
from steering.rpc.connection import Connection
from steering.rpc.security import Security, read_token
from steering.v1 import steering_pb2 as pb


class Client:
    """One long-lived stream to a daemon, opened on first use and again whenever it is lost.

    Frames are reduced here, by the served model's recipe, so that about 1 KB crosses the wire.
    Without `token`, the STEERING_TOKEN variable is used.
    """

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        tls_ca: str | Path | None = None,
        tls_cert: str | Path | None = None,
        tls_key: str | Path | None = None,
        token: str | None = None,
        timeout: float = 5.0,
    ) -> None:
        security = Security(tls_cert, tls_key, tls_ca, token or read_token(None))
        self._connection = Connection(address, security, timeout)
        self._stream: _Stream | None = None
        self._lock = threading.Lock()
        self._closed = False

    def predict(self, frame: Frame, speed: float | None = None, *, channels: Channels = "rgb") -> Prediction:
        """Raises FrameError for a refused frame, DaemonError for a lost daemon. The client outlives both."""
        with self._lock:
            if self._closed:
                raise DaemonError("this client is closed; make a new one")
            # A daemon that restarts, or drops an idle stream, costs no frame: it goes again on a new one.
            while True:
                is_new = self._stream is None
                stream = self._stream = self._stream or _Stream(self._connection)
                try:
                    return stream.predict(frame, speed, channels)
                except DaemonError:
                    stream.close()
                    self._stream = None
                    if is_new or stream.timed_out or self._closed:
                        raise

    def explain(self, frame: Frame, speed: float | None = None, timeout: float | None = None) -> Explanation:
        """What the model sees in the frame, and which pixels move it. It holds up no `predict`."""
        connection = self._connection
        request = pb.PredictRequest(raw=wire.gray_message(to_gray(frame)), speed=speed)
        try:
            reply = connection.stub.Explain(request, timeout or connection.timeout, connection.metadata)
        except grpc.RpcError as error:
            raise connection.failure(error) from None
        return wire.explanation_in(reply)

    def status(self) -> pb.Status:
        return self._connection.status()

    def close(self) -> None:
        self._closed = True
        if self._stream:
            self._stream.close()
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Stream:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._follow(connection.status().recipe)
        self._outbox: SimpleQueue[pb.PredictRequest | None] = SimpleQueue()
        self._sequence = 0
        self._asked: float | None = None
        self.timed_out = False
        self._call = connection.stub.Drive(self._requests(), metadata=connection.metadata)

    def predict(self, frame: Frame, speed: float | None, channels: Channels) -> Prediction:
        gray = to_gray(frame, channels)
        if not self._spec.fits(gray.shape[1], gray.shape[0]):  # the daemon may have another model by now
            self._follow(self._connection.status().recipe)
        while True:
            pixels = self._spec.reduce(gray).tobytes()
            self._sequence += 1
            reduced = pb.ReducedImage(recipe_id=self._recipe_id, pixels=pixels)
            reply = self._exchange(pb.PredictRequest(sequence=self._sequence, reduced=reduced, speed=speed))
            if not reply.error.HasField("new_recipe"):
                return wire.prediction_in(reply)
            self._follow(reply.error.new_recipe)

    def close(self) -> None:
        self._outbox.put(None)

    def _follow(self, recipe: pb.Recipe) -> None:
        self._recipe_id, self._spec = recipe.id, wire.spec_of(recipe)

    def _exchange(self, request: pb.PredictRequest) -> pb.PredictReply:
        self._asked = time.monotonic()
        self._outbox.put(request)
        try:
            while True:
                reply: pb.PredictReply = next(self._call)
                if reply.sequence == request.sequence:  # an interrupted call leaves its reply behind
                    return reply
        except grpc.RpcError as error:
            raise self._connection.failure(error) from None
        except StopIteration:
            raise DaemonError(f"the daemon at {self._connection.address} is shutting down") from None
        finally:
            self._asked = None

    def _requests(self) -> Iterator[pb.PredictRequest]:
        """gRPC runs this in its own thread, idle while a reply is awaited, so it keeps the timeout too."""
        timeout = self._connection.timeout
        while True:
            try:
                request = self._outbox.get(timeout=timeout / 4)
            except Empty:
                if (asked := self._asked) is not None and time.monotonic() - asked > timeout:
                    self.timed_out = True
                    self._call.cancel()
                continue
            if request is None:
                return
            yield request
