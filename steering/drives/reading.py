"""From the paths that a user gives to logs that are ready to train on."""

import filecmp
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from steering.drives.discovery import Source, find_logs
from steering.drives.files import Listings
from steering.drives.labels import scale_labels
from steering.drives.log import DriveLog, Row, require_rows
from steering.drives.timeline import number_drives, repair_times
from steering.errors import SteeringError


def read_logs(
    paths: Iterable[str | Path], full_lock: float | None = None, usual_full_lock: float | None = None
) -> list[DriveLog]:
    """Every log at or below `paths`, each once. `full_lock` is the angle that becomes steering 1.

    Without it, `usual_full_lock` serves for logs that are plainly in degrees.
    A log may come back with no rows, and the reason in `skipped`, as long as another one has some.
    """
    if full_lock is not None and not 0 < full_lock < math.inf:
        raise SteeringError(f"--full-lock is {full_lock:g}; give an angle in degrees above 0")
    listings = Listings()
    sources = find_logs([paths] if isinstance(paths, str | Path) else paths, listings)
    if not sources:
        raise SteeringError("no log was given; pass a log's folder or its index file")
    logs = [_read(source, listings, alone) for source, alone in sources.items()]
    scale_labels(logs, full_lock, usual_full_lock)
    _drop_repeats(logs)
    for log in logs:
        repair_times(log.rows)
        number_drives(log.rows)
    require_rows(logs)
    return logs


def _read(source: Source, listings: Listings, alone: bool) -> DriveLog:
    try:
        log = source.read(source.path, listings)
    except (SteeringError, OSError) as error:
        problem = str(error)
        if isinstance(error, OSError):
            problem = (
                f"{error.filename} cannot be read ({error.strerror}); check the file and its permissions"
            )
        if alone:
            raise SteeringError(problem) from None
        log = DriveLog(source.path, "unknown")
        log.skip("log cannot be read", problem)
    if not log.rows and not log.skipped:
        log.skip("log has no records", str(source.path))
    return log


def _drop_repeats(logs: Sequence[DriveLog]) -> None:
    """Keeps each frame once, so that it cannot be both trained and validated on."""
    files: set[str] = set()
    moments: dict[tuple[str, float], str] = {}

    def is_repeat(row: Row, timed_by_clock: bool) -> bool:
        if row.image in files:
            return True
        files.add(row.image)
        if row.time is None or not timed_by_clock:
            return False
        first = moments.setdefault((row.image.rpartition("/")[2], row.time), row.image)
        return first != row.image and _same_bytes(first, row.image)

    for log in sorted(logs, key=lambda log: -len(log.rows)):  # a log that contains another stays whole
        kept = []
        for row in log.rows:
            if is_repeat(row, timed_by_clock=log.format != "steering"):  # our drives all start at time 0
                log.skip_row("repeated frame", row)
            else:
                kept.append(row)
        log.rows = kept


def _same_bytes(first: str, second: str) -> bool:
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:
        return False  # counted when the picture is decoded
