"""The client as a part in a physical Donkey Car's vehicle loop."""

import threading
import time

from simulator_client.governor import DEADLINE, Governor
from simulator_client.loop import DriveLoop
from simulator_client.newest_frame import NewestFrame
from simulator_client.pilots import BackgroundPilot, Predictor
from simulator_client.simulator import Command, Observation, Simulator
from steering.frames import Pixels


class SteeringPart:
    """Camera image in, angle and throttle out. `run` returns at once, as the asking is done in a thread.

    `throttle` (0..1) sets the pace in place of the model's own.
    """

    def __init__(self, predictor: Predictor, throttle: float | None = None) -> None:
        if throttle is not None and not 0 <= throttle <= 1:
            raise ValueError(f"throttle is {throttle}; it must be from 0 to 1")
        self._car, self._pilot = _Car(), BackgroundPilot(predictor)
        self._image: Pixels | None = None
        self._stopping = threading.Event()
        governor = Governor(self._car, throttle=throttle)
        loop = DriveLoop(self._car, self._pilot, governor, should_stop=self._stopping.is_set)
        self._thread = threading.Thread(target=loop.run, args=(0,), name="steering part", daemon=True)
        self._thread.start()

    def run(self, image: Pixels | None) -> tuple[float, float]:
        now = time.monotonic()
        if image is not None and image is not self._image:  # a dead camera hands over its last array for ever
            self._image = image
            self._car.frames.put(Observation(image.copy(), now))  # later parts may draw on it
        command, given = self._car.last_command
        # The brake is left out: a speed controller takes a negative throttle as reverse.
        return command.steering, command.throttle if now - given < DEADLINE else 0.0

    def shutdown(self) -> None:
        self._stopping.set()
        self._thread.join()
        self._pilot.close()


class _Car(Simulator):
    """The vehicle loop, as the drive loop sees it."""

    lock_step = False
    cruise_speed = 1.0

    def __init__(self) -> None:
        self.frames = NewestFrame()
        self.apply(Command())

    def reset(self, seed: int) -> None:
        pass

    def observe(self, timeout: float) -> Observation | None:
        return self.frames.take(timeout)

    def apply(self, command: Command) -> None:
        self.last_command = (command, time.monotonic())
