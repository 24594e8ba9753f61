"""Commands and functions, on a usual input and one ten times as big. Run: python -m benchmarks.wide"""

import tempfile
import time
from pathlib import Path

import steering
from simulator_client.simulators.track import Track
from steering.drives import read_logs
from steering.training import train
from tests.support.daemon import Daemon, run
from tests.support.models import random_model

LAPS = 3  # about 2,600 frames
FIRST_SEED = 2_000_000


def seconds(job):
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def timings(scale, folder, address):
    laps, log, out = LAPS * scale, folder / "log", ("--out", folder / "model", "--force")
    expert = ("drive", "--pilot", "expert", "--seed", FIRST_SEED)

    def command(*arguments):
        return seconds(lambda: run(*arguments, cwd=folder))

    yield "`drive --record`, 3 laps", command(*expert, "--episodes", laps, "--record", log)
    images = [path.relative_to(folder) for path in sorted(log.glob("*/*.jpg"))][: 2000 * scale]
    yield "`inspect`", command("inspect", log)
    yield "`train`", command("train", log, *out)
    yield "`evaluate`", command("evaluate", log, "--model", "model")
    yield "`evaluate --report`", command("evaluate", log, "--model", "model", "--report", "report.html")
    command("retrain", log / "drive-00001", "--store", "store")
    yield "`retrain`", command("retrain", log, "--store", "store")
    yield "`predict --model`, 2,000 files", command("predict", *images, "--model", "model")
    yield "`predict --server`", command("predict", *images, "--server", address)
    yield "`drive`, 3 laps", command("drive", "--seed", FIRST_SEED, "--episodes", laps)
    yield (
        "`drive --video`, 1 lap",
        command("drive", "--seed", FIRST_SEED, "--episodes", scale, "--video", "v.mp4"),
    )
    yield "`improve`, 3 laps and no rounds", command("improve", "--episodes", laps, "--rounds", 0, *out)
    steering.save_model(
        random_model(size=(64, 16), planes=("edges",), hidden=(96 * scale, 32)), folder / "wide"
    )
    yield "`export`, 96 hidden units", command("export", "wide", "--onnx", "wide.onnx")
    yield "`load_model`", seconds(lambda: steering.load_model(folder / "wide"))
    yield "`read_logs`", seconds(lambda: read_logs([log]))
    yield "`training.train`", seconds(lambda: train(read_logs([log])))
    (track := Track()).reset(FIRST_SEED)
    yield (
        "`track`, 1,000 frames drawn",
        seconds(lambda: [track.observe(0) and None for _ in range(1000 * scale)]),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as ten, Daemon() as daemon:
        usual, large = (dict(timings(scale, Path(at), daemon.address)) for scale, at in ((1, one), (10, ten)))
    print("| Job | Usual, s | Ten times the input, s | Growth |\n|---|---|---|---|")
    for job in usual:
        print(f"| {job} | {usual[job]:.3g} | {large[job]:.3g} | {large[job] / usual[job]:.1f} |")
