"""One serving process, from binding its port to draining it."""

import asyncio
import logging
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from steering.address import is_loopback, join_address, split_address
from steering.errors import SteeringError
from steering.rpc.noticeboard import Noticeboard
from steering.rpc.reloading import ServedModel
from steering.rpc.security import Security
from steering.rpc.service import SERVICE_NAME, Service
from steering.rpc.tally import Tally
from steering.v1 import steering_pb2 as pb

logger = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 32 * 2**20  # holds a raw 4K RGB frame
CHORE_SECONDS = 0.25  # between looks at the model file
DRAIN_SECONDS = 3.0
SERVER_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # A client that has vanished without a word is found out by pings.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.max_connection_idle_ms", 120_000),
    ("grpc.server_handshake_timeout_ms", 10_000),
)


@dataclass(frozen=True)
class Endpoint:
    listen: str
    security: Security = Security()
    insecure: bool = False
    metrics: str | None = None

    def check(self) -> str:
        """Refuse what is unsafe or taken, and return the address with a real port in place of 0."""
        host, port = split_address(self.listen)
        self.security.for_server(host, self.insecure)
        if self.metrics and not (self.insecure or is_loopback(split_address(self.metrics)[0])):
            raise SteeringError("metrics have no TLS or token; keep --metrics on loopback, or add --insecure")
        try:  # gRPC itself would share a port with another gRPC server, and gives no reason when it fails
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            with socket.create_server((host, port), family=family) as probe:
                port = probe.getsockname()[1]
        except OSError as error:
            raise _cannot_listen(self.listen, error, "--listen") from None
        return join_address(host, port)

    def start_metrics(self, reports: Callable[[], Sequence[pb.Worker]]) -> None:
        if not self.metrics:
            return
        from steering.rpc.metrics import serve_metrics  # 50 ms and 5 MB, only for those who ask

        host, port = split_address(self.metrics)
        try:
            logger.info(
                "Metrics at http://%s/metrics", join_address(host, serve_metrics(host, port, reports))
            )
        except OSError as error:
            raise _cannot_listen(self.metrics, error, "--metrics") from None


def serve(locate: Callable[[], Path], endpoint: Endpoint, board: Noticeboard | None = None) -> None:
    """Serve until SIGTERM or Ctrl-C. With `board`, as one of several workers on a port already checked."""
    address = endpoint.listen if board else endpoint.check()
    tally = Tally(board.own_report() if board else None)
    served = ServedModel(locate, tally.counts, board.last_good_model() if board else None)
    service = Service(served, tally, endpoint.security.token, board.other_reports if board else tuple)
    if not board:
        endpoint.start_metrics(lambda: [service.report()])
    asyncio.run(_run(address, endpoint, service, served, board))


async def _run(
    address: str, endpoint: Endpoint, service: Service, served: ServedModel, board: Noticeboard | None
) -> None:
    options = [*SERVER_OPTIONS, ("grpc.so_reuseport", int(board is not None))]
    server = grpc.aio.server(handlers=[service.handler()], options=options)
    healthy = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(healthy, server)
    reflection.enable_server_reflection([SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    credentials = endpoint.security.for_server(split_address(address)[0], endpoint.insecure)
    try:
        server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    except RuntimeError:
        raise SteeringError(f"cannot listen on {address}; choose another port with --listen") from None

    signals: asyncio.Queue[int] = asyncio.Queue()
    loop = asyncio.get_running_loop()
    for number in handled_signals():
        signal.signal(number, lambda number, _: loop.call_soon_threadsafe(signals.put_nowait, number))
    await healthy.set(SERVICE_NAME, health_pb2.HealthCheckResponse.SERVING)
    if not (credentials or endpoint.security.token):  # the local socket checks neither
        service.local.start(address)
    await server.start()
    if not board:
        logger.info("Serving %s on %s", served.model.id, address)

    received = None
    while received not in (signal.SIGTERM, signal.SIGINT):
        await asyncio.to_thread(served.refresh, force=received is not None)
        service.streams.drop_idle()
        if board:
            await asyncio.to_thread(board.post, service.report(), served.model)
        received = None
        with suppress(TimeoutError):
            received = await asyncio.wait_for(signals.get(), CHORE_SECONDS)

    await healthy.enter_graceful_shutdown()
    service.local.stop()
    stopping = asyncio.create_task(server.stop(DRAIN_SECONDS))
    await asyncio.sleep(0)  # stop taking calls first, so that clients come back to another daemon
    service.streams.drain()
    await stopping
    logger.info("Stopped")


def handled_signals() -> list[signal.Signals]:
    """The first two stop the daemon; SIGHUP reloads its model."""
    return [signal.SIGTERM, signal.SIGINT] + ([] if sys.platform == "win32" else [signal.SIGHUP])


def _cannot_listen(address: str, error: OSError, option: str) -> SteeringError:
    cause = str(error.strerror).partition(" (")[0]  # the rest repeats the address
    return SteeringError(f"cannot listen on {address}: {cause}. Stop what is there, or change {option}")
