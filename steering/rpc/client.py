"""The Python client."""

import os
import threading
from pathlib import Path
from typing import Self

import grpc

from steering.address import DEFAULT_ADDRESS
from steering.errors import DaemonError, FrameError, SteeringError, WrongShape
from steering.explanation import Explanation
from steering.frames import Channels, Frame, Pixels, to_gray
from steering.prediction import Prediction
from steering.rpc import wire
from steering.rpc.connection import Connection
from steering.rpc.links import Link, open_link
from steering.rpc.security import Security, read_token
from steering.v1 import steering_pb2 as pb


class Client:
    """One long-lived stream to a daemon, opened on first use and again whenever it is lost.

    Frames are reduced here, by the served model's recipe, so that about 1 KB crosses the wire.
    A daemon on the same Linux machine is reached over a Unix socket, and any other over gRPC.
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
        self._dialled = self._connection  # the newest stream's own, so that `close` can cut its opening short
        self._stream: _Stream | None = None
        self._user: int | None = None  # the process that opened it
        self._lock = threading.Lock()
        self._closed = False

    def predict(self, frame: Frame, speed: float | None = None, *, channels: Channels = "rgb") -> Prediction:
        """Raises FrameError for a refused frame, DaemonError for a lost daemon. The client outlives both."""
        if self._is_forked_copy():
            raise SteeringError(
                "this client was in use before a fork, and would get another process's answers; "
                'start processes with "spawn", and make a client in each'
            )
        with self._lock:
            # A daemon that restarts, or drops an idle stream, costs no frame: it goes again on a new one.
            while not self._closed:
                is_new = self._stream is None
                stream = self._stream or self._open_stream()
                try:
                    return stream.predict(frame, speed, channels)
                except FrameError:
                    raise
                except BaseException as error:  # after Ctrl-C too, as the stream still owes a reply
                    stream.link.close()
                    self._stream = None
                    was_lost = isinstance(error, DaemonError) and not stream.link.timed_out
                    if is_new or not was_lost:
                        raise
            raise DaemonError("this client is closed; make a new one")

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
        if self._is_forked_copy():  # the stream is the parent's
            return
        self._closed = True
        if stream := self._stream:
            stream.link.close()
        self._dialled.close()
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_stream(self) -> "_Stream":
        self._user, self._dialled = os.getpid(), self._connection.another()
        stream = self._stream = _Stream(self._connection, *open_link(self._dialled))
        if self._closed:  # by another thread, meanwhile
            stream.link.close()
        return stream

    def _is_forked_copy(self) -> bool:
        return self._user is not None and self._user != os.getpid()


class _Stream:
    """Reduces frames by the served recipe."""

    def __init__(self, connection: Connection, link: Link, status: pb.Status) -> None:
        self._connection, self.link = connection, link
        self._follow(status.recipe)
        self._sequence = 0

    def predict(self, frame: Frame, speed: float | None, channels: Channels) -> Prediction:
        self.link.wake()
        try:
            reduced = self._spec.reduce(frame, channels)
        except WrongShape:  # the daemon may have another model by now
            self._follow(self._connection.status().recipe)
            reduced = self._spec.reduce(frame, channels)
        while (reply := self._exchange(reduced, speed)).error.HasField("new_recipe"):
            self._follow(reply.error.new_recipe)
            reduced = self._spec.reduce(frame, channels)
        return wire.prediction_in(reply)

    def _exchange(self, reduced: Pixels, speed: float | None) -> pb.PredictReply:
        self._sequence += 1
        request = pb.PredictRequest(sequence=self._sequence, speed=speed)
        request.reduced.recipe_id, request.reduced.pixels = self._recipe_id, reduced.tobytes()
        return self.link.exchange(request)

    def _follow(self, recipe: pb.Recipe) -> None:
        self._recipe_id, self._spec = recipe.id, wire.spec_of(recipe)
