"""Finds a simulator by the name that `--sim` takes."""

import os
import pkgutil
import sys

from simulator_client.simulator import Simulator
from steering.errors import SteeringError

# By import string, so that only the one that runs is loaded.
BUILT_IN = {
    "track": "track:Track",
    "car-racing": "car_racing:CarRacing",
    "udacity": "udacity:Udacity",
    "donkey": "donkey:Donkey",
}


def open_simulator(name: str, address: str | None = None, scene: str | None = None) -> Simulator:
    if address and name not in ("udacity", "donkey"):
        raise SteeringError(f"--sim-address is for udacity and donkey; leave it out for {name}")
    if scene and name != "donkey":
        raise SteeringError(f"--scene is for donkey; leave it out for {name}")
    if name.startswith("replay:"):
        return _load(f"{__name__}.replay:Replay")(name.removeprefix("replay:"))  # type: ignore[call-arg]
    if name in BUILT_IN:
        options = {key: value for key, value in (("address", address), ("scene", scene)) if value}
        return _load(f"{__name__}.{BUILT_IN[name]}")(**options)
    if ":" not in name:
        choices = ", ".join([*BUILT_IN, "replay:PATH", "package.module:Class"])
        raise SteeringError(f"there is no simulator called {name!r}; choose from {choices}")
    sys.path.append(os.getcwd())  # an installed command does not look there by itself
    try:
        return _load(name)()
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise SteeringError(
            f"cannot load the simulator {name}: {error}. Name a class that takes no arguments, "
            "in a module that is installed or in this folder"
        ) from None


def _load(import_string: str) -> type[Simulator]:
    found = pkgutil.resolve_name(import_string)
    if not (isinstance(found, type) and issubclass(found, Simulator)):
        raise TypeError("it is not a subclass of simulator_client.Simulator")
    return found
