import base64
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator_client.simulator import Command, Progress
from simulator_client.simulators.donkey import wire
from simulator_client.simulators.donkey.conversation import REDIAL, SETTLE, DonkeyConversation
from simulator_client.simulators.link import MAX_MESSAGE_BYTES
from tests.support.donkey_stand_in import strict_parse, write_message

seeded = settings(derandomize=True, deadline=None, database=None)
STOP = Command(brake=1)


def telemetry(picture=b"picture", hit="none", cte=0.5, comma=False):
    image = base64.b64encode(picture).decode()
    return write_message("telemetry", comma, speed=1.5, image=image, hit=hit, cte=cte)


def crossing(stamp, line=0):
    return write_message("collision_with_starting_line", timeStamp=stamp, starting_line_index=line)


def driving():
    conversation = DonkeyConversation()
    conversation.hear(write_message("car_loaded"), 0)
    return conversation


def said(conversation, start, end):
    """What the strict parser understands of all that goes out, with the time of each message."""
    ticks = [tick / 50 for tick in range(round(start * 50), round(end * 50))]
    return [(now, *strict_parse(text.encode())) for now in ticks for text in conversation.speak(now)]


def kinds(messages):
    return [message["msg_type"] for _, message in messages]


def test_decimal_commas_are_read():
    messages, _ = wire.split(b"", b'{"speed":1,5,"cte":-2,5E-05,"node":3,"hit":"wall 1,2"}\n')
    assert messages == [{"speed": 1.5, "cte": -0.000025, "node": 3, "hit": "wall 1,2"}]


def test_a_line_without_end_is_not_kept():
    assert wire.split(b"x" * MAX_MESSAGE_BYTES, b"x") == ([], b"")


def test_deep_nesting_is_only_a_bad_message():
    assert wire.split(b"", b'{"a":' * 50_000 + b'\n{"b":1}\n') == ([{"b": 1}], b"")


@seeded
@given(st.lists(st.tuples(st.floats(-9, 9), st.none() | st.integers(0, 60))), st.booleans(), st.data())
def test_every_whole_message_survives_any_splitting_joining_and_cutting(plan, comma, data):
    plan = [*plan, (0.0, None)]
    stream = b"".join(telemetry(cte=cte, comma=comma)[:cut] for cte, cut in plan[-20:])
    breaks = sorted(data.draw(st.lists(st.integers(0, len(stream)))))
    offsets, unfinished = [], b""
    for start, end in pairwise([0, *breaks, len(stream)]):
        messages, unfinished = wire.split(unfinished, stream[start:end])
        offsets += [message["cte"] for message in messages]
    assert offsets == pytest.approx([cte for cte, cut in plan[-20:] if cut is None])


values = st.none() | st.floats() | st.integers() | st.text() | st.lists(st.integers(), max_size=0)
odd = st.builds(
    lambda kind, fields: write_message(kind, **fields),
    st.sampled_from(["telemetry", "collision_with_starting_line", "scene_names", "scene_selection_ready"]),
    st.dictionaries(st.sampled_from(["image", "hit", "cte", "speed", "timeStamp", "scene_names"]), values),
)


@seeded
@given(st.lists(odd | st.binary() | st.builds(lambda text, end: text[:end], odd, st.integers(0, 80))))
def test_no_garbage_crashes_or_wedges_the_link(reads):
    conversation = DonkeyConversation()
    for read in [*reads, b"\n"]:  # the pieces may make up a real message, which needs time to play out
        conversation.hear(read, 0)
    said(conversation, 0, 3)
    conversation.hear(telemetry(b"next"), 3)
    conversation.command(Command(0.5, 0.25), 3)
    assert conversation.frames.take().frame == b"next"
    control = {"msg_type": "control", "steering": "0.5000", "throttle": "0.2500", "brake": "0.0000"}
    assert said(conversation, 3, 3.1)[0][1] == control


