"""How good a model is, on frames that it has not trained on."""

from dataclasses import dataclass

import numpy as np

from steering.errors import SteeringError
from steering.features import Floats
from steering.model import Model
from steering.training.augmentation import MAX_TURN, Warp
from steering.training.dataset import Dataset, Indexes

CHUNK = 512  # frames at a time, which bounds memory
RECOVERY_FRAMES = 256
ENOUGH_CORRECTION = 1 / 3  # of the one that training aims for
CONSTANT_SPREAD = 1e-4
NO_RECOVERY, GOOD_RECOVERY = 0.5, 0.8
CLEARLY_BETTER = 0.9  # of the best baseline's error


@dataclass(frozen=True)
class Scores:
    frames: int
    rmse: float
    always_straight: float  # the error of that guess
    always_mean: float
    recovery: float | None  # share of displaced views in which it steers back; None without a horizon
    spread: float  # of its predictions
    unfamiliar: float  # share of the frames

    @property
    def baseline(self) -> float:
        return min(self.always_straight, self.always_mean)

    def fault(self) -> str | None:
        """Why the model is not fit to save."""
        if not self.spread > CONSTANT_SPREAD:
            return "it gives the same angle for every frame"
        if self.rmse >= self.baseline and (self.recovery or 0) < NO_RECOVERY:
            return (
                f"its error, {self.rmse:.3f}, is no better than always steering straight or the mean "
                f"({self.baseline:.3f}), and it does not steer back from a displaced view"
            )
        return None

    def advice(self) -> list[str]:
        advice = []
        if self.rmse > CLEARLY_BETTER * self.baseline:
            advice.append(
                "Its error does not clearly beat a constant's. Record more laps, with bends both ways."
            )
        if self.recovery is not None and self.recovery < GOOD_RECOVERY:
            advice.append(
                "It does not always steer back. Record returns from each edge of the road to the middle."
            )
        return advice


def score(model: Model, data: Dataset, rows: Indexes) -> Scores:
    predicted, driven = predict_rows(model, data, rows), data.driven[rows]
    mean = model.about.get("mean_steering", driven.mean())  # what was known when it trained
    unfamiliarity = np.concatenate([model.unfamiliarity(data.reduced[chunk]) for chunk in _chunks(rows)])
    rmse, straight, always_mean = (
        float(np.sqrt(np.mean((guess - driven) ** 2))) for guess in (predicted, 0, mean)
    )
    steers_back = recovery(model, data, spread_out(rows, RECOVERY_FRAMES))
    unfamiliar = float(np.mean(unfamiliarity > 1))
    return Scores(len(rows), rmse, straight, always_mean, steers_back, float(predicted.std()), unfamiliar)


def predict_rows(model: Model, data: Dataset, rows: Indexes) -> Floats:
    speeds = speeds_for(model, data)
    return np.concatenate([model.steer(data.reduced[chunk], speeds[chunk]) for chunk in _chunks(rows)])


def recovery(model: Model, data: Dataset, rows: Indexes) -> float | None:
    """Shows each frame as if the car had moved, or turned, half as far as in training, to each side."""
    if not model.view.gain:
        return None
    warp, speeds = Warp(model.spec, model.view), speeds_for(model, data)[rows]
    undisturbed, ones = model.steer(data.reduced[rows], speeds), np.ones(len(rows), np.float32)
    steers_back = []
    for shift, turn in ((warp.largest_shift, 0), (-warp.largest_shift, 0), (0, MAX_TURN), (0, -MAX_TURN)):
        shifts, turns = ones * shift / 2, ones * turn / 2
        change = (
            model.steer(warp.apply(data.strips[rows], shifts, turns, smear_both=True), speeds) - undisturbed
        )
        wanted = (undisturbed + warp.correction(shifts, turns)).clip(-1, 1) - undisturbed
        steers_back.append((change * wanted >= ENOUGH_CORRECTION * wanted**2)[wanted != 0])
    return float(np.concatenate(steers_back).mean())


def speeds_for(model: Model, data: Dataset) -> Floats:
    speeds = data.column("speed")
    if model.wiring.uses_speed and np.isnan(speeds).any():
        row = data.rows[int(np.isnan(speeds).argmax())]
        raise SteeringError(f"the model takes the car's speed, but {row.source}:{row.line} has none")
    return speeds


def spread_out(rows: Indexes, most: int) -> Indexes:
    return rows.take(np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int))


def _chunks(rows: Indexes) -> list[Indexes]:
    return [rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK)]
