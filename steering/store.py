"""A folder of unchanging model versions, and one pointer to the current one.

The pointer file also lists the versions, and is replaced atomically once a new version is whole on
disk. So a version exists from that moment or not at all, whenever a writer dies.
"""

import json
import logging
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from steering.errors import SteeringError
from steering.files import read_json, write_atomically
from steering.model import Model
from steering.model_file import load_model, save_model

logger = logging.getLogger(__name__)

FORMAT, VERSION = "steering-store", 1
INDEX = "store.json"


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    @property
    def current(self) -> int | None:
        history = self._index()["history"]
        return history[-1] if history else None

    def versions(self) -> list[int]:
        return list(range(1, self._index()["versions"] + 1))

    def version_folder(self, version: int) -> Path:
        return self.folder / "versions" / f"{version:04d}"

    def model_file(self, version: int) -> Path:
        return self.version_folder(version) / "model.safetensors"

    def current_model_file(self) -> Path:
        if (current := self.current) is None:
            raise SteeringError(
                f"{self.folder} has no model; run: steering retrain LOG --store {self.folder}"
            )
        return self.model_file(current)

    def record(self, version: int) -> dict[str, Any]:
        """When the version was made, from what, and why it was promoted."""
        return read_json(self.version_folder(version) / "record.json")

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Held by every writer. The system lets go of it if the holder dies."""
        from filelock import FileLock, Timeout  # the daemon only reads, and skips this import

        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / "lock", is_singleton=True)
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            logger.info("Waiting for another command to finish with %s", self.folder)
            held = lock.acquire()
        with held:
            yield

    def add(self, model: Model, record: Mapping[str, object], fill: Callable[[Path], None]) -> int:
        """Make a new version, let `fill` add to its folder, and promote it."""
        with self.lock():
            index = self._index()
            self._write_index(index)  # so that a store with version folders always has an index
            version: int = index["versions"] + 1
            folder = self.version_folder(version)
            shutil.rmtree(folder, ignore_errors=True)  # unlisted, so left by a writer that died
            folder.mkdir(parents=True)
            made = {"model_id": model.id, "created": datetime.now(UTC).isoformat(timespec="seconds")}
            save_model(model, self.model_file(version))
            write_atomically(folder / "record.json", json.dumps(made | dict(record), indent=2).encode())
            fill(folder)
            self._write_index(index | {"versions": version, "history": [*index["history"], version]})
            return version

    def promote(self, version: int) -> None:
        if version not in self.versions():
            raise SteeringError(f"{self.folder} has no version {version}; `steering models list` shows them")
        with self.lock():
            index = self._index()
            if index["history"][-1] != version:
                self._point(index, [*index["history"], version])

    def rollback(self) -> int:
        """Go back to the version that was current before this one."""
        self.current_model_file()
        with self.lock():
            index = self._index()
            history: list[int] = index["history"][:-1]
            if not history:
                raise SteeringError(f"nothing was current in {self.folder} before this version; use promote")
            self._point(index, history)
            return history[-1]

    def _point(self, index: dict[str, Any], history: list[int]) -> None:
        load_model(self.model_file(history[-1]))  # never point at a damaged file
        self._write_index(index | {"history": history})

    def _index(self) -> dict[str, Any]:
        path = self.folder / INDEX
        if not (self.folder / "versions").exists() and not path.exists():
            return {"format": FORMAT, "version": VERSION, "versions": 0, "history": []}
        match index := read_json(path):
            case {"version": int(version)} if version > VERSION:
                raise SteeringError(f"{path} has format version {version}; upgrade steering to read it")
            case {"versions": int(), "history": [*history]} if all(type(each) is int for each in history):
                return index
        raise SteeringError(
            f"{path} is not a store's index; restore it from a backup, or name another folder"
        )

    def _write_index(self, index: dict[str, Any]) -> None:
        write_atomically(self.folder / INDEX, json.dumps(index).encode())
