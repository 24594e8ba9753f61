"""Many lock-step episodes at once, on this machine's cores or on a Dask cluster.

Jobs and results cross as JSON, safetensors and zip bytes, so every worker gives the same result.
"""

import io
import json
import logging
import multiprocessing
import os
import signal
import tempfile
import threading
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from simulator_client.loop import DriveLoop
from simulator_client.scoring import Episode
from simulator_client.trip import Trip
from steering.address import join_address, split_address
from steering.cores import usable_cores
from steering.errors import SteeringError, missing_extra
from steering.model import Model
from steering.model_file import model_from_bytes, model_to_bytes

MAX_PROCESSES = 60  # about the most that Windows can wait on
CLUSTER_TIMEOUT = 10  # s to find the scheduler, and again to find a worker


class Fleet:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    def drive(
        self, trip: Trip, seeds: Sequence[int], model: Model | None = None, bring_back: Path | None = None
    ) -> Iterator[Episode]:
        """In the order of `seeds`. With `bring_back`, each is recorded there, up to any departure."""
        job, weights = trip.to_json(), model_to_bytes(model) if model else b""
        results = [self._executor.submit(_drive, job, seed, weights, bool(bring_back)) for seed in seeds]
        for seed in seeds:
            try:
                episode, recording = results.pop(0).result()
            except BrokenExecutor:
                raise SteeringError(
                    "a process that was driving died; check the simulator and the memory"
                ) from None
            if bring_back:
                with zipfile.ZipFile(io.BytesIO(recording)) as archive:
                    archive.extractall(bring_back / f"drive-{seed}")
            yield Episode.from_fields(json.loads(episode))


@contextmanager
def open_fleet(cluster: str | None = None, side_by_side: bool = True) -> Iterator[Fleet]:
    """A simulator that is one program or one car cannot run `side_by_side`."""
    with (
        _cluster(cluster)
        if cluster
        else _local_processes(min(usable_cores(), MAX_PROCESSES) if side_by_side else 1) as executor
    ):
        yield Fleet(executor)


@contextmanager
def _local_processes(count: int) -> Iterator[Executor]:
    before = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)
    try:
        # Workers inherit this, so Ctrl-C is the parent's alone to handle, even while they start up.
        interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        for _ in range(count):
            pool.submit(int)
        signal.signal(signal.SIGINT, interrupt)
        yield pool
    finally:
        for process in set(multiprocessing.active_children()) - before:
            process.terminate()  # an episode that nobody waits for need not finish
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--cluster", "cluster") from None
    if "://" not in address:
        address = join_address(*split_address(address))
    try:
        client = Client(address, timeout=CLUSTER_TIMEOUT, set_as_default=False)
        client.wait_for_workers(1, CLUSTER_TIMEOUT)
    except (OSError, ValueError) as error:
        raise SteeringError(
            f"no Dask scheduler with a worker at {address} ({error}); start both first"
        ) from None
    with client:
        yield client.get_executor(pure=False)


def _start_worker() -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # for Windows, where it is not inherited
    threading.Thread(target=follow_parent, daemon=True).start()
    logging.disable(logging.WARNING)  # the summary counts failsafe and crawling for all episodes
    cv2.setNumThreads(1)


def _drive(job: str, seed: int, weights: bytes, bring_back: bool) -> tuple[str, bytes]:
    trip, model = Trip.from_json(job), model_from_bytes(weights) if weights else None
    packed = io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as scratch,
        threadpool_limits(1),
        closing(trip.open_simulator()) as simulator,
    ):
        with (replace(trip, record=scratch) if bring_back else trip).loop(simulator, model) as loop:
            if bring_back:
                _stop_at_first_departure(loop)
            episode = loop.run(seed)
        with zipfile.ZipFile(packed, "w") as archive:
            for file in Path(scratch).glob("*/*"):
                archive.write(file, file.name)
    return json.dumps(vars(episode)), packed.getvalue()


def _stop_at_first_departure(loop: DriveLoop) -> None:
    """Off the road, the teacher steers by what the camera cannot see, and its labels would do harm."""
    departed = threading.Event()
    loop.watchers.append(lambda step: departed.set() if step.observation.progress.departures else None)
    loop.should_stop = departed.is_set
