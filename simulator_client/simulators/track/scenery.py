"""What a road looks like: the ground as a map seen from above, the trees, and the skyline."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from simulator_client.simulators.track.road import SPACING, Road

Image = NDArray[Any]

MAP_SCALE = 10  # pixels per metre
SHADE_SCALE = 2.5  # shadows have soft edges, so they are drawn coarser
MARGIN = 25.0  # m of map around the road
SUBPIXEL_BITS = 4
LUMINANCE = np.array([0.299, 0.587, 0.114])
VERGES = np.array([(74, 112, 52), (96, 122, 60), (150, 138, 88), (122, 100, 72), (62, 92, 56)])  # RGB


def noise(rng: np.random.Generator, width: int, height: int, grains: tuple[float, ...]) -> Image:
    """Smooth noise of about unit spread, with detail at each grain size in pixels."""
    layers = [
        cv2.resize(
            rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32),
            (width, height),
            interpolation=cv2.INTER_CUBIC,
        )
        for grain in grains
    ]
    mixed: Image = np.sum(layers, axis=0) / np.float32(len(grains) ** 0.5)
    return mixed


class Scenery:
    def __init__(self, road: Road, rng: np.random.Generator) -> None:
        self._road, self._rng = road, rng
        self.origin = complex(road.centre.real.min() - MARGIN, road.centre.imag.min() - MARGIN)
        self._extent = np.array([np.ptp(road.centre.real), np.ptp(road.centre.imag)]) + 2 * MARGIN
        self.verge = rng.dirichlet(np.full(len(VERGES), 0.4)) @ VERGES
        self.haze = np.array([196, 208, 222]) + rng.uniform(-14, 14, 3)
        self._plant_trees()
        self.ground = self._paint_ground()
        # Blades and gravel are finer than the map, so the camera lays this tile over it. 128 is neutral.
        self.grain = np.clip(128 + 9 * noise(rng, 256, 256, (1.2, 3, 9)), 0, 255).astype(np.uint8)
        self.tree_sprites = [self._paint_tree() for _ in range(5)]

    def skyline(self, width: int, height: int, focal: float) -> Image:
        """The view above the horizon: sky, clouds, hills and far woods."""
        rng = self._rng
        elevation = np.linspace(height / focal, 0, height, dtype=np.float32)[:, None]  # rad, roughly
        blue = np.minimum(elevation * 2.5, 1)[..., None]
        sky = (1 - blue) * self.haze + blue * np.array([104, 150, 214])
        clouds: Image = np.clip(
            noise(rng, width // 3, height, (focal / 9, focal / 25)) - rng.uniform(-0.5, 1), 0, 1
        )
        clouds = cv2.resize(clouds, (width, height))[..., None]
        view: Image = sky + (238 - sky) * clouds * 0.8
        mottle = 1 + 0.07 * noise(rng, width, height, (focal / 60, focal / 20))[..., None]
        for rise, grain, clearness in ((0.07, focal / 2, 0.35), (0.025, focal / 12, 0.7)):
            ridge = rise * (1 + 0.5 * noise(rng, width, 1, (grain, grain / 3)))
            colour = self.haze + (self.verge * 0.7 - self.haze) * clearness
            view = np.where((elevation < ridge)[..., None], colour * mottle, view)
        return view.clip(0, 255).astype(np.uint8)

    def _plant_trees(self) -> None:
        road, rng = self._road, self._rng
        sideways = rng.choice((-1, 1), len(road.centre)) * rng.uniform(5, 18, len(road.centre))
        spots = rng.choice(road.beside(sideways), rng.integers(25, 70), replace=False)
        self.trees = spots[np.abs(spots[:, None] - road.centre[::4]).min(axis=1) > road.width / 2 + 2]
        self.tree_heights = rng.uniform(3, 8, len(self.trees))

    def _paint_ground(self) -> Image:
        road, rng = self._road, self._rng
        width, height = (self._extent * SHADE_SCALE).astype(int)
        patches = np.clip(0.3 + 0.3 * noise(rng, width, height, (50, 14, 4)), 0, 1)[..., None]
        coarse = (self.verge + patches * 0.4 * (VERGES[rng.integers(len(VERGES))] - self.verge)).astype(
            np.uint8
        )
        zoom = MAP_SCALE / SHADE_SCALE
        ground = cv2.resize(coarse, None, fx=zoom, fy=zoom)

        # Darker or lighter than its verge, but never the same: a gray camera could not see that road.
        contrast = rng.choice((rng.uniform(0.55, 0.72), rng.uniform(1.3, 1.55)))
        asphalt = min(coarse.mean(axis=(0, 1)) @ LUMINANCE * contrast, 175) + rng.uniform(-5, 5, 3)
        half = road.width / 2
        shoulder = half + rng.uniform(0.1, 0.5) + 0.15 * self._along_road(6, 1.5)
        dirt = self.verge * (1.1, 0.95, 1.15)
        self._stripe(ground, -shoulder, shoulder, np.tile(dirt, (len(shoulder), 1)))
        surface = asphalt * (1 + 0.05 * self._along_road(40, 9))[:, None]
        self._stripe(ground, -half, half, surface)
        for side in (-1, 1):
            self._stripe(ground, side * 0.55, side * 1.0, surface * 0.93)  # polished by tyres
            paint_left = np.clip(0.6 + 0.55 * self._along_road(30, 6), 0, 1)[:, None]
            line = surface + (np.array([232, 230, 218]) - surface) * paint_left
            self._stripe(ground, side * (half - 0.27), side * (half - 0.17), line)

        shade = cv2.resize(self._paint_shade(width, height), None, fx=zoom, fy=zoom)
        return cv2.multiply(ground, cv2.cvtColor(shade, cv2.COLOR_GRAY2RGB), scale=1 / 200)

    def _paint_shade(self, width: int, height: int) -> Image:
        """Brightness of the ground, 200 being full sun: mottling, and the shadows of trees and poles."""
        rng = self._rng
        shadows = np.zeros((height, width), np.uint8)
        away_from_sun = np.exp(2j * np.pi * rng.random()) * rng.uniform(0.7, 1.6)
        for tree, tall in zip(self.trees, self.tree_heights, strict=True):
            for _ in range(7):
                clump = tree + tall * (away_from_sun * rng.uniform(0.3, 1) + complex(*rng.normal(0, 0.13, 2)))
                radius = int(tall * 0.16 * SHADE_SCALE * 2**SUBPIXEL_BITS)
                cv2.circle(shadows, self._on_map(clump, SHADE_SCALE), radius, 255, -1, shift=SUBPIXEL_BITS)
        for spot in rng.choice(self._road.centre, 6):
            start, end = self._on_map(spot + np.array([-6, 6]) * away_from_sun, SHADE_SCALE)
            cv2.line(shadows, start, end, 255, int(rng.integers(1, 5)), cv2.LINE_AA, SUBPIXEL_BITS)
        sun = 1 - cv2.blur(shadows, (2, 2)) * np.float32(rng.uniform(0.25, 0.5) / 255)
        shade: Image = np.clip(sun * (200 + 8 * noise(rng, width, height, (25, 5, 1.5))), 0, 255)
        return shade.astype(np.uint8)

    def _paint_tree(self) -> tuple[Image, Image]:
        """A picture and its mask."""
        rng, size = self._rng, 96
        y, x = np.mgrid[:size, :size] / size
        leaves = noise(rng, size, size, (14, 5, 2))
        crown = np.hypot((x - 0.5) / rng.uniform(0.28, 0.42), (y - 0.4) / 0.33) + 0.13 * leaves < 1
        trunk = (np.abs(x - 0.5) < 0.025) & (y > 0.5)
        foliage = (
            np.array([52, 82, 42]) * rng.uniform(0.8, 1.3, 3) * (1.3 + 0.2 * leaves - 0.7 * y)[..., None]
        )
        picture = np.where((trunk & ~crown)[..., None], (62, 50, 40), foliage)
        return np.clip(picture, 0, 255).astype(np.uint8), (crown | trunk).astype(np.uint8)

    def _along_road(self, *grains: float) -> Image:
        """Noise for each point of the road, with grains in metres."""
        return noise(self._rng, len(self._road.centre), 1, tuple(grain / SPACING for grain in grains)).ravel()

    def _stripe(self, ground: Image, left: float | Image, right: float | Image, colours: Image) -> None:
        """Fill between two offsets from the centre line, with a colour for each point of the road."""
        edges = [self._on_map(self._road.beside(offset)[::2], MAP_SCALE) for offset in (left, right)]
        corners = np.stack([*edges, *(np.roll(edge, -1, axis=0) for edge in edges[::-1])], axis=1)
        for quad, colour in zip(corners, colours[::2].tolist(), strict=True):
            cv2.fillConvexPoly(ground, quad, colour, cv2.LINE_AA, SUBPIXEL_BITS)

    def _on_map(self, points: Any, scale: float) -> Any:
        pixels = (points - self.origin) * scale * 2**SUBPIXEL_BITS
        return np.stack([np.real(pixels), np.imag(pixels)], axis=-1).astype(np.int32)
