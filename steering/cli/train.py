from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from steering import training
from steering.cli import options, training_options
from steering.cli.progress import progress
from steering.drives import read_logs
from steering.model_file import save_model


@click.command()
@options.logs
@training_options.out_and_start
@training_options.settings
@options.as_json
def train(
    logs: tuple[str, ...],
    full_lock: float | None,
    out: Path,
    force: bool,
    model: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Fit a model to Udacity, Donkey, Chen, CSV or steering logs.

    The horizon, crop and gain are found from the logs unless you give them.

    \b
    Example:
      steering train my-log --out car.safetensors
    """
    options.check_output(out, force)
    settings, start = training_options.settings_from(given), training_options.starting_model(model, given)
    drives = read_logs(logs, full_lock, start.about.get("full_lock") if start else None)
    with progress() as update:
        trained = training.train(drives, settings, start=start, on_progress=update)
    save_model(trained.model, out)
    frames, used = len(trained.data.rows), len(trained.split.train)
    document = {
        "model": str(out),
        "model_id": trained.model.id,
        "frames": frames,
        "trained_on": used,
        "skipped": training_options.skipped_counts(drives),
        **trained.model.description(),
        "held_out": asdict(trained.scores),
        "notes": trained.notes,
    }
    lines = [
        ("Frames", f"{frames:,}: {used:,} to train on, {trained.scores.frames:,} held out"),
        *training_options.skipped_lines(drives),
        *training_options.model_lines(trained.model),
        *training_options.score_lines(trained.scores),
        *(("Note", note) for note in trained.notes),
        ("Saved", out),
    ]
    options.show(document, lines, as_json)
