"""The choices that training offers. docs/training.md has the measurements behind the defaults."""

from dataclasses import dataclass
from typing import Literal

from steering.errors import SteeringError
from steering.features import Plane
from steering.model import Activation
from steering.training.losses import ON_ANGLE, ON_BINS
from steering.training.optimisers import OPTIMISERS


@dataclass(frozen=True)
class Settings:
    kind: Literal["mlp", "linear"] = "mlp"
    seed: int = 0
    learn_pace: bool = False
    use_speed: bool = False
    lead: float = 0.0  # s by which labels are taken from later on

    # The view. None: found from the log.
    horizon: float | None = None  # share of the picture above it
    crop: tuple[float, float] | None = None  # top and bottom, as shares of the height
    gain: float | None = None  # steering for a road displaced by the picture's whole width
    size: tuple[int, int] | None = None  # width and height of what the model sees
    planes: tuple[Plane, ...] | None = None
    standardise: bool = True

    # The views made from each frame.
    warp: bool = True
    mirror: bool = True
    relight: bool = True
    smooth: bool = True  # labels, where they come in keyboard pulses

    # The network, and how it learns.
    hidden: tuple[int, ...] = (96, 32)
    activation: Activation = "relu"
    dropout: float = 0.1
    batch_norm: bool = False
    loss: str = "cross-entropy"  # a linear model is always fitted by squared error
    bins: int = 21  # for the losses that work on bins
    optimiser: str = "adam"
    learning_rate: float | None = None  # None: the optimiser's own
    weight_decay: float = 0.5
    batch_size: int = 128
    epochs: int | None = None  # None: more for a short log, fewer for a long one
    ridge_penalty: float = 0.1

    def __post_init__(self) -> None:
        for name, choices in (
            ("kind", ["mlp", "linear"]),
            ("loss", ON_ANGLE | ON_BINS),
            ("optimiser", OPTIMISERS),
        ):
            if getattr(self, name) not in choices:
                raise SteeringError(
                    f"unknown {name} {getattr(self, name)!r}; use one of {', '.join(choices)}"
                )
        if self.crop and not 0 <= self.crop[0] < self.crop[1] <= 1:
            raise SteeringError("the crop is two shares of the height, the top one first, such as 0.4 0.9")
