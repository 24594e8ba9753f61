"""For the lean client: frames that are requests already, reduced as `steering.Client` would send them."""

from clients.ours import METHOD, angle

__all__ = ["METHOD", "angle", "request"]

request = bytes
