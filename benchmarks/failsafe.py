"""How soon the car is made safe when the daemon fails, and how soon it drives on. Needs POSIX signals.

Run from the checkout: python -m benchmarks.failsafe

`steering drive` and `steering serve` are separate processes, the stand-ins run in real time, and every
time is taken at the car's end of the link.
"""

import json
import signal
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from statistics import median

from simulator_client.governor import Governor
from simulator_client.loop import DriveLoop
from simulator_client.pilots import BackgroundPilot
from simulator_client.scoring import summarise
from simulator_client.simulators import open_simulator
from simulator_client.simulators.track import Camera
from simulator_client.simulators.track.simulator import FRAME_SECONDS
from steering import Client, Prediction
from steering.frames import Frame
from tests.support.daemon import STEERING, Daemon, eventually
from tests.support.donkey_stand_in import DonkeyStandIn
from tests.support.stand_in import StandIn, World, vacant_address
from tests.support.udacity_stand_in import UdacityStandIn

STAND_INS = {"udacity": UdacityStandIn, "donkey": DonkeyStandIn}
THROTTLE = 0.2
CORNER = 0.1  # of full lock
OUTAGES = (0.5, 1.0, 2.0, 4.0, 7.0)  # s; the last is longer than the client's patience with a stream
SLOW_RUN = 20  # s


def stand_in_for(sim: str, address: str) -> StandIn:
    return STAND_INS[sim](address, camera=Camera(), real_time=True).start()  # the bundled model's camera


@contextmanager
def driving(sim: str, server: str) -> Iterator[World]:
    with vacant_address() as address, stand_in_for(sim, address) as stand_in:
        options = ["--sim", sim, "--sim-address", address, "--server", server, "--throttle", str(THROTTLE)]
        quiet = subprocess.DEVNULL
        with subprocess.Popen([*STEERING, "drive", *options], stdout=quiet, stderr=quiet) as client:
            try:
                yield stand_in.world
            finally:
                client.terminate()


def milliseconds_until(world: World, since: float, throttle_on: bool) -> float:
    def arrivals() -> list[float]:
        return [at for at, command in world.commands if at > since and (command.throttle > 0) == throttle_on]

    return 1000 * (eventually(arrivals)[0] - since)


def outages(sim: str) -> dict[str, list[float]]:
    figures = defaultdict(list)
    with ExitStack() as stack:
        server = stack.enter_context(vacant_address())
        daemon = stack.enter_context(Daemon(listen=server))
        world = stack.enter_context(driving(sim, server))
        for outage in OUTAGES:
            for fault in (signal.SIGSTOP, signal.SIGKILL):
                time.sleep(2)
                eventually(lambda: world.command.throttle and abs(world.view.teacher.steering) > CORNER)
                struck = time.monotonic()
                daemon.process.send_signal(fault)
                figures[f"{fault.name} to throttle cut"].append(milliseconds_until(world, struck, False))
                time.sleep(outage)
                # A new daemon is back when it logs its address, which we see up to 20 ms late.
                if fault is signal.SIGKILL:
                    daemon = stack.enter_context(Daemon(listen=server))
                back = time.monotonic()
                daemon.process.send_signal(signal.SIGCONT)
                figures[f"return after {fault.name} to driving"].append(milliseconds_until(world, back, True))
    return figures


class SlowClient(Client):
    def predict(self, frame: Frame, speed: float | None = None) -> Prediction:
        time.sleep(5 * FRAME_SECONDS)
        return super().predict(frame, speed)


def slow_daemon(sim: str) -> dict[str, object]:
    with (
        Daemon() as daemon,
        SlowClient(daemon.address) as client,
        vacant_address() as address,
        stand_in_for(sim, address),
        closing(open_simulator(sim, address)) as link,
        closing(BackgroundPilot(client)) as pilot,
    ):
        end = time.monotonic() + SLOW_RUN
        loop = DriveLoop(link, pilot, Governor(link, throttle=0), should_stop=lambda: time.monotonic() > end)
        summary = summarise([loop.run(0)])
    return {name: summary[name] for name in ("frame_age_ms", "rate_hz", "skipped_frames")}


def main() -> None:
    for sim in STAND_INS:
        for name, times in outages(sim).items():
            print(f"{sim}: {name}: median {median(times):.0f} ms, worst {max(times):.0f} ms", flush=True)
        print(f"{sim}: answers five frames long: {json.dumps(slow_daemon(sim))}", flush=True)


if __name__ == "__main__":
    main()
