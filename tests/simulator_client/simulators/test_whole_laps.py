"""Record, train, serve and drive through each stand-in, with the real command."""

import json
import signal
import subprocess
from contextlib import closing, contextmanager

import pytest

from simulator_client.governor import Governor
from simulator_client.loop import DriveLoop
from simulator_client.recording import Recording
from simulator_client.simulators import open_simulator
from simulator_client.simulators.track import Camera
from tests.support.daemon import STEERING, Daemon, eventually, run
from tests.support.donkey_stand_in import DonkeyStandIn
from tests.support.stand_in import Person, vacant_address
from tests.support.udacity_stand_in import UdacityStandIn

STAND_INS = {"udacity": UdacityStandIn, "donkey": DonkeyStandIn}
SPEEDS = {"udacity": 8, "donkey": 1}  # the same pace, as Donkey's speeds are divided by 8


def record(sim, folder, comma):
    with (
        vacant_address() as address,
        STAND_INS[sim](address, comma).start() as stand_in,
        closing(open_simulator(sim, address)) as link,
        closing(Recording(folder, link)) as recording,
    ):
        world = stand_in.world
        loop = DriveLoop(link, Person(world), Governor(link, SPEEDS[sim]), watchers=[recording])
        loop.should_stop = lambda: world.laps > 0.6
        loop.run(0)


@contextmanager
def driving(sim, address, *arguments):
    command = [*STEERING, "drive", "--sim", sim, "--sim-address", address, "--json", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as client:
        try:
            yield client
        finally:
            client.kill()


def drive_a_lap(sim, server, comma, simulator_first):
    quits = {"laps": 1} if sim == "udacity" else {}
    with vacant_address() as address, STAND_INS[sim](address, comma, **quits) as stand_in:
        if simulator_first:
            stand_in.start()
        with driving(sim, address, "--server", server, "--episodes", 1, "--speed", SPEEDS[sim]) as client:
            if not simulator_first:
                assert any("Waiting for the" in line for line in client.stderr)
                stand_in.start()
            output, errors = client.communicate(timeout=240)
    assert client.returncode == 0, errors
    return json.loads(output), stand_in.world


@pytest.mark.parametrize(
    ("sim", "comma", "simulator_first"), [("udacity", True, True), ("donkey", False, False)]
)
def test_a_model_trained_through_the_link_drives_a_whole_lap(tmp_path, sim, comma, simulator_first):
    record(sim, tmp_path / "log", not comma)
    # Training measures the gain against the clock, which the stand-in outruns.
    run("train", tmp_path / "log", "--out", tmp_path / "car.safetensors", "--gain", 2.5)
    with Daemon("--model", tmp_path / "car.safetensors") as daemon:
        summary, world = drive_a_lap(sim, daemon.address, comma, simulator_first)
    assert (world.laps >= 1, world.departures) == (True, 0)
    assert (summary["laps"], summary["hits"]) == (int(sim == "donkey"), 0)


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX signals")
@pytest.mark.parametrize("sim", STAND_INS)
def test_the_car_stops_without_its_daemon_drives_on_with_it_and_stops_on_ctrl_c(sim):
    with (
        vacant_address() as address,
        vacant_address() as server,
        STAND_INS[sim](address, camera=Camera()).start() as stand_in,  # the bundled model's camera
        Daemon(listen=server) as daemon,
        driving(sim, address, "--server", server, "--throttle", 0.1) as client,
    ):

        def throttle_becomes(throttle):
            eventually(lambda: stand_in.world.command.throttle == throttle)

        throttle_becomes(0.1)
        daemon.process.send_signal(signal.SIGSTOP)
        throttle_becomes(0)
        daemon.process.send_signal(signal.SIGCONT)
        throttle_becomes(0.1)
        daemon.process.kill()
        daemon.process.wait()
        throttle_becomes(0)
        with Daemon(listen=server):
            throttle_becomes(0.1)
            client.send_signal(signal.SIGINT)
            output, _ = client.communicate(timeout=60)
        throttle_becomes(0)
    assert sum(episode["failsafe_seconds"] for episode in json.loads(output)["episodes"]) > 0
    assert stand_in.world.command.brake == (sim == "donkey")
