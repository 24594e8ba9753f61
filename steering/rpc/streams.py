"""The open streams of one worker, whichever way they came in, and their limits."""

import time
from typing import Protocol

MAX_STREAMS = 512
IDLE_SECONDS = 60.0  # a stream that has had no answer for this long is closed...
EVICTION_SECONDS = 2.0  # ...or for this long, if a new one needs its place


class Stream(Protocol):
    answered: float  # when, by time.perf_counter

    def end(self) -> None:
        """Answer the frame in hand, then close."""

    def drop(self) -> None:
        """Close at once."""


class Streams:
    def __init__(self) -> None:
        self._open: set[Stream] = set()

    def __len__(self) -> int:
        return len(self._open)

    def admit(self, stream: Stream) -> bool:
        if len(self) >= MAX_STREAMS:
            self.drop_idle(EVICTION_SECONDS, most=1)
        if len(self) >= MAX_STREAMS:
            return False
        self._open.add(stream)
        return True

    def forget(self, stream: Stream) -> None:
        self._open.discard(stream)

    def drop_idle(self, seconds: float = IDLE_SECONDS, most: int | None = None) -> None:
        idle = [stream for stream in self._open if time.perf_counter() - stream.answered > seconds]
        for stream in sorted(idle, key=lambda stream: stream.answered)[:most]:
            self.forget(stream)
            stream.drop()

    def drain(self) -> None:
        """Each stream answers the frame that it holds, then ends, and its client moves on."""
        for stream in list(self._open):
            stream.end()
