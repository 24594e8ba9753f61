"""Other people's recordings, which are no part of the project."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import steering
from steering.drives import read_logs
from steering.store import Store
from steering.training import Settings, train
from steering.training.augmentation import SIDE_CAMERA_SHIFT, Warp
from steering.training.calibration import calibrate
from steering.training.dataset import load_dataset, load_side_strips
from steering.training.promotion import retrain
from steering.training.recipe import choose_spec
from tests.support.daemon import Daemon

DRIVES = Path(__file__).parents[4] / "shared" / "drives"
pytestmark = pytest.mark.skipif(not DRIVES.is_dir(), reason="the real logs are not beside the checkout")


def test_a_lake_model_beats_straight_on_unseen_frames_and_the_daemon_agrees(tmp_path):
    result = train(read_logs([DRIVES / "udacity-lake"]))
    assert result.scores.rmse < result.scores.always_straight
    steering.save_model(result.model, tmp_path / "m")
    with Daemon("--model", tmp_path / "m") as daemon, steering.Client(daemon.address) as client:
        for index in result.split.held_out:
            jpeg = Path(result.data.rows[index].image).read_bytes()
            assert client.predict(jpeg).steering == result.model.predict(jpeg).steering


@pytest.mark.parametrize(("side", "sign"), [("left", 1), ("right", -1)])
def test_the_warp_that_best_matches_a_real_side_camera_is_the_one_its_mounting_gives(side, sign):
    logs = read_logs([DRIVES / "udacity-three-cameras"])
    found = calibrate(logs, Settings())
    assert found.view.horizon == pytest.approx(0.355, abs=0.04)  # 9.5 degrees down, 60 degrees high
    data = load_dataset(logs, choose_spec(logs, found.crop, Settings()), Settings())
    rows, real = load_side_strips(data, np.arange(len(data.rows)), side, logs[0])
    warp, still = (
        Warp(replace(data.spec, size=real.shape[:0:-1]), found.view),
        np.zeros(len(rows), np.float32),
    )
    middle = np.s_[..., real.shape[2] // 5 : -real.shape[2] // 5]

    def error(shift):
        return np.abs(warp.apply(data.strips[rows], still + np.float32(shift), still) - real)[middle].mean()

    assert min(np.linspace(-1.2, 1.2, 49), key=error) == pytest.approx(sign * SIDE_CAMERA_SHIFT, abs=0.12)
    assert error(sign * SIDE_CAMERA_SHIFT) < 0.8 * error(0)


@pytest.mark.parametrize("name", ["donkey-damaged", "donkey-v1-simulator", "udacity-three-cameras"])
def test_awkward_logs_train(name):
    assert train(read_logs([DRIVES / name])).scores.recovery > 0.5


@pytest.mark.parametrize("name", ["udacity-lake", "donkey-indoor"])
def test_the_rest_of_a_real_log_is_promoted_over_its_start(name, tmp_path):
    (start,), store = read_logs([DRIVES / name]), Store(tmp_path)
    assert retrain([replace(start, rows=start.rows[:600])], store).promoted
    verdict = retrain(read_logs([DRIVES / name]), store)
    assert verdict.promoted, verdict.reason
