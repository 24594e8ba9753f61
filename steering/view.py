"""How a front camera sees the road: enough to say what a displaced car would see, and should do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class View:
    horizon: float | None = None  # share of the picture above it; None for a camera that looks down
    gain: float = 0.0  # steering for a road displaced, where the driver aims, by the picture's whole width
    aim: float = 0.0  # how far below the horizon that is, as a share of the picture's height
