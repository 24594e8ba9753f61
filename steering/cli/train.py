from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from steering import training
from steering.cli import options, training_options
from steering.cli.progress import progress
from steering.drives import read_logs
from steering.drives.log import all_skips
from steering.model_file import load_model, save_model

# A model that training starts from has settled these already.
SHAPE_OPTIONS = ("kind", "learn_pace", "use_speed", "crop", "size", "hidden", "activation")


@click.command()
@options.logs
@click.option("--out", type=options.FILE, required=True, help="The model file to write.")
@options.force
@click.option("--model", metavar="MODEL", help="Start from this model instead of from nothing.")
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
    if model and (clash := next((name for name in SHAPE_OPTIONS if given[name]), None)):
        raise click.UsageError(f"--model keeps its own shape; leave out --{clash.replace('_', '-')}")
    settings, start = training_options.settings_from(given), load_model(model) if model else None
    drives = read_logs(logs, full_lock)
    with progress() as update:
        trained = training.train(drives, settings, start=start, on_progress=update)
    save_model(trained.model, out)
    frames, used = len(trained.data.rows), len(trained.split.train)
    document = {
        "model": str(out),
        "model_id": trained.model.id,
        "frames": frames,
        "trained_on": used,
        "skipped": {reason: skip.count for reason, skip in all_skips(drives).items()},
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
