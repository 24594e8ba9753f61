"""Donkey Car's second tub: a manifest, catalogs with one record a line, and a folder of pictures."""

import re
from collections.abc import Iterator
from pathlib import Path

from steering.drives.donkey import BAD_RECORD, DELETED, LOST_DELETIONS, Record, add_record, parse_json
from steering.drives.files import Listings, Pictures, read_lines
from steering.drives.log import DriveLog
from steering.drives.numerals import to_number

INDEX = "manifest.json"
CATALOG = re.compile(r"catalog_(\d+)\.catalog")

_RECORD_START = re.compile(r'(?=\{")')


def read_tub_v2(folder: Path, listings: Listings) -> DriveLog:
    log = DriveLog(folder, "donkey-v2")
    pictures, names = Pictures(folder, listings), listings[str(folder)].files
    deleted, written = _read_manifest(folder / INDEX, log)
    sessions: dict[str, int] = {}
    session, number, found = 0, -1, 0
    # The disk is asked for the catalogs, because the manifest's list of them may be stale or lost.
    for _, name in sorted((int(match[1]), name) for name in names if (match := CATALOG.fullmatch(name))):
        source = f"{folder}/{name}"
        for line, record in _records(folder / name, log):
            found += 1
            index = None if record is None else to_number(record.get("_index"))
            number = number + 1 if index is None else int(index)
            if record is None:
                log.skip(BAD_RECORD, f"{source}:{line}")
            elif number in deleted:
                log.skip(DELETED, f"{source}:{line}")
            else:
                if "_session_id" in record:
                    session = sessions.setdefault(str(record["_session_id"]), len(sessions))
                add_record(log, record, pictures, source, line, number, session)
    if (lost := max(written, number + 1) - found) > 0:
        log.skip("record is missing from the catalogs", f"{folder / INDEX}:5", lost)
    return log


def _read_manifest(path: Path, log: DriveLog) -> tuple[set[float | None], int]:
    """The numbers of the deleted records, and how many records were ever written."""
    lines = list(read_lines(path, log)) if path.is_file() else []
    state = parse_json(lines[-1][1]) if lines else None
    if isinstance(state, dict) and "paths" in state:
        deleted = state.get("deleted_indexes", [])
        if isinstance(deleted, list):
            return {to_number(number) for number in deleted}, int(to_number(state.get("current_index")) or 0)
    log.skip(LOST_DELETIONS, f"{path}:5")
    return set(), 0


def _records(catalog: Path, log: DriveLog) -> Iterator[tuple[int, Record | None]]:
    """Each record with its line, or None for one that cannot be read."""
    try:
        for line, text in read_lines(catalog, log):
            if isinstance(record := parse_json(text), dict):
                yield line, record
                continue
            # After a power cut, the next record goes straight on from the cut one.
            for piece in filter(str.strip, _RECORD_START.split(text)):
                yield line, record if isinstance(record := parse_json(piece), dict) else None
    except OSError:
        log.skip("catalog cannot be opened", f"{catalog}:1")
