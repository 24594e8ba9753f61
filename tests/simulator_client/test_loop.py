import numpy as np
import pytest

from simulator_client.disturbance import JERK_SIZE, Disturbance, Troubles
from simulator_client.governor import Governor
from simulator_client.loop import DriveLoop
from simulator_client.pilots import Decision, ExpertPilot, Pilot
from simulator_client.scoring import summarise
from simulator_client.simulator import Command, Intent
from simulator_client.simulators.track import Track
from simulator_client.simulators.track.car import GRIP, Car
from simulator_client.simulators.track.road import random_road
from tests.support.driving import REAL_CAR, steps_of


class Straight(Pilot):
    def decide(self, observation):
        return Decision(Intent(0.0), "model", observation.time)


def test_the_teacher_laps_despite_lag_and_jerks_and_always_straight_does_not():
    taught, straight = (steps_of(pilot, 0, troubles=REAL_CAR)[0] for pilot in (ExpertPilot(), Straight()))
    assert (taught.completed, taught.departures, taught.score, len(taught.lap_times)) == (True, 0, 100, 1)
    assert not straight.completed and straight.departures > 5 and straight.score < 20
    assert summarise([taught])["autonomy"] == 1
    assert summarise([straight])["autonomy"] < 0.5


def test_a_set_speed_is_held():
    steps = steps_of(ExpertPilot(), 0, speed=6.5)[1]
    assert [step.observation.speed for step in steps[300:]] == pytest.approx(
        [6.5] * (len(steps) - 300), abs=0.1
    )


def test_too_fast_for_the_grip_the_teacher_leaves_the_road():
    assert steps_of(ExpertPilot(), 0, speed=20)[0].departures


def test_the_wheels_lag_and_the_tyres_let_go():
    car = Car(0j, 1 + 0j, speed=20)
    car.advance(Command(1.0), 0.05)
    assert 0.1 < car.wheel_angle < 0.2
    assert np.angle(car.heading) / 0.05 * car.speed == pytest.approx(GRIP)


@pytest.mark.parametrize("seed", range(10))
def test_every_road_is_closed_and_bends_both_ways(seed):
    road = random_road(np.random.default_rng(seed))
    assert np.abs(np.diff(road.centre, append=road.centre[0])) == pytest.approx(0.5, abs=0.01)
    assert road.curvature.min() < -1 / 40 and road.curvature.max() > 1 / 40


def test_the_last_command_stops_the_car_even_when_the_pilot_crashes():
    class Watched(Track):
        def apply(self, command):
            self.last = command
            super().apply(command)

    class Crashing(ExpertPilot):
        def decide(self, observation):
            return super().decide(observation) if observation.time < 1 else 1 / 0

    track = Watched()
    with pytest.raises(ZeroDivisionError):
        DriveLoop(track, Crashing(), Governor(track)).run(0)
    assert (track.last.throttle, track.last.brake) == (0, 1)


def wheel_under(troubles, wanted):
    disturbance = Disturbance(troubles, 0)
    return [
        disturbance.update(Command(steering), frame * 0.05).steering for frame, steering in enumerate(wanted)
    ]


def test_lag_delays_commands_and_jerks_come_on_time():
    assert wheel_under(Troubles(lag=0.1), [0.1, 0.2, 0.3, 0.4]) == [0, 0, 0.1, 0.2]
    jerked = np.abs(wheel_under(Troubles(jerk_every=5), [0.0] * 250))
    assert np.flatnonzero(jerked == JERK_SIZE).tolist() == [*range(100, 105), *range(200, 205)]


def test_a_failsafe_that_comes_and_goes_does_not_flood_the_log(caplog, monkeypatch):
    monkeypatch.setattr("simulator_client.loop.REPEAT_SECONDS", float("inf"))
    assert steps_of(ExpertPilot(), 0, troubles=Troubles(frame_loss=0.7))[0].failsafe_seconds > 2
    assert caplog.messages == ["Stopping: no answer in time", "Driving"]


def test_lost_frames_are_counted_as_skipped():
    episode = steps_of(ExpertPilot(), 0, troubles=Troubles(frame_loss=0.3))[0]
    assert summarise([episode])["skipped_frames"] / episode.frames == pytest.approx(0.3, abs=0.06)
