"""What the serving measures work with: models, frames, running servers, and interleaved rounds."""

import math
import sys
from argparse import Namespace
from collections.abc import Callable, Hashable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from clients.ours import reduced_request
from peers.environments import python_of
from processes import STEERING, Worker, WorkerFailed, run
from servers import KINDS, Server, running
from timing import Timings
from workload import Workload, load_frames, save_frames

from steering import load_model, save_model
from steering.drives import read_logs
from steering.frames import Frame, to_gray, to_image_file, to_rgb

SERVED_LOG, SMALL_LOG = "udacity-lake", "donkey-indoor"  # 320x160 and 160x120
FRAMES = 200
WIDE_CAMERA, WIDE_FRAMES = (1280, 720), 20
ROUNDS, QUICK_ROUNDS, QUICK_SECONDS = 5, 1, 0.25
TURN_SECONDS = 0.3  # a virtual machine's speed drifts within seconds

Key = TypeVar("Key", bound=Hashable)
Runner = Callable[[float], Timings]  # measures for so many seconds


@dataclass(frozen=True)
class Result:
    p50: float  # ms
    p99: float  # ms
    rate: float  # frames/s
    server_cpu: float  # % of one core

    @classmethod
    def of(cls, rounds: list[Timings]) -> "Result":
        latencies = 1000 * np.concatenate([timings["latencies"] for timings in rounds])
        seconds, cpu = (sum(timings[key] for timings in rounds) for key in ("seconds", "server_cpu_seconds"))
        return cls(
            *np.percentile(latencies, (50, 99)).tolist(), len(latencies) / seconds, 100 * cpu / seconds
        )


