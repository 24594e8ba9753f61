"""A racing driver that a camera can copy.

It has no memory and reads only the road that is in the picture, which ends 37 m ahead of the car.
The gains were searched for together, for the best score with errors like a model's added to the
steering and the speed. A missed tile costs more than any short cut wins, so the line leaves room.
"""

import cmath

from simulator_client.simulator import Intent
from simulator_client.simulators.car_racing.road import Pose, Road

AIM_DISTANCE = 13.0  # m ahead at a standstill...
AIM_TIME = 0.107  # s: ...and further at speed, or the car weaves
CHORD_REACH = 10.5  # m of road on either side of the aim; the chord between its ends cuts the bend
MAX_CUT = 6.0  # m that the aim may lie off the centre line, which keeps it on the road
FAR_STRETCH = (32.0, 36.0)  # m ahead: the last of the road in the picture
NEAR_STRETCH = (-2.0, 2.0)  # m ahead: the road under the car

AIM_GAIN = 2.63  # steering per rad to the aim
SWING_GAIN = 0.27  # steering per rad, away from a bend still far off, so as to enter it from the outside

STRAIGHT_SPEED = 113.0  # m/s: above the car's limit of 100, so that the throttle stays open up to it
HAIRPIN_SPEED = 35.0  # m/s: the tightest bend, of radius 11 m, takes half the grip at this speed
SLOWING_FOR_FAR = 28.0  # m/s per rad that the far road turns from the car's heading: brakes in time
SLOWING_FOR_AIM = 46.0  # m/s per rad to the aim: holds the speed down through the bend
SLOWING_FOR_NEAR = 31.0  # m/s per rad that the car is askew on the road, as in a slide

# The rear tyres both drive and hold the car, so throttle in a slow bend spins it. Asking for only a
# little more than the present speed keeps the cruise control's foot light.
SPEED_UP = 21.0  # m/s above the present speed, at a standstill with the wheels straight
SPEED_UP_SHARE = 0.37  # of the present speed, added: the engine pushes less as the car gets faster
SPEED_UP_LOST_AT_LOCK = 50.0  # m/s
MIN_SPEED_UP = 4.0  # m/s: enough to pull away at full lock


def teach(road: Road, pose: Pose, speed: float) -> Intent:
    reach = AIM_DISTANCE + AIM_TIME * speed
    distances = [reach - CHORD_REACH, reach, reach + CHORD_REACH, *NEAR_STRETCH, *FAR_STRETCH]
    before, middle, after, near_start, near_end, far_start, far_end = road.ahead(pose, distances)

    # Angles are in radians to the right of the car's heading.
    aim = cmath.phase(_cut_bend(before, middle, after))
    near = cmath.phase(near_end - near_start)
    far = cmath.phase(far_end - far_start)

    steering = min(max(AIM_GAIN * aim - SWING_GAIN * far, -1.0), 1.0)
    return Intent(steering, min(_speed_for_road(aim, near, far), _speed_for_traction(speed, steering)))


def _cut_bend(before: complex, middle: complex, after: complex) -> complex:
    cut = (before + after) / 2 - middle
    return middle + cut * MAX_CUT / max(abs(cut), MAX_CUT)


def _speed_for_road(aim: float, near: float, far: float) -> float:
    slowing = SLOWING_FOR_AIM * abs(aim) + SLOWING_FOR_NEAR * abs(near) + SLOWING_FOR_FAR * abs(far)
    return max(STRAIGHT_SPEED - slowing, HAIRPIN_SPEED)


def _speed_for_traction(speed: float, steering: float) -> float:
    speed_up = SPEED_UP + SPEED_UP_SHARE * speed - SPEED_UP_LOST_AT_LOCK * abs(steering)
    return speed + max(speed_up, MIN_SPEED_UP)