def test_set_up_messages_are_spaced_and_no_control_goes_to_the_menu():
    conversation = DonkeyConversation("warehouse")
    conversation.command(STOP, 0)
    conversation.hear(write_message("scene_selection_ready"), 0)
    assert kinds(said(conversation, 0, 0.02)) == ["get_scene_names"]
    conversation.hear(write_message("scene_names", scene_names=["warehouse"]), 0.02)
    assert said(conversation, 0.02, 1) == [(0.1, {"msg_type": "load_scene", "scene_name": "warehouse"})]
    assert conversation.farewell() is None


def test_each_step_of_waiting_has_its_own_advice_and_ends_in_a_redial():
    conversation = DonkeyConversation()
    assert conversation.stuck_at(1) is None
    assert "main menu" in conversation.stuck_at(4)
    conversation.hear(write_message("scene_selection_ready"), 4)
    assert kinds(said(conversation, 4, 7)) == ["get_scene_names", "load_scene"]
    assert "--scene" in conversation.stuck_at(10)
    conversation.hear(write_message("car_loaded"), 10)
    assert "no pictures" in conversation.stuck_at(14)
    with pytest.raises(ConnectionError):
        conversation.speak(10.1 + REDIAL)


def test_an_open_track_is_driven_with_a_warning_if_another_was_asked_for(caplog):
    DonkeyConversation("warehouse").hear(write_message("car_loaded"), 0)
    assert "For warehouse, exit to the menu" in caplog.text


def test_an_unchanged_command_goes_out_no_faster_than_frames_come():
    assert 10 <= len(said(driving(), 0, 1)) <= 20


def test_a_hit_in_a_skipped_frame_ends_the_episode():
    conversation = driving()
    conversation.hear(telemetry(b"a", hit="wall") + telemetry(b"b"), 0)
    observation = conversation.frames.take()
    assert (observation.frame, observation.skipped, observation.offset) == (b"b", 1, 0.5)
    assert conversation.report() == Progress(hits=1, done=True)


@pytest.mark.parametrize(("cte", "departures"), [(8.0, 0), (-8.1, 1), (16.0, 1), (16.1, 0)])
def test_a_large_offset_is_a_departure_unless_it_is_start_up_noise(cte, departures):
    conversation = driving()
    conversation.hear(telemetry(cte=cte), 0)
    assert conversation.report() == Progress(departures=departures, done=bool(departures))


def test_the_car_is_reset_after_a_crash_and_stale_messages_are_ignored():
    conversation = driving()
    conversation.hear(crossing(1.0) + telemetry(hit="wall"), 0)
    conversation.report()
    conversation.new_episode(0)
    assert kinds(said(conversation, 0, 1)).count("reset_car") == 1
    conversation.hear(telemetry(hit="wall", cte=9.0), 1)
    assert conversation.frames.empty
    conversation.hear(crossing(9.0) + telemetry(), SETTLE)
    assert not conversation.frames.empty
    assert conversation.report() == Progress()


def test_a_lap_is_between_two_crossings_of_the_same_line():
    conversation = driving()
    conversation.hear(crossing(1.0) + crossing(1.1) + crossing(10.0, line=1), 0)
    assert conversation.report() == Progress()
    conversation.hear(crossing(21.5), 0)
    assert conversation.report() == Progress((20.5,), score=100, done=True, completed=True)


def lapped():
    conversation = driving()
    conversation.command(Command(0.3, 0.4), 0)
    conversation.speak(0)
    conversation.hear(crossing(1.0) + crossing(21.0), 0)
    conversation.report()
    conversation.command(STOP, 0)
    return conversation


def test_the_stop_after_a_lap_waits_a_moment_for_another_episode():
    conversation = lapped()
    conversation.new_episode(0)
    assert conversation.report() == Progress()
    assert {message["throttle"] for _, message in said(conversation, 0, 0.2)} == {"0.4000"}
    assert {message["brake"] for _, message in said(conversation, 0.2, 1)} == {"1.0000"}


def test_the_last_command_stops_the_car_even_right_after_a_lap():
    assert lapped().farewell() == wire.control(STOP)


def test_a_hit_between_two_episodes_belongs_to_the_second():
    conversation = lapped()
    conversation.hear(telemetry(hit="cone"), 0)
    conversation.new_episode(0)
    assert conversation.report() == Progress(hits=1, done=True)
