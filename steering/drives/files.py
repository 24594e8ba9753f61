"""Reads index files and finds pictures, without asking the disk about each row."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from steering.drives.log import DriveLog
from steering.errors import SteeringError

MAX_INDEX_BYTES = 256 * 2**20  # about a million Udacity rows, or a day of driving
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")
PICTURE_FOLDERS = ("IMG", "images", "img", "imgs", "frames", "data")
MISSING_IMAGE = "missing image"


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)


def read_text(path: str | Path) -> str:
    # Bytes that are not UTF-8 are nearly always in another machine's folder names, which are not needed.
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        if os.fstat(file.fileno()).st_size > MAX_INDEX_BYTES:
            raise SteeringError(
                f"{path} is over the limit of {MAX_INDEX_BYTES >> 20} MB for one index; split it into several"
            )
        return file.read()


def read_lines(path: Path, log: DriveLog) -> Iterator[tuple[int, str]]:
    """The lines that hold something, numbered from 1."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if "\0" in line:  # what a power cut leaves in place of data that never reached the disk
            log.skip("run of NUL bytes", f"{path}:{number}")
            line = line.rstrip("\0").rpartition("\0")[2]
        if line and not line.isspace():
            yield number, line


class Listing(NamedTuple):
    files: frozenset[str]
    folders: list[str]
    error: str | None = None  # why the folder could not be listed


class Listings(dict[str, Listing]):
    """What each folder holds, listed on first use. Hidden files are left out."""

    def __missing__(self, folder: str) -> Listing:
        files: list[str] = []
        folders: list[str] = []
        problem = None
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not entry.name.startswith((".", "__MACOSX")):
                        (folders if entry.is_dir() else files).append(entry.name)
        except (OSError, ValueError) as error:
            problem = str(error)
        listing = self[folder] = Listing(frozenset(files), sorted(folders), problem)
        return listing


class Pictures:
    """Finds a log's pictures by name, because the paths in a log are often another machine's."""

    def __init__(self, folder: Path, listings: Listings) -> None:
        self._folder = str(folder)
        self._listings = listings
        self._places: dict[str, list[str]] = {}

    def find(self, written: str) -> str | None:
        folder, _, name = written.replace("\\", "/").rpartition("/")
        if folder not in self._places:
            self._places[folder] = self._places_for(folder)
        for place in self._places[folder]:
            if name in self._listings[place].files:
                return f"{place}/{name}"
        return None

    def _places_for(self, written: str) -> list[str]:
        """Where to look, best first. The log's own folder wins over the place that it was copied from."""
        parts = [part for part in written.split("/") if part][-8:]  # no log nests its pictures deeper
        tails = ["/".join(parts[start:]) for start in range(len(parts))]
        places = [*tails, ".", *PICTURE_FOLDERS, written]
        return list(dict.fromkeys(os.path.normpath(os.path.join(self._folder, place)) for place in places))
