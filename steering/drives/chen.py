"""Sully Chen's data.txt: a picture, the steering wheel's angle in degrees, and perhaps a time."""

import re
from pathlib import Path

from steering.drives.files import MISSING_IMAGE, Listings, Pictures, read_lines
from steering.drives.log import DriveLog, Row
from steering.drives.numerals import BAD_LABEL, to_number, to_seconds

INDEX = "data.txt"
FORMAT = "chen"
FULL_LOCK = 360.0  # degrees; the published set runs from -339 to 253
LAYOUT = re.compile(
    r"\.(jpe?g|png)[ \t]+[^\s,;]", re.IGNORECASE
)  # a space, not a delimiter, after the picture

_LINE = re.compile(
    r"(?P<image>.+?\.(?:jpe?g|png))\s+(?P<angle>\S+?)(?:[\s,;]+(?P<time>\d{4}-\d\d-.*))?", re.IGNORECASE
)
_LONGEST_LINE = 1000  # characters; keeps the pattern quick on junk


def read_chen(index: Path, listings: Listings) -> DriveLog:
    log = DriveLog(index, FORMAT, in_degrees=True)
    pictures, source = Pictures(index.parent, listings), str(index)
    for number, (line, text) in enumerate(read_lines(index, log)):
        if len(text) > _LONGEST_LINE or not (match := _LINE.fullmatch(text.strip())):
            log.skip("cut or unreadable row", f"{source}:{line}")
        elif (angle := to_number(match["angle"])) is None:
            log.skip(BAD_LABEL, f"{source}:{line}")
        elif (image := pictures.find(match["image"])) is None:
            log.skip(MISSING_IMAGE, f"{source}:{line}")
        else:
            time = to_seconds(match["time"] or "")
            log.rows.append(Row(image, angle, source, line, time=time, number=number))
    return log
