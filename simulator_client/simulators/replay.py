"""Plays a drive log or a video at its own pace. Commands go nowhere."""

import time
from collections.abc import Generator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TypeAlias, cast

import cv2

from simulator_client.simulator import Command, Intent, Observation, Progress, Simulator
from steering.drives import DriveLog, Row, read_logs
from steering.errors import SteeringError
from steering.frames import Pixels

LOG_SUFFIXES = {".csv", ".tsv", ".txt", ".json", ".jsonl"}
USUAL_GAP = 0.05  # s between frames, where the source does not say
LONGEST_GAP = 1.0  # s; a longer one is a pause in the recording, and is not sat through

Reel: TypeAlias = Generator[Observation, None, None]  # each `time` counts from the first frame


class Replay(Simulator):
    """A log's labels are the teacher: no command can change a picture, so each label still fits its own."""

    lock_step = False
    _start: float | None  # time.monotonic() at the first frame
    _next: Observation | None  # read ahead, to know when it is due and which is the last

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path).expanduser()
        if path == "" or not self._path.exists():
            raise SteeringError(f"there is nothing to replay at {str(path)!r}; name a drive log or a video")
        self._logs: list[DriveLog] = []
        if self._path.is_dir() or self._path.suffix.lower() in LOG_SUFFIXES:
            self._logs = read_logs([self._path])
            self.has_teacher = True
            self.crop, self.overhead = self._logs[0].crop, self._logs[0].overhead
        self._rewind()

    def reset(self, seed: int) -> None:
        self._reel.close()
        self._rewind()

    def observe(self, timeout: float) -> Observation | None:
        if self._next is None:
            return None
        if self._start is None:
            self._start = time.monotonic()
        wait = self._start + self._next.time - time.monotonic()
        time.sleep(min(max(wait, 0.0), timeout))
        if wait > timeout:
            return None
        played, skipped = time.monotonic() - self._start, 0
        newest, self._next = self._next, next(self._reel, None)
        while self._next and self._next.time <= played:
            newest, self._next, skipped = self._next, next(self._reel, None), skipped + 1
        progress = Progress() if self._next else Progress(done=True, completed=True)
        return replace(newest, time=self._start + newest.time, skipped=skipped, progress=progress)

    def apply(self, command: Command) -> None:
        pass

    def close(self) -> None:
        self._reel.close()

    def _rewind(self) -> None:
        rows = [row for log in self._logs for row in log.rows]
        self._reel = _play_rows(rows) if self._logs else _play_video(self._path)
        self._start = None
        self._next = next(self._reel, None)
        if self._next is None:
            raise SteeringError(
                f"{self._path} is not a video that can be read; name an MP4 or AVI file, or a drive log"
            )


def _play_rows(rows: list[Row]) -> Reel:
    clock = 0.0
    for index, row in enumerate(rows):
        if index:
            clock += _gap(rows[index - 1], row)
        try:
            picture = Path(row.image).read_bytes()
        except OSError:
            picture = b""  # refused like any damaged frame, and the replay goes on
        yield Observation(
            picture, clock, row.speed, teacher=Intent(row.steering, row.target_speed, row.throttle)
        )


def _gap(before: Row, after: Row) -> float:
    if before.time is None or after.time is None or not 0 < after.time - before.time <= LONGEST_GAP:
        return USUAL_GAP
    return after.time - before.time


def _play_video(path: Path) -> Reel:
    video = cv2.VideoCapture(str(path.resolve()))  # absolute, so that no name reads as a URL
    try:
        rate = video.get(cv2.CAP_PROP_FPS)
        for index in count():
            found, picture = video.read()
            if not found:
                return
            pixels = cast(Pixels, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
            yield Observation(pixels, index / rate if rate > 0 else index * USUAL_GAP)
    finally:
        video.release()
