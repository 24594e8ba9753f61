"""Reads single values from a Unity simulator's messages, whose builds differ in how they write them."""

import base64
import math


def read_number(value: object) -> float | None:
    """A finite number, bare or in a string, with a decimal point or comma."""
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def read_image(value: object) -> bytes | None:
    try:
        return (base64.b64decode(value) or None) if isinstance(value, str) else None
    except ValueError:
        return None
