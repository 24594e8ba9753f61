from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from simulator_client.fleet import open_fleet
from simulator_client.scoring import summarise
from simulator_client.simulators import open_simulator
from simulator_client.trip import Trip
from steering.cli import options, training_options
from steering.cli.progress import progress
from steering.drives import read_logs
from steering.errors import SteeringError
from steering.model import Model
from steering.store import Store
from steering.training import promotion

FIRST_SEED = 9_000_000  # far from those that people record with, and below those of `improve`


@click.command()
@options.logs
@options.store
@click.option("--sim", metavar="NAME", help="Also compare the two models by driving this simulator.")
@click.option(
    "--episodes",
    type=click.IntRange(1, 1000),
    default=10,
    show_default=True,
    metavar="N",
    help="For each model, with --sim.",
)
@training_options.settings
@options.as_json
def retrain(
    logs: tuple[str, ...],
    full_lock: float | None,
    store: Path,
    sim: str | None,
    episodes: int,
    as_json: bool,
    **given: Any,
) -> None:
    """Train on the logs, and promote the model if it beats the store's current one.

    Name the old logs as well as the new: the model learns only from those named. Declining is no error.

    \b
    Example:
      steering retrain logs --store fleet
    """
    if sim:
        with closing(open_simulator(sim)) as simulator:
            if not simulator.lock_step:
                raise SteeringError(
                    f"{sim} cannot repeat a drive, so it cannot compare two models; leave out --sim"
                )

    def drive(model: Model) -> promotion.Laps:
        with open_fleet() as fleet:
            total = summarise(
                list(fleet.drive(Trip(str(sim)), range(FIRST_SEED, FIRST_SEED + episodes), model))
            )
        return promotion.Laps(total["completed"], episodes, total["mean_score"])

    opened, settings = Store(store), training_options.settings_from(given)
    drives = read_logs(
        logs, full_lock, opened.record(opened.current)["full_lock"] if opened.current else None
    )
    with progress() as update:
        verdict = promotion.retrain(drives, opened, settings, drive if sim else None, update)
    document = asdict(verdict) | {"skipped": training_options.skipped_counts(drives)}
    options.show(document, [*training_options.skipped_lines(drives), *_lines(verdict)], as_json)


def _lines(verdict: promotion.Verdict) -> Iterator[tuple[str, str]]:
    for test, models in verdict.comparison.items():
        for label, (name, scores) in zip((test.capitalize(), ""), models.items(), strict=True):
            if test == "driving":
                figures = "{completed} of {episodes} completed, score {score:.1f}".format_map(scores)
            else:
                figures = "error {rmse:.3f} on {frames:,} frames".format_map(scores)
                figures += "" if scores["recovery"] is None else f", recovery {scores['recovery']:.0%}"
            yield label, f"{name + ':':<11}{figures}"
    yield "Promoted" if verdict.promoted else "Not promoted", verdict.reason
    yield "Current", f"version {verdict.version}" if verdict.version else "none yet"
