"""The real `steering` command, run as users run it."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from steering import DaemonError

STEERING = [sys.executable, "-m", "steering"]


def run(*arguments, check=True, **options):
    result = subprocess.run(
        [*STEERING, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def refusal(*arguments, **options):
    """What a command that must fail says."""
    result = run(*arguments, check=False, **options)
    assert result.returncode != 0, result.stdout
    return result.stderr


def eventually(condition, meanwhile=lambda: time.sleep(0.005), seconds=60):
    """Waits for a true value. The limit only ends a test that has failed."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        meanwhile()
    return value


class Daemon:
    """`steering serve ARGUMENTS`, on a free port unless `listen` names one."""

    def __init__(self, *arguments, listen="127.0.0.1:0", **options):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        with self._log.open("w") as log:
            command = [*STEERING, "serve", "--listen", listen, *map(str, arguments)]
            self.process = subprocess.Popen(command, stderr=log, **options)
        eventually(lambda: "Serving" in self.log or self.process.poll() is not None)
        started = re.search(r"Serving \w+ on (\S+:\d+)", self.log)
        assert started, self.log
        self.address = started[1]

    @property
    def log(self):
        return self._log.read_text()

    def connections(self, kind):
        """How many clients it has by "tcp", or by "unix": the local socket."""
        found = psutil.Process(self.process.pid).net_connections(kind)
        if kind == "tcp":
            return sum(each.status == psutil.CONN_ESTABLISHED for each in found)
        return sum("steering/" in each.laddr for each in found) - 1  # less the listener

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()


def is_alive(process):
    """For a psutil.Process. An orphan that has ended may wait a while to be reaped."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def answer_or_none(client, frame):
    try:
        return client.predict(frame)
    except DaemonError:
        return None
