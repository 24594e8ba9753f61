"""Turns whatever a camera gives into pixels. Training, serving and the client all decode here."""

import io
import struct
from typing import Literal, TypeAlias, cast

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from steering.errors import FrameError

Pixels: TypeAlias = NDArray[np.uint8]
Frame: TypeAlias = bytes | Pixels  # JPEG or PNG bytes, or an array: height x width (x channels)
Channels: TypeAlias = Literal["rgb", "bgr", "rgba", "bgra"]

MAX_PIXELS = 4096 * 2304  # above 4K video; checked before decoding, as a tiny file can claim any size
MAX_SIDE = 8192
MAX_FRAME_BYTES = 16 * 2**20  # twice a raw 1920x1080 BGRA frame

_ENCODED = (bytes, bytearray, memoryview)
_JPEG_START, _PNG_START = b"\xff\xd8", b"\x89PNG\r\n\x1a\n"
_TO_GRAY = {
    "rgb": cv2.COLOR_RGB2GRAY,
    "bgr": cv2.COLOR_BGR2GRAY,
    "rgba": cv2.COLOR_RGBA2GRAY,
    "bgra": cv2.COLOR_BGRA2GRAY,
}


def to_gray(frame: Frame, channels: Channels = "rgb") -> Pixels:
    """The frame as a height x width array. `channels` is the order of a colour array's last axis."""
    return drop_colour(to_pixels(frame, channels), channels)


def drop_colour(pixels: Pixels, channels: Channels) -> Pixels:
    return pixels if pixels.ndim == 2 else cast(Pixels, cv2.cvtColor(pixels, _TO_GRAY[channels]))


def to_pixels(frame: Frame, channels: Channels) -> Pixels:
    """An image decoded to gray, or an array checked and left in its colours."""
    if isinstance(frame, _ENCODED):
        return _decode(bytes(frame), "GRAY")
    if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8:
        kind = f"{frame.dtype} array" if isinstance(frame, np.ndarray) else type(frame).__name__
        raise FrameError(f"the frame is a {kind}; pass JPEG or PNG bytes, or a uint8 array")
    if channels not in _TO_GRAY:
        raise FrameError(f"unknown channel order {channels!r}; use one of {', '.join(_TO_GRAY)}")
    shape, depth = frame.shape, frame.shape[2:]
    if len(shape) < 2 or depth not in ((), (1,), (len(channels),)):
        raise FrameError(
            f"the array's shape is {shape}; pass height x width for gray, or height x width x "
            f"{len(channels)} for {channels.upper()}, or name another order with channels="
        )
    _check_size(shape[1], shape[0])
    return frame[..., 0] if depth == (1,) else frame


def to_rgb(frame: Frame) -> Pixels:
    """The frame in colour, for people to look at."""
    if isinstance(frame, bytes):
        return _decode(frame, "RGB")
    return frame if frame.ndim == 3 else cast(Pixels, cv2.cvtColor(frame, cv2.COLOR_GRAY2RGB))


def to_image_file(frame: Frame) -> tuple[bytes, str]:
    """The frame as an image file's bytes and suffix. An encoded frame is kept as it is."""
    if isinstance(frame, bytes):
        return frame, ".png" if frame.startswith(_PNG_START) else ".jpg"
    return simplejpeg.encode_jpeg(np.ascontiguousarray(to_rgb(frame)), 92, colorsubsampling="420"), ".jpg"


def _decode(data: bytes, colorspace: Literal["GRAY", "RGB"]) -> Pixels:
    if len(data) > MAX_FRAME_BYTES:
        raise FrameError(f"the image is over the limit of {MAX_FRAME_BYTES >> 20} MB; use a smaller one")
    if data.startswith(_JPEG_START):
        return _decode_jpeg(data, colorspace)
    if data.startswith(_PNG_START):
        return _decode_png(data, colorspace)
    raise FrameError("the image is not a JPEG or PNG; convert it to one" if data else "the image is empty")


def _decode_jpeg(data: bytes, colorspace: str) -> Pixels:
    try:
        height, width, _, _ = simplejpeg.decode_jpeg_header(data)
        _check_size(width, height)
        # Strict mode refuses a cut or holed file, which OpenCV would fill in with gray.
        pixels: Pixels = simplejpeg.decode_jpeg(data, colorspace, strict=True)
    except (ValueError, KeyError) as error:
        raise FrameError(f"the JPEG is damaged ({error})") from None
    return pixels[..., 0] if colorspace == "GRAY" else pixels


def _decode_png(data: bytes, colorspace: str) -> Pixels:
    from PIL.PngImagePlugin import PngImageFile  # most cameras send JPEG, and skip this import

    try:
        image = PngImageFile(io.BytesIO(data))
        _check_size(*image.size)
        if image.mode == "I;16":  # Pillow's own conversion would clip 16-bit gray to white
            gray = (np.asarray(image) >> 8).astype(np.uint8)
            return gray if colorspace == "GRAY" else to_rgb(gray)
        return np.asarray(image.convert("L" if colorspace == "GRAY" else "RGB"))
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        raise FrameError(f"the PNG is damaged ({error})") from None


def _check_size(width: int, height: int) -> None:
    if not (0 < width * height <= MAX_PIXELS and max(width, height) <= MAX_SIDE):
        raise FrameError(
            f"the frame is {width}x{height}; it must have from 1 to {MAX_PIXELS:,} pixels, "
            f"and no side over {MAX_SIDE:,}"
        )
