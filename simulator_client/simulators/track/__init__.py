"""The built-in simulator: a front camera on seeded closed roads."""

from simulator_client.simulators.track.camera import Camera
from simulator_client.simulators.track.simulator import Track

__all__ = ["Camera", "Track"]
