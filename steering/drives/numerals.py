"""Numbers and times as logs write them."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

Range = tuple[float, float]
ANY: Range = (-math.inf, math.inf)
MPH = 0.44704  # m/s
BAD_LABEL = "label is missing or not a number"

_WHOLE = re.compile(r"\s*[-+]?(0|[1-9]\d*)([eE][-+]?\d+)?\s*")
_FRACTION = re.compile(r"\d+([eE][-+]?\d+)?\s*")  # a space before it would mark a new field
_MOST_COLUMNS = 10  # the readings to try double with each column
_CLOCK = re.compile(r"(\d{4})[-_](\d\d)[-_](\d\d)[ _T](\d\d)[:_](\d\d)[:_](\d\d)(?:[:_](\d{1,3})|(\.\d+))?")


def to_number(value: object) -> float | None:
    """A finite number from a cell or a JSON value, or None."""
    if isinstance(value, str):
        value = value.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    elif isinstance(value, bool) or not isinstance(value, int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number + 0.0 if math.isfinite(number) else None  # adding zero turns -0.0 into 0.0


def to_seconds(text: str) -> float | None:
    """The date and time within `text`. Digits after a colon or underscore are ms, padded or not."""
    if not (match := _CLOCK.search(text)):
        return None
    year, month, day, hour, minute, second = map(int, match.groups()[:6])
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        return None
    return moment.timestamp() + int(match[7] or 0) / 1000 + float(match[8] or 0)


def decimal_comma_readings(cells: Sequence[str], ranges: Sequence[Range]) -> set[tuple[float, ...]]:
    """Every way to join cells that were split at decimal commas into one number for each range."""
    return set(_readings(cells, ranges)) if len(ranges) <= _MOST_COLUMNS else set()


def _readings(cells: Sequence[str], ranges: Sequence[Range]) -> Iterator[tuple[float, ...]]:
    if not cells and not ranges:
        yield ()
    if not 0 < len(ranges) <= len(cells) <= 2 * len(ranges) or not _WHOLE.fullmatch(cells[0]):
        return
    low, high = ranges[0]
    has_fraction = len(cells) > 1 and _FRACTION.fullmatch(cells[1])
    for used in (1, 2) if has_fraction else (1,):
        number = to_number(".".join(cells[:used]))
        if number is not None and low <= number <= high:
            for rest in _readings(cells[used:], ranges[1:]):
                yield (number, *rest)
