"""A channel to a daemon. It needs no NumPy, which keeps `steering status` quick."""

from copy import copy
from typing import Self

import grpc

from steering.address import join_address, split_address
from steering.errors import DaemonError
from steering.rpc.security import Security
from steering.v1 import steering_pb2 as pb
from steering.v1.steering_pb2_grpc import SteeringStub

CHANNEL_OPTIONS = (
    # gRPC's own back-off grows to two minutes, and a car is waiting.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 250),
    ("grpc.use_local_subchannel_pool", 1),  # a connection each, so that clients spread over workers
    ("grpc.enable_retries", 0),  # a frame is only worth sending while it is new
    ("grpc.enable_http_proxy", 0),  # a web proxy named in the environment should not see the camera
)


class Connection:
    def __init__(self, address: str, security: Security, timeout: float) -> None:
        host, port = split_address(address)
        self.address, self.timeout, self.metadata = join_address(host, port), timeout, security.metadata
        self._credentials = security.for_client(host)
        self._open()

    def another(self) -> Self:
        """A new channel to the same daemon, which cannot be holding a dead connection."""
        other = copy(self)
        other._open()
        return other

    def _open(self) -> None:
        if self._credentials:
            self._channel = grpc.secure_channel(self.address, self._credentials, CHANNEL_OPTIONS)
        else:
            self._channel = grpc.insecure_channel(self.address, CHANNEL_OPTIONS)
        self.stub = SteeringStub(self._channel)

    def status(self) -> pb.Status:
        try:
            status: pb.Status = self.stub.GetStatus(pb.StatusRequest(), self.timeout, self.metadata)
        except grpc.RpcError as error:
            raise self.failure(error) from None
        return status

    def failure(self, error: grpc.RpcError) -> DaemonError:
        code, details, where = error.code(), error.details() or "", f"the daemon at {self.address}"
        if code in (grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED):
            return self.silence()
        if code is grpc.StatusCode.UNIMPLEMENTED:
            return DaemonError(f"what listens at {self.address} is not a steering daemon; check the address")
        if code is not grpc.StatusCode.UNAVAILABLE:
            return DaemonError(f"{where} refused: {details}")
        if "refused" in details.lower():
            return DaemonError(f"no daemon is listening at {self.address}; start one with `steering serve`")
        return DaemonError(
            f"cannot reach {where}; check the address, and that --tls-ca, --tls-cert and --tls-key "
            f"match how it was started ({details})"
        )

    def silence(self) -> DaemonError:
        return DaemonError(
            f"the daemon at {self.address} did not answer within {self.timeout:g} s; check that it is running"
        )

    def ending(self) -> DaemonError:
        return DaemonError(f"the daemon at {self.address} closed the stream; check that it is still running")

    def close(self) -> None:
        self._channel.close()
