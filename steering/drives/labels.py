"""Brings every log's labels to -1..1."""

from collections.abc import Sequence

from steering.drives import chen, csv_log
from steering.drives.log import DriveLog
from steering.errors import SteeringError

_LIMIT = 1.0001  # a joystick's full left is -32768/32767


def scale_labels(logs: Sequence[DriveLog], full_lock: float | None, usual_full_lock: float | None) -> None:
    in_degrees = [_in_degrees(log) for log in logs]
    if full_lock and not any(in_degrees):  # then it can only be meant for plain CSVs with small angles
        in_degrees = [log.format == csv_log.PLAIN for log in logs]
    for log, convert in zip(logs, in_degrees, strict=True):
        if convert:
            log.full_lock = full_lock or usual_full_lock or _default_full_lock(log)
        _scale(log)


def _in_degrees(log: DriveLog) -> bool:
    past_one = sum(abs(row.steering) > _LIMIT for row in log.rows)
    if log.in_degrees or log.format == csv_log.PLAIN:
        return bool(log.rows) and (log.in_degrees or past_one > 0)
    # The other formats promise -1..1, so a few such labels are damage. Most of the turns cannot be.
    return past_one > max(2, sum(row.steering != 0 for row in log.rows) / 2)


def _default_full_lock(log: DriveLog) -> float:
    if log.format == chen.FORMAT:
        return chen.FULL_LOCK
    row = max(log.rows, key=lambda row: abs(row.steering))
    raise SteeringError(
        f"the labels are angles, not -1..1: {row.source}:{row.line} has {row.steering:g}. "
        "Pass --full-lock with the angle, in degrees, at which the steering is fully turned"
    )


def _scale(log: DriveLog) -> None:
    reason = (
        f"label is past the full lock of {log.full_lock:g}" if log.full_lock else "label is outside -1..1"
    )
    kept = []
    for row in log.rows:
        steering = row.steering / (log.full_lock or 1)
        if abs(steering) > _LIMIT:
            log.skip_row(reason, row)
        else:
            row.steering = max(-1.0, min(1.0, steering))  # removes no more than rounding
            kept.append(row)
    log.rows = kept
