from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator_client.disturbance import Troubles
from simulator_client.simulators.track import Camera, Track
from steering.drives import DriveLog, Row, read_logs
from steering.errors import SteeringError
from steering.training import Settings, UnsoundModel, labels, train
from steering.training.augmentation import Warp
from steering.training.batches import Views
from steering.training.calibration import LOOK_AHEAD, calibrate
from steering.training.dataset import Dataset
from steering.training.split import split
from tests.support.driving import drive_model, record_keyboard_log
from tests.support.models import encoded, random_model

QUICK = Settings(epochs=3, size=(32, 12), hidden=(32,))


def relabelled(folder, change):
    (log,) = read_logs([folder])
    steering = change(np.array([row.steering for row in log.rows]))
    return [
        replace(
            log, rows=[replace(row, steering=label) for row, label in zip(log.rows, steering, strict=True)]
        )
    ]


def test_a_middle_of_the_road_log_teaches_recovery(trained):
    assert trained.scores.rmse < trained.scores.baseline
    assert trained.scores.recovery > 0.9
    assert all(drive_model(trained.model, seed).completed for seed in range(3))


def test_without_warped_views_it_recovers_less(keyboard_log, trained):
    result = train(read_logs([keyboard_log]), Settings(warp=False))
    rough = Troubles(lag=0.1, jerk_every=1.5)
    without, taught = (
        sum(drive_model(each.model, seed, troubles=rough).departures for seed in range(4))
        for each in (result, trained)
    )
    assert result.scores.recovery < trained.scores.recovery
    assert without > taught


@pytest.mark.parametrize("camera", [Camera(160, 120, 0.7, 0.5, 100), Camera(320, 160, 2.4, 0.2, 70)])
def test_the_horizon_and_gain_are_found_from_the_log(camera, tmp_path):
    view = calibrate(read_logs([record_keyboard_log(tmp_path, [2_000_000], camera)]), Settings()).view
    slide_at_full_lock = (
        camera.focal / camera.width * Track.cruise_speed * np.radians(25) / 2.6
    )  # picture widths a second
    assert view.horizon == pytest.approx(camera.horizon, abs=0.04)
    assert view.gain == pytest.approx(2 / LOOK_AHEAD / slide_at_full_lock, rel=0.3)


def test_options_override_what_is_found(keyboard_log):
    model = train(read_logs([keyboard_log]), replace(QUICK, horizon=0.3, gain=2.0, crop=(0.4, 0.9))).model
    assert (model.view.horizon, model.view.gain, model.spec.crop) == (0.3, 2.0, (48, 108))


@pytest.mark.parametrize(("metres", "radians"), [(0.6, 0), (-0.6, 0), (0, 0.08), (0, -0.08)])
def test_a_warped_view_is_what_the_displaced_car_sees(trained, metres, radians):
    track, spec = Track(), replace(trained.model.spec, planes=("gray",))
    track.reset(1)
    here = spec.reduce(track.observe(0).frame)
    track.car.position -= 1j * track.car.heading * metres  # to the left
    track.car.heading *= np.exp(-1j * radians)
    there = spec.reduce(track.observe(0).frame)[:, 12:-12].astype(float)
    shifts = np.array([metres / track.camera.mount_height], np.float32)
    turns = np.array([radians * track.camera.focal / track.camera.width], np.float32)
    warp = Warp(spec, trained.model.view)
    warped = warp.apply(here[None], shifts, turns)[0]
    assert np.abs(warped[:, 12:-12] - there).mean() < 0.6 * np.abs(here[:, 12:-12] - there).mean()
    assert np.sign(warp.correction(shifts, turns)) == np.sign(metres + radians)


def test_the_seed_decides_the_model(keyboard_log):
    first, again, other = (
        train(read_logs([keyboard_log]), replace(QUICK, seed=seed)).model.id for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    "changes",
    [
        {"kind": "linear"},
        {"loss": "huber", "optimiser": "sgd"},
        {"loss": "absolute", "batch_norm": True},
        {"loss": "cross-entropy", "activation": "sigmoid", "epochs": 8},
        {"loss": "hinge", "planes": ("gray", "edges")},
    ],
    ids=str,
)
def test_each_kind_of_learner_beats_the_baselines(keyboard_log, changes):
    scores = train(read_logs([keyboard_log]), replace(QUICK, **changes)).scores
    assert scores.rmse < scores.baseline


def test_pace_and_speed_are_opt_in(trained, keyboard_log):
    frame = Path(trained.data.rows[500].image).read_bytes()
    assert trained.model.predict(frame).target_speed is None
    paced = train(read_logs([keyboard_log]), replace(QUICK, learn_pace=True)).model
    assert paced.predict(frame).target_speed == pytest.approx(7, abs=1)
    with_speed = train(read_logs([keyboard_log]), replace(QUICK, learn_pace=True, use_speed=True)).model
    assert with_speed.predict(frame, 0.0).throttle > with_speed.predict(frame, 7.0).throttle > 0


