"""Which frames does a model flag? Run: python -m benchmarks.familiarity DRIVES

Each model is trained and calibrated on the first four fifths of a log. Every frame shown to it is from
the last fifth of a log.
"""

import sys
import timeit
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from steering.drives import decode_rows, read_logs
from steering.training import train

PLACES = ("udacity-lake", "donkey-indoor", "donkey-warehouse", "donkey-damaged", "donkey-v1-simulator")


def flagged(model, frames):
    resized = (cv2.resize(frame, model.spec.camera, interpolation=cv2.INTER_AREA) for frame in frames)
    return np.mean([model.predict(frame).unfamiliar for frame in resized])


def main(drives):
    models, unseen = {}, {}
    for name in (*PLACES, "chen-road"):
        (log,) = read_logs([drives / name])
        frames, cut = decode_rows(log, lambda row, data, gray: gray), len(log.rows) * 4 // 5
        unseen[name] = frames[cut:]
        if name in PLACES:  # chen-road has too few frames to learn from
            models[name] = train([replace(log, rows=log.rows[:cut])]).model
    print("| Model | Its own log | Other places | The least of those | Black | Noise |\n" + "|---" * 6 + "|")
    for name, model in models.items():
        others = [flagged(model, frames) for place, frames in unseen.items() if place != name]
        noise = np.random.default_rng(0).integers(0, 256, (100, *model.spec.camera[::-1]), np.uint8)
        shares = (
            flagged(model, unseen[name]),
            np.mean(others),
            min(others),
            flagged(model, noise * 0),
            flagged(model, noise),
        )
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    reduced = model.spec.reduce(unseen[name][0])[None]
    print(f"\n{min(timeit.repeat(lambda: model.unfamiliarity(reduced), number=1000)) * 1000:.1f} us a frame")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
