"""Training beside PilotNet and Donkey Car: error, time and memory, and how those grow with the log."""

import json
import math
import re
import shutil
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from command_line import parser_for, run_parts
from peers.environments import python_of
from processes import STEERING, Worker, run
from table import Row

from steering.cores import usable_cores
from steering.drives import DriveLog, read_logs
from steering.drives.recording import INDEX
from steering.training import train
from steering.training.dataset import digest

ERROR_LOGS = ("udacity-lake", "donkey-indoor", "donkey-warehouse")
TIMED_LOG = "donkey-indoor"
PILOTNET_EPOCHS = 10
PEER_SECONDS = 3 * 3600  # Donkey Car may go on for its hundred epochs
GROWTH_FRAMES, QUICK_GROWTH_FRAMES = (10_000, 100_000), (300, 1200)
FIRST_SEED = 2_000_000  # apart from the tracks that models are trained and scored on
EPISODE_FRAMES = 800  # a little under what one lap of `track` gives


@dataclass(frozen=True, eq=False)
class Bench:
    options: Namespace
    scratch: Path


def error(bench: Bench) -> Iterator[Row]:
    rows = []
    for name in ERROR_LOGS:
        seen, unseen = _split(bench, name)
        model = train(
            [seen],
        ).model
        ours = [model.predict(Path(row.image).read_bytes()).steering for row in unseen.rows]
        beside = {"PilotNet": _pilotnet(bench, name)["angles"], "always straight": [0.0] * len(ours)}
        peers = {peer: _rmse(angles, unseen) for peer, angles in beside.items()}
        rows.append(Row(f"RMSE on the last fifth of {name}", "", _rmse(ours, unseen), peers))
    yield from rows
    means = {peer: geometric_mean(row.peers[peer] for row in rows) for peer in rows[0].peers}
    yield Row("RMSE, geometric mean", "", geometric_mean(row.ours for row in rows), means, ratio_target=1)


def beside_pilotnet(bench: Bench) -> Iterator[Row]:
    ours = _steering_train(bench, bench.options.drives / TIMED_LOG)
    peer = {"PilotNet's epochs": _pilotnet(bench, TIMED_LOG)["seconds"]}
    yield Row(f"`steering train` on {TIMED_LOG}", "s", ours["seconds"], peer, ratio_target=0.1)
    yield Row("Its peak memory", "MB", ours["megabytes"], under=400)


def beside_donkey(bench: Bench) -> Iterator[Row]:
    log, car = bench.options.drives / TIMED_LOG, bench.scratch / "car"
    donkey = python_of("donkey", bench.options.peers).with_name("donkey")
    run(donkey, "createcar", "--path", car)
    tub = shutil.copytree(log, car / "tub", copy_function=shutil.copyfile)  # Donkey Car writes to its tub
    for folder in (tub, tub / "images"):
        folder.chmod(0o700)
    if bench.options.quick:
        (car / "myconfig.py").write_text("MAX_EPOCHS = 1\n")
    ours = _steering_train(bench, log)
    peer = run(donkey, "train", "--tub", tub, folder=car, timeout=PEER_SECONDS)
    epochs = re.findall(r"Epoch (\d+): val_loss", peer["output"])
    if not epochs or not any(car.glob("models/*.tflite")):  # it can fail and still exit with 0
        raise RuntimeError(f"Donkey Car made no model:\n{peer['output'][-2000:]}")
    seconds = {f"Donkey Car ({epochs[-1]} epochs)": peer["seconds"]}
    yield Row(f"`steering train` on {TIMED_LOG}", "s", ours["seconds"], seconds, ratio_target=0.1)
    yield Row("Its peak memory", "MB", ours["megabytes"], {"Donkey Car": peer["megabytes"]}, under=400)


def growth(bench: Bench) -> Iterator[Row]:
    few, many = QUICK_GROWTH_FRAMES if bench.options.quick else GROWTH_FRAMES
    recording = bench.options.recording or bench.scratch / "laps"
    if not recording.exists():
        _record(recording, many)
    logs = [_first_frames(recording, count, bench.scratch / f"first-{count}") for count in (few, many)]
    small, large = (_steering_train(bench, log) for log in logs)
    measure, smaller = f"`steering train` on {many:,} frames", f"{few:,} frames"
    yield Row(measure, "s", large["seconds"], {smaller: small["seconds"]}, ratio_target=many / few)
    yield Row("Its peak memory", "MB", large["megabytes"], {smaller: small["megabytes"]}, under=1000)


def _split(bench: Bench, name: str) -> tuple[DriveLog, DriveLog]:
    """The first four fifths of the log's rows, and the last fifth."""
    (log,) = read_logs([bench.options.drives / name])
    # A quick run stays in the first half, so that trying the script never looks at the real last fifth.
    rows = log.rows[: min(len(log.rows) // 2, 1000)] if bench.options.quick else log.rows
    cut = len(rows) * 4 // 5
    return replace(log, rows=rows[:cut]), replace(log, rows=rows[cut:])


def _rmse(angles: list[float], log: DriveLog) -> float:
    return math.sqrt(np.mean(np.subtract(angles, [row.steering for row in log.rows]) ** 2))


@cache
def _pilotnet(bench: Bench, name: str) -> dict[str, Any]:
    seen, unseen = _split(bench, name)
    with Worker(python_of("pilotnet", bench.options.peers)) as worker:
        return worker.call(
            "peers.pilotnet:train_and_predict",
            PEER_SECONDS,
            images=[row.image for row in seen.rows],
            labels=[row.steering for row in seen.rows],
            unseen=[row.image for row in unseen.rows],
            epochs=1 if bench.options.quick else PILOTNET_EPOCHS,
        )


def _steering_train(bench: Bench, log: Path) -> dict[str, Any]:
    """The middle one, by time, of three runs: the first may find the log not yet in the page cache."""
    command = (STEERING, "train", log, "--out", bench.scratch / "model.safetensors", "--force")
    runs = [run(*command) for _ in range(1 if bench.options.quick else 3)]
    return sorted(runs, key=lambda cost: cost["seconds"])[len(runs) // 2]


def _record(recording: Path, frames: int) -> None:
    recorders = usable_cores()
    episodes = math.ceil(frames / EPISODE_FRAMES / recorders)

    def record(index: int) -> None:
        laps = ("--episodes", episodes, "--seed", FIRST_SEED + index * episodes)
        run(STEERING, "drive", "--pilot", "expert", *laps, "--record", recording, timeout=3600)

    with ThreadPoolExecutor(recorders) as pool:
        list(pool.map(record, range(recorders)))


def _first_frames(recording: Path, count: int, copy: Path) -> Path:
    """Copies drives until they hold `count` different pictures; training drops identical ones."""
    pictures: set[bytes] = set()
    for index in sorted(recording.glob(f"drive-*/{INDEX}")):
        header, *records = index.read_text().splitlines(keepends=True)
        drive = shutil.copytree(index.parent, copy / index.parent.name)
        for number, record in enumerate(records, 1):
            pictures.add(digest((drive / json.loads(record)["image"]).read_bytes()))
            if len(pictures) == count:
                (drive / INDEX).write_text(header + "".join(records[:number]))
                return copy
    raise RuntimeError(f"{recording} has {len(pictures):,} different pictures, not {count:,}; remove it")


PARTS = {"error": error, "pilotnet": beside_pilotnet, "donkey": beside_donkey, "growth": growth}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    parser.add_argument(
        "--recording", type=Path, metavar="DIR", help="keep growth's laps here, or reuse them"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run_parts(PARTS, Bench(options, Path(scratch)), options)


if __name__ == "__main__":
    main()
