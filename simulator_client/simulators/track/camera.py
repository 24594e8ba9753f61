"""Draws the scenery in perspective, as a cheap camera would see it."""

import cmath
import math
from dataclasses import dataclass

import cv2
import numpy as np

from simulator_client.simulators.track.scenery import MAP_SCALE, Image, Scenery
from steering.frames import Pixels

AHEAD_OF_AXLE = 1.8  # m
VISIBILITY = 160.0  # m at which haze hides about two thirds of the ground
FAR = 25.0  # m past which the ground comes from a coarser map, so that it does not sparkle
GRAIN_SCALE = 28  # pixels per metre
TREE_RANGE = (2.5, 90.0)  # m ahead within which trees are drawn
SHAKE = 0.002  # rad of pitch, from bumps at 10 m/s


@dataclass(frozen=True)
class Camera:
    width: int = 160  # pixels
    height: int = 120
    mount_height: float = 1.4  # m above the road
    horizon: float = 0.35  # share of the picture that is above the horizon
    field_of_view: float = 80.0  # degrees, side to side

    @property
    def focal(self) -> float:
        return self.width / 2 / math.tan(math.radians(self.field_of_view) / 2)


class Renderer:
    def __init__(self, camera: Camera, scenery: Scenery, rng: np.random.Generator) -> None:
        self._camera, self._scenery, self._rng = camera, scenery, rng
        self._pitch = math.atan((0.5 - camera.horizon) * camera.height / camera.focal)  # positive is down
        self._sky_rows = round(camera.horizon * camera.height) + 1
        self._far_ground = cv2.resize(scenery.ground, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        self._grain = cv2.cvtColor(scenery.grain, cv2.COLOR_GRAY2RGB)
        half = scenery.skyline(round(math.pi * camera.focal), self._sky_rows, camera.focal)
        self._panorama_width = 2 * half.shape[1]
        self._skyline = np.hstack([half, half[:, ::-1], half])  # mirrored, so that it has no seam

        below_horizon = np.arange(self._sky_rows, camera.height) + 0.5 - camera.horizon * camera.height
        distance = camera.focal * camera.mount_height / below_horizon
        self._near_row = self._sky_rows + max(int((distance > FAR).sum()), 1)
        haze = np.ones((1, camera.width, 3)) * (1 - np.exp(-distance / VISIBILITY))[:, None, None]
        self._clearness = (255 * (1 - haze)).astype(np.uint8)
        self._haze = (haze * scenery.haze).astype(np.uint8)

        sensor_noise = rng.normal(0, rng.uniform(1.5, 4), (camera.height * 8, camera.width, 3))
        self._sensor_noise = sensor_noise.round().astype(np.int8)
        self._exposure = rng.uniform(0.7, 1.15)
        self._light_phases = rng.uniform(0, 2 * math.pi, 2)

    def draw(self, position: complex, heading: complex, speed: float, time: float) -> Pixels:
        camera = self._camera
        eye = position + heading * AHEAD_OF_AXLE
        pitch = self._pitch + self._rng.normal(0, SHAKE * speed / 10)
        frame = np.empty((camera.height, camera.width, 3), np.uint8)
        left = round(cmath.phase(heading) * camera.focal) % self._panorama_width
        frame[: self._sky_rows] = self._skyline[:, left : left + camera.width]
        self._draw_ground(frame, eye, heading, pitch)
        self._draw_trees(frame, eye, heading, pitch)
        slow, quick = self._light_phases
        light = self._exposure * (1 + 0.2 * math.sin(time / 4 + slow) + 0.08 * math.sin(time * 1.3 + quick))
        top = self._rng.integers(len(self._sensor_noise) - camera.height)
        noise = self._sensor_noise[top : top + camera.height]
        lit: Image = cv2.add(cv2.convertScaleAbs(frame, alpha=light), noise, dtype=cv2.CV_8U)
        return lit

    def _draw_ground(self, frame: Image, eye: complex, heading: complex, pitch: float) -> None:
        camera, scenery = self._camera, self._scenery
        cos, sin, up, focal = math.cos(pitch), math.sin(pitch), camera.mount_height, camera.focal
        centre_x, centre_y = (camera.width - 1) / 2, (camera.height - 1) / 2
        pixel_to_ray = np.array([[1, 0, -centre_x], [0, 1, -centre_y], [0, 0, focal]])
        ray_to_ground = np.array([[0, -sin * up, cos * up], [up, 0, 0], [0, cos, sin]])  # ahead, right, 1
        at = eye - scenery.origin
        to_map = np.array(
            [[heading.real, -heading.imag, at.real], [heading.imag, heading.real, at.imag], [0, 0, 1]]
        )
        pixel_to_metres = to_map @ ray_to_ground @ pixel_to_ray

        def sample(texture: Image, scale: float, top: int, bottom: int, border: int) -> Image:
            matrix = pixel_to_metres * [[scale], [scale], [1]]
            matrix[:, 2] += top * matrix[:, 1]
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            size = (camera.width, bottom - top)
            return cv2.warpPerspective(texture, matrix, size, None, flags, border, scenery.verge.tolist())

        far, near, end = self._sky_rows, self._near_row, camera.height
        frame[far:near] = sample(self._far_ground, MAP_SCALE / 2, far, near, cv2.BORDER_CONSTANT)
        colour = sample(scenery.ground, MAP_SCALE, near, end, cv2.BORDER_CONSTANT)
        grain = sample(self._grain, GRAIN_SCALE, near, end, cv2.BORDER_WRAP)
        frame[near:] = cv2.multiply(colour, grain, scale=1 / 128)
        frame[far:] = cv2.add(cv2.multiply(frame[far:], self._clearness, scale=1 / 255), self._haze)

    def _draw_trees(self, frame: Image, eye: complex, heading: complex, pitch: float) -> None:
        camera, scenery, focal = self._camera, self._scenery, self._camera.focal
        trees = (scenery.trees - eye) / heading
        ahead = trees.real
        in_view = (ahead > TREE_RANGE[0]) & (ahead < TREE_RANGE[1])
        in_view &= np.abs(trees.imag) < ahead * camera.width / 2 / focal + 4
        for index in sorted(np.flatnonzero(in_view).tolist(), key=lambda index: -ahead[index]):
            tree = complex(trees[index])
            depth = tree.real * math.cos(pitch) + camera.mount_height * math.sin(pitch)
            drop = camera.mount_height * math.cos(pitch) - tree.real * math.sin(pitch)
            size = float(focal * scenery.tree_heights[index] / depth)
            left = camera.width / 2 + focal * tree.imag / depth - size / 2
            top = camera.height / 2 + focal * drop / depth - size
            x, y = max(int(left), 0), max(int(top), 0)
            patch = frame[y : max(int(top + size), 0), x : max(int(left + size), 0)]
            if patch.size:
                picture, mask = scenery.tree_sprites[index % len(scenery.tree_sprites)]
                zoom = size / len(picture)
                place = np.array([[zoom, 0, left - x], [0, zoom, top - y]])
                shape = patch.shape[1::-1]
                covered = cv2.warpAffine(mask, place, shape, flags=cv2.INTER_NEAREST)
                cv2.copyTo(cv2.warpAffine(picture, place, shape), covered, patch)
