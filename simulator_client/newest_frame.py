"""The one-slot queue between a camera with its own clock and the drive loop."""

import threading
from dataclasses import replace

from simulator_client.simulator import Observation


class NewestFrame:
    """Keeps only the newest observation, and counts those that it replaced. Any thread may use it."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: Observation | None = None

    @property
    def empty(self) -> bool:
        return self._waiting is None

    def put(self, observation: Observation) -> None:
        with self._changed:
            if self._waiting:
                observation = replace(observation, skipped=self._waiting.skipped + 1)
            self._waiting = observation
            self._changed.notify()

    def take(self, timeout: float = 0.0) -> Observation | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting, timeout)
            observation, self._waiting = self._waiting, None
            return observation
