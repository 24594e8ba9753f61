"""tests/formats/N holds files written at format version N. They are never regenerated."""

import shutil
from pathlib import Path

import pytest

import steering
from steering.drives import decode_rows, read_logs
from steering.store import Store
from steering.training.promotion import HELD_OUT, known_frames

FIRST = Path(__file__).parent / "formats" / "1"


def test_a_first_version_model_gives_the_answer_that_it_gave():
    model = steering.load_model(FIRST / "store/versions/0001/model.safetensors")
    prediction = model.predict((FIRST / "recording/drive-00001/000002.jpg").read_bytes(), speed=3.0)
    assert prediction.model_id == "0a2f5b451df2"
    figures = prediction.steering, prediction.spread, prediction.unfamiliarity, prediction.target_speed
    assert figures == pytest.approx((0.00162, 0.58633, 0.11918, 8.21111), rel=1e-3, abs=1e-4)


def test_a_first_version_recording_opens_whole():
    (log,) = read_logs([FIRST / "recording"])
    assert decode_rows(log, lambda row, data, gray: gray.shape) == [(36, 48)] * 3
    row = log.rows[1]
    assert (row.time, row.speed, row.steering, row.target_speed) == pytest.approx(
        (0.05, 0.2, 0.0805, 7.5068), abs=1e-4
    )
    assert not log.skipped


def test_a_first_version_store_opens_whole_and_can_be_added_to(tmp_path):
    store = Store(shutil.copytree(FIRST / "store", tmp_path / "store"))
    model = steering.load_model(store.current_model_file())
    assert (store.record(1)["model_id"], store.record(1)["logs"][0]["frames"]) == (model.id, 200)
    held, seen = known_frames(store)
    assert len(read_logs([store.version_folder(1) / HELD_OUT])[0].rows) == len(held) == 29
    assert held < seen
    assert (store.add(model, {}, lambda folder: None), store.rollback()) == (2, 1)
