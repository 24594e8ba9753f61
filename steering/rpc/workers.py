"""Several serving processes on one port. Linux spreads the connections over them."""

import logging
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from steering.children import Child
from steering.errors import SteeringError
from steering.model_file import load_model
from steering.rpc.noticeboard import Noticeboard
from steering.rpc.server import CHORE_SECONDS, Endpoint, handled_signals

logger = logging.getLogger(__name__)


def supervise(locate: Callable[[], Path], endpoint: Endpoint, count: int, arguments: list[str]) -> None:
    """Keep `count` copies of `steering ARGUMENTS` running as workers, until SIGTERM or Ctrl-C."""
    if sys.platform != "linux":
        raise SteeringError("--workers needs Linux; elsewhere, run several daemons behind a proxy")
    address, model = endpoint.check(), load_model(locate())
    signals: SimpleQueue[int] = SimpleQueue()
    for number in handled_signals():
        signal.signal(number, lambda number, _: signals.put(number))
    with tempfile.TemporaryDirectory(prefix="steering-") as folder, ExitStack() as stack:
        board = Noticeboard(Path(folder))
        board.keep_model(model)
        endpoint.start_metrics(board.other_reports)
        workers = [
            stack.enter_context(Child([*arguments, "--listen", address, "--worker", str(index), folder]))
            for index in range(count)
        ]
        announced, received = False, None
        while received not in (signal.SIGTERM, signal.SIGINT):
            for worker in workers:
                if received:
                    worker.process.send_signal(received)
                if not announced and worker.process.poll() is not None:
                    raise SteeringError("a worker could not start; its message is above")
                worker.revive()
            if not announced and (announced := len(board.other_reports()) == count):
                logger.info("Serving %s on %s with %d workers", model.id, address, count)
            received = None
            with suppress(Empty):
                received = signals.get(timeout=CHORE_SECONDS)
        for worker in workers:
            worker.process.terminate()  # so that they all drain at once
