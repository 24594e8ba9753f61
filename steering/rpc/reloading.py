"""Follows a model file, and never swaps a working model for one that does not work."""

import logging
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from steering.errors import SteeringError
from steering.model import Model
from steering.model_file import load_model

logger = logging.getLogger(__name__)


class ServedModel:
    """`locate` gives the file to serve now. `model` is only ever replaced whole."""

    def __init__(self, locate: Callable[[], Path], counts: Counter[str], start: Model | None = None) -> None:
        self._locate, self._counts = locate, counts
        self._seen = None if start else self._fingerprint()
        self.model = _warmed(start or load_model(locate()))
        self.error = ""

    def refresh(self, force: bool = False) -> None:
        """Slow when the file has changed, so call it off the request path."""
        fingerprint = self._fingerprint()
        if fingerprint == self._seen and not force:
            return
        self._seen = fingerprint
        try:
            model = _warmed(load_model(self._locate()))
            self._check_fits_cars(model)
        except SteeringError as error:
            self.error = str(error)
            self._counts["reload_failures"] += 1
            logger.warning("Still serving %s: %s", self.model.id, error)
            return
        if model.id != self.model.id:
            self.model = model
            self._counts["reloads"] += 1
            logger.info("Now serving %s", model.id)
        self.error = ""

    def _check_fits_cars(self, model: Model) -> None:
        if not self.model.spec.fits(*model.spec.camera):
            new, old = ("{}x{}".format(*each.spec.camera) for each in (model, self.model))
            raise SteeringError(f"the new model is for a {new} camera, not {old}; restart to change camera")
        if model.wiring.uses_speed and not self.model.wiring.uses_speed:
            raise SteeringError("the new model needs a speed, which cars may not send; restart to serve it")

    def _fingerprint(self) -> object:
        try:
            stat = (path := self._locate()).stat()
        except (OSError, SteeringError) as error:
            return str(error)
        return path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _warmed(model: Model) -> Model:
    """One trial frame shows up weights that overflow, and pays the first call's costs."""
    width, height = model.spec.size
    model.predict_reduced(np.random.default_rng(0).integers(0, 256, (height, width), np.uint8), speed=1.0)
    return model
