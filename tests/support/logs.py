"""Builds tiny drive logs in other tools' formats."""

import io
import json
from datetime import datetime, timedelta
from functools import cache

import numpy as np
from PIL import Image

from steering.drives import read_logs

UDACITY_HEADER = "center,left,right,steering,throttle,brake,speed"


@cache
def picture(size=(32, 24), seed=0, kind="JPEG", channels=3):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], channels), np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def cameras(frame, prefix="IMG/"):
    """The three cells that name the pictures of a frame, at 10 frames a second."""
    moment = datetime(2020, 5, 6, 7, 8, 9) + timedelta(milliseconds=100 * frame)
    stamp = moment.strftime("%Y_%m_%d_%H_%M_%S_%f")[:-3]
    return [f"{prefix}{camera}_{stamp}.jpg" for camera in ("center", "left", "right")]


def udacity_line(frame, values="0.25,0.5,0,10", prefix="IMG/", between=","):
    return between.join([*cameras(frame, prefix), values])


def udacity_log(folder, content=None, frames=range(3), sides=True):
    for frame in frames:
        for name in cameras(frame)[: 3 if sides else 1]:
            write(folder / name, picture())
    write(folder / "driving_log.csv", "\n".join(map(udacity_line, frames)) if content is None else content)
    return folder


def numbered_log(folder, content, index="labels.csv", pictures=8):
    """An index beside 0.jpg, 1.jpg and so on."""
    for number in range(pictures):
        write(folder / f"{number}.jpg", picture())
    write(folder / index, content)
    return folder


def record(number, changes=None):
    """A tub's record, at 20 a second. A change to None takes the field out."""
    fields = {
        "_index": number,
        "_session_id": "a",
        "_timestamp_ms": 1_700_000_000_000 + 50 * number,
        "cam/image_array": f"{number}_cam.jpg",
        "user/angle": number / 100,
        "user/mode": "user",
        "user/throttle": 0.5,
    }
    return json.dumps(
        {name: value for name, value in (fields | (changes or {})).items() if value is not None}
    )


def tub_v2(folder, records=3, deleted=(), written=None, seed=0):
    """`records` is a count, or the catalog's lines."""
    lines = [record(number) for number in range(records)] if isinstance(records, int) else records
    written = len(lines) if written is None else written
    state = {"paths": ["catalog_0.catalog"], "current_index": written, "deleted_indexes": list(deleted)}
    manifest = [["cam/image_array", "user/angle"], ["image_array", "float"], {}, {"created_at": 0}, state]
    write(folder / "manifest.json", "".join(json.dumps(line) + "\n" for line in manifest))
    write(folder / "catalog_0.catalog", "".join(line + "\n" for line in lines))
    for number in range(written):
        write(folder / "images" / f"{number}_cam.jpg", picture(seed=seed))
    return folder


def tub_v1(folder, numbers=range(3)):
    write(folder / "meta.json", json.dumps({"inputs": ["cam/image_array", "user/angle"]}))
    for number in numbers:
        unused = dict.fromkeys(["_index", "_session_id", "_timestamp_ms"])
        write(folder / f"record_{number}.json", record(number, unused))
        write(folder / f"{number}_cam.jpg", picture())
    return folder


def read_one(path, full_lock=None):
    (log,) = read_logs([path], full_lock)
    return log


def labels(log):
    return [row.steering for row in log.rows]


def drives(log):
    return [row.drive for row in log.rows]


def skips(log):
    return {reason: skip.count for reason, skip in log.skipped.items()}
