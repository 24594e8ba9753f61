"""CarRacing-v3, unmodified, behind our interface. One of its units of length is taken as a metre."""

import cmath
from typing import Any

import numpy as np

from simulator_client.simulator import Command, Observation, Progress, Simulator
from simulator_client.simulators.car_racing.road import HALF_WIDTH, Pose, Road
from simulator_client.simulators.car_racing.teacher import teach
from steering.errors import missing_extra
from steering.frames import Pixels

FRAME_RATE = 50  # frames/s
DASHBOARD_ROWS = 12  # of 96. They show the wheel angle and the rate of turn, which would leak the label
FULL_LOCK = 0.4  # rad: the environment's action is a wheel angle, and the wheels turn no further
FULL_BRAKE = 0.85  # of the environment's pedal, which locks the wheels from 0.9


class CarRacing(Simulator):
    has_teacher = teaches_pace = True
    cruise_speed = 30.0
    cruise_throttle = 0.02  # there is no drag, so any throttle keeps adding speed
    pedal_gain = 0.027  # soft, so that a small error in the target speed neither spins nor stalls the car
    intervention_offset = HALF_WIDTH
    crop = (0.0, 0.875)
    overhead = True

    def __init__(self) -> None:
        self._env = _make_env()
        self._game = self._env.unwrapped
        self._unseen: Observation | None = None

    def reset(self, seed: int) -> None:
        frame, _ = self._env.reset(seed=seed)
        self._road = Road(np.array([complex(x, y) for _, _, x, y in self._game.track]))
        self._steps = 0
        self._on_road = True
        self._progress = Progress()
        self._unseen = self._observation(frame)

    def observe(self, timeout: float) -> Observation | None:
        observation, self._unseen = self._unseen, None
        return observation

    def apply(self, command: Command) -> None:
        if self._progress.done:
            return
        action = [command.steering * FULL_LOCK, command.throttle, command.brake * FULL_BRAKE]
        frame, reward, terminated, truncated, info = self._env.step(np.array(action, np.float32))
        self._steps += 1
        was_on_road, self._on_road = self._on_road, any(wheel.tiles for wheel in self._game.car.wheels)
        completed = info.get("lap_finished", False)
        self._progress = Progress(
            lap_times=(self._steps / FRAME_RATE,) if completed else (),
            departures=self._progress.departures + (was_on_road and not self._on_road),
            score=self._progress.score + float(reward),
            done=terminated or truncated,
            completed=completed,
        )
        self._unseen = self._observation(frame)

    def close(self) -> None:
        self._env.close()

    def _observation(self, frame: Pixels) -> Observation:
        hull = self._game.car.hull
        pose = Pose(complex(*hull.position), 1j * cmath.exp(1j * hull.angle))  # at angle 0 it faces +y
        speed = hull.linearVelocity.length
        frame = np.array(frame, order="C")
        frame[-DASHBOARD_ROWS:] = 0
        return Observation(
            frame,
            time=self._steps / FRAME_RATE,
            speed=speed,
            offset=self._road.locate(pose.position)[1],
            teacher=teach(self._road, pose, speed),
            progress=self._progress,
        )


def _make_env() -> Any:
    missing = missing_extra("The car-racing simulator", "car-racing")
    try:
        import gymnasium
    except ImportError as error:
        raise missing from error
    try:
        return gymnasium.make("CarRacing-v3")
    except (ImportError, gymnasium.error.DependencyNotInstalled) as error:  # no Box2D, or no pygame
        raise missing from error
