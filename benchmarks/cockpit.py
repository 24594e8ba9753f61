"""What an open cockpit page adds to the drive loop's median latency.

    python -m benchmarks.cockpit [--rounds N]

One real-time drive of `track` through the daemon, with a page in headless Chromium opened and closed in
turn, so that a drift in the machine's speed falls on both alike. Needs the test extra, and chromium on PATH.
"""

import argparse
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from statistics import median

from playwright.sync_api import sync_playwright

from simulator_client.cockpit import Cockpit
from simulator_client.loop import DriveLoop
from simulator_client.own_daemon import own_daemon
from simulator_client.step import Step
from simulator_client.trip import Trip
from steering import Client

SETTLE_SECONDS = 1.0  # opening or closing a page is itself a burst of work
SPELL_SECONDS = 4.0


def drive(loop: DriveLoop) -> None:
    for seed in count():
        if loop.should_stop():
            return
        loop.run(seed)


def measure(loop: DriveLoop, address: str, rounds: int) -> dict[str, list[float]]:
    """Latencies in ms, with the page closed and with it open."""
    latencies: list[float] = []
    spells: dict[str, list[float]] = {"closed": [], "open": []}

    def watch(step: Step) -> None:
        if step.decision and step.decision.latency:
            latencies.append(step.decision.latency * 1000)

    def spell() -> list[float]:
        time.sleep(SETTLE_SECONDS)
        start = len(latencies)
        time.sleep(SPELL_SECONDS)
        return latencies[start:]

    loop.watchers.append(watch)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for _ in range(rounds):
            spells["closed"] += spell()
            with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
                page.goto(address)
                page.wait_for_selector("[data-mode=auto]")
                spells["open"] += spell()
    return spells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=8, help="times that the page is opened")
    rounds = parser.parse_args().rounds
    with own_daemon("track") as daemon, Client(daemon) as onlooker:
        trip = Trip(server=daemon)
        with (
            trip.loop(trip.open_simulator(), real_time=True) as loop,
            closing(Cockpit(loop, onlooker.explain)) as cockpit,
            ThreadPoolExecutor(1) as thread,
        ):
            driving = thread.submit(drive, loop)
            try:
                spells = measure(loop, cockpit.address, rounds)
            finally:
                loop.should_stop = lambda: True
            driving.result()
    for name, latencies in spells.items():
        print(f"Page {name:6}  median {median(latencies):.3f} ms over {len(latencies)} frames")
    print(f"An open page adds {median(spells['open']) / median(spells['closed']) - 1:+.1%}")


if __name__ == "__main__":
    main()
