"""The client's end of a Drive stream: the local socket where there is one, and gRPC otherwise."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import Protocol

import grpc

from steering.errors import DaemonError
from steering.rpc import local
from steering.rpc.connection import Connection
from steering.v1 import steering_pb2 as pb

COLD_SECONDS = 0.002  # a core that has slept this long takes three times as long over a frame


class Link(Protocol):
    """A lost or silent daemon is a DaemonError."""

    timed_out: bool

    def wake(self) -> None:
        """Say that a frame is being made ready."""

    def exchange(self, request: pb.PredictRequest) -> pb.PredictReply: ...

    def close(self) -> None: ...


def open_link(connection: Connection) -> tuple[Link, pb.Status]:
    """It takes the connection over, and closes it once that has no more use."""
    with ExitStack() as closing:
        closing.callback(connection.close)
        status = connection.status()
        if status.local_key:
            with suppress(OSError):  # the daemon is on another machine, is behind a proxy, or declines
                return LocalLink(connection, status.local_key), status
        closing.pop_all()
        return GrpcLink(connection), status


class LocalLink:
    def __init__(self, connection: Connection, key: str) -> None:
        self._connection, self._socket = connection, local.new_socket()
        self._answered, self.timed_out = time.perf_counter(), False
        try:
            self._socket.settimeout(connection.timeout)
            self._socket.connect(local.socket_name(connection.address, key))
            if self._socket.recv(local.MAX_PACKET_BYTES) != local.WELCOME:
                raise ConnectionRefusedError
        except OSError:
            self._socket.close()
            raise

    def wake(self) -> None:
        """After a pause, the daemon then warms up on its core while the frame is decoded on ours."""
        if time.perf_counter() - self._answered > COLD_SECONDS:
            try:
                self._socket.send(local.WAKE)
            except OSError as error:
                raise self._failure(error) from None

    def exchange(self, request: pb.PredictRequest) -> pb.PredictReply:
        try:
            self._socket.send(request.SerializeToString())
            packet = self._socket.recv(local.MAX_PACKET_BYTES)
        except OSError as error:
            raise self._failure(error) from None
        if not packet:
            raise self._connection.ending()
        self._answered = time.perf_counter()
        return pb.PredictReply.FromString(packet)

    def close(self) -> None:
        with suppress(OSError), self._socket:
            self._socket.shutdown(socket.SHUT_RDWR)  # wakes a thread that is waiting for a reply

    def _failure(self, error: OSError) -> DaemonError:
        self.timed_out = isinstance(error, TimeoutError)
        return self._connection.silence() if self.timed_out else self._connection.ending()


class GrpcLink:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._outbox: SimpleQueue[pb.PredictRequest | None] = SimpleQueue()
        self._waiting_since: float | None = None
        self.timed_out = False
        self._call = connection.stub.Drive(self._requests(), metadata=connection.metadata)

    def wake(self) -> None:
        """A message more would cost gRPC more than it saved."""

    def exchange(self, request: pb.PredictRequest) -> pb.PredictReply:
        self._waiting_since = time.monotonic()
        self._outbox.put(request)
        try:
            reply: pb.PredictReply = next(self._call)
        except grpc.RpcError as error:
            raise self._connection.failure(error) from None
        except StopIteration:
            raise self._connection.ending() from None
        finally:
            self._waiting_since = None
        return reply

    def close(self) -> None:
        self._outbox.put(None)
        self._connection.close()

    def _requests(self) -> Iterator[pb.PredictRequest]:
        """gRPC runs this in its own thread, idle while a reply is awaited, so it keeps the timeout too."""
        timeout = self._connection.timeout
        while True:
            try:
                request = self._outbox.get(timeout=timeout / 4)
            except Empty:
                if (since := self._waiting_since) is not None and time.monotonic() - since > timeout:
                    self.timed_out = True
                    self._call.cancel()
                continue
            if request is None:
                return
            yield request
