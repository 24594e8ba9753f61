"""Times a command from a small worker: Linux starts a child's peak memory at that of its parent."""

import os
import subprocess
import time


def measure(command: list[str], folder: str | None) -> dict[str, float]:
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {"seconds": seconds, "megabytes": usage.ru_maxrss * 1024 / 1e6}
