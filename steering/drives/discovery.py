"""Finds the logs that a path stands for, and the reader for each."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from steering.drives import chen, csv_log, recording, tub_v1, tub_v2
from steering.drives.files import Listings, is_picture
from steering.drives.log import DriveLog
from steering.errors import SteeringError

MAX_FOLDERS = 20_000  # stops a search of a whole disk

_TABLE_SUFFIXES = (".csv", ".tsv")
_EXPECTED = (
    "pass a folder that holds driving_log.csv, a Donkey tub, data.txt, a recording or a CSV of image and "
    "steering, or pass that index file"
)


class Source(NamedTuple):
    path: Path  # with its folder resolved, so that two names for one log are equal
    read: Callable[[Path, Listings], DriveLog]


def find_logs(paths: Iterable[str | Path], listings: Listings) -> dict[Source, bool]:
    """Each log once, and whether some path stands for that log alone."""
    sources: dict[Source, bool] = {}
    for path in paths:
        try:
            found = _without_parts(_at_path(Path(path), listings))
        except OSError as error:
            raise SteeringError(f"{path} cannot be read ({error.strerror}); check the path") from None
        for source in found:
            sources[source] = sources.get(source) or len(found) == 1
    return {source: sources[source] for source in _without_parts(list(sources))}


def _without_parts(sources: list[Source]) -> list[Source]:
    """Leaves out the drives that are read anyway as part of their recording."""
    recordings = {source.path for source in sources if source.read is _read_recording}
    drives = {path for path in recordings if path.parent in recordings and path.name.startswith("drive-")}
    parts = {Source(path, _read_recording) for path in drives if (path / recording.INDEX).exists()}
    return [source for source in sources if source not in parts]


def _at_path(path: Path, listings: Listings) -> list[Source]:
    if path.is_dir():
        sources = list(_search(path.resolve(), listings))
    elif path.is_file():
        sources = list(_for_file(path.parent.resolve() / path.name, listings))
    elif path.exists():
        raise SteeringError(f"{path} is not a file or a folder; {_EXPECTED}")
    else:
        raise SteeringError(f"{path} does not exist; check the path")
    if not sources:
        raise SteeringError(_why_no_log(path, listings))
    return sources


def _search(top: Path, listings: Listings) -> Iterator[Source]:
    waiting, seen = [top], set()
    while waiting:
        if (folder := waiting.pop()) in seen:  # links can lead in a circle
            continue
        seen.add(folder)
        if len(seen) > MAX_FOLDERS:
            raise SteeringError(f"{top} holds over {MAX_FOLDERS:,} folders; pass the logs' own folders")
        yield from _in_folder(folder, listings)
        waiting += [(folder / name).resolve() for name in reversed(listings[str(folder)].folders)]


def _in_folder(folder: Path, listings: Listings) -> Iterator[Source]:
    names, subfolders, error = listings[str(folder)]
    if error:
        yield Source(folder, _refuse_folder)
        return
    has_drives = recording.INDEX in names or any(name.startswith("drive-") for name in subfolders)
    if has_drives and recording.is_recording(folder):
        yield Source(folder, _read_recording)
    if any(map(tub_v2.CATALOG.fullmatch, names)) or _describes_tub(folder, tub_v2.INDEX, names):
        yield Source(folder, tub_v2.read_tub_v2)
    elif any(map(tub_v1.RECORD.fullmatch, names)) or _describes_tub(folder, tub_v1.INDEX, names):
        yield Source(folder, tub_v1.read_tub_v1)
    if csv_log.INDEX in names:
        yield Source(folder / csv_log.INDEX, csv_log.read_csv)
    if chen.INDEX in names:
        yield Source(folder / chen.INDEX, _text_reader(folder / chen.INDEX))
    for name in sorted(name for name in names if name.lower().endswith(_TABLE_SUFFIXES)):
        if name != csv_log.INDEX and _may_be_log(folder / name):
            yield Source(folder / name, csv_log.read_csv)


def _for_file(path: Path, listings: Listings) -> Iterator[Source]:
    if path.name == recording.INDEX:
        yield Source(path.parent, _read_recording)
    elif path.name in (tub_v1.INDEX, tub_v2.INDEX):
        tubs = (tub_v1.read_tub_v1, tub_v2.read_tub_v2)
        yield from (source for source in _in_folder(path.parent, listings) if source.read in tubs)
    elif path.suffix.lower() in _TABLE_SUFFIXES:
        yield Source(path, csv_log.read_csv)
    elif path.suffix.lower() == ".txt":
        yield Source(path, _text_reader(path))


def _opening(path: Path) -> str | None:
    """Enough of a file to tell what it is, or None if it cannot be opened."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(2**16)
    except OSError:
        return None


def _may_be_log(table: Path) -> bool:
    """Tells a log from the other tables that people keep beside one. If in doubt, the reader reports it."""
    opening = _opening(table)
    if opening is None or "\0" in opening:
        return True
    return "steer" in opening.lower() or bool(csv_log.PICTURE.search(opening))


def _describes_tub(folder: Path, index: str, names: frozenset[str]) -> bool:
    return index in names and "image_array" in (_opening(folder / index) or "")


def _text_reader(path: Path) -> Callable[[Path, Listings], DriveLog]:
    """Only Chen's own layout gets his full lock. Text with delimiters is a CSV, whose labels may be -1..1."""
    return chen.read_chen if chen.LAYOUT.search(_opening(path) or "") else csv_log.read_csv


def _read_recording(folder: Path, _: Listings) -> DriveLog:
    return recording.read_recording(folder)


def _refuse_folder(folder: Path, listings: Listings) -> DriveLog:
    raise SteeringError(f"{folder} cannot be listed ({listings[str(folder)].error}); check its permissions")


def _why_no_log(path: Path, listings: Listings) -> str:
    if path.suffix.lower() in (".zip", ".tar", ".gz", ".tgz", ".7z") and path.is_file():
        return f"{path} is an archive; unpack it and pass the folder"
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        return f"{path} is a spreadsheet; save it as a UTF-8 CSV and pass that"
    for above in Path(os.path.abspath(path)).parents[: 1 if path.is_dir() else 2]:
        if any(source.read is not _refuse_folder for source in _in_folder(above, listings)):
            return f"{path} is not a log, but the folder above it holds one; pass {above}"
    if path.is_dir() and any(map(is_picture, listings[str(path.resolve())].files)):
        return f"{path} holds pictures but no index of their steering; add a UTF-8 CSV of image and steering"
    return f"no drive log found at {path}; {_EXPECTED}"
