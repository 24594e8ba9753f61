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
    """`key` is empty wherever there is no socket to offer."""

    def __init__(self, answerer: Answerer, streams: Streams) -> None:
        self._answerer, self._streams = answerer, streams
        self._accepting: asyncio.Task[None] | None = None
        self.key = ""

    def start(self, address: str) -> None:
        key = secrets.token_hex(8)
        with suppress(OSError):  # where there can be none, gRPC serves all the same
            listener = local.new_socket()
            listener.bind(local.socket_name(address, key))
            listener.listen(MAX_STREAMS)
            listener.setblocking(False)
            self.key, self._accepting = key, asyncio.create_task(self._accept(listener))

    def stop(self) -> None:
        if self._accepting:
            self._accepting.cancel()

    async def _accept(self, listener: socket.socket) -> None:
        with listener:
            while True:
                try:
                    connection, _ = await asyncio.get_running_loop().sock_accept(listener)
                except OSError:  # out of file descriptors, until some stream ends
                    await asyncio.sleep(RETRY_SECONDS)
                    continue
                stream = _Stream(connection, self._answerer, self._streams)
                if not self._streams.admit(stream):
                    stream.drop()


class _Stream:
    """Its client sends reduced frames and waits for each reply, so all are answered in turn, on the loop."""

    def __init__(self, connection: socket.socket, answerer: Answerer, streams: Streams) -> None:
        self._socket, self._answerer, self._streams = connection, answerer, streams
        self.answered = time.perf_counter()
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
            if message == local.WAKE:
                self._answerer.warm_up()
            elif message:
                answer = self._answerer.answer(message)
                self._socket.send(answer.reply.SerializeToString())
                self._answerer.count(answer, arrived=answer.began)
                self.answered = answer.ended
            else:
                self.drop()
        except OSError:  # the client has gone, or reads no replies
            self.drop()
