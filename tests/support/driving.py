"""Drives `track` as people record, for the tests and the recovery benchmark."""

from datetime import datetime, timedelta

from simulator_client.disturbance import Troubles
from simulator_client.governor import Governor
from simulator_client.loop import DriveLoop
from simulator_client.pilots import Decision, ModelPilot, Pilot
from simulator_client.simulator import Intent
from simulator_client.simulators.track import Track
from steering.frames import to_image_file

REAL_CAR = Troubles(lag=0.1, jerk_every=5)
MPH = 0.44704  # m/s


class Keyboard(Pilot):
    """Keeps to the middle by tapping a key, for at least two frames, whenever it owes enough steering."""

    PULSE = 0.5

    def __init__(self):
        self._owed = self._key = self._held = 0

    def decide(self, observation):
        self._owed += observation.teacher.steering
        self._held += 1
        wanted = 0 if abs(self._owed) < self.PULSE else 1 if self._owed > 0 else -1
        if self._held >= 2 and wanted != self._key:
            self._key, self._held = wanted, 0
        self._owed -= self._key * self.PULSE
        return Decision(Intent(self._key * self.PULSE), "human", observation.time)


def steps_of(pilot, seed, simulator=None, troubles=None, **pace):
    simulator, steps = simulator or Track(), []
    loop = DriveLoop(simulator, pilot, Governor(simulator, **pace), troubles or Troubles(), [steps.append])
    return loop.run(seed), steps


def record_keyboard_log(folder, seeds, camera=None):
    (folder / "IMG").mkdir(parents=True)
    lines = []
    for lap, seed in enumerate(seeds):
        for step in steps_of(Keyboard(), seed, Track(camera))[1]:
            time = datetime(2027, 1, 1) + timedelta(minutes=5 * lap, seconds=step.now)
            name = f"IMG/center_{time:%Y_%m_%d_%H_%M_%S}_{time.microsecond // 1000:03d}.jpg"
            (folder / name).write_bytes(to_image_file(step.observation.frame)[0])
            command = step.command
            lines.append(f"{name},,,{command.steering},{command.throttle},0,{step.observation.speed / MPH}")
    (folder / "driving_log.csv").write_text("\n".join(lines))
    return folder


def drive_model(model, seed, camera=None, troubles=REAL_CAR):
    simulator = Track(camera)
    return DriveLoop(simulator, ModelPilot(model), Governor(simulator), troubles).run(seed)
