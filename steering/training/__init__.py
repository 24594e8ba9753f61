"""Learning a model from logged drives, in NumPy."""

from steering.training.settings import Settings
from steering.training.trainer import Trained, UnsoundModel, train

__all__ = ["Settings", "Trained", "UnsoundModel", "train"]
