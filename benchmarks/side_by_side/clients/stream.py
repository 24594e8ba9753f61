from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

import grpc

CHANNEL_OPTIONS = (("grpc.use_local_subchannel_pool", 1),)  # a connection for each stream, as cars have


@contextmanager
def blocking_stream(address: str, method_of: Callable[[grpc.Channel], Any]) -> Iterator[Callable[[Any], Any]]:
    """One plain grpcio stream, as a function from a request to its reply."""
    outbox: SimpleQueue[Any] = SimpleQueue()
    with grpc.insecure_channel(address, CHANNEL_OPTIONS) as channel:
        replies = method_of(channel)(iter(outbox.get, None))

        def exchange(request: Any) -> Any:
            outbox.put(request)
            return next(replies)

        try:
            yield exchange
        finally:
            outbox.put(None)
        next(replies, None)  # lets the server end the stream in good order
