"""In place of an angle, the answer is the length of what came back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from clients.stream import blocking_stream

METHOD = "/echo.Echo/Echo"

request, angle = bytes, len


@contextmanager
def usual(address: str) -> Iterator[Callable[[bytes], float]]:
    with blocking_stream(address, lambda channel: channel.stream_stream(METHOD)) as exchange:
        yield lambda message: len(exchange(message))
