"""Where a round trip's time goes. Run: python -m benchmarks.microseconds LOG

LOG holds JPEGs. Needs Linux, for processes that run only when a core would otherwise be idle.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import numpy as np

import steering
from steering.cores import usable_cores
from steering.drives import read_logs
from steering.training import train
from tests.support.daemon import Daemon

SPINNER = (
    "import os\nos.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))\nwhile True: os.sched_yield()"
)
BALLAST = np.ones(16 * 2**20, np.float32)  # larger than the caches
CASES = {  # frames, what happens between them, and whether the cores are kept awake
    "Flat out": (8000, lambda: None, False),
    "30 Hz": (240, lambda: time.sleep(1 / 30), False),
    "30 Hz, cores kept awake": (240, lambda: time.sleep(1 / 30), True),
    "No sleep, caches swept": (600, BALLAST.sum, False),
}


def mean_seconds(function, frames, count, pause):
    times = []
    for frame in islice(cycle(frames), count):
        pause()
        began = time.perf_counter()
        function(frame)
        times.append(time.perf_counter() - began)
    return fmean(times)


def round_trip(path, frames, count, pause, token):
    """The mean seconds, and the daemon's model's part of them. A token holds the client to gRPC."""
    with (
        Daemon("--model", path, env=os.environ | {"STEERING_TOKEN": token}) as daemon,
        steering.Client(daemon.address, token=token) as client,
    ):
        client.predict(frames[0])
        whole = mean_seconds(client.predict, frames, count, pause)
        return whole, client.status().workers[0].stages["model"].total_seconds / (count + 1)


def main(log):
    logs = read_logs([log])
    model, frames = train(logs).model, [Path(row.image).read_bytes() for row in logs[0].rows[:200]]
    columns = ("Decode and reduce", "Model", "Socket and wake-ups", "Round trip", "Over gRPC", "In process")
    print(f"| Mean, µs | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    with tempfile.TemporaryDirectory() as folder:
        steering.save_model(model, path := Path(folder) / "model")
        for name, (count, pause, awake) in CASES.items():
            with ExitStack() as stack:
                for _ in range(usable_cores() * awake):
                    spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", SPINNER]))
                    stack.callback(spinner.kill)
                whole, answer = round_trip(path, frames, count, pause, token="")
                over_grpc, _ = round_trip(path, frames, count, pause, token="benchmark")
                reduce, alone = (
                    mean_seconds(job, frames, count, pause) for job in (model.spec.reduce, model.predict)
                )
            parts = (reduce, answer, whole - reduce - answer, whole, over_grpc, alone)
            print(f"| {name} | {' | '.join(f'{part * 1e6:,.0f}' for part in parts)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
