"""Counts what `steering.Client` really sends, gRPC's framing included, by relaying its connection."""

import select
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from steering import Client
from steering.frames import Frame

WAIT_SECONDS = 10


def bytes_per_frame(address: str, frames: Sequence[Frame]) -> tuple[float, list[float]]:
    """The mean, with opening the stream shared among the frames; and the angles."""
    host, port = address.split(":")
    with socket.create_server((host, 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(WAIT_SECONDS)
        sent = pool.submit(_relay, listener, (host, int(port)))
        with Client(f"{host}:{listener.getsockname()[1]}") as client:
            angles = [client.predict(frame).steering for frame in frames]
        return sent.result() / len(frames), angles


def _relay(listener: socket.socket, target: tuple[str, int]) -> int:
    sent = 0
    with listener.accept()[0] as client, socket.create_connection(target) as daemon:
        for end in (client, daemon):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(ConnectionError):
            while (ready := select.select([client, daemon], [], [], WAIT_SECONDS)[0]) and (
                data := ready[0].recv(2**16)
            ):
                (daemon if ready[0] is client else client).sendall(data)
                sent += len(data) if ready[0] is client else 0
    return sent
