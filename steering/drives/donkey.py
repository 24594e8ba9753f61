"""A Donkey Car record, which is the same in both versions of the tub."""

import json
from typing import Any

from steering.drives.files import MISSING_IMAGE, Pictures
from steering.drives.log import DriveLog, Row
from steering.drives.numerals import BAD_LABEL, to_number

Record = dict[str, Any]
BAD_RECORD = "cut or unreadable record"
DELETED = "deleted record"
LOST_DELETIONS = "list of deleted records is damaged, so they are read too"

_AUTOPILOT_MODES = ("local", "local_angle", "pilot")


def parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def add_record(
    log: DriveLog, record: Record, pictures: Pictures, source: str, line: int, number: int, drive: int = 0
) -> None:
    name = record.get("cam/image_array")
    if record.get("user/mode") in _AUTOPILOT_MODES:
        log.skip("the autopilot steered", f"{source}:{line}")
    elif (steering := _first_number(record, "user/angle", "user/steering", "steering", "angle")) is None:
        log.skip(BAD_LABEL, f"{source}:{line}")
    elif not isinstance(name, str) or (image := pictures.find(name)) is None:
        log.skip(MISSING_IMAGE, f"{source}:{line}")
    else:
        row = Row(image, steering, source, line, drive, number=number)
        if (milliseconds := _first_number(record, "_timestamp_ms", "milliseconds")) is not None:
            row.time = milliseconds / 1000
        throttle = _first_number(record, "user/throttle", "throttle")
        if throttle is not None and abs(pedal := throttle - (_first_number(record, "user/brake") or 0)) <= 1:
            row.throttle = pedal
        row.speed = _first_number(
            record, "enc/speed", "pos/speed"
        )  # an odometer's or the simulator's, in m/s
        log.rows.append(row)


def _first_number(record: Record, *names: str) -> float | None:
    for name in names:
        if record.get(name) is not None:
            return to_number(record[name])
    return None
