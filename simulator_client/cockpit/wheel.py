"""Which tab has the wheel, and what the person there wants."""

import threading
import time
from collections.abc import Callable
from typing import Literal

from simulator_client.simulator import Intent

SILENCE = 0.5  # s without word from the tab that has the wheel; it speaks 50 times a second


class Wheel:
    """One tab has it at a time. Once deserted it stays so until a person takes it afresh.

    The server's thread moves it and the drive loop's reads it. A tab is any object that stands for one.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._holder: object | None = None
        self._state: Intent | Literal["free", "deserted"] = "free"
        self._heard = 0.0

    def read(self) -> Intent | Literal["free", "deserted"]:
        with self._lock:
            self._notice_silence()
            return self._state

    def belongs_to(self, tab: object) -> bool:
        with self._lock:
            return self._is_held_by(tab)

    def take(self, tab: object, intent: Intent) -> None:
        with self._lock:
            self._notice_silence()
            if self._holder in (None, tab):
                self._holder, self._state, self._heard = tab, intent, self._clock()

    def steer(self, tab: object, intent: Intent) -> None:
        """Never takes the wheel, so a stalled tab that wakes with a key down cannot start the car."""
        with self._lock:
            if self._is_held_by(tab):
                self._state, self._heard = intent, self._clock()

    def hand_back(self, tab: object) -> None:
        with self._lock:
            if self._is_held_by(tab):
                self._holder, self._state = None, "free"

    def desert(self, tab: object) -> None:
        with self._lock:
            if self._is_held_by(tab):
                self._holder, self._state = None, "deserted"

    def _is_held_by(self, tab: object) -> bool:
        self._notice_silence()
        return self._holder is tab

    def _notice_silence(self) -> None:
        if self._holder is not None and self._clock() - self._heard > SILENCE:
            self._holder, self._state = None, "deserted"
