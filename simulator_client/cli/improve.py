import shutil
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from simulator_client.fleet import open_fleet
from simulator_client.improve import Improver, Plan
from simulator_client.simulators import open_simulator
from steering.cli import options, training_options
from steering.cli.progress import progress
from steering.errors import SteeringError
from steering.model_file import save_model


@click.command()
@click.option(
    "--sim", default="track", metavar="NAME", show_default=True, help="A simulator that has a teacher."
)
@training_options.out_and_start
@click.option(
    "--rounds",
    type=click.IntRange(0, 50),
    default=2,
    show_default=True,
    metavar="N",
    help="In which the model drives.",
)
@click.option(
    "--episodes",
    type=click.IntRange(1, 1000),
    default=16,
    show_default=True,
    metavar="N",
    help="In each round.",
)
@click.option("--cluster", metavar="ADDRESS", help="Run the episodes on this Dask scheduler.")
@training_options.settings
@options.as_json
def improve(
    sim: str,
    out: Path,
    force: bool,
    model: str | None,
    rounds: int,
    episodes: int,
    cluster: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Learn from a simulator's teacher by driving, and keep the round that drives best.

    If it is interrupted, run it again to go on from where it was.

    \b
    Example:
      steering improve --sim track --out car.safetensors
    """
    options.check_output(out, force)
    start = training_options.starting_model(model, given)
    with closing(open_simulator(sim)) as simulator:
        if not simulator.has_teacher or sim.startswith("replay:"):
            raise SteeringError(
                f"{sim} has no teacher to drive with; record with `steering drive --pilot human`, then train"
            )
        if simulator.teaches_pace:
            given |= {"learn_pace": True, "use_speed": True}
    plan = Plan(sim, training_options.settings_from(given), rounds, episodes)
    folder = out.with_name(f"{out.name}.progress")
    with progress() as update, open_fleet(cluster, simulator.lock_step) as fleet:
        best, kept, results = Improver(plan, start, folder, fleet, update).run()
    save_model(best, out)
    shutil.rmtree(folder)
    lines = [
        (
            each.name.replace("-", " ").capitalize(),
            f"{each.completed} of {each.episodes} completed, score {each.score:.1f}"
            + (f", {each.mean_offset:.2f} m off centre" if each.mean_offset is not None else "")
            + " (kept)" * (each is kept),
        )
        for each in results
    ]
    document = {
        "model": str(out),
        "model_id": best.id,
        "kept": kept.name,
        "rounds": list(map(asdict, results)),
    }
    options.show(document, [*lines, *training_options.model_lines(best), ("Saved", out)], as_json)
