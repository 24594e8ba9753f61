import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steering.drives import decode_rows, read_logs
from steering.drives.recording import Moment, Recorder, read_recording
from steering.errors import SteeringError
from tests.support.logs import picture


def record(folder, moments):
    recorder = Recorder(folder)
    for number, moment in enumerate(moments):
        recorder.add(picture(seed=number), moment)
    recorder.close()


def taught(count, driver="expert"):
    return [Moment(number / 20, driver, (0.9, 0.2, 0), 4.0, number / 10, 5.0) for number in range(count)]


def test_the_label_is_read_and_not_what_was_applied(tmp_path):
    record(tmp_path, taught(3, "model"))
    (log,) = read_logs([tmp_path])
    assert [(row.steering, row.speed, row.target_speed) for row in log.rows] == [
        (0, 4, 5),
        (0.1, 4, 5),
        (0.2, 4, 5),
    ]


def test_a_models_own_steering_is_never_a_label(tmp_path):
    unlabelled = [Moment(1.0, "model", (0.5, 0.2, 0))] * 2
    record(tmp_path, [*unlabelled, *taught(2, "human"), *unlabelled, *taught(1, "human")])
    (log,) = read_logs([tmp_path])
    assert [(row.drive, row.correction) for row in log.rows] == [(0, True), (0, True), (1, True)]
    assert log.skipped["no teacher or person gave a label"].count == 4


def test_driving_by_hand_from_the_start_is_no_correction(tmp_path):
    record(tmp_path, taught(2, "human"))
    assert not any(row.correction for row in read_recording(tmp_path).rows)


@given(st.floats(0, 1))
def test_a_recording_cut_anywhere_opens_and_can_be_added_to(tmp_path_factory, share):
    folder = tmp_path_factory.mktemp("cut")
    record(folder, taught(4))
    (index,) = folder.glob("*/drive.jsonl")
    kept = index.read_bytes()[: int(share * index.stat().st_size)]
    index.write_bytes(kept)
    record(folder, taught(2))
    (log,) = read_logs([folder])
    assert len(decode_rows(log, lambda *_: None)) == max(kept.count(b"}") - 1, 0) + 2
    assert index.read_bytes() == kept


@given(
    st.sampled_from(["image", "time", "driver", "steering", "speed"]),
    st.sampled_from([[], {}, "x/y", 1e999, 10**400]),
)
def test_a_wrong_field_costs_at_most_its_own_row(tmp_path_factory, field, value):
    folder = tmp_path_factory.mktemp("wrong")
    record(folder, taught(3))
    (index,) = folder.glob("*/drive.jsonl")
    lines = index.read_text().splitlines()
    lines[2] = json.dumps(json.loads(lines[2]) | {field: value})
    index.write_text("\n".join(lines))
    (log,) = read_logs([folder])
    assert len(decode_rows(log, lambda *_: None)) + sum(skip.count for skip in log.skipped.values()) == 3
    assert len(log.rows) >= 2


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "drive.jsonl").write_text('{"format": "steering-drive", "version": 2}\n')
    with pytest.raises(SteeringError, match="upgrade steering"):
        read_logs([tmp_path])
