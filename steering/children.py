"""Copies of the `steering` command that never outlive the one that started them."""

import logging
import os
import signal
import subprocess
import sys
import threading
from typing import Self

logger = logging.getLogger(__name__)

CHILD_VARIABLE = "STEERING_IS_CHILD"
STOP_SECONDS = 5.0  # longer than a daemon's drain


class Child:
    def __init__(self, arguments: list[str], environment: dict[str, str] | None = None) -> None:
        # -P: a folder called `steering` in the user's working directory is not this package.
        self._command = [sys.executable, "-P", "-m", "steering", *arguments]
        self._environment = (dict(os.environ) if environment is None else environment) | {CHILD_VARIABLE: "1"}
        self._start()

    def revive(self) -> None:
        if (status := self.process.poll()) is not None:
            logger.warning("Process %d ended with status %d; starting another", self.process.pid, status)
            self._stop()
            self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    def _start(self) -> None:
        # Out of the terminal's reach, so that Ctrl-C stops the car before it stops the daemon.
        self.process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _stop(self) -> None:
        self.process.terminate()
        try:
            self.process.communicate(timeout=STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def follow_parent() -> None:
    """In a child, stop when the parent's end of standard input closes, as it does even on SIGKILL."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.environ.get(CHILD_VARIABLE):
        threading.Thread(target=watch, daemon=True).start()
