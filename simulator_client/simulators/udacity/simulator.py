"""The WebSocket server that the Udacity simulator dials."""

import asyncio
import logging
import socket
import time

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from simulator_client.pilots import TICK
from simulator_client.simulator import Command
from simulator_client.simulators.link import MAX_MESSAGE_BYTES, Link
from simulator_client.simulators.udacity.conversation import UdacityConversation
from steering.address import is_loopback, join_address, split_address
from steering.errors import SteeringError

logger = logging.getLogger(__name__)
# The library prints a traceback for each stray connection, which tells a driver nothing.
library_logger = logger.getChild("websockets")
library_logger.setLevel(logging.CRITICAL)

BRAKING_PATIENCE = 4.0  # s: enough to brake from the top speed of 30 mph
HANDSHAKE_PATIENCE = 1.0  # s to open or close a WebSocket; the simulator redials if it misses one


class Udacity(Link[UdacityConversation]):
    """It reports no laps and has no reset, so an episode lasts until the simulator quits."""

    cruise_speed = 5.0  # 11 mph
    cruise_throttle = 0.15
    pedal_gain = 0.2

    def __init__(self, address: str = "127.0.0.1:4567") -> None:
        host, port = split_address(address)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._listener = socket.create_server((host, port), family=family)
        except OSError as error:
            raise SteeringError(
                f"cannot listen for the Udacity simulator on {address}: {error.strerror}. Stop any other "
                "program that uses this port, such as drive.py, or give another --sim-address"
            ) from None
        self.address = join_address(host, self._listener.getsockname()[1])
        if not is_loopback(host):
            logger.warning("Anyone who can reach %s can pose as the simulator", self.address)
        self._session: asyncio.Task[None] | None = None
        self._steering = 0.0
        super().__init__(
            UdacityConversation(),
            f"Waiting for the Udacity simulator on {self.address}. "
            "Start it, pick a track and choose Autonomous Mode",
        )

    def apply(self, command: Command) -> None:
        self._steering = command.steering
        super().apply(command)

    def close(self) -> None:
        """Brake for as long as that is safe, since the last command can only let the car roll to a stop."""
        give_up = time.monotonic() + BRAKING_PATIENCE
        try:
            while self._connected and self._worth_braking() and time.monotonic() < give_up:
                self._conversation.frames.take(TICK)
                self.apply(Command(self._steering, brake=1.0))
        finally:  # also after a second Ctrl-C, which would leave the brake on, and so the car in reverse
            super().close()

    def _worth_braking(self) -> bool:
        with self._lock:
            return self._conversation.worth_braking(time.monotonic())

    async def _keep_connected(self) -> None:
        async with serve(
            self._welcome,
            sock=self._listener,
            origins=[None],  # every web page sends an Origin header, and the simulator sends none
            max_size=MAX_MESSAGE_BYTES,
            compression=None,
            ping_interval=None,  # the simulator does the pinging, in its own protocol
            open_timeout=HANDSHAKE_PATIENCE,
            close_timeout=HANDSHAKE_PATIENCE,
            logger=library_logger,
        ) as server:
            await server.serve_forever()

    async def _welcome(self, connection: ServerConnection) -> None:
        async def receive() -> bytes:
            try:
                return await connection.recv(decode=False)
            except ConnectionClosed as error:
                raise ConnectionError from error

        async def send(message: str) -> None:
            try:
                await connection.send(message)
            except ConnectionClosed as error:
                raise ConnectionError from error

        # A simulator that redials has given its last connection up, even if we have not noticed yet.
        while self._session and not self._session.done():
            self._session.cancel()
            await asyncio.wait([self._session])
        self._session = asyncio.create_task(self._talk(receive, send))
        await asyncio.wait([self._session])
