"""Camera frame in, steering angle out."""

from importlib import import_module
from typing import TYPE_CHECKING

from steering.errors import DaemonError, FrameError, SteeringError
from steering.prediction import Prediction

if TYPE_CHECKING:
    from steering.features import FeatureSpec
    from steering.model import Model
    from steering.model_file import load_model, save_model
    from steering.rpc.client import Client

__all__ = [
    "Client",
    "DaemonError",
    "FeatureSpec",
    "FrameError",
    "Model",
    "Prediction",
    "SteeringError",
    "load_model",
    "save_model",
]

# Imported on first use, so that `steering --help` loads neither NumPy nor gRPC.
_HOMES = {
    "Client": "rpc.client",
    "FeatureSpec": "features",
    "Model": "model",
    "load_model": "model_file",
    "save_model": "model_file",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'steering' has no attribute {name!r}")
    return getattr(import_module(f"steering.{_HOMES[name]}"), name)
