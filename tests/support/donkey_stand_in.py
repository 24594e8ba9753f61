"""The `track` simulator behind the wire behaviour of Donkey's. It shares no code with the link."""

import base64
import json
import math
import random
import select
import socket
import threading
from contextlib import suppress

from simulator_client.simulator import Command
from steering.address import split_address
from tests.support.stand_in import StandIn, World

SCENES = ["generated_road", "generated_track", "warehouse"]
LINES = {0: 0.002, 1: 0.5}  # starting line -> its place, as a share of the lap
NOISY_FRAMES = 3  # after loading, with a nonsensical offset
STALE_FRAMES = 3  # after a reset, still from the scene of the crash
CUT_EVERY = 97  # one telemetry message in so many is cut short, and so glued to the next


def strict_parse(read):
    """The stricter of the simulator's parsers: it cuts at each `{`, and drops what does not end in `}`."""
    pieces = ["{" + piece for piece in read.decode().split("{")[1:]]
    messages = [json.loads(piece) for piece in pieces if piece.endswith("}")]
    return [message for message in messages if all(isinstance(value, str) for value in message.values())]


def write_message(kind, comma=False, **fields):
    def write(value):
        if isinstance(value, float):
            return f"{value:.7G}".replace(".", "," if comma else ".")
        return json.dumps(value)

    pairs = (f'"{name}":{write(value)}' for name, value in {"msg_type": kind, **fields}.items())
    return ("{" + ",".join(pairs) + "}\n").encode()


class DonkeyStandIn(StandIn):
    """One of the later builds, which divide speeds and positions by 8. Leaving the road is a hit."""

    def __init__(self, address, comma=False, scene=None, **world):
        super().__init__(World(**world))
        self._address, self._comma = split_address(address), comma
        self.scene = scene  # None at the menu
        self.heard = []  # the kind of each message that was understood
        self.connections = self.telemetries = 0
        self.next_hit = "none"
        self._random = random.Random(0)

    def start(self):
        self._listener = socket.create_server(self._address)
        return super().start()

    def drop_link(self):
        self._socket.shutdown(socket.SHUT_RDWR)

    def _run(self):
        with self._listener:
            while not self._stopping.is_set():
                if select.select([self._listener], [], [], 0.02)[0]:
                    self._socket, _ = self._listener.accept()
                    self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    with self._socket, suppress(OSError):
                        self._drive()

    def _drive(self):
        self.connections += 1
        self._requests, self._stale = [], 0
        reader = threading.Thread(target=self._read, args=(self._socket,), daemon=True)
        reader.start()
        self._open_scene(self.scene)
        while reader.is_alive() and not self._stopping.is_set():
            self.world.wait()
            while self._requests:
                self._handle(self._requests.pop(0))
            if self.scene:
                self._advance()
        self._socket.shutdown(socket.SHUT_RDWR)

    def _read(self, connection):
        with suppress(OSError):
            while read := connection.recv(65536):
                for message in strict_parse(read):
                    self.heard.append(message["msg_type"])
                    if message["msg_type"] == "control":
                        self.world.obey(
                            Command(*(float(message[n]) for n in ("steering", "throttle", "brake")))
                        )
                    else:
                        self._requests.append(message)

    def _handle(self, message):
        match message["msg_type"], self.scene:
            case "get_scene_names", None:
                self._send("scene_names", scene_names=SCENES)
            case "load_scene", None if message["scene_name"] in SCENES:
                self._open_scene(message["scene_name"])
            case "exit_scene", _:
                self._open_scene(None)
            case "reset_car", str():
                self._stale = STALE_FRAMES

    def _open_scene(self, scene):
        self.scene, self._noisy = scene, NOISY_FRAMES
        if scene:
            self._send("car_loaded")
            self._send("need_car_config")  # a kind that the link has no use for
        else:
            self._send("scene_selection_ready", loaded="1")

    def _advance(self):
        world = self.world
        laps, departures = world.laps, world.departures
        world.advance()
        for index, place in LINES.items():
            if math.floor(world.laps - place) > math.floor(laps - place):
                self._send(
                    "collision_with_starting_line", starting_line_index=index, timeStamp=world.view.time
                )
        hit, self.next_hit = self.next_hit, "none"
        if world.departures > departures:
            hit = "kerb"
        self._noisy -= 1
        self._send_telemetry(hit, 9.5 if self._stale else 40.5 if self._noisy >= 0 else world.view.offset)
        if self._stale:
            self._stale -= 1
            if not self._stale:
                world.restart()

    def _send_telemetry(self, hit, cte):
        world = self.world
        self.telemetries += 1
        self._send(
            "telemetry",
            cut=hit == "none" and self.telemetries % CUT_EVERY == 0,
            steering_angle=float(world.command.steering),
            throttle=float(world.command.throttle),
            image=base64.b64encode(world.picture).decode(),
            hit=hit,
            time=world.view.time,
            speed=world.view.speed / 8,
            cte=cte,
            activeNode=world.track._point % len(world.track.road.centre),
            totalNodes=len(world.track.road.centre),
            pos_x=world.track.car.position.real / 8,
            pos_y=-2.5e-05,
            pos_z=world.track.car.position.imag / 8,
        )

    def _send(self, kind, cut=False, **fields):
        data = write_message(kind, self._comma, **fields)
        middle = self._random.randrange(1, len(data) - 1)
        self._socket.sendall(data[:middle])
        if not cut:
            self._socket.sendall(data[middle:])
