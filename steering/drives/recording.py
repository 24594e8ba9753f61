"""Our own drive format: a folder of drives, each a folder of pictures and one append-only index."""

import json
import math
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal, TypeAlias

from steering.drives.log import DriveLog, Row
from steering.errors import SteeringError
from steering.frames import Frame, to_image_file

FORMAT, VERSION = "steering-drive", 1
INDEX = "drive.jsonl"

Driver: TypeAlias = Literal["model", "expert", "human", "failsafe"]


@dataclass(frozen=True, slots=True)
class Moment:
    """What goes with one picture. The label is a teacher's or a person's, and never a model's."""

    time: float  # s
    driver: Driver  # who steered
    applied: tuple[float, float, float]  # steering, throttle and brake, as the car got them
    speed: float | None = None  # measured, m/s
    steering: float | None = None  # the label...
    target_speed: float | None = None  # ...with the labeller's pace in m/s...
    throttle: float | None = None  # ...or as a pedal, -1..1


class Recorder:
    """Adds one drive to a recording. Earlier drives are never touched, so recorders can share a folder."""

    def __init__(
        self, folder: str | Path, crop: tuple[float, float] | None = None, overhead: bool = False
    ) -> None:
        self._folder = _claim_drive_folder(Path(folder))
        self._index = (self._folder / INDEX).open("x", encoding="utf-8", buffering=1)
        self._numbers = count()
        self._append({"format": FORMAT, "version": VERSION, "crop": crop, "overhead": overhead})

    def add(self, frame: Frame, moment: Moment) -> None:
        picture, suffix = to_image_file(frame)
        name = f"{next(self._numbers):06d}{suffix}"
        (self._folder / name).write_bytes(picture)  # first, so that no line names a half-written picture
        self._append({"image": name, **asdict(moment)})

    def close(self) -> None:
        self._index.close()

    def _append(self, record: dict[str, object]) -> None:
        self._index.write(json.dumps(record) + "\n")


def _claim_drive_folder(recording: Path) -> Path:
    recording.mkdir(parents=True, exist_ok=True)
    number = len(list(recording.glob("drive-*")))
    while True:
        number += 1
        try:
            (folder := recording / f"drive-{number:05d}").mkdir()
        except FileExistsError:
            continue
        return folder


def is_recording(path: Path) -> bool:
    return bool(_indexes(path))


def read_recording(path: Path) -> DriveLog:
    log = DriveLog(path, "steering")
    for index in _indexes(path):
        _read_drive(index, log)
    return log


def _indexes(path: Path) -> list[Path]:
    return [*path.glob(INDEX), *sorted(path.glob(f"drive-*/{INDEX}"))]


def _read_drive(index: Path, log: DriveLog) -> None:
    source, folder = str(index), str(index.parent)
    drive = log.rows[-1].drive + 1 if log.rows else 0
    model_drove = False
    rows: list[Row] = []
    with index.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                record = json.loads(line)
                if "format" in record:
                    _read_header(record, index, log)
                    continue
                model_drove |= record["driver"] == "model"
                if record["steering"] is None:
                    log.skip("no teacher or person gave a label", f"{source}:{number}")
                    drive += bool(rows and rows[-1].drive == drive)  # the next label starts a new stretch
                else:
                    rows.append(_row(record, folder, source, number, drive))
            except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
                log.skip("cut or unreadable record", f"{source}:{number}")
    for row in rows:
        row.correction &= model_drove
    log.rows += rows


def _read_header(header: dict[str, Any], index: Path, log: DriveLog) -> None:
    if header["version"] > VERSION:
        raise SteeringError(f"{index} has format version {header['version']}; upgrade steering to read it")
    if header["crop"]:
        top, bottom = header["crop"]
        log.crop = (float(top), float(bottom))
    log.overhead = bool(header["overhead"])


def _row(record: dict[str, Any], folder: str, source: str, line: int, drive: int) -> Row:
    time, speed, target_speed, throttle = (
        None if record[name] is None else float(record[name])
        for name in ("time", "speed", "target_speed", "throttle")
    )
    steering, applied, name = float(record["steering"]), float(record["applied"][0]), record["image"]
    numbers = (time, speed, target_speed, throttle, applied)
    if not abs(steering) <= 1 or not all(math.isfinite(value or 0) for value in numbers) or "/" in name:
        raise ValueError
    row = Row(f"{folder}/{name}", steering, source, line, drive, time, speed, target_speed, throttle)
    row.applied, row.correction = applied, record["driver"] == "human"
    return row
