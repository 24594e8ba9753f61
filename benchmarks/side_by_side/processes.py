"""Starts every measured process in the same environment, and leaves none behind."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

HERE = Path(__file__).resolve().parent
STEERING = Path(sys.executable).with_name("steering")
STOP_SECONDS = 10

# These would hold NumPy to slow kernels, or make every start compile its modules afresh.
_UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
_SET = {
    "PYTHONPATH": os.pathsep.join(map(str, (HERE, HERE.parents[1]))),  # peers run this checkout's model code
    "CUDA_VISIBLE_DEVICES": "",
    "MPLBACKEND": "agg",  # Donkey Car plots its losses
    "NO_ALBUMENTATIONS_UPDATE": "1",  # or it asks the internet for its newest version
    "OTEL_SDK_DISABLED": "true",
    "no_proxy": "127.0.0.1",
}
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in _UNSET and not name.startswith("STEERING_")
} | _SET


class Process:
    """What it prints is kept, and shown only if it fails."""

    def __init__(
        self, command: Sequence[str | Path], variables: Mapping[str, str] | None = None, **options: Any
    ) -> None:
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        options = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log} | options
        environment = ENVIRONMENT | dict(variables or {})
        self.popen = subprocess.Popen(command, env=environment, process_group=0, text=True, **options)

    def output(self) -> str:
        self._log.seek(0)
        return self._log.read()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure and self.popen.poll():
            print(f"--- {' '.join(map(str, self.popen.args))}\n{self.output()[-4000:]}", file=sys.stderr)
        self.popen.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
        self._log.close()


class WorkerFailed(RuntimeError):
    pass


class Worker(Process):
    def __init__(self, python: str | Path = sys.executable) -> None:
        super().__init__([python, HERE / "worker.py"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, function: str, timeout: float = 120, **arguments: Any) -> Any:
        """`function` is module:name."""
        print(json.dumps([function, arguments], default=str), file=self.popen.stdin, flush=True)
        if not select.select([self.popen.stdout], [], [], timeout)[0]:
            raise TimeoutError(f"{function} took over {timeout} s")
        if not (reply := self.popen.stdout.readline()):
            self.popen.wait(STOP_SECONDS)
            raise WorkerFailed(f"{function} failed; its output is above")
        return json.loads(reply)


def run(*command: object, folder: Path | None = None, timeout: float = 600) -> dict[str, Any]:
    """A whole command's wall `seconds`, peak resident `megabytes` and `output`."""
    with Worker() as worker:
        cost = worker.call("whole_command:measure", timeout, command=list(map(str, command)), folder=folder)
        return cost | {"output": worker.output()}
