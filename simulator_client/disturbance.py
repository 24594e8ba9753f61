"""The troubles of a real car, added to any simulator."""

import math
import random
from collections import deque
from dataclasses import dataclass, replace

from simulator_client.simulator import Command

JERK_SIZE = 0.4  # of full lock, added to the steering...
JERK_SECONDS = 0.25  # ...for this long: turns the `track` car by about 8 degrees
WANDER_SECONDS = 0.5  # how long a wander of the wheel lasts: enough to take the car off its line


@dataclass(frozen=True)
class Troubles:
    lag: float = 0.0  # s between a command and its effect
    frame_loss: float = 0.0  # share of frames that never reach the pilot
    jerk_every: float = 0.0  # s between jerks of the wheel; 0 for none
    wander: float = 0.0  # standard deviation of a slow random error in the steering


class Disturbance:
    """One episode's troubles, the same for the same seed."""

    def __init__(self, troubles: Troubles, seed: int) -> None:
        self._troubles = troubles
        self._random = random.Random(seed)
        self._delayed: deque[tuple[float, Command]] = deque()
        self._arrived = Command(brake=1.0)
        self._jerk_start: float | None = None
        self._jerk = self._wander = self._now = 0.0

    def loses_frame(self) -> bool:
        return self._random.random() < self._troubles.frame_loss

    def update(self, command: Command, now: float) -> Command:
        """The command that reaches the car now."""
        self._delayed.append((now + self._troubles.lag, command))
        while self._delayed and self._delayed[0][0] <= now + 1e-9:  # simulated times are inexact sums
            self._arrived = self._delayed.popleft()[1]
        error = self._jerk_at(now) + self._wander_at(now)
        if not error:
            return self._arrived
        return replace(self._arrived, steering=min(max(self._arrived.steering + error, -1.0), 1.0))

    def _jerk_at(self, now: float) -> float:
        if self._jerk_start is None:
            self._jerk_start = now
        if 0 < self._troubles.jerk_every <= now - self._jerk_start + 1e-9:
            self._jerk_start, self._jerk = now, self._random.choice((-JERK_SIZE, JERK_SIZE))
        return self._jerk if now - self._jerk_start < JERK_SECONDS - 1e-9 else 0.0

    def _wander_at(self, now: float) -> float:
        if self._troubles.wander:
            kept = math.exp(-abs(now - self._now) / WANDER_SECONDS)
            fresh = self._random.gauss(0.0, self._troubles.wander) * math.sqrt(1 - kept**2)
            self._wander, self._now = kept * self._wander + fresh, now
        return self._wander
