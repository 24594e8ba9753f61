"""Writes what the drive loop sees as a recorded drive."""

from pathlib import Path

from simulator_client.governor import State
from simulator_client.simulator import Simulator
from simulator_client.step import Step
from steering.drives.recording import Driver, Moment, Recorder


class Recording:
    """A watcher that records each episode as one drive."""

    def __init__(self, folder: str | Path, simulator: Simulator) -> None:
        self._folder, self._simulator = Path(folder), simulator
        self._folder.mkdir(parents=True, exist_ok=True)  # a bad path fails now, and not on the road
        self._recorder: Recorder | None = None

    def __call__(self, step: Step) -> None:
        if not step.fresh:
            return
        if self._recorder is None:
            self._recorder = Recorder(self._folder, self._simulator.crop, self._simulator.overhead)
        self._recorder.add(step.observation.frame, _moment(step))
        if step.observation.progress.done:
            self.close()

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()
        self._recorder = None


def _moment(step: Step) -> Moment:
    observation, command, obeyed = step.observation, step.command, step.obeyed
    driver: Driver = "failsafe"
    # A car may stand unattended for minutes, and that one picture would swamp the rest.
    label = None if step.state is State.UNATTENDED else observation.teacher
    if obeyed and step.state in (State.DRIVING, State.CRAWLING):
        driver = obeyed.driver
        if driver == "human":
            label = obeyed.intent
    applied = (command.steering, command.throttle, command.brake)
    if label is None:
        return Moment(observation.time, driver, applied, observation.speed)
    steering = min(max(label.steering, -1.0), 1.0)
    throttle = command.throttle - command.brake if driver == "human" else label.throttle
    return Moment(
        observation.time, driver, applied, observation.speed, steering, label.target_speed, throttle
    )
