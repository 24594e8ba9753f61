"""Donkey Car's first tub: one JSON file and one picture for each record."""

import re
from pathlib import Path

from steering.drives.donkey import BAD_RECORD, DELETED, LOST_DELETIONS, add_record, parse_json
from steering.drives.files import Listings, Pictures, read_text
from steering.drives.log import DriveLog
from steering.drives.numerals import to_number

INDEX = "meta.json"
RECORD = re.compile(r"record_(\d+)\.json")


def read_tub_v1(folder: Path, listings: Listings) -> DriveLog:
    log = DriveLog(folder, "donkey-v1")
    pictures, names = Pictures(folder, listings), listings[str(folder)].files
    excluded = _excluded(folder / "exclude.json", log) if "exclude.json" in names else set()
    for number, name in sorted((int(match[1]), name) for name in names if (match := RECORD.fullmatch(name))):
        source = f"{folder}/{name}"
        if number in excluded:
            log.skip(DELETED, f"{source}:1")
        elif isinstance(record := _load(source), dict):
            add_record(log, record, pictures, source, 1, number)
        else:
            log.skip(BAD_RECORD, f"{source}:1")
    return log


def _excluded(path: Path, log: DriveLog) -> set[float | None]:
    if isinstance(numbers := _load(path), list):
        return {to_number(number) for number in numbers}
    log.skip(LOST_DELETIONS, f"{path}:1")
    return set()


def _load(path: str | Path) -> object:
    try:
        return parse_json(read_text(path))
    except OSError:
        return None
