"""The simulator's JSON over TCP. Its parsers are fragile, and its own output is not always JSON."""

import json
import re
from typing import Any, TypeAlias

from simulator_client.simulator import Command
from simulator_client.simulators.link import MAX_MESSAGE_BYTES

Message: TypeAlias = dict[str, Any]

MAX_FALSE_STARTS = 32  # in one line, so that garbage costs a bounded time

_DECIMAL_COMMA = re.compile(r'(":\s*-?\d+),(?=\d)')  # in valid JSON, a quoted key follows that comma
_DECODER = json.JSONDecoder()


def split(unfinished: bytes, data: bytes) -> tuple[list[Message], bytes]:
    """The messages that `data` completes, and the unfinished line to pass in next time."""
    *lines, rest = (unfinished + data).split(b"\n")
    messages = [message for line in lines for message in _parse_line(line)]
    return messages, rest if len(rest) <= MAX_MESSAGE_BYTES else b""


def _parse_line(line: bytes) -> list[Message]:
    """A cut message can be glued to the next, so a whole one may begin at any brace."""
    text = _DECIMAL_COMMA.sub(r"\1.", line.decode(errors="replace"))
    messages: list[Message] = []
    position = false_starts = 0
    while (start := text.find("{", position)) >= 0 and false_starts < MAX_FALSE_STARTS:
        try:
            message, position = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            position, false_starts = start + 1, false_starts + 1
        else:
            messages.append(message)
    return messages


def encode(kind: str, **fields: str) -> str:
    """Flat, all strings, and with no newline: one parser drops a message that does not end in a brace."""
    return json.dumps({"msg_type": kind, **fields}, separators=(",", ":"))


def control(command: Command) -> str:
    return encode(
        "control",
        steering=f"{command.steering:z.4f}",
        throttle=f"{command.throttle:z.4f}",
        brake=f"{command.brake:z.4f}",
    )
