"""The daemon's end of the local socket."""

import asyncio
import secrets
import socket
import time
from contextlib import suppress

from steering.rpc import local
from steering.rpc.answering import Answerer
from steering.rpc.streams import MAX_STREAMS, Streams

RETRY_SECONDS = 0.1


class LocalListener:
    def __init__(self, answerer: Answerer, streams: Streams) -> None:
        self._answerer, self._streams = answerer, streams
        self._socket: socket.socket | None = None
        self.key = ""  # empty wherever there is no socket to offer

    def start(self, address: str) -> None:
        key = secrets.token_hex(8)
        with suppress(OSError):  # where there can be none, gRPC serves all the same
            listener = local.new_socket()
            listener.bind(local.socket_name(address, key))
            listener.listen(MAX_STREAMS)
            listener.setblocking(False)
            self._socket, self.key = listener, key
            self._watch()

    def stop(self) -> None:
        if self._socket:
            asyncio.get_running_loop().remove_reader(self._socket)
            self._socket.close()
            self._socket = None

    def _watch(self) -> None:
        if self._socket:
            asyncio.get_running_loop().add_reader(self._socket, self._accept, self._socket)

    def _accept(self, listener: socket.socket) -> None:
        try:
            connection, _ = listener.accept()
        except OSError:  # out of file descriptors, until some stream ends
            asyncio.get_running_loop().remove_reader(listener)
            asyncio.get_running_loop().call_later(RETRY_SECONDS, self._watch)
            return
        stream = _Stream(connection, self._answerer, self._streams)
        if self._answerer.has_small_model and self._streams.admit(stream):
            with suppress(OSError):  # reading will find that the client has gone
                connection.send(local.WELCOME)
        else:
            stream.drop()  # the client turns to gRPC, which has threads, and can say why it refuses


class _Stream:
    """Reduced frames and a small model are quick work, so all are answered in turn, on the event loop."""

    def __init__(self, connection: socket.socket, answerer: Answerer, streams: Streams) -> None:
        self._socket, self._answerer, self._streams = connection, answerer, streams
        self.answered = time.perf_counter()
        connection.setblocking(False)
        asyncio.get_running_loop().add_reader(connection, self._read)

    def end(self) -> None:
        self._socket.shutdown(socket.SHUT_RD)  # what has arrived is still read, and then the end
        while self._socket.fileno() >= 0:
            self._read()

    def drop(self) -> None:
        self._streams.forget(self)
        asyncio.get_running_loop().remove_reader(self._socket)
        self._socket.close()

    def _read(self) -> None:
        try:
            message = self._socket.recv(local.MAX_PACKET_BYTES)
            if not (message and self._answerer.has_small_model):  # a reload may bring a large one
                self.drop()
            elif message == local.WAKE:
                self._answerer.warm_up()
            else:
                answer = self._answerer.answer(message)
                self._socket.send(answer.reply.SerializeToString())
                self._answerer.count(answer, arrived=answer.began)
                self.answered = answer.ended
        except OSError:  # the client has gone, or reads no replies
            self.drop()
