"""Who has the wheel, on a clock that the test moves."""

from types import SimpleNamespace

import pytest

from simulator_client.cockpit.takeover import Takeover
from simulator_client.cockpit.wheel import SILENCE, Wheel
from simulator_client.pilots import Decision, Pilot
from simulator_client.simulator import Intent, Observation

TAB, OTHER_TAB, LEFT = object(), object(), Intent(-0.5)


class Model(Pilot):
    """Gives an answer only when the test has put one ready."""

    ready = None

    def decide(self, observation):
        return self.collect()

    def collect(self):
        answer, self.ready = self.ready, None
        return answer


@pytest.fixture
def rig():
    rig = SimpleNamespace(now=0.0, model=Model())
    rig.wheel = Wheel(lambda: rig.now)
    rig.pilot = Takeover(rig.wheel, rig.model)
    rig.frame = lambda time: rig.pilot.decide(Observation(b"", time))
    return rig


def answer(frame_time):
    return Decision(Intent(0.3), "model", frame_time)


def test_silence_deserts_the_wheel_just_past_the_limit(rig):
    rig.wheel.take(TAB, LEFT)
    rig.now = SILENCE
    assert rig.frame(0) == Decision(LEFT, "human", 0)
    rig.now = SILENCE + 0.001
    assert rig.pilot.collect().driver == "failsafe"  # without waiting for a frame


def test_a_tab_that_wakes_neither_drives_on_nor_hands_back(rig):
    rig.wheel.take(TAB, LEFT)
    rig.now = 2 * SILENCE
    rig.wheel.steer(TAB, LEFT)
    rig.wheel.hand_back(TAB)
    rig.model.ready = answer(0)
    assert rig.frame(0).driver == "failsafe"


def test_any_tab_may_take_a_deserted_wheel_and_hand_it_back(rig):
    rig.wheel.take(TAB, LEFT)
    rig.wheel.desert(TAB)
    rig.wheel.take(OTHER_TAB, LEFT)
    assert rig.wheel.read() == LEFT
    rig.wheel.hand_back(OTHER_TAB)
    assert rig.wheel.read() == "free"


def test_a_late_answer_is_shown_but_does_not_steer_during_a_takeover(rig):
    rig.wheel.take(TAB, LEFT)
    rig.frame(1.0)
    rig.model.ready = answer(1.0)
    assert rig.pilot.collect() is None
    assert rig.pilot.advice == answer(1.0)


@pytest.mark.parametrize(("time", "driver"), [(1.05, "model"), (2.0, "failsafe"), (0.0, "failsafe")])
def test_letting_go_ends_the_persons_frames_even_if_the_model_is_slow(rig, time, driver):
    rig.wheel.take(TAB, LEFT)
    rig.model.ready = answer(1.0)
    rig.frame(1.0)
    rig.wheel.hand_back(TAB)
    assert rig.frame(time).driver == driver


def test_an_answer_about_the_last_episode_is_dropped(rig):
    rig.frame(50.0)
    rig.model.ready = answer(50.0)
    assert rig.frame(0.0) is None
