"""Where a round trip's time goes. Run: python -m benchmarks.microseconds LOG

LOG holds JPEGs. Needs Linux, for processes that run only when a core would otherwise be idle.
"""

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


def main(log):
    logs = read_logs([log])
    model, frames = train(logs).model, [Path(row.image).read_bytes() for row in logs[0].rows[:200]]
    print(
        "| Mean, µs | Decode and reduce | Model, in the daemon | gRPC and thread wake-ups | Round trip |\n"
        + "|---" * 5
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        steering.save_model(model, path := Path(folder) / "model")
        for name, (count, pause, awake) in CASES.items():
            with (
                Daemon("--model", path) as daemon,
                steering.Client(daemon.address) as client,
                ExitStack() as stack,
            ):
                for _ in range(usable_cores() * awake):
                    stack.callback(
                        stack.enter_context(subprocess.Popen([sys.executable, "-c", SPINNER])).kill
                    )
                client.predict(frames[0])
                whole, reduce = (
                    mean_seconds(job, frames, count, pause) for job in (client.predict, model.spec.reduce)
                )
                answer = client.status().workers[0].stages["model"].total_seconds / (count + 1)
            parts = (reduce, answer, whole - reduce - answer, whole)
            print(f"| {name} | {' | '.join(f'{part * 1e6:,.0f}' for part in parts)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
