"""Works out what each column of a CSV holds, from its header or else from its rows."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from steering.drives.files import is_picture
from steering.drives.numerals import ANY, MPH, Range, decimal_comma_readings, to_number
from steering.errors import SteeringError

CAMERAS = ("image", "left", "right")
_UDACITY = (*CAMERAS, "steering", "throttle", "brake", "speed")
_PLAIN = ("image", "steering", "throttle")
_SPEED_UNITS = {"mph": MPH, "kmh": 1 / 3.6, "kph": 1 / 3.6}
_ANGLE_UNITS = {"deg": 1.0, "rad": math.degrees(1)}
_TIME_UNITS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_PEDAL: Range = (-1, 1)
_RANGES: dict[str, Range] = {"throttle": _PEDAL, "brake": (0, 1), "speed": (0, 100)}

# Matched against a heading's letters alone. Where several headings fit, the earlier pattern wins.
_CAMERA = "(camera|cam|image|img|path|file|name)*"
_HEADINGS = [
    ("image", f"{_CAMERA}(center|centre|front){_CAMERA}"),
    ("left", f"{_CAMERA}left{_CAMERA}"),
    ("right", f"{_CAMERA}right{_CAMERA}"),
    ("steering", "(user)?steer(ing)?(wheel)?(angle)?(?P<unit>deg|degrees|rad|radians)?"),
    ("steering", "(user|wheel)?angle(?P<unit>deg|degrees|rad|radians)?"),
    ("steering", "label"),
    ("throttle", "(user)?throttle"),
    ("brake", "brake"),
    ("speed", "speed(?P<unit>mph|kmh|kph|ms|mps)?"),
    ("time", "time(stamp)?(?P<unit>s|sec|seconds|ms|us|ns)?"),
]


@dataclass
class Columns:
    at: dict[str, int]  # where each known column is
    width: int  # cells in a whole row
    udacity: bool
    speed_unit: float  # m/s
    time_unit: float  # s
    angle_unit: float | None  # degrees; None if the heading names no unit

    def ranges(self, start: int) -> list[Range]:
        """The values that each column from `start` on can hold."""
        known = {**_RANGES, "steering": (-1, 1) if self.udacity else ANY}
        by_place = {place: known.get(name, ANY) for name, place in self.at.items()}
        return [by_place.get(place, ANY) for place in range(start, self.width)]


def named_columns(header: list[str]) -> dict[str, tuple[int, str]]:
    """The place and the unit, if it has one, of each heading that we know."""
    headings = [re.sub("[^a-z]", "", cell.lower()) for cell in header]
    found: dict[str, tuple[int, str]] = {}
    for name, pattern in _HEADINGS:
        for place, heading in enumerate(headings):
            if match := re.fullmatch(pattern, heading):
                found.setdefault(name, (place, match.groupdict().get("unit") or ""))
    return found


def find_columns(index: Path, header: list[str], rows: list[list[str]]) -> Columns:
    """`rows` is a sample of the rows that name a picture."""
    named = named_columns(header)
    at = {name: place for name, (place, _) in named.items()}
    units = {name: unit for name, (_, unit) in named.items()}
    first = _commonest([_leading_numbers(row) for row in rows])
    udacity = _commonest([_has_three_cameras(row) for row in rows]) == 1
    usual = {name: first + place for place, name in enumerate(_UDACITY if udacity else _PLAIN)}
    if not header:
        width = first + (3 if udacity else 1) + _values_in_a_row(rows, udacity)
        at = {name: place for name, place in usual.items() if place < width}
        if "steering" not in at and first == 1:
            at["steering"] = 0
    else:
        width = max(place for place, cell in enumerate(header) if cell.strip()) + 1
        if udacity and all(usual.get(name, place) == place for name, place in at.items()):
            free = set(range(width)) - set(at.values())
            at |= {name: place for name, place in usual.items() if place in free}
        udacity = udacity and "left" in at and "right" in at
        at.setdefault("image", _picture_column(rows, width, at))
        if width == 2 and len(at) == 1:
            at["steering"] = 1 - at["image"]
    if "steering" not in at:
        raise SteeringError(f'{index} has no steering column; add a header that calls one "steering"')
    speed_unit = _SPEED_UNITS.get(units.get("speed", ""), MPH if udacity and not units.get("speed") else 1)
    time_unit = _TIME_UNITS.get(units.get("time", ""), 1)
    return Columns(at, width, udacity, speed_unit, time_unit, _ANGLE_UNITS.get(units.get("steering", "")[:3]))


def _commonest(values: list[int]) -> int:
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value))  # on a tie, the row that was not cut


def _picture_places(row: list[str]) -> list[int]:
    return [place for place, cell in enumerate(row) if is_picture(cell.strip())]


def _picture_column(rows: list[list[str]], width: int, taken: dict[str, int]) -> int:
    row = min(rows, key=len)
    places = _picture_places(row)
    if len(row) > width:  # a comma in a folder's name has cut the path up, so look for its start
        places = [place for place, cell in enumerate(row) if "/" in cell or "\\" in cell] + places
    return next((place for place in places if place not in taken.values()), 0)


def _leading_numbers(row: list[str]) -> int:
    return next(place for place, cell in enumerate(row) if cell.strip() and to_number(cell) is None)


def _has_three_cameras(row: list[str]) -> bool:
    places = _picture_places(row)
    sides = [cell.strip() for cell in row[places[0] + 1 : places[0] + 3]]
    return len(places) > 1 or (sides == ["", ""] and any(row[places[0] + 3 :]))


def _values_in_a_row(rows: list[list[str]], udacity: bool) -> int:
    values = [[cell for cell in row[_picture_places(row)[-1] + 1 :] if cell.strip()] for row in rows]
    if whole := [len(cells) for cells in values if any("." in cell or "," in cell for cell in cells)]:
        return _commonest(whole)
    # With no decimal point anywhere, some commas may be decimal ones, so the cells cannot be counted.
    longest = max(map(len, values))
    if udacity or not longest:
        return min(longest, 4)
    fits = {
        count: sum(bool(decimal_comma_readings(cells, [ANY, _PEDAL][:count])) for cells in values)
        for count in (2, 1)
    }
    return max(fits, key=fits.__getitem__) if any(fits.values()) else longest
