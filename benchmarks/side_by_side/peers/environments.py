"""Installs each peer from PyPI on first use."""

import json
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

INSTALL_SECONDS = 1800
_OUR_MODEL_NEEDS = ("opencv-python-headless", "simplejpeg", "safetensors", "psutil")
PEERS = {  # the Python version, and the packages
    "mlserver": ("3.11", ("mlserver==1.7.1", *_OUR_MODEL_NEEDS)),
    "triton": ("3.11", ("nvidia-pytriton==0.7.0", *_OUR_MODEL_NEEDS)),
    "donkey": ("3.12", ("donkeycar[pc]==5.4.0",)),
    "pilotnet": ("3.11", ("torch==2.13.0", "opencv-python-headless")),
}
_NOTED = {"donkeycar", "grpcio", "mlserver", "numpy", "nvidia-pytriton", "tensorflow", "torch"}

used: dict[str, Path] = {"steering": Path(sys.executable)}


@cache
def python_of(peer: str, peers: Path) -> Path:
    version, packages = PEERS[peer]
    folder = peers.resolve() / peer
    python = used[peer] = folder / "bin" / "python"
    if not python.exists():
        print(f"Installing {peer} into {folder}", file=sys.stderr)
        _run(_uv(), "venv", "--seed", "--no-project", "--no-python-downloads", "--python", version, folder)
    # Asked every time, which finishes an install that was cut short.
    if peer == "pilotnet":  # pip's own configuration may offer a CPU build, gigabytes smaller
        _run(python, "-m", "pip", "install", *packages)
    else:
        _run(_uv(), "pip", "install", "--python", python, *packages)
    return python


def versions() -> dict[str, dict[str, str]]:
    """The packages that matter to the figures, in each environment used so far."""
    listings = {name: _run(_uv(), "pip", "list", "--format=json", "-p", path) for name, path in used.items()}
    return {
        name: {
            package["name"]: package["version"] for package in json.loads(text) if package["name"] in _NOTED
        }
        for name, text in listings.items()
    }


def _uv() -> str:
    uv = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
    return uv or sys.exit("The peers are installed with uv; run: pip install uv")


def _run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, timeout=INSTALL_SECONDS)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout
