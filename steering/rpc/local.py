"""The Drive stream over a Unix socket, for a `Client` on the daemon's own machine.

gRPC hands each message between threads at both ends, which takes longer than decoding and predicting
together. Here one packet is one PredictRequest or PredictReply, and no thread comes between.
"""

import socket
import sys

from steering.address import split_address
from steering.features import MAX_REDUCED_PIXELS

MAX_PACKET_BYTES = MAX_REDUCED_PIXELS + 256
WELCOME = b"\0"  # the daemon's first packet, if it takes the stream
WAKE = b"\0"  # from the client: a frame is about to come. No protobuf message starts so


def new_socket() -> socket.socket:
    if sys.platform != "linux":
        raise OSError("only Linux has abstract sockets")
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def socket_name(address: str, key: str) -> str:
    """Each end names the address as it knows it, so a client that dialled a proxy never bypasses it."""
    host, port = split_address(address)
    host = "127.0.0.1" if host in ("localhost", "0.0.0.0") else host
    return f"\0steering/{host}:{port}/{key}"  # abstract: it is no file, and ends with its process
