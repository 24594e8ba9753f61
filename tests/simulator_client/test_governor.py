import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator_client.governor import CRAWL, DEADLINE, MAX_STEERING_RATE, Governor, State
from simulator_client.pilots import Decision
from simulator_client.simulator import Intent
from simulator_client.simulators.track import Track
from steering import Prediction


def answer(time, steering=0.3, driver="model", intent=None, **prediction):
    return Decision(intent or Intent(steering), driver, time, Prediction(steering, **prediction))


def under_way(**options):
    """A governor that was last answered at time 1."""
    governor = Governor(Track(), **options)
    for time in (0.9, 1.0):
        governor.update(answer(time), 5.0, time)
    return governor


def test_the_car_stands_until_the_first_answer():
    governor = Governor(Track())
    assert governor.update(None, 0.0, 0.0).brake == 1
    assert not governor.state.failsafe


def test_the_wheel_moves_no_faster_than_its_limit_and_no_further_than_full_lock():
    governor = under_way()
    assert governor.update(answer(1.02, 5.0), 5.0, 1.02).steering == pytest.approx(
        0.3 + 0.02 * MAX_STEERING_RATE
    )
    assert governor.update(answer(1.2, 5.0), 5.0, 1.2).steering == 1


def test_the_last_answer_holds_to_the_deadline_and_just_past_it_the_car_stops():
    governor = under_way()
    held = governor.update(None, 5.0, 1 + DEADLINE)
    assert (held.steering, held.throttle > 0) == (0.3, True)
    cut = governor.update(None, 5.0, 1.001 + DEADLINE)
    assert (cut.steering, cut.throttle, governor.state) == (0.3, 0, State.NO_ANSWER)
    assert governor.update(None, 0.0, 2.0).brake == 1
    assert governor.update(answer(2.05), 0.0, 2.05).throttle > 0


@pytest.mark.parametrize(("age", "obeyed"), [(2 * DEADLINE - 0.001, True), (2 * DEADLINE + 0.001, False)])
def test_a_stale_answer_is_dropped(age, obeyed):
    assert (under_way().update(answer(1.1 - age, -0.2), 5.0, 1.1).steering < 0) == obeyed


@pytest.mark.parametrize("intent", [Intent(math.nan), Intent(0, math.inf), Intent(0, None, math.nan)])
def test_a_non_finite_answer_is_dropped(intent):
    assert under_way().update(answer(1.1, intent=intent), 5.0, 1.1).steering == 0.3


def test_a_blank_camera_stops_the_car_and_says_so():
    governor = under_way()
    commands = [governor.update(answer(time, -1, blank=True), 5.0, time) for time in (1.1, 1.2, 1.3)]
    assert (commands[-1].steering, commands[-1].throttle, governor.state) == (0.3, 0, State.BLANK)


def test_a_run_of_unfamiliar_frames_slows_the_car_and_leaves_the_wheel_alone():
    governor, crawl = under_way(speed=10), CRAWL * Track.cruise_speed

    def drive(start, frames, unfamiliarity):
        times = [start + frame / 20 for frame in range(1, frames + 1)]
        return [
            governor.update(answer(time, -0.2, unfamiliarity=unfamiliarity), crawl + 3, time)
            for time in times
        ][-1]

    assert drive(1, 15, 3).throttle > 0
    slowing = drive(1.75, 10, 3)
    assert (slowing.steering, slowing.brake > 0, governor.state) == (-0.2, True, State.CRAWLING)
    assert drive(2.25, 25, 0.5).throttle > 0


def test_the_users_pace_beats_the_models_but_not_a_persons_brake():
    governor = under_way(throttle=0.15)
    assert governor.update(answer(1.1, intent=Intent(0, 50)), 5.0, 1.1).throttle == 0.15
    assert governor.update(answer(1.2, driver="human", intent=Intent(0, None, -1)), 5.0, 1.2).brake == 1


def test_with_no_speedometer_the_throttle_stays_gentle():
    assert under_way(speed=99).update(answer(1.1), None, 1.1).throttle == Track.cruise_throttle
    assert under_way(speed=0).update(answer(1.1), None, 1.1).throttle == 0


anything = st.none() | st.floats()


@given(st.lists(st.tuples(st.floats(0, 0.5), st.floats(), anything, anything, anything, st.booleans())))
def test_whatever_it_is_told_its_commands_are_in_range(turns):
    governor, now, wheel = Governor(Track()), 0.0, 0.0
    for elapsed, steering, target, throttle, speed, answered in turns:
        now += elapsed
        command = governor.update(
            Decision(Intent(steering, target, throttle), "model", now) if answered else None, speed, now
        )
        assert abs(command.steering) <= 1 and 0 <= command.throttle <= 1 and 0 <= command.brake <= 1
        assert not (command.throttle and command.brake)
        assert abs(command.steering - wheel) <= MAX_STEERING_RATE * elapsed + 1e-9
        wheel = command.steering
