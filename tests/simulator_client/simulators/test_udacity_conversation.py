import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator_client.simulator import Command
from simulator_client.simulators.udacity import wire
from simulator_client.simulators.udacity.conversation import NUDGE, UdacityConversation

seeded = settings(derandomize=True, deadline=None, database=None)


def telemetry(speed="20.0000", picture=b"picture"):
    fields = {"steering_angle": "0", "speed": speed, "image": base64.b64encode(picture).decode()}
    return b"42" + json.dumps(["telemetry", fields]).encode()


def opened():
    conversation = UdacityConversation()
    assert conversation.speak(0) == [wire.OPEN]
    return conversation


def turn(conversation, command, now):
    """One turn of the drive loop. Returns the steering and throttle of each `steer` that goes out."""
    conversation.frames.take()
    conversation.command(command, now)
    events = [json.loads(text[2:]) for text in conversation.speak(now) if text.startswith('42["steer"')]
    return [(fields["steering_angle"], fields["throttle"]) for _, fields in events]


@pytest.mark.parametrize(
    ("speed", "reply"), [("12.5000", ("-0.2500", "0.5000")), ("12,5000", ("-0,2500", "0,5000"))]
)
def test_numbers_go_back_as_strings_in_the_simulators_locale(speed, reply):
    conversation = opened()
    conversation.hear(telemetry(speed), 0)
    assert conversation.frames.take().speed == pytest.approx(5.588)
    assert turn(conversation, Command(-0.25, 0.5), 0) == [reply]


def test_a_new_connection_gets_plain_zeros_until_its_locale_is_known():
    conversation = opened()
    conversation.hear(telemetry(), 0)
    conversation.connect(0)
    conversation.hear(b'42["telemetry",{"ima', 0)
    assert turn(conversation, Command(0.25, 0.5), 0) == [("0", "0")]


def test_the_answer_waits_until_the_pilot_has_seen_the_frame():
    conversation = opened()
    conversation.hear(telemetry(), 0)
    conversation.command(Command(), 0)
    assert conversation.speak(0) == []
    assert len(turn(conversation, Command(), 0)) == 1


def test_ticks_without_telemetry_send_one_correction_at_most():
    conversation = opened()
    conversation.hear(telemetry(), 0)
    sent = [turn(conversation, Command(tick / 100, 0.5), tick * 0.02) for tick in range(40)]
    assert [len(replies) for replies in sent] == [1, 1] + [0] * 38


def test_a_burst_of_telemetry_gets_one_answer_and_counts_as_skipped():
    conversation = opened()
    for picture in (b"a", b"b", b"c"):
        conversation.hear(telemetry(picture=picture), 0)
    observation = conversation.frames.take()
    assert (observation.frame, observation.skipped) == (b"c", 2)
    assert len(turn(conversation, Command(), 0) + turn(conversation, Command(), 0.02)) == 1


def test_the_throttle_is_cut_even_when_no_answer_is_owed():
    conversation = opened()
    conversation.hear(telemetry(), 0)
    turn(conversation, Command(0.1, 0.5), 0)
    turn(conversation, Command(0.2, 0.5), 0.02)
    assert turn(conversation, Command(0.2, brake=0.1), 0.04) == [("0.2000", "-0.1000")]


@pytest.mark.parametrize(
    ("mph", "throttle"), [("8.4000", "-1.0000"), ("8.3000", "0.0000"), ("0.0000", "0.0000")]
)
def test_the_brake_is_used_only_well_above_the_reversing_speed(mph, throttle):
    conversation = opened()
    conversation.hear(telemetry(mph), 0)
    assert turn(conversation, Command(brake=1), 0) == [("0.0000", throttle)]


def test_the_brake_comes_off_by_itself_when_the_speed_goes_stale():
    conversation = opened()
    conversation.hear(telemetry("15.0000"), 0)
    assert turn(conversation, Command(brake=1), 0) == [("0.0000", "-1.0000")]
    assert conversation.speak(0.25) == []
    assert conversation.speak(0.35) == [wire.steer(0, 0, ".")]


def test_braking_goes_on_after_the_drive_loop_has_ended():
    conversation = opened()
    conversation.hear(telemetry(), 0)
    turn(conversation, Command(brake=1), 0)
    conversation.hear(telemetry("19.0000"), 0.05)
    assert conversation.speak(0.1) == [wire.steer(0, -1, ".")]


def test_the_last_command_keeps_the_wheel_and_presses_neither_pedal():
    conversation = opened()
    conversation.hear(telemetry("30,0000"), 0)
    turn(conversation, Command(0.5, brake=1), 0)
    assert conversation.farewell() == '42["steer",{"steering_angle":"0,5000","throttle":"0,0000"}]'


def test_each_step_of_waiting_has_its_own_advice():
    conversation = opened()
    assert conversation.stuck_at(1) is None
    assert "Autonomous Mode" in conversation.stuck_at(5)
    conversation.hear(telemetry(), 5)
    assert conversation.stuck_at(6) is None
    assert "paused" in conversation.stuck_at(10)
    conversation.hear(b'42["telemetry",null]', 10)
    assert "W and S" in conversation.stuck_at(10)


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["speed", "image", "x"]), inner),
    max_leaves=5,
)
whole = st.sampled_from([telemetry(), telemetry("1,0000"), b"2", b"41", b"1", b'42["telemetry",null]'])
piece = st.builds(lambda text, start, end: text[start:end], whole, st.integers(0, 9), st.integers(0, 99))
odd = json_values.map(lambda value: b"42" + json.dumps(["telemetry", value]).encode())
damaged = st.lists(whole | piece | odd | st.binary(), min_size=1, max_size=3).map(b"".join)


@seeded
@given(st.lists(damaged, max_size=12))
def test_no_splitting_joining_or_cutting_wedges_the_link(messages):
    conversation = opened()
    for message in messages:
        conversation.hear(message, 0)
        turn(conversation, Command(0.1, 0.2), 0)
    conversation.command(Command(0.1, 0.2), NUDGE + 0.1)
    assert conversation.speak(NUDGE + 0.1), "a stream that has stopped is set going again"
    conversation.hear(telemetry(picture=b"next"), NUDGE + 0.2)
    assert conversation.frames.take().frame == b"next"
    assert turn(conversation, Command(0.1, 0.2), NUDGE + 0.2) == [("0.1000", "0.2000")]


@seeded
@given(st.integers(2, len(telemetry())))
def test_telemetry_that_is_cut_anywhere_is_answered_at_once(length):
    conversation = opened()
    conversation.hear(telemetry()[:length], 0)
    assert len(turn(conversation, Command(), 0)) == 1


@seeded
@given(st.lists(st.tuples(st.booleans(), st.floats(-1, 1), st.floats(-1, 1)), max_size=45))
def test_circulating_telemetry_neither_dies_out_nor_multiplies(ticks):
    conversation, circulating = opened(), 3
    for tick, (arrives, steering, pedal) in enumerate(ticks):
        if arrives:
            for _ in range(circulating):
                conversation.hear(telemetry("30.0000"), tick * 0.02)
            circulating = 0
        circulating += len(turn(conversation, Command(steering, max(pedal, 0), max(-pedal, 0)), tick * 0.02))
        assert 1 <= circulating <= 5  # an answer, a correction, and lifting off each pedal, at worst


def test_deep_nesting_is_only_a_bad_frame():
    assert wire.parse(b"42" + b"[" * 100_000) == wire.Telemetry()
