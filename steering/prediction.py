"""What a model says about one frame."""

from typing import NamedTuple


class Prediction(NamedTuple):
    steering: float  # -1 is full left, +1 is full right
    model_id: str = ""
    unfamiliarity: float = 0.0  # 1 is the edge of what held-out drives looked like
    blank: bool = False  # the picture has no detail, as from a covered or dead camera
    spread: float | None = None  # standard deviation over the steering bins, if the model has bins
    target_speed: float | None = None  # m/s, if the model learned its pace from speeds
    throttle: float | None = None  # -1..1, if the model learned its pace from throttles

    @property
    def unfamiliar(self) -> bool:
        return self.blank or self.unfamiliarity > 1
