"""A bicycle model with a slow steering rack and tyres that let go."""

import cmath
import math
from dataclasses import dataclass

from simulator_client.simulator import Command

WHEELBASE = 2.6  # m
HALF_WIDTH = 0.85  # m
FULL_LOCK = math.radians(25)
STEERING_LAG = 0.12  # s: time constant of the front wheels
GRIP = 7.5  # m/s² that the tyres can give, shared between turning and the pedals
ENGINE, BRAKES = 4.0, 6.0  # m/s² at full pedal
DRAG = 0.12  # 1/s


@dataclass
class Car:
    position: complex  # of the rear axle, m
    heading: complex  # unit vector
    speed: float = 0.0  # m/s
    wheel_angle: float = 0.0  # rad

    def advance(self, command: Command, seconds: float) -> None:
        follow = 1 - math.exp(-seconds / STEERING_LAG)
        self.wheel_angle += (command.steering * FULL_LOCK - self.wheel_angle) * follow
        push = ENGINE * command.throttle - BRAKES * command.brake
        self.speed = max(self.speed + (push - DRAG * self.speed) * seconds, 0.0)
        sharpest = math.sqrt(GRIP**2 - push**2) / max(self.speed, 0.1) ** 2  # past this, the car runs wide
        curvature = min(max(math.tan(self.wheel_angle) / WHEELBASE, -sharpest), sharpest)
        half_turn = cmath.exp(0.5j * curvature * self.speed * seconds)
        self.position += self.heading * half_turn * self.speed * seconds
        self.heading *= half_turn**2
