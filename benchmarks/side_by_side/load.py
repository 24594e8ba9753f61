"""Sends frames and times the answers. The same code runs in a worker in each server's environment."""

import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from itertools import cycle
from types import ModuleType
from typing import Any

import grpc
import psutil
from clients.stream import CHANNEL_OPTIONS
from timing import WARM_UP_FRAMES, Stopwatch, Timings, schedule, starts, time_calls, warm_up
from workload import load_frames

START_SECONDS = 60
POLL_SECONDS = 0.002


def usual(
    client: str, address: str, pid: int, frames: str, seconds: float, streams: int = 1, hz: float = 0
) -> Timings:
    """Through the server's usual Python client, with a thread for each stream."""
    inputs = load_frames(frames)
    with ExitStack() as stack, ThreadPoolExecutor(streams) as pool:
        predictors = [stack.enter_context(_client(client).usual(address)) for _ in range(streams)]
        for predict in predictors:
            warm_up(predict, inputs)
        watch = Stopwatch(pid)
        drive = partial(time_calls, inputs=inputs, seconds=seconds, hz=hz, fleet=streams > 1)
        return watch.stop(list(pool.map(drive, predictors, starts(watch.began, streams, hz))))


def lean(
    client: str, address: str, pid: int, frames: str, seconds: float, streams: int = 1, hz: float = 0
) -> Timings:
    """Plain grpcio streams on one event loop. Requests are serialised before, and replies parsed after."""
    module, requests = _client(client), _requests(client, frames)

    async def exchange(call: Any, request: bytes) -> bytes:
        await call.write(request)
        return await call.read()

    async def drive(call: Any, start: float) -> tuple[list[float], list[bytes]]:
        latencies, replies = [], []
        for due, request in zip(schedule(start, seconds, hz), cycle(requests), strict=False):
            if hz:
                await asyncio.sleep(due - time.perf_counter())
            # Among many paced cars, a frame that leaves late is late: overload must not hide in the sender.
            began = due if hz and streams > 1 else time.perf_counter()
            replies.append(await exchange(call, request))
            latencies.append(time.perf_counter() - began)
        return latencies, replies

    async def main() -> Timings:
        channels = [grpc.aio.insecure_channel(address, CHANNEL_OPTIONS) for _ in range(streams)]
        calls = [channel.stream_stream(module.METHOD)() for channel in channels]
        for request in requests[:WARM_UP_FRAMES]:
            await asyncio.gather(*(exchange(call, request) for call in calls))
        watch = Stopwatch(pid)
        timings = watch.stop(await asyncio.gather(*map(drive, calls, starts(watch.began, streams, hz))))
        for call, channel in zip(calls, channels, strict=True):
            await call.done_writing()
            await call.read()
            await channel.close()
        return timings | {"answers": [list(map(module.angle, replies)) for replies in timings["answers"]]}

    return asyncio.run(main())


def prepare(client: str, frames: str) -> None:
    """Does the client's imports, so that they do not count against a server's start."""
    _requests(client, frames)


def first_answer(client: str, address: str, pid: int, frames: str) -> tuple[float, float]:
    """When a starting server first answered, by the machine's monotonic clock, and its answer."""
    module, request = _client(client), _requests(client, frames)[0]
    host, port = address.split(":")
    give_up = time.monotonic() + START_SECONDS
    while True:
        try:
            socket.create_connection((host, int(port))).close()  # costs the starting server less than gRPC
            with grpc.insecure_channel(address, CHANNEL_OPTIONS) as channel:
                (reply,) = channel.stream_stream(module.METHOD)(iter([request]), timeout=START_SECONDS)
                return time.monotonic(), module.angle(reply)
        except (ConnectionRefusedError, grpc.RpcError):
            if time.monotonic() > give_up or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                raise
            time.sleep(POLL_SECONDS)


def _client(name: str) -> ModuleType:
    return import_module(f"clients.{name}")


def _requests(client: str, frames: str) -> list[bytes]:
    return list(map(_client(client).request, load_frames(frames)))
