"""The recipe that turns a frame into a model's input. It is stored in the model file."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from steering.errors import SteeringError, WrongShape
from steering.frames import MAX_PIXELS, Channels, Frame, Pixels, drop_colour, to_pixels

Floats: TypeAlias = NDArray[np.floating[Any]]  # float32, except in gradient checks
Plane: TypeAlias = Literal["gray", "edges"]

ASPECT_TOLERANCE = 0.01  # 455x256 and 1280x720 are the same shape
MAX_REDUCED_PIXELS = 128 * 128
CACHE_LINE_BYTES = 64
TIE_BREAK = 0.001  # gray levels: rounds a mean of exactly n + 0.5 the same way on every CPU
NOISE_FLOOR = 0.25  # added to each plane's spread, so that a blank frame is not blown up
_NOISE_VARIANCE = np.array(NOISE_FLOOR**2, np.float32)


@dataclass(frozen=True)
class FeatureSpec:
    camera: tuple[int, int]  # width and height of the frames that the model was trained on
    crop: tuple[int, int]  # the first row of those that is kept, and the first that is not
    size: tuple[int, int]  # width and height after downsampling
    planes: tuple[Plane, ...] = ("edges",)  # of the reduced frame, one after another in the vector
    standardise: bool = True  # give each frame zero mean and unit spread

    def __post_init__(self) -> None:
        (width, height), (top, bottom), (columns, rows) = self.camera, self.crop, self.size
        whole = all(type(number) is int for number in (*self.camera, *self.crop, *self.size))
        if not (whole and 0 <= top < bottom <= height and width * height <= MAX_PIXELS):
            raise SteeringError(f"rows {top} to {bottom} are not a crop of a {width}x{height} frame")
        if not (1 < columns <= width and 1 < rows <= bottom - top and columns * rows <= MAX_REDUCED_PIXELS):
            raise SteeringError(
                f"a {width}x{bottom - top} crop cannot be reduced to {columns}x{rows}; choose a size "
                f"from 2x2 up to the crop's own, with at most {MAX_REDUCED_PIXELS:,} pixels"
            )
        if self.planes not in (("gray",), ("edges",), ("gray", "edges")):
            raise SteeringError(f"the planes {self.planes} are not gray, edges, or gray and edges")

    @property
    def length(self) -> int:
        return self.size[0] * self.size[1] * sum(2 if name == "edges" else 1 for name in self.planes)

    def fits(self, width: int, height: int) -> bool:
        return abs(width * self.camera[1] / (height * self.camera[0]) - 1) <= ASPECT_TOLERANCE

    def cropped(self, pixels: Pixels) -> Pixels:
        height, width = pixels.shape[:2]
        if (width, height) == self.camera:
            return pixels[self.crop[0] : self.crop[1]]
        if not self.fits(width, height):
            raise WrongShape(
                f"the frame is {width}x{height} but the model was trained on {self.camera[0]}x"
                f"{self.camera[1]}, another shape; train one for this camera: steering train LOG --out FILE"
            )
        top, bottom = (row * height / self.camera[1] for row in self.crop)
        first = min(round(top), height - 1)
        return pixels[first : max(round(bottom), first + 1)]

    def reduce(self, frame: Frame, channels: Channels = "rgb") -> Pixels:
        """Gray, cropped and downsampled by area: all that the model sees of the frame."""
        crop = drop_colour(self.cropped(to_pixels(frame, channels)), channels)
        (height, width), (columns, rows) = crop.shape, self.size
        if width % columns == height % rows == 0:
            return cast(Pixels, cv2.resize(crop, self.size, interpolation=cv2.INTER_AREA))
        # At other ratios OpenCV takes up to four times as long as these two products.
        means = area_weights(height, rows).T.dot(crop.astype(np.float32)).dot(area_weights(width, columns))
        return cast(Pixels, cv2.convertScaleAbs(means, None, 1.0, TIE_BREAK))

    def vectors(self, reduced: Pixels | Floats) -> Floats:
        """A reduced frame normalised and flattened, or a stack of them with one row for each."""
        gray = reduced.astype(np.float32).reshape(*reduced.shape[:-2], -1)
        planes = [self._normalised(gray if name == "gray" else self._edges(gray)) for name in self.planes]
        return planes[0] if len(planes) == 1 else np.concatenate(planes, axis=-1)

    def _edges(self, gray: Floats) -> Floats:
        """The strength of each diagonal difference in every 2x2 block: two maps, one for each slant.

        They are the same for a light road as for a dark one, and tell its left edge from its right.
        The root keeps a shadow's hard edge from drowning a faint line.
        """
        width, length = self.size[0], gray.shape[-1]
        edges, blocks = np.zeros((*gray.shape[:-1], 2 * length), np.float32), length - width - 1
        np.subtract(gray[..., width + 1 :], gray[..., :blocks], edges[..., :blocks])
        np.subtract(gray[..., width:-1], gray[..., 1:-width], edges[..., length : length + blocks])
        edges[..., width - 1 :: width] = 0  # taken along the flattened frame, these wrapped to the next row
        return np.sqrt(np.abs(edges, edges), edges)

    def _normalised(self, plane: Floats) -> Floats:
        if not self.standardise:
            return plane / 255
        # With few and simple calls: for one frame, each costs more than its arithmetic.
        averaging = area_weights(plane.shape[-1], 1)
        centred: Floats = plane - plane.dot(averaging)
        centred /= np.sqrt(np.square(centred).dot(averaging) + _NOISE_VARIANCE)
        return centred


@lru_cache(maxsize=32)
def area_weights(before: int, after: int) -> Floats:
    """How much of each of `after` pixels in a line comes from each of `before`: one column for each."""
    bounds, starts = np.linspace(0, before, after + 1), np.arange(before)[:, None]
    overlaps = np.diff((bounds - starts).clip(0, 1))
    return aligned((overlaps * (after / before)).astype(np.float32))


def aligned(matrix: Floats) -> Floats:
    """A copy that starts on a cache line, which BLAS multiplies by a fifth faster."""
    room = np.empty(matrix.nbytes + CACHE_LINE_BYTES, np.uint8)
    copy: Floats = np.ndarray(matrix.shape, matrix.dtype, room, -room.ctypes.data % CACHE_LINE_BYTES)
    copy[...] = matrix
    return copy
