import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import steering
from steering.frames import MAX_FRAME_BYTES, to_gray
from tests.support.models import encoded, mutated, road


def test_one_picture_gives_one_angle_however_it_comes():
    model, rgb = steering.load_model("track"), road(3)
    angle = model.predict(rgb).steering
    bgra = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA)
    assert model.predict(rgb[..., ::-1], channels="bgr").steering == angle
    assert model.predict(bgra, channels="bgra").steering == angle
    assert model.predict(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)).steering == angle
    assert model.predict(encoded(rgb, ".png")).steering == pytest.approx(angle, abs=0.005)
    assert model.predict(cv2.imencode(".png", bgra)[1].tobytes()).steering == pytest.approx(angle, abs=0.005)
    assert model.predict(encoded(rgb)).steering == pytest.approx(angle, abs=0.02)


@pytest.mark.parametrize("size", [(640, 480), (333, 250), (80, 60)])
def test_another_resolution_of_the_same_shape_is_accepted(size):
    model, rgb = steering.load_model("track"), road(3)
    resized = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    assert model.predict(resized).steering == pytest.approx(model.predict(rgb).steering, abs=0.04)


def test_another_shape_is_refused_naming_both():
    with pytest.raises(steering.FrameError, match=r"320x160.*160x120"):
        steering.load_model("track").predict(road(0, (320, 160)))


def holed(jpeg):
    return jpeg[: len(jpeg) // 2] + jpeg[len(jpeg) // 2 + 600 :]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (b"", "empty"),
        (b"GIF89a", "not a JPEG or PNG"),
        (encoded(road())[:3000], "JPEG is damaged"),
        (holed(encoded(road())), "JPEG is damaged"),
        (encoded(road(), ".png")[:3000], "PNG is damaged"),
        (b"\xff\xd8" + bytes(MAX_FRAME_BYTES), "over the limit"),
        (np.zeros((4, 4, 3), np.float32), "float32 array"),
        (np.zeros((4, 4, 4), np.uint8), "channels="),
        (np.zeros((0, 4, 3), np.uint8), "4x0"),
        (np.zeros(9, np.uint8), "shape"),
        ("frame.jpg", "str"),
    ],
    ids=range(11),
)
def test_a_bad_frame_is_refused_with_its_cause(frame, cause):
    with pytest.raises(steering.FrameError, match=cause):
        to_gray(frame)


def test_a_small_file_that_claims_a_huge_picture_is_refused_unread():
    png = bytearray(encoded(road(), ".png"))
    png[16:24] = struct.pack(">II", 60_000, 60_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(steering.FrameError, match="60000x60000"):
        to_gray(bytes(png))


def test_sixteen_bit_gray_keeps_its_shades():
    gray = to_gray(road())
    Image.fromarray(gray.astype(np.uint16) * 257).save(file := io.BytesIO(), "PNG")
    assert np.array_equal(to_gray(file.getvalue()), gray)


@given(st.sampled_from([".jpg", ".png"]), st.integers(0, 2**32))
def test_a_mutated_image_gives_pixels_or_a_frame_error(suffix, seed):
    try:
        gray = to_gray(mutated(encoded(road(), suffix), np.random.default_rng(seed)))
    except steering.FrameError:
        return
    assert (gray.ndim, gray.dtype) == (2, np.uint8)
