"""Reads a picture from a Unity simulator's message."""

import base64


def read_image(value: object) -> bytes | None:
    try:
        return (base64.b64decode(value) or None) if isinstance(value, str) else None
    except ValueError:
        return None
