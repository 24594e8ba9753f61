"""One lap of a seeded road."""

import math

import numpy as np

from simulator_client.simulator import Command, Intent, Observation, Progress, Simulator
from simulator_client.simulators.track.camera import Camera, Renderer
from simulator_client.simulators.track.car import FULL_LOCK, HALF_WIDTH, WHEELBASE, Car
from simulator_client.simulators.track.road import SPACING, random_road
from simulator_client.simulators.track.scenery import Scenery

FRAME_SECONDS = 0.05
STALL_SECONDS = 60.0  # an episode ends when the car has got no further for this long
TEACHER_TOP_SPEED = 11.0  # m/s
TEACHER_CORNERING = 3.5  # m/s²: under half of the grip


class Track(Simulator):
    """A wheel off the road is a departure: the car is put back, and the lap no longer counts as completed.

    The score is the percentage of the lap driven before the first departure.
    """

    has_teacher = True
    cruise_speed = 7.0  # about what the teacher takes the sharpest bends at
    cruise_throttle = 0.21

    def __init__(self, camera: Camera | None = None) -> None:
        self.camera = camera or Camera()

    def reset(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.road = random_road(rng)
        self._renderer = Renderer(self.camera, Scenery(self.road, rng), rng)
        self.car = Car(complex(self.road.centre[0]), complex(self.road.direction[0]))
        self._frames = self._point = self._furthest = self._departures = 0
        self._offset = self._score = self._last_gain = 0.0

    def observe(self, timeout: float) -> Observation:
        car, time = self.car, self._frames * FRAME_SECONDS
        lapped = self._point >= len(self.road.centre)
        progress = Progress(
            lap_times=(time,) if lapped else (),
            departures=self._departures,
            score=self._score,
            done=lapped or time - self._last_gain > STALL_SECONDS,
            completed=lapped and not self._departures,
        )
        frame = self._renderer.draw(car.position, car.heading, car.speed, time)
        return Observation(frame, time, car.speed, self._offset, self._teach(), progress=progress)

    def apply(self, command: Command) -> None:
        road, car = self.road, self.car
        car.advance(command, FRAME_SECONDS)
        self._frames += 1
        middle = car.position + car.heading * WHEELBASE / 2
        self._point, self._offset = road.locate(middle, self._point)
        if self._point > self._furthest:
            self._furthest, self._last_gain = self._point, self._frames * FRAME_SECONDS
        if abs(self._offset) > road.width / 2 - HALF_WIDTH:
            self._departures += 1
            point = self._point % len(road.centre)
            self.car = Car(complex(road.centre[point]), complex(road.direction[point]), car.speed / 2)
        if not self._departures:
            self._score = min(100 * self._furthest / len(road.centre), 100.0)

    def _teach(self) -> Intent:
        """Pure pursuit of the centre line, at a speed that suits the sharpest bend in sight."""
        road, car = self.road, self.car
        reach = 2.5 + 0.4 * car.speed  # m ahead of the car's middle
        target = road.centre[(self._point + round(reach / SPACING)) % len(road.centre)]
        aim = complex(target - car.position) / car.heading
        wheel_angle = math.atan(2 * WHEELBASE * aim.imag / abs(aim) ** 2)
        in_sight = road.curvature.take(range(self._point, self._point + round(16 / SPACING)), mode="wrap")
        speed = min(math.sqrt(TEACHER_CORNERING / np.abs(in_sight).max()), TEACHER_TOP_SPEED)
        return Intent(min(max(wheel_angle / FULL_LOCK, -1.0), 1.0), speed)
