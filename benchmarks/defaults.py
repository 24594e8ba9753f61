"""Each default beside its alternatives. Run: python -m benchmarks.defaults DRIVES

Only tuning data is used: the first four fifths of each real log, and tracks from seed 3,000,000.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from simulator_client.disturbance import Troubles
from simulator_client.fleet import open_fleet
from simulator_client.scoring import summarise
from simulator_client.trip import Trip
from steering.drives import read_logs
from steering.training import Settings, UnsoundModel, metrics, train
from steering.training.dataset import load_dataset
from tests.support.driving import record_keyboard_log

LOGS = ("udacity-lake", "donkey-indoor", "donkey-warehouse")
ROUGH = Trip(troubles=Troubles(lag=0.1, jerk_every=2))  # rougher than the target, to tell good from better
RECORDED, DRIVEN = range(2_000_000, 2_000_006), range(3_000_000, 3_000_016)
CHANGES = {
    "The defaults": {},
    "No warped views": {"warp": False},
    "No mirroring": {"mirror": False},
    "No light or shadow": {"relight": False},
    "No smoothing": {"smooth": False},
    "Gray pixels in place of edges": {"planes": ("gray",)},
    "32x12 in place of 64x16": {"size": (32, 12)},
    "Squared loss": {"loss": "squared"},
    "Batch normalisation": {"batch_norm": True},
    "Sigmoid": {"activation": "sigmoid"},
    "SGD with momentum": {"optimiser": "sgd"},
    "Linear": {"kind": "linear"},
}


def error_on(log, settings):
    """Trained on the first 62% of the rows, and scored on the next 18%."""
    first, second = (int(len(log.rows) * share) for share in (0.62, 0.8))
    model = train([replace(log, rows=log.rows[:first])], settings).model
    data = load_dataset([replace(log, rows=log.rows[first:second])], model.spec, settings)
    return metrics.score(model, data, np.arange(len(data.rows))).rmse


def main(drives):
    real = read_logs([drives / name for name in LOGS])
    print("| Recipe | RMSE on real logs | Tracks finished | Mean offset |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, open_fleet() as fleet:
        keyboard = read_logs([record_keyboard_log(Path(folder), RECORDED)])
        for name, changes in CHANGES.items():
            settings = Settings(**changes)
            try:
                error = f"{geometric_mean(error_on(log, settings) for log in real):.3f}"
            except UnsoundModel:
                error = "one model refused"
            model = replace(train(keyboard, settings).model, familiarity=None)
            total = summarise(list(fleet.drive(ROUGH, DRIVEN, model)))
            finished = f"{total['completed']} of {len(DRIVEN)}"
            print(f"| {name} | {error} | {finished} | {total['mean_offset']:.2f} m |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
