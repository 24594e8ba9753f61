import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, Unpack

import click

from simulator_client.cli.summary import live_line, summary_lines
from simulator_client.disturbance import Troubles
from simulator_client.fleet import open_fleet
from simulator_client.governor import DEADLINE
from simulator_client.loop import DriveLoop
from simulator_client.own_daemon import own_daemon
from simulator_client.scoring import Episode, summarise
from simulator_client.step import Step
from simulator_client.trip import Trip
from steering.cli import options
from steering.cli.connect import SecurityOptions, connect
from steering.cli.options import Number
from steering.cli.progress import progress
from steering.errors import SteeringError
from steering.model_file import BUNDLED, load_model

SIMULATORS = "track, car-racing, udacity, donkey, replay:PATH or package.module:Class"

Update = Callable[[str, float], None]


@click.command()
@click.option("--sim", default="track", metavar="NAME", show_default=True, help=f"{SIMULATORS}.")
@click.option("--sim-address", metavar="HOST:PORT", help="Where udacity dials us, or where we dial donkey.")
@click.option("--scene", metavar="NAME", help="The Donkey scene to load.")
@click.option("--model", metavar="MODEL", help=f"{options.MODEL_HELP} [default: the simulator's]")
@click.option("--server", metavar="HOST:PORT", help="Use this daemon instead of starting one.")
@click.option("--pilot", type=click.Choice(["model", "expert", "human"]), default="model", show_default=True)
@click.option(
    "--episodes",
    type=click.IntRange(1),
    metavar="N",
    help="[default: 1; endless for udacity, donkey, --view]",
)
@click.option("--duration", type=Number(0, min_open=True), metavar="SECONDS", help="Stop after this long.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Episode i uses seed + i.")
@click.option("--speed", type=Number(0), metavar="M/S", help="Hold this speed.")
@click.option("--throttle", type=Number(0, 1), metavar="SHARE", help="Hold this throttle.")
@click.option(
    "--deadline",
    type=Number(1),
    default=DEADLINE * 1000,
    metavar="MS",
    show_default=True,
    help="Stop the car after this long with no answer.",
)
@click.option("--lag", type=Number(0), default=0.0, metavar="MS", help="Delay every command.")
@click.option("--frame-loss", type=Number(0, 1), default=0.0, metavar="SHARE", help="Lose frames at random.")
@click.option(
    "--jerk-every", type=Number(0), default=0.0, metavar="SECONDS", help="Jerk the wheel this often."
)
@click.option("--record", type=options.FOLDER, metavar="DIR", help="Add the drives to this recording.")
@click.option("--video", type=options.FILE, help="Save a film: .mp4, .avi or .gif.")
@options.force
@click.option("--view", is_flag=True, help="Watch, and take the wheel, in a browser.")
@options.security
@options.as_json
def drive(
    sim: str,
    sim_address: str | None,
    scene: str | None,
    model: str | None,
    server: str | None,
    pilot: Literal["model", "expert", "human"],
    episodes: int | None,
    duration: float | None,
    seed: int,
    speed: float | None,
    throttle: float | None,
    deadline: float,
    lag: float,
    frame_loss: float,
    jerk_every: float,
    record: Path | None,
    video: Path | None,
    force: bool,
    view: bool,
    as_json: bool,
    **security: Unpack[SecurityOptions],
) -> None:
    """Drive a simulator through the daemon, and sum up how it went. Ctrl-C stops the car.

    \b
    Example:
      steering drive
      steering drive --pilot expert --episodes 5 --record laps
      steering drive --sim donkey --model car.safetensors --view
    """
    if model and server:
        raise click.UsageError("give --model or --server, not both")
    if speed is not None and throttle is not None:
        raise click.UsageError("give --speed or --throttle, not both")
    if pilot != "model" and (model or server):
        raise click.UsageError(f"--pilot {pilot} uses no model; leave out --model and --server")
    options.check_output(video, force)
    view = view or pilot == "human"
    troubles = Troubles(lag / 1000, frame_loss, jerk_every)
    folder = str(record) if record else None
    trip = Trip(
        sim, sim_address, scene, pilot, server, security, speed, throttle, deadline / 1000, troubles, folder
    )
    results: list[Episode] = []
    with ExitStack() as stack:
        simulator = stack.enter_context(closing(trip.open_simulator()))
        explain = None
        if pilot == "model":
            if not server:
                trip = replace(
                    trip, server=stack.enter_context(own_daemon(_model_for(sim, model))), security={}
                )
            onlooker = stack.enter_context(connect(str(trip.server), trip.security))
            onlooker.status()  # a daemon that is not there is an error now, and a failsafe only later
            explain = partial(onlooker.explain, timeout=deadline / 2000)
        endless = episodes is None and (simulator.endless or view)
        seeds = range(seed, seed + (episodes or (sys.maxsize if endless else 1)))
        update = stack.enter_context(progress())
        if simulator.lock_step and len(seeds) > 1 and not (view or video or duration or endless):
            _drive_on_all_cores(trip, seeds, results, update)
        else:
            loop = stack.enter_context(trip.loop(simulator, real_time=view))
            if video:
                from simulator_client.film import Film

                loop.watchers.append(stack.enter_context(closing(Film(video, explain, simulator.overhead))))
            if view:
                from simulator_client.cockpit import Cockpit

                cockpit = stack.enter_context(closing(Cockpit(loop, explain)))
                click.echo(f"Cockpit: {cockpit.address}", err=True)
            _drive_in_turn(loop, seeds, duration, results, update)
    summary = summarise(results)
    options.show(summary, summary_lines(summary, simulator), as_json)


def _model_for(sim: str, model: str | None) -> str:
    if not model and sim not in BUNDLED:
        log = sim.removeprefix("replay:") if sim.startswith("replay:") else "LOG"
        raise SteeringError(
            f"there is no bundled model for the camera of {sim}. Train one from a log of it, "
            f"then add --model car.safetensors:\n  steering train {log} --out car.safetensors\n"
            f"To record a log: steering drive --sim {sim} --pilot human --record LOG"
        )
    load_model(model or sim)  # so that a bad file is reported here, once
    return model or sim


def _drive_on_all_cores(trip: Trip, seeds: range, results: list[Episode], update: Update) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    update("Driving", 0)
    with suppress(KeyboardInterrupt), open_fleet() as fleet:
        for episode in fleet.drive(trip, seeds):
            results.append(episode)
            completed = sum(each.completed for each in results)
            update(f"Driving: {completed} of {len(results)} completed", len(results) / len(seeds))


def _drive_in_turn(
    loop: DriveLoop, seeds: range, duration: float | None, results: list[Episode], update: Update
) -> None:
    """Ctrl-C only asks the loop to end, so that it cannot land between a command and the stop."""
    stop, end, shown = threading.Event(), time.monotonic() + (duration or float("inf")), 0.0

    def ask_to_stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second Ctrl-C does not wait
        stop.set()

    def show(step: Step) -> None:
        nonlocal shown
        if time.monotonic() - shown > 0.1:
            shown = time.monotonic()
            update(f"Driving: episode {len(results) + 1}, {live_line(step)}", len(results) / len(seeds))

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):  # the last two: the terminal has gone
        number = getattr(signal, name, None)
        if number and not (name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN):  # as by nohup
            signal.signal(number, ask_to_stop)
    loop.watchers.append(show)
    loop.should_stop = lambda: stop.is_set() or time.monotonic() > end
    for seed in seeds:
        episode = loop.run(seed)
        results += [episode] if episode.frames else []
        if loop.should_stop():
            return
