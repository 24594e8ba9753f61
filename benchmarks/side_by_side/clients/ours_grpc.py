"""`steering.Client` held to gRPC, as it is on another machine or with TLS or a token."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from clients import ours
from steering.frames import Frame


def usual(address: str) -> AbstractContextManager[Callable[[Frame], float]]:
    # The same loopback address, spelled so that the client cannot tell it from a proxy's.
    return ours.usual(address.replace("127.0.0.1", "[::ffff:127.0.0.1]"))
