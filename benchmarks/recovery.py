"""Does a middle-of-the-road keyboard log teach recovery? Run: python -m benchmarks.recovery

Each model drives tracks that nothing was trained or tuned on, with 100 ms of lag and a jerk every 5 s.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

from simulator_client.fleet import open_fleet
from simulator_client.scoring import summarise
from simulator_client.simulators.track import Camera, Track
from simulator_client.trip import Trip
from steering.drives import read_logs
from steering.training import Settings, train
from tests.support.driving import REAL_CAR, record_keyboard_log

RECORDED, UNSEEN = range(2_000_000, 2_000_010), range(100)


class Low(Track):
    def __init__(self):
        super().__init__(Camera(128, 96, mount_height=0.8, horizon=0.5, field_of_view=100))


class High(Track):
    def __init__(self):
        super().__init__(Camera(320, 160, mount_height=2.4, horizon=0.2, field_of_view=70))


def main():
    print(
        "| Camera | Frames | Found | Warped views | Finished | Departures | Mean offset |\n"
        + "|---" * 7
        + "|"
    )
    with open_fleet() as fleet:
        for name in ("track", "benchmarks.recovery:Low", "benchmarks.recovery:High"):
            trip = Trip(name, troubles=REAL_CAR)
            camera = trip.open_simulator().camera
            with tempfile.TemporaryDirectory() as folder:
                logs = read_logs([record_keyboard_log(Path(folder), RECORDED, camera)])
                models = {"on": train(logs).model, "off": train(logs, Settings(warp=False)).model}
            for warp, model in models.items():
                # Without its familiarity, so that the governor cannot help by slowing the car.
                total = summarise(list(fleet.drive(trip, UNSEEN, replace(model, familiarity=None))))
                print(
                    f"| {camera.width}x{camera.height}, {camera.mount_height} m, horizon {camera.horizon} "
                    f"| {len(logs[0].rows):,} | horizon {model.view.horizon:.2f}, gain {model.view.gain:.1f} "
                    f"| {warp} | {total['completed']} of {len(UNSEEN)} | {total['departures']} "
                    f"| {total['mean_offset']:.2f} m |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
