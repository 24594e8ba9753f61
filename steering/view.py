"""How a front camera sees the road: enough to say what a displaced car would see, and should do."""

from dataclasses import dataclass

AIM = 0.3  # a driver aims at the road this far down from the horizon to the bottom of the picture


@dataclass(frozen=True)
class View:
    horizon: float | None = None  # share of the picture above it; None for a camera that looks down
    gain: float = 0.0  # steering for a road displaced, where the driver aims, by the picture's whole width

    @property
    def aim_below_horizon(self) -> float:
        """As a share of the picture's height."""
        return AIM * (1 - (self.horizon or 0.0))
