"""Times a function over frames, flat out or at a camera's pace."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count, cycle
from typing import Any, TypedDict

import psutil

WARM_UP_FRAMES = 5  # on each new stream, untimed


class Timings(TypedDict):
    latencies: list[float]  # s
    answers: list[list[float]]  # of each stream
    seconds: float
    server_cpu_seconds: float


Stream = tuple[list[float], list[float]]  # latencies and answers


def time_function(
    function: Callable[[Any], float], inputs: Sequence[Any], seconds: float, hz: float = 0
) -> Timings:
    warm_up(function, inputs)
    watch = Stopwatch(None)
    return watch.stop([time_calls(function, watch.began, inputs, seconds, hz, fleet=False)])


def warm_up(function: Callable[[Any], float], inputs: Sequence[Any]) -> None:
    for frame in inputs[:WARM_UP_FRAMES]:
        function(frame)


def time_calls(
    function: Callable[[Any], float],
    start: float,
    inputs: Sequence[Any],
    seconds: float,
    hz: float,
    fleet: bool,
) -> Stream:
    """In a paced `fleet`, a frame that leaves late is late: overload must not hide in the sender."""
    latencies, answers = [], []
    for due, frame in zip(schedule(start, seconds, hz), cycle(inputs), strict=False):
        if hz:
            time.sleep(max(due - time.perf_counter(), 0))
        began = due if hz and fleet else time.perf_counter()
        answers.append(function(frame))
        latencies.append(time.perf_counter() - began)
    return latencies, answers


def schedule(start: float, seconds: float, hz: float) -> Iterator[float]:
    """When each frame is due. With no rate, it is due as soon as the last one has its answer."""
    for number in count(1):
        yield start + number / hz if hz else start
        if time.perf_counter() - start >= seconds:
            return


def starts(first: float, streams: int, hz: float) -> list[float]:
    """Cameras do not fire together."""
    return [first + (number / hz / streams if hz else 0) for number in range(streams)]


class Stopwatch:
    def __init__(self, server_pid: int | None) -> None:
        self._processes = family(server_pid) if server_pid else []
        self._cpu_before, self.began = self._cpu(), time.perf_counter()

    def stop(self, streams: Sequence[Stream]) -> Timings:
        return Timings(
            seconds=time.perf_counter() - self.began,
            server_cpu_seconds=self._cpu() - self._cpu_before,
            latencies=[latency for latencies, _ in streams for latency in latencies],
            answers=[answers for _, answers in streams],
        )

    def _cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes)


def family(pid: int) -> list[psutil.Process]:
    return [(parent := psutil.Process(pid)), *parent.children(recursive=True)]
