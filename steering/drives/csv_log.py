"""Udacity's driving_log.csv, and any other CSV of pictures and steering."""

import csv
import re
from pathlib import Path

from steering.drives.columns import CAMERAS, Columns, find_columns, named_columns
from steering.drives.files import MISSING_IMAGE, Listings, Pictures, is_picture, read_lines
from steering.drives.log import DriveLog, Row
from steering.drives.numerals import BAD_LABEL, decimal_comma_readings, to_number, to_seconds
from steering.errors import SteeringError

INDEX = "driving_log.csv"
PLAIN = "csv"
PICTURE = re.compile(r"\.(jpe?g|png)\b", re.IGNORECASE)

_SAMPLE_ROWS = 200
_BAD_ROW = "cut or unreadable row"


class _RowError(Exception):
    """Carries the reason to skip a row."""


def read_csv(index: Path, listings: Listings) -> DriveLog:
    log = DriveLog(index, "udacity" if index.name == INDEX else PLAIN)
    lines = [(number, line) for number, line in read_lines(index, log) if line.strip(',;\t" ')]
    delimiter, sample = _sample([line for _, line in lines])
    if not sample:
        if len(lines) > 1:
            raise SteeringError(
                f"{index} names no .jpg or .png pictures; save it as a UTF-8 CSV of image and steering"
            )
        return log
    header = _header([line for _, line in lines[:_SAMPLE_ROWS]], delimiter, min(map(len, sample)))
    columns = find_columns(index, _split(header, delimiter) if header else [], sample)
    log.format, log.in_degrees = "udacity" if columns.udacity else PLAIN, bool(columns.angle_unit)
    pictures, source = Pictures(index.parent, listings), str(index)
    # Joining two files leaves the header in the middle as well.
    records = ((line, text) for line, text in lines if text.lstrip("\ufeff") != header)
    for number, (line, text) in enumerate(records):
        try:
            row = _row(_fields(_split(text, delimiter), columns, delimiter), columns, pictures, source, line)
        except _RowError as error:
            log.skip(str(error), f"{source}:{line}")
        else:
            row.number = number
            log.rows.append(row)
    return log


def _split(line: str, delimiter: str) -> list[str]:
    """Splits one line at a time, so that a stray quote cannot swallow the rows after it."""
    if '"' not in line:
        return line.split(delimiter)
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]
    # A spreadsheet that expects another delimiter saves the whole row as one quoted cell.
    return cells[0].split(delimiter) if len(cells) == 1 else cells


def _sample(lines: list[str]) -> tuple[str, list[list[str]]]:
    """The delimiter that sets most pictures apart, and rows from all over the file split by it."""
    spread = [line for line in lines[:: len(lines) // _SAMPLE_ROWS | 1] if PICTURE.search(line)]
    samples = {}
    for delimiter in ";\t|,":  # commas last, as the other files may hold decimal ones
        rows = (_split(line, delimiter) for line in spread)
        samples[delimiter] = [row for row in rows if len(row) > 1 and any(is_picture(c.strip()) for c in row)]
    return max(samples.items(), key=lambda item: len(item[1]))


def _header(lines: list[str], delimiter: str, width: int) -> str | None:
    """Of the lines above the first picture, the one most like a header."""
    above = []
    for line in lines:
        if PICTURE.search(line):
            break
        cells = [cell.strip() for cell in _split(line, delimiter)]
        known, words = len(named_columns(cells)), sum(cell[:1].isalpha() for cell in cells)
        if words > 1 and (known or len(cells) >= width):
            above.append((known, words, line))
    return max(above)[2] if above else None


def _fields(cells: list[str], columns: Columns, delimiter: str) -> dict[str, str]:
    """The known columns' cells, with whatever a stray comma split put together again."""
    if len(cells) > columns.width:
        cameras = sorted(columns.at[name] for name in CAMERAS if name in columns.at)
        for place in cameras:
            _join_path(cells, place, delimiter)
        while len(cells) > columns.width and not cells[-1].strip():
            cells.pop()
        if len(cells) > columns.width and delimiter == ",":
            _join_decimals(cells, cameras[-1] + 1, columns)
    try:
        fields = {name: cells[place].strip() for name, place in columns.at.items()}
    except IndexError:
        raise _RowError(_BAD_ROW) from None
    if columns.udacity and _ends_the_label(fields):
        raise _RowError(_BAD_ROW)
    return fields


def _ends_the_label(fields: dict[str, str]) -> bool:
    """Whether the throttle cell holds the label's decimals, as in the cut row `-0,125, 0,5`."""
    throttle = fields.get("throttle", "")
    return fields["steering"] in ("0", "-0") and throttle.isdigit() and throttle not in ("0", "1")


def _join_path(cells: list[str], start: int, delimiter: str) -> None:
    if start >= len(cells) or not cells[start].strip() or cells[start].isdigit():
        return
    end = next((end for end in range(start, len(cells)) if is_picture(cells[end].strip())), start)
    cells[start : end + 1] = [delimiter.join(cells[start : end + 1])]


def _join_decimals(cells: list[str], start: int, columns: Columns) -> None:
    if any("." in cell for cell in cells[start:]):
        return  # decimal points, so the other cells are just extra columns
    readings = decimal_comma_readings(cells[start:], columns.ranges(start))
    if len(readings) > 1:
        raise _RowError("ambiguous decimal commas")
    if not readings:
        raise _RowError(_BAD_ROW)
    cells[start:] = map(str, readings.pop())


def _row(fields: dict[str, str], columns: Columns, pictures: Pictures, source: str, line: int) -> Row:
    if not is_picture(name := fields["image"]):
        raise _RowError("row names no JPEG or PNG")
    if (steering := to_number(fields["steering"])) is None:
        raise _RowError(BAD_LABEL)
    if (image := pictures.find(name)) is None:
        raise _RowError(MISSING_IMAGE)
    row = Row(image, steering * (columns.angle_unit or 1), source, line)
    throttle, brake, speed, time = (
        to_number(fields.get(key)) for key in ("throttle", "brake", "speed", "time")
    )
    if throttle is not None and abs(pedal := throttle - (brake or 0)) <= 1:
        row.throttle = pedal
    if speed is not None:
        row.speed = speed * columns.speed_unit
    if time is None:
        row.time = to_seconds(fields.get("time") or image.rpartition("/")[2])
    else:
        row.time = time * columns.time_unit
    row.left, row.right = (pictures.find(fields[side]) if side in fields else None for side in CAMERAS[1:])
    return row
