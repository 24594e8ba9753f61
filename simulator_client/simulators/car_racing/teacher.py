"""A driver who knows the road, but uses only the part of it that is in the picture."""

import numpy as np

from simulator_client.simulator import Intent
from simulator_client.simulators.car_racing.road import Pose, Road

FULL_LOCK = 0.4  # rad
WHEELBASE = 3.24  # m


def teach(road: Road, pose: Pose, speed: float) -> Intent:
    aim, far = road.ahead(pose, np.array([6 + 0.15 * speed, 32.0]))
    steering = 2 * WHEELBASE * aim.imag / abs(aim) ** 2 / FULL_LOCK
    bend = max(abs(np.angle(aim)), abs(np.angle(far)))
    return Intent(float(np.clip(steering, -1, 1)), float(max(85 - 80 * bend, 40)))
