"""The simulator's dialect of Socket.IO: it asks for version 4 of the transport, and speaks version 3."""

import json
import re
from dataclasses import dataclass
from enum import Enum, auto

from simulator_client.simulators.fields import read_image
from steering.drives.numerals import MPH, to_number

OPEN = '0{"sid":"steering","upgrades":[],"pingInterval":25000,"pingTimeout":60000}'
PONG = "3"
MANUAL = '42["manual",{}]'


class Signal(Enum):
    PING = auto()
    QUIT = auto()
    MANUAL = auto()  # a person holds W or S


@dataclass(frozen=True, slots=True)
class Telemetry:
    """Whatever could be read. It is owed an answer even if that is nothing."""

    image: bytes | None = None
    speed: float | None = None  # m/s
    separator: str | None = None  # of decimals, on the simulator's machine


def parse(message: bytes) -> Telemetry | Signal | None:
    """None is a message that needs no answer."""
    if message == b"2":
        return Signal.PING
    if message in (b"41", b"1"):
        return Signal.QUIT
    if not message.startswith(b"42"):
        return None
    try:
        event = json.loads(message[2:])
    except (ValueError, RecursionError):
        return Telemetry()
    match event:
        case ["telemetry", dict(fields)] if fields:
            speed = to_number(fields.get("speed"))
            decimals = re.fullmatch(r"\d+([.,])\d+", str(fields.get("speed")))
            return Telemetry(
                read_image(fields.get("image")),
                None if speed is None else speed * MPH,
                decimals[1] if decimals else None,
            )
        case ["telemetry", None | {}]:
            return Signal.MANUAL
        case [str(name), *_] if name != "telemetry":
            return None
    return Telemetry()


def steer(steering: float, throttle: float, separator: str | None) -> str:
    """With the wrong separator "0.25" is read as 25, so until it is known the only safe number is 0."""
    angle, pedal = (
        f"{value:z.4f}".replace(".", separator) if separator else "0" for value in (steering, throttle)
    )
    return f'42["steer",{{"steering_angle":"{angle}","throttle":"{pedal}"}}]'
