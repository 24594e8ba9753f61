"""The conversation with each open page, on a thread of its own."""

import asyncio
import json
import logging
import socket
import threading
from contextlib import suppress

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from simulator_client.cockpit.feed import Feed
from simulator_client.cockpit.gate import Gate
from simulator_client.cockpit.wheel import Wheel
from simulator_client.simulator import Intent

MAX_MESSAGE_BYTES = 256  # a page's longest is under 100
PATIENCE = 1.0  # s for a connection to open or close; a browser's idle spare must not hold up Ctrl-C

# websockets logs every request, and a traceback for every spare connection that a browser drops.
logger = logging.getLogger(__name__)
logger.addFilter(lambda record: record.msg == "connection handler failed")


class Server:
    def __init__(self, wheel: Wheel, feed: Feed) -> None:
        self._wheel, self._feed, self._gate = wheel, feed, Gate()
        listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"http://127.0.0.1:{listener.getsockname()[1]}/{self._gate.token}/"
        self._closing = threading.Event()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(listener)], name="cockpit", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    async def _serve(self, listener: socket.socket) -> None:
        async with serve(
            self._converse,
            sock=listener,
            process_request=self._gate.answer,
            max_size=MAX_MESSAGE_BYTES,
            compression=None,  # the pictures are compressed already
            open_timeout=PATIENCE,
            close_timeout=PATIENCE,
            server_header=None,
            logger=logger,
        ):
            await asyncio.to_thread(self._closing.wait)

    async def _converse(self, tab: ServerConnection) -> None:
        ready = asyncio.Event()
        async with asyncio.TaskGroup() as tasks:
            showing = tasks.create_task(self._show(tab, ready))
            try:
                with suppress(ConnectionClosed):
                    async for message in tab:
                        self._obey(tab, message, ready)
            finally:
                self._wheel.desert(tab)
                showing.cancel()

    async def _show(self, tab: ServerConnection, ready: asyncio.Event) -> None:
        """A page asks for each report once it has drawn the last, so a slow one skips and never lags."""
        with suppress(ConnectionClosed):
            while await ready.wait():
                ready.clear()
                report = await self._feed.next_report()
                await tab.send(json.dumps(report | {"yours": self._wheel.belongs_to(tab)}))

    def _obey(self, tab: ServerConnection, message: str | bytes, ready: asyncio.Event) -> None:
        """Anything malformed is ignored, and so counts as silence."""
        with suppress(ValueError):
            match json.loads(message):
                case ["next"]:
                    ready.set()
                case ["take", steering, throttle]:
                    self._wheel.take(tab, _intent(steering, throttle))
                case ["steer", steering, throttle]:
                    self._wheel.steer(tab, _intent(steering, throttle))
                case ["hand back"]:
                    self._wheel.hand_back(tab)
                case ["desert"]:
                    self._wheel.desert(tab)


def _intent(steering: object, throttle: object) -> Intent:
    """With no throttle, cruise control sets the pace."""
    return Intent(_share(steering), throttle=None if throttle is None else _share(throttle))


def _share(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not -1 <= value <= 1:
        raise ValueError
    return float(value)
