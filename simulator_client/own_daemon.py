"""The daemon that `steering drive` starts when it is not pointed at one."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from steering.children import Child
from steering.errors import SteeringError

START_SECONDS = 60.0  # a Raspberry Pi loading NumPy from a cold card is slow
REVIVE_SECONDS = 0.2  # between checks that it is alive


@contextmanager
def own_daemon(model: str) -> Iterator[str]:
    """Gives its address. It is started again if it dies, and never outlives this process."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host, port = probe.getsockname()
    # The user's STEERING_* variables describe some other daemon.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STEERING_")}
    with Child(["serve", f"--model={model}", f"--listen={host}:{port}", "--quiet"], environment) as child:
        _wait_until_listening(child, (host, port))
        done = threading.Event()

        def keep_alive() -> None:
            while not done.wait(REVIVE_SECONDS):
                child.revive()

        keeper = threading.Thread(target=keep_alive, daemon=True)
        keeper.start()
        try:
            yield f"{host}:{port}"
        finally:
            done.set()
            keeper.join()


def _wait_until_listening(child: Child, address: tuple[str, int]) -> None:
    give_up = time.monotonic() + START_SECONDS
    while child.process.poll() is None and time.monotonic() < give_up:
        with suppress(OSError), socket.create_connection(address, timeout=1):
            return
        time.sleep(0.01)
    raise SteeringError("the daemon did not start; run `steering serve` with the same model to see why")
