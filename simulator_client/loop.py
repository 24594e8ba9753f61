"""The one drive loop: frame, pilot, governor, car."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from simulator_client.disturbance import Disturbance, Troubles
from simulator_client.governor import Governor, State
from simulator_client.pilots import TICK, Pilot
from simulator_client.scoring import Episode, Scorecard
from simulator_client.simulator import Observation, Simulator
from simulator_client.step import Step, Watcher

logger = logging.getLogger(__name__)

REPEAT_SECONDS = 10.0  # before a state is announced again: a slow daemon flips it several times a second


@dataclass
class DriveLoop:
    simulator: Simulator
    pilot: Pilot
    governor: Governor
    troubles: Troubles = field(default_factory=Troubles)
    watchers: list[Watcher] = field(default_factory=list)
    real_time: bool = False  # hold a lock-step simulator to the wall clock, for a person to follow
    should_stop: Callable[[], bool] = lambda: False
    _rolling: bool = field(default=False, init=False)  # the car is crossing the line into another lap
    _announced: dict[State, float] = field(default_factory=dict, init=False)

    def run(self, seed: int) -> Episode:
        """Drive one episode. However it ends, the last command stops the car."""
        scorecard = Scorecard(seed, self.simulator.intervention_offset)
        if not self._rolling:  # or the wheel would twitch and the throttle dip at every lap
            self.governor.reset()
        self.simulator.reset(seed)
        try:
            for step in self._steps(Disturbance(self.troubles, seed)):
                scorecard.update(step)
                for watcher in self.watchers:
                    watcher(step)
        finally:
            self.simulator.apply(self.governor.stop())
        self._rolling = self.simulator.endless and scorecard.episode.completed
        return scorecard.episode

    def _steps(self, disturbance: Disturbance) -> Iterator[Step]:
        simulator, pilot, governor = self.simulator, self.pilot, self.governor
        pilot.should_stop = self.should_stop
        latest: Observation | None = None
        wall_start: float | None = None
        while not self.should_stop():
            fresh = simulator.observe(0.0 if pilot.busy else TICK)
            latest = fresh or latest
            if latest is None:
                simulator.apply(governor.stop())
                continue
            if self.real_time and simulator.lock_step:
                # After a hiccup, carry on from here instead of racing to catch up.
                wall_start = max(wall_start or -1e9, time.monotonic() - latest.time - TICK)
                time.sleep(max(wall_start + latest.time - time.monotonic(), 0.0))
            decision = pilot.decide(fresh) if fresh and not disturbance.loses_frame() else pilot.collect()
            now = latest.time if simulator.lock_step else time.monotonic()
            before = governor.state
            command = disturbance.update(governor.update(decision, latest.speed, now), now)
            if not latest.progress.done:
                simulator.apply(command)
            if governor.state is not before and (before, governor.state) != (State.WAITING, State.DRIVING):
                self._announce(governor.state)
            yield Step(now, latest, fresh is not None, decision, governor.obeyed, command, governor.state)
            if latest.progress.done:
                return

    def _announce(self, state: State) -> None:
        if state not in self._announced or time.monotonic() - self._announced[state] > REPEAT_SECONDS:
            self._announced[state] = time.monotonic()
            logger.warning("%s", state.capitalize())
