import subprocess
import sys

import numpy as np
import pytest

from simulator_client.cruise import Cruise
from simulator_client.simulator import Command
from simulator_client.simulators.car_racing import CarRacing
from simulator_client.simulators.car_racing.road import Pose, Road
from simulator_client.simulators.car_racing.teacher import teach
from steering.errors import SteeringError

pytest.importorskip("gymnasium", reason="needs the car-racing extra")

SEED = 1_000_000
EAST = 1 + 0j
# East along y = 0, then a square left turn at x = 200.
SQUARE = Road(np.array([0, 200, 200 + 200j, 200j]))


@pytest.fixture
def car():
    simulator = CarRacing()
    simulator.reset(SEED)
    yield simulator
    simulator.close()


@pytest.fixture
def blind_car(car, monkeypatch):
    """Drawing is nearly all of a step's time, and the teacher does not look at the picture."""
    monkeypatch.setattr(car._game, "_render", lambda mode: np.zeros((96, 96, 3), np.uint8))
    return car


def hold(car, command, steps):
    for _ in range(steps):
        car.apply(command)
    return car.observe(0)


def teacher_lap(car, seed, steering_error=0.0):
    car.reset(seed)
    cruise = Cruise(car.pedal_gain)
    while not (seen := car.observe(0)).progress.done:
        pedal = cruise.update(seen.teacher.target_speed, seen.speed, 0.02)
        steering = np.clip(seen.teacher.steering + steering_error * np.sin(5 * seen.time), -1, 1)
        car.apply(Command(steering, max(pedal, 0), max(-pedal, 0)))
    return seen


def test_the_dashboard_is_blacked_out_and_the_road_is_not(car):
    frame = hold(car, Command(steering=1, throttle=0.5), 10).frame
    visible_rows = round(96 * car.crop[1])
    assert frame.shape == (96, 96, 3)
    assert not frame[visible_rows:].any()
    assert frame[visible_rows - 1].any()


@pytest.mark.parametrize("steering_error", [0.0, 0.15])
def test_the_teacher_touches_every_tile_at_a_racing_pace(blind_car, steering_error):
    ends = [teacher_lap(blind_car, SEED + track, steering_error) for track in range(4)]
    for end in ends:
        assert end.progress.completed
        assert end.progress.departures == 0
        assert end.progress.lap_times == (end.time,)
        assert end.progress.score == pytest.approx(1000 - 0.1 * 50 * end.time)
    assert np.mean([end.progress.score for end in ends]) > 930


def test_a_lap_does_not_depend_on_the_laps_before_it(blind_car):
    first = teacher_lap(blind_car, SEED)
    teacher_lap(blind_car, SEED + 1)
    again = teacher_lap(blind_car, SEED)
    assert (again.progress, again.offset) == (first.progress, first.offset)


def test_steering_right_leaves_the_road_on_the_right(blind_car):
    seen = hold(blind_car, Command(steering=0.2, throttle=0.1), 95)
    assert seen.offset > blind_car.intervention_offset
    assert seen.progress.departures == 1
    assert seen.teacher.steering < 0


def test_a_parked_car_runs_out_of_time(blind_car):
    seen = hold(blind_car, Command(brake=1), 1005)
    assert seen.time == 20
    assert seen.progress.done
    assert not seen.progress.completed


def test_the_teacher_slows_and_swings_wide_for_a_bend_only_once_it_is_in_view():
    unseen = teach(SQUARE, Pose(200 - 38, EAST), speed=90)
    seen = teach(SQUARE, Pose(200 - 33.5, EAST), speed=90)
    assert unseen == teach(SQUARE, Pose(100, EAST), speed=90)
    assert unseen.steering == 0
    assert seen.target_speed < 90 < unseen.target_speed
    assert seen.steering > 0


def test_the_teacher_pulls_away_gently_when_stopped_across_the_road():
    intent = teach(SQUARE, Pose(100, heading=1j), speed=0)
    assert intent.steering == 1
    assert 0 < intent.target_speed < 10


def test_without_gymnasium_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(SteeringError, match=r"\[car-racing\]"):
        CarRacing()


def run_fresh(code):
    start = "import sys; from simulator_client.simulators.car_racing import CarRacing; "
    return subprocess.run([sys.executable, "-c", start + code], capture_output=True, text=True)


def test_without_box2d_the_error_names_the_extra():
    assert "[car-racing]" in run_fresh("sys.modules['Box2D'] = None; CarRacing()").stderr.splitlines()[-1]


def test_starting_prints_nothing_that_would_spoil_json_output():
    result = run_fresh("CarRacing().reset(1_000_000)")
    assert (result.returncode, result.stdout) == (0, "")
