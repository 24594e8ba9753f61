"""HOST:PORT, as every option that names a socket takes it."""

import ipaddress
import re

from steering.errors import SteeringError

DEFAULT_ADDRESS = "127.0.0.1:50051"


def split_address(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):([0-9]{1,5})", text.strip())
    if not match or int(match[3]) > 65535:
        raise SteeringError(f"{text!r} is not an address; write HOST:PORT, such as {DEFAULT_ADDRESS}")
    return match[1] or match[2], int(match[3])


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
