"""One turn of the drive loop, as scoring, recording, film and cockpit see it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from simulator_client.governor import State
from simulator_client.pilots import Decision
from simulator_client.simulator import Command, Observation


@dataclass(frozen=True, slots=True)
class Step:
    now: float  # s, on the clock that stamps the frames
    observation: Observation  # the newest there is
    fresh: bool  # False on the ticks between a free-running simulator's frames
    decision: Decision | None  # an answer that came in this turn
    obeyed: Decision | None  # the last one that the governor accepted
    command: Command  # as the car got it
    state: State


Watcher: TypeAlias = Callable[[Step], None]
