"""Models on disk: safetensors, with the recipe and a format version in its metadata."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import safetensors.numpy
from safetensors import SafetensorError

from steering.errors import SteeringError
from steering.familiarity import Familiarity
from steering.features import FeatureSpec, aligned
from steering.files import write_atomically
from steering.model import Model, Wiring
from steering.view import View

VERSION = 1
MAX_MODEL_BYTES = 64 * 2**20  # about a hundred times the default model
BUNDLED = ("track", "car-racing")


def load_model(source: str | Path) -> Model:
    """Load a model file, or a bundled model by its name."""
    path = model_path(source)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise SteeringError(
            f"cannot read the model {source}: {error.strerror}. "
            f"Name a file made by `steering train`, or a bundled model: {', '.join(BUNDLED)}"
        ) from None
    return model_from_bytes(data, str(source))


def save_model(model: Model, path: str | Path) -> None:
    write_atomically(Path(path), model_to_bytes(model))


def model_path(source: str | Path) -> Path:
    if source in BUNDLED and not Path(source).is_file():
        return Path(str(files("steering.bundled") / f"{source}.safetensors"))
    return Path(source)


def model_to_bytes(model: Model) -> bytes:
    header = {"version": VERSION, "id": model.id, **model.description(), "about": model.about}
    data = safetensors.numpy.save(model.tensors(), {"steering": json.dumps(header)})
    _check_size(data, "the model")
    return data


def model_from_bytes(data: bytes, name: str = "the model") -> Model:
    _check_size(data, name)
    try:
        tensors = {key: aligned(tensor) for key, tensor in safetensors.numpy.load(data).items()}
        # The library gives metadata only for a memory-mapped file, which crashes if rewritten meanwhile.
        metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]
        header = json.loads(metadata["steering"])
        if header["version"] <= VERSION:
            return _build(header, tensors)
    except SteeringError as error:
        cause = str(error)
    except (SafetensorError, ValueError, KeyError, TypeError, ArithmeticError, RecursionError):
        cause = "it is cut short, damaged, or another kind of file"
    else:
        raise SteeringError(f"{name} has format version {header['version']}; upgrade steering to read it")
    raise SteeringError(f"{name} is not a usable model: {cause}. Copy it again, or run `steering train`")


def _build(header: dict[str, Any], tensors: dict[str, Any]) -> Model:
    features = header["features"]
    depth = sum(name.startswith("weights.") for name in tensors)
    model = Model(
        FeatureSpec(
            **features | {name: tuple(features[name]) for name in ("camera", "crop", "size", "planes")}
        ),
        tensors["mean"],
        tuple((tensors[f"weights.{index}"], tensors[f"biases.{index}"]) for index in range(depth)),
        Wiring(**header["wiring"]),
        Familiarity(tensors["usual"], tensors["whitening"]) if "usual" in tensors else None,
        View(**header["view"]),
        dict(header["about"]),
    )
    if model.id != header["id"] or any(tensor.dtype != "float32" for tensor in tensors.values()):
        raise SteeringError("its contents do not match its checksum")
    return model


def _check_size(data: bytes, name: str) -> None:
    if len(data) > MAX_MODEL_BYTES:
        raise SteeringError(f"{name} is over the limit of {MAX_MODEL_BYTES >> 20} MB; use smaller layers")
