"""The `track` simulator behind the wire behaviour of Udacity's. It shares no code with the link."""

import base64
import json
import threading
import time
from contextlib import suppress

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from simulator_client.simulator import Command
from simulator_client.simulators.track import Camera
from tests.support.stand_in import StandIn, World

MPH = 0.44704
FRAGMENT = 1016  # bytes
PING_GAP = 25  # s after each pong


class UdacityStandIn(StandIn):
    def __init__(self, address, comma=False, laps=None, **world):
        super().__init__(World(**{"camera": Camera(320, 160), **world}))
        self._url = f"ws://{address}/socket.io/?EIO=4&transport=websocket"
        self._comma, self._laps = comma, laps  # it quits after that many
        self.keys_held = False  # a person presses W or S
        self.next_images = []  # sent in place of the camera's
        self.dials = self.connections = self.pongs = self.manuals = self.telemetries = 0
        self.most_circulating = 0
        self.throttle = 0.0  # as last read, so negative for the brake
        self.reversed = False
        self._owed = []  # one entry for each telemetry to send

    def drop_link(self):
        self._socket.close()

    def _run(self):
        while not self._stopping.is_set():
            self.dials += 1
            with (
                suppress(OSError, WebSocketException),
                connect(self._url, compression=None, ping_interval=None, proxy=None) as self._socket,
            ):
                self._drive()
            time.sleep(0.02)

    def _drive(self):
        self.connections += 1
        self._owed, self._ping_at = ["socket opened"], 0.0
        reader = threading.Thread(target=self._read, args=(self._socket,), daemon=True)
        reader.start()
        while reader.is_alive():
            if self._stopping.is_set() or (self._laps and self.world.laps >= self._laps):
                self._stopping.set()
                self._socket.send("41")
                self._socket.send("1")
                return
            if time.monotonic() > self._ping_at:
                self._ping_at = float("inf")
                self._socket.send("2")
            self.world.wait()
            self.reversed |= self.throttle < 0 and self.world.view.speed <= 5 * MPH
            self.world.advance()
            circulating = len(self._owed)
            self.most_circulating = max(self.most_circulating, circulating)
            for _ in range(circulating):  # all with the same picture
                self._owed.pop()
                self._send_telemetry()

    def _send_telemetry(self):
        world, fields = self.world, None
        if not self.keys_held:
            fields = {
                "steering_angle": self._write(world.command.steering * 25),
                "throttle": self._write(world.command.throttle),
                "speed": self._write(world.view.speed / MPH),
                "image": self.next_images.pop()
                if self.next_images
                else base64.b64encode(world.picture).decode(),
            }
        text = "42" + json.dumps(["telemetry", fields], separators=(",", ":"))
        fragments = [text[start : start + FRAGMENT] for start in range(0, len(text), FRAGMENT)]
        self._socket.send(fragments if len(fragments) > 1 else text)
        self.telemetries += 1

    def _read(self, socket):
        with suppress(WebSocketException):
            for text in socket:
                if text.startswith("0") and "sid" in json.loads(text[1:]):
                    self._owed.append("open packet")
                elif text == "3":
                    self.pongs += 1
                    self._ping_at = time.monotonic() + PING_GAP
                elif text.startswith("42"):
                    self._handle(*json.loads(text[2:]))

    def _handle(self, event, fields):
        if event == "manual":
            self.manuals += 1
            self._owed.append(event)
        elif event == "steer" and all(isinstance(value, str) for value in fields.values()):
            self._owed.append(event)
            self.throttle = self._number(fields["throttle"])
            steering = self._number(fields["steering_angle"])
            self.world.obey(Command(steering, max(self.throttle, 0), max(-self.throttle, 0)))

    def _write(self, number):
        return f"{number:.4f}".replace(".", "," if self._comma else ".")

    def _number(self, text):
        """The other locale's decimal separator is taken for a thousands separator."""
        text = text.replace(".", "").replace(",", ".") if self._comma else text.replace(",", "")
        return min(max(float(text), -1), 1)