def test_starting_from_a_model_keeps_its_recipe_and_its_skill(trained, keyboard_log):
    result = train(read_logs([keyboard_log]), Settings(epochs=1, learning_rate=1e-5), start=trained.model)
    assert result.model.spec == trained.model.spec
    assert result.model.id != trained.model.id
    assert result.scores.rmse == pytest.approx(trained.scores.rmse, abs=0.005)


@pytest.mark.parametrize(
    ("change", "cause"),
    [(np.zeros_like, "every label is 0"), (np.random.default_rng(0).permutation, "no better than")],
)
def test_labels_that_teach_nothing_give_no_model(keyboard_log, change, cause):
    with pytest.raises(UnsoundModel, match=cause):
        train(relabelled(keyboard_log, change), QUICK)


def test_pictures_of_noise_give_no_model_although_their_warps_can_be_told_by_the_smear(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(400):
        (tmp_path / f"{number}.jpg").write_bytes(encoded(rng.integers(0, 256, (48, 64, 3), np.uint8)))
    (tmp_path / "log.csv").write_text(
        "".join(f"{number}.jpg,{rng.uniform(-0.5, 0.5)}\n" for number in range(400))
    )
    with pytest.raises(UnsoundModel, match="does not steer back"):
        train(read_logs([tmp_path]))


def test_a_car_whose_labels_run_the_other_way_is_learned_and_flagged(keyboard_log):
    result = train(relabelled(keyboard_log, np.negative), QUICK)
    assert result.model.view.gain < 0
    assert "left" in result.doubt
    assert result.scores.rmse < result.scores.baseline


def test_divergence_is_an_error(keyboard_log):
    with pytest.raises(SteeringError, match="not finite"):
        train(read_logs([keyboard_log]), replace(QUICK, optimiser="sgd", learning_rate=1e6))


def rows_of(steering, drives):
    return [Row("", label, "", 0, drive) for label, drive in zip(steering, drives, strict=True)]


def test_lead_and_smoothing_stay_within_a_drive():
    rows = rows_of([0, 0.2, 0.4, -1, -1, -1], [0, 0, 0, 1, 1, 1])
    assert labels.labels_of(rows, 0.1, lead=0.15) == pytest.approx([0.3, 0.4, 0.4, -1, -1, -1])
    smooth = labels.smoothed(labels.labels_of(rows, 0.05), rows, 0.05)
    assert smooth[3:] == pytest.approx(-1)
    assert 0.1 < smooth[:3].min() <= smooth[:3].max() < 0.3


def dataset_of(drives, digests):
    pixels, steering = np.zeros((len(drives), 10, 20), np.uint8), np.zeros(len(drives), np.float32)
    spec = random_model().spec
    return Dataset(
        spec,
        rows_of(steering, drives),
        pixels,
        pixels,
        digests,
        steering,
        steering,
        np.array(drives),
        np.arange(len(drives)) / 20,
    )


@given(
    st.lists(st.integers(1, 900), min_size=1, max_size=12).filter(lambda lengths: sum(lengths) > 500),
    st.booleans(),
)
def test_no_held_out_frame_has_a_copy_or_a_neighbour_in_training(lengths, doubled):
    drives = np.repeat(range(len(lengths)), lengths).tolist()
    frames = list(range(len(drives))) * (2 if doubled else 1)
    parts = split(dataset_of(drives * (2 if doubled else 1), [str(frame).encode() for frame in frames]))
    trained_on, held = (np.array(frames)[side] for side in (parts.train, parts.held_out))
    assert np.abs(trained_on[:, None] - held).min() > 10
    assert 0.05 < len(held) / len(drives) < 0.3
    assert len(trained_on) > 0.5 * len(drives)


def test_a_few_corrections_get_more_than_their_share_of_views(trained):
    data = dataset_of([0] * 1000, [])
    for row in data.rows[:50]:
        row.correction = True
    views = Views(data, np.arange(1000), Warp(data.spec, trained.model.view), Settings(), DriveLog("", ""))
    assert np.mean(views.order(1000, np.random.default_rng(0)) < 50) == pytest.approx(0.25, abs=0.01)


def test_noise_and_darkness_are_unfamiliar_and_the_road_is_not(trained):
    rng = np.random.default_rng(0)
    assert all(
        trained.model.predict(rng.integers(0, 256, (120, 160), np.uint8)).unfamiliar for _ in range(20)
    )
    assert trained.model.predict(np.zeros((120, 160), np.uint8)).unfamiliar
    assert trained.scores.unfamiliar <= 0.01


def test_the_gap_does_not_reach_into_a_drive_recorded_much_later():
    rows = [
        Row("", 0, "", 0, drive, time)
        for drive, time in ((0, 5), (0, 5.1), (1, 5.4), (2, 60), (3, 0), (4, None))
    ]
    assert labels.waits_of(rows, 0.1) == pytest.approx([3600, 0.1, 0.3, 54.6, 3600, 0.1])