class Bench:
    """Makes each thing when a measure first needs it. `stack` ends the processes."""

    def __init__(self, options: Namespace, scratch: Path, stack: ExitStack) -> None:
        self.options, self._scratch, self._stack = options, scratch, stack
        self.rounds = QUICK_ROUNDS if options.quick else ROUNDS
        self._workers: dict[str | None, Worker] = {}
        self._servers: dict[tuple[str, Path], Server] = {}

    @cached_property
    def jpeg(self) -> Workload:
        model = self.options.model.resolve() if self.options.model else self._train(SERVED_LOG)
        return self._workload("jpeg", self._jpegs(SERVED_LOG), model)

    @cached_property
    def raw(self) -> Workload:
        return self._workload("raw", list(map(to_rgb, frames_of(self.jpeg))), self.jpeg.model)

    @cached_property
    def wide(self) -> Workload:
        """The same weights and pictures, stretched to a 16:9 camera."""
        model, path = load_model(self.jpeg.model), self._scratch / "wide.safetensors"
        crop = tuple(row * WIDE_CAMERA[1] // model.spec.camera[1] for row in model.spec.crop)
        save_model(replace(model, spec=replace(model.spec, camera=WIDE_CAMERA, crop=crop)), path)
        frames = [cv2.resize(frame, WIDE_CAMERA) for frame in frames_of(self.raw)[:WIDE_FRAMES]]
        return self._workload("wide", frames, path)

    @cached_property
    def small(self) -> Workload:
        return self._workload("small", list(map(to_rgb, self._jpegs(SMALL_LOG))), self._train(SMALL_LOG))

    @cached_property
    def reduced(self) -> Workload:
        """The requests that `steering.Client` makes of the JPEGs."""
        spec = load_model(self.jpeg.model).spec
        requests = [reduced_request(jpeg, spec) for jpeg in frames_of(self.jpeg)]
        return replace(self.jpeg, frames=save_frames(requests, self._scratch / "reduced.npz"))

    @cached_property
    def echoed(self) -> Workload:
        return replace(self.reduced, answers=list(map(len, frames_of(self.reduced))))

    @cached_property
    def decoded(self) -> Workload:
        return replace(self.jpeg, answers=[to_gray(jpeg).item(-1) for jpeg in frames_of(self.jpeg)])

    def worker(self, peer: str | None = None) -> Worker:
        if peer not in self._workers:
            self._workers[peer] = self._stack.enter_context(Worker(self._python(peer)))
        return self._workers[peer]

    def fresh_server(self, name: str, workload: Workload) -> AbstractContextManager[Server]:
        peer, probe = KINDS[name].peer, self._probe(workload.model) if KINDS[name].runs_model else workload
        return running(name, self._python(peer), self.worker(peer), workload.model, probe)

    def server(self, name: str, workload: Workload) -> Server:
        if (key := (name, workload.model)) not in self._servers:
            self._servers[key] = self._stack.enter_context(self.fresh_server(name, workload))
        return self._servers[key]

    def sender(self, name: str, how: str, workload: Workload, **arguments: Any) -> Runner:
        """`how` is "usual" or "lean"."""
        self.server(name, workload)  # starts before anyone's turn

        def send(seconds: float) -> Timings:
            return send_to(self.server(name, workload), how, workload, **arguments)(seconds)

        def runner(seconds: float) -> Timings:
            try:
                return send(seconds)
            except WorkerFailed:
                if KINDS[name].peer != "triton":
                    raise
            # Its Python backend crashes now and then under load, which is not held against it.
            print(f"{name} failed; starting it again, and repeating its turn", file=sys.stderr)
            lost = self._workers.pop("triton")
            self._servers = {key: each for key, each in self._servers.items() if each.worker is not lost}
            return send(seconds)

        return runner

    def interleave(self, runners: Mapping[Key, Runner], seconds: float) -> dict[Key, Result]:
        """Gives each runner `seconds` in all. Taking turns spreads the machine's moods over all of them."""
        rounds: dict[Key, list[Timings]] = {key: [] for key in runners}
        for number in range(math.ceil(self.seconds(seconds) / TURN_SECONDS)):
            for key in reversed(runners) if number % 2 else runners:
                rounds[key].append(runners[key](TURN_SECONDS))
        return {key: Result.of(timings) for key, timings in rounds.items()}

    def seconds(self, usual: float) -> float:
        return QUICK_SECONDS if self.options.quick else usual * self.options.longer

    def _python(self, peer: str | None) -> Path:
        return python_of(peer, self.options.peers) if peer else Path(sys.executable)

    def _train(self, log: str) -> Path:
        model = self._scratch / f"{log}.safetensors"
        run(STEERING, "train", self.options.drives / log, "--out", model)
        return model

    def _jpegs(self, log: str) -> list[bytes]:
        rows = read_logs([self.options.drives / log])[0].rows
        return [Path(row.image).read_bytes() for row in rows[:: len(rows) // FRAMES][:FRAMES]]

    def _probe(self, model: Path) -> Workload:
        """A JPEG that a server of this model can answer."""
        if model == self.jpeg.model:
            return self.jpeg
        return self._workload("wide-jpeg", [to_image_file(frames_of(self.wide)[0])[0]], model)

    def _workload(self, name: str, frames: list[Frame], model: Path) -> Workload:
        loaded = load_model(model)
        answers = [loaded.predict(frame).steering for frame in frames]
        return Workload(save_frames(frames, self._scratch / f"{name}.npz"), answers, model)


def frames_of(workload: Workload) -> list[Frame]:
    return load_frames(str(workload.frames))


def checked(who: str, worker: Worker, function: str, workload: Workload, **arguments: Any) -> Runner:
    def runner(seconds: float) -> Timings:
        timings = worker.call(function, seconds + 120, frames=workload.frames, seconds=seconds, **arguments)
        for answers in timings["answers"]:
            workload.check(answers, who)
        return timings

    return runner


def send_to(server: Server, how: str, workload: Workload, **arguments: Any) -> Runner:
    target = {"client": server.client, "address": server.address, "pid": server.pid}
    return checked(server.name, server.worker, f"load:{how}", workload, **target | arguments)
