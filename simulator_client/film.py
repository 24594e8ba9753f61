"""A film of a drive: the road, what the model saw, and the wheel."""

import logging
import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from PIL import Image

from simulator_client import overlays
from simulator_client.step import Step
from steering.errors import FrameError, SteeringError
from steering.explanation import Explanation
from steering.frames import Pixels
from steering.view import View

logger = logging.getLogger(__name__)

CODECS = {".mp4": "mp4v", ".avi": "MJPG"}  # those that OpenCV's wheels hold on every system
RATE, GIF_RATE = 20, 10  # frames/s
MAX_GIF_SECONDS = 20  # a GIF is built in memory, and grows large
ROAD_WIDTH, PANEL_WIDTH, MIN_HEIGHT, PAD = 480, 224, 360, 12  # pixels
BACKGROUND, DIM, BRIGHT = (16, 19, 24), (140, 150, 162), (236, 240, 244)
WHEEL_TURN = math.radians(120)  # drawn at full lock


class _Stage:
    """A thread with one job in hand. A job's failure is raised by the next call."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "film")
        self._job: Future[None] | None = None

    def start(self, work: Callable[..., None], *arguments: object) -> None:
        self._finish()
        self._job = self._thread.submit(work, *arguments)

    def close(self) -> None:
        self._thread.shutdown()
        self._finish()

    def _finish(self) -> None:
        job, self._job = self._job, None
        if job:
            job.result()


class Film:
    """A watcher that plays at the speed of the drive's own clock."""

    def __init__(self, path: Path, explain: overlays.Explainer | None, overhead: bool) -> None:
        self._path, self._explain, self._suffix = path, explain, path.suffix.lower()
        if self._suffix not in (*CODECS, ".gif"):
            raise SteeringError(
                f"cannot tell what kind of film {path} is; end its name in .mp4, .avi or .gif"
            )
        self._view = View() if overhead else overlays.GUESSED_VIEW
        self._rate = GIF_RATE if self._suffix == ".gif" else RATE
        self._writer: cv2.VideoWriter | None = None
        self._gif: list[Image.Image] = []
        self._drawing, self._encoding = _Stage(), _Stage()  # each works on a frame while the car drives on
        self._size: tuple[int, int] | None = None
        self._now, self._owed = math.inf, 1.0  # frames of film that are due

    def __call__(self, step: Step) -> None:
        self._owed += min(max(step.now - self._now, 0.0), 1.0) * self._rate
        self._now = step.now
        copies = int(self._owed + 1e-6)  # simulated times are inexact sums
        if copies and step.fresh:
            self._owed -= copies
            self._drawing.start(self._draw, step, copies)

    def _draw(self, step: Step, copies: int) -> None:
        if not self._full:
            with suppress(FrameError):
                self._encoding.start(self._write, self._compose(step), copies)

    @property
    def _full(self) -> bool:
        return len(self._gif) >= MAX_GIF_SECONDS * GIF_RATE

    def close(self) -> None:
        with closing(self._encoding):
            self._drawing.close()
        if self._writer:
            self._writer.release()
        if self._gif:
            # One palette for all, so that what does not change between frames costs nothing.
            samples = np.vstack([np.asarray(frame) for frame in self._gif[:: len(self._gif) // 8 + 1]])
            palette = Image.fromarray(samples).quantize(128)
            first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self._gif)
            first.save(self._path, save_all=True, append_images=rest, duration=1000 // GIF_RATE, loop=0)
        if self._full:
            logger.info("A GIF holds the first %d s; .mp4 holds a whole drive.", MAX_GIF_SECONDS)

    def _write(self, picture: Pixels, copies: int) -> None:
        self._size = self._size or (picture.shape[1], picture.shape[0])
        picture = cast(Pixels, cv2.resize(picture, self._size))  # a camera may change size on the way
        if self._suffix == ".gif":
            if not self._full:
                self._gif += [Image.fromarray(picture)] * copies
            return
        if self._writer is None:
            codec = cv2.VideoWriter.fourcc(*CODECS[self._suffix])
            self._writer = cv2.VideoWriter(str(self._path), codec, RATE, self._size)
            if not self._writer.isOpened():
                raise SteeringError(
                    f"cannot write {self._path}; check the folder, or try another kind of film"
                )
        for _ in range(copies):
            self._writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))

    def _compose(self, step: Step) -> Pixels:
        observation, explanation = step.observation, None
        if self._explain and step.decision:  # a daemon that has not just answered could hold up the car
            with suppress(SteeringError):  # the film goes on without the daemon
                explanation = self._explain(observation.frame, observation.speed)
                self._view = explanation.view
        wanted = step.obeyed.intent.steering if step.obeyed else None
        road = overlays.camera_with_path(observation.frame, wanted, self._view, ROAD_WIDTH)
        height = max(len(road) + len(road) % 2, MIN_HEIGHT)  # codecs want even sizes
        picture = np.tile(np.full((ROAD_WIDTH + PANEL_WIDTH, 3), BACKGROUND, np.uint8), (height, 1, 1))
        picture[(height - len(road)) // 2 :][: len(road), :ROAD_WIDTH] = road
        _draw_panel(picture, step, explanation)
        return picture


def _draw_panel(picture: Pixels, step: Step, explanation: Explanation | None) -> None:
    def text(words: str, x: int, y: int, colour: tuple[int, int, int] = DIM, size: float = 0.4) -> None:
        cv2.putText(picture, words, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)

    left, width, top = ROAD_WIDTH + PAD, PANEL_WIDTH - 2 * PAD, 0
    if explanation:
        rows, columns = explanation.seen.shape
        zoom = min(width / columns, (len(picture) - 190) / 2 / rows)
        for title, draw in (
            ("WHAT THE MODEL SEES", overlays.seen_picture),
            ("PUSHES", overlays.push_picture),
        ):
            tile = cv2.resize(draw(explanation), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
            text(title, left, top + 24)
            picture[top + 32 : top + 32 + len(tile), left : left + tile.shape[1]] = tile
            top += 32 + len(tile)
        text("LEFT", left + 62, top - len(tile) - 8, overlays.LEFT)
        text("RIGHT", left + 104, top - len(tile) - 8, overlays.RIGHT)

    radius = 46
    hub = complex(left + radius + 4, (top + len(picture)) / 2)
    up = -1j * radius * np.exp(1j * step.command.steering * WHEEL_TURN)
    centre = (round(hub.real), round(hub.imag))
    cv2.circle(picture, centre, radius, BRIGHT, 5, cv2.LINE_AA)
    for spoke in (hub + up * 1j, hub - up * 1j, hub - up):
        cv2.line(picture, centre, (round(spoke.real), round(spoke.imag)), BRIGHT, 5, cv2.LINE_AA)
    cv2.circle(picture, centre, 11, BRIGHT, -1, cv2.LINE_AA)
    cv2.circle(picture, (round((hub + up).real), round((hub + up).imag)), 6, overlays.PATH, -1, cv2.LINE_AA)

    x, y, speed = left + 2 * radius + 24, centre[1], step.observation.speed
    text(f"{step.command.steering:+.2f}", x, y - 14, BRIGHT, 0.7)
    text("" if speed is None else f"{speed:.1f} m/s", x, y + 10, size=0.45)
    driver = step.obeyed.driver if step.obeyed and not step.state.failsafe else "stopping"
    text(driver, x, y + 30, size=0.45)
