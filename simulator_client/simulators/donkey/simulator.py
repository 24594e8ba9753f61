"""The TCP client that dials the Donkey simulator."""

import asyncio
from contextlib import closing, suppress

from simulator_client.simulators.donkey.conversation import DEFAULT_SCENE, DonkeyConversation
from simulator_client.simulators.link import Link
from steering.address import split_address

DIAL_PATIENCE = 3.0  # s
DIAL_GAP = 0.25  # s between attempts
READ_BYTES = 2**18


class Donkey(Link[DonkeyConversation]):
    """An episode ends with a lap, after which the car drives on, or with a crash, after which it is reset."""

    # Later builds divide speeds by 8, to the scale of a real Donkey Car, and nothing says which build
    # this is. So the default pace suits those, and is a crawl on the others.
    cruise_speed = 1.0
    cruise_throttle = 0.2
    pedal_gain = 0.4
    intervention_offset = 2.0

    def __init__(self, address: str = "127.0.0.1:9091", scene: str = DEFAULT_SCENE) -> None:
        self._host, self._port = split_address(address)
        super().__init__(
            DonkeyConversation(scene),
            f"Waiting for the Donkey simulator at {address}. Start it, or give its --sim-address",
        )

    async def _keep_connected(self) -> None:
        while True:
            with suppress(OSError, UnicodeError):  # the second is for a host name that cannot exist
                await self._dial()
            await asyncio.sleep(DIAL_GAP)

    async def _dial(self) -> None:
        async with asyncio.timeout(DIAL_PATIENCE):
            reader, writer = await asyncio.open_connection(self._host, self._port)  # sets TCP_NODELAY

        async def receive() -> bytes:
            if data := await reader.read(READ_BYTES):
                return data
            raise ConnectionError

        async def send(message: str) -> None:
            writer.write(message.encode())
            await writer.drain()

        with closing(writer):
            await self._talk(receive, send)
