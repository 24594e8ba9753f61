import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import steering
from steering.explanation import explain
from steering.model_file import model_from_bytes, model_to_bytes
from tests.support.models import mutated, random_model, road

WIRINGS = [
    {},
    {"hidden": ()},
    {"hidden": (8, 8), "activation": "sigmoid", "bins": 9, "pace": "throttle"},
    {
        "uses_speed": True,
        "pace": "speed",
        "speed_zero": 1.0,
        "speed_unit": 5.0,
        "pace_zero": 9.0,
        "pace_unit": 2.0,
        "planes": ("gray",),
    },
]


@pytest.mark.parametrize("wiring", WIRINGS)
def test_a_saved_model_gives_the_same_answers(wiring, tmp_path):
    model = random_model(**wiring)
    steering.save_model(model, tmp_path / "m")
    assert steering.load_model(tmp_path / "m").predict(road(), 3.0) == model.predict(road(), 3.0)
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


@pytest.mark.parametrize("wiring", WIRINGS)
def test_one_frame_and_a_batch_agree(wiring):
    model = random_model(**wiring)
    reduced = np.array([model.spec.reduce(road(seed)) for seed in range(3)])
    alone = [model.predict(road(seed), 3.0).steering for seed in range(3)]
    assert model.steer(reduced, np.full(3, 3.0)) == pytest.approx(alone, abs=1e-5)


def test_downsampling_averages_the_crop_by_area():
    gray = np.random.default_rng(0).integers(0, 256, (12, 16), np.uint8)
    reduced = steering.FeatureSpec((16, 12), (3, 12), (4, 3)).reduce(gray)
    assert reduced == pytest.approx(gray[3:].reshape(3, 3, 4, 4).mean(axis=(1, 3)), abs=0.51)


def test_at_a_ratio_that_is_not_whole_it_agrees_with_opencv():
    gray = np.random.default_rng(0).integers(0, 256, (120, 160), np.uint8)
    reduced = steering.FeatureSpec((160, 120), (43, 120), (64, 16)).reduce(gray)
    reference = cv2.resize(gray[43:].astype(np.float32), (64, 16), interpolation=cv2.INTER_AREA)
    assert reduced == pytest.approx(reference, abs=0.51)


def test_standardising_makes_exposure_matter_little():
    spec = random_model().spec
    bright = spec.reduce(road())[None].astype(np.float32)
    assert spec.vectors(bright * 0.7 + 10) == pytest.approx(spec.vectors(bright), abs=0.1)


@pytest.mark.parametrize("speed", [None, math.nan, 1e30])
def test_a_model_that_takes_the_speed_says_so(speed):
    with pytest.raises(steering.FrameError, match="speed in m/s"):
        random_model(uses_speed=True).predict(road(), speed)


def test_bins_give_a_spread_and_a_plain_output_does_not():
    assert 0 < random_model(bins=9).predict(road()).spread < 1
    assert random_model().predict(road()).spread is None


def test_a_covered_camera_is_blank():
    noisy_black = np.random.default_rng(0).integers(0, 8, (120, 160, 3), np.uint8)
    assert random_model().predict(noisy_black).blank
    assert not random_model().predict(road()).blank


@pytest.mark.parametrize("wiring", WIRINGS)
def test_the_pushes_are_the_slope_of_the_angle(wiring):
    model = random_model(**wiring)
    reduced = model.spec.reduce(road())
    centred = model.centred(reduced[None]).astype(np.float64)

    def angle(scale):
        return model.wiring.angles(model.outputs(model.wiring.inputs(centred * scale, [3.0])))[0]

    slope = (angle(1 + 1e-5) - angle(1 - 1e-5)) / 2e-5
    assert explain(model, reduced, 3.0).push.sum() == pytest.approx(slope, abs=1e-4)


def rewritten(model, header_changes=None, **tensors):
    data = model_to_bytes(model)
    metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]
    header = json.loads(metadata["steering"]) | (header_changes or {})
    return safetensors.numpy.save(model.tensors() | tensors, {"steering": json.dumps(header)})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (model_to_bytes(random_model())[:-10], "cut short"),
        (safetensors.numpy.save({"x": np.zeros(1)}), "another kind of file"),
        (rewritten(random_model(), {"version": 99}), "upgrade steering"),
        (rewritten(random_model(), mean=np.full(600, np.nan, np.float32)), "not finite"),
        (rewritten(random_model(), mean=np.zeros(3, np.float32)), "do not fit"),
        (rewritten(random_model(), mean=np.zeros(600, np.float32)), "checksum"),
    ],
    ids=range(6),
)
def test_a_bad_model_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(steering.SteeringError, match=cause):
        model_from_bytes(data)


def test_a_huge_model_file_is_refused(tmp_path):
    with (tmp_path / "m").open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(steering.SteeringError, match="over the limit"):
        steering.load_model(tmp_path / "m")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_weights_that_overflow_give_an_error_and_no_angle():
    model = random_model()
    huge = replace(model, layers=tuple((weights * 1e30, biases) for weights, biases in model.layers))
    with pytest.raises(steering.FrameError, match="not finite"):
        huge.predict(road())


@given(st.integers(0, 2**32))
def test_a_mutated_model_file_is_refused_or_answers_as_before(seed):
    model = random_model()
    try:
        loaded = model_from_bytes(mutated(model_to_bytes(model), np.random.default_rng(seed)))
    except steering.SteeringError:
        return
    assert loaded.predict(road()) == model.predict(road())


@pytest.mark.parametrize("wiring", [*WIRINGS, {"camera": (455, 256), "size": (31, 13)}])
def test_onnx_runtime_gives_the_same_answers(wiring):
    onnxruntime = pytest.importorskip("onnxruntime")
    from steering.onnx_export import to_onnx

    model = random_model(**wiring)
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
    for seed in range(3):
        frame = road(seed, model.spec.camera)
        inputs = {"frame": frame} | ({"speed": np.array([3], np.float32)} if model.wiring.uses_speed else {})
        ours = model.predict(frame, 3.0)
        for output, value in zip(session.get_outputs(), session.run(None, inputs), strict=True):
            assert value[0] == pytest.approx(getattr(ours, output.name), abs=0.01)
