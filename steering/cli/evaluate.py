from dataclasses import asdict
from pathlib import Path

import click
import numpy as np

from steering.cli import options, training_options
from steering.drives import read_logs
from steering.files import write_atomically
from steering.model_file import load_model
from steering.training import Settings, metrics
from steering.training.dataset import load_dataset


@click.command()
@options.logs
@click.option("--model", metavar="MODEL", required=True, help=options.MODEL_HELP)
@click.option(
    "--report", type=options.FILE, help="Also write a page of charts and pictures, as one HTML file."
)
@options.force
@options.as_json
def evaluate(
    logs: tuple[str, ...],
    full_lock: float | None,
    model: str,
    report: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Score a model on every frame of some logs. For a fair score, use logs that it has not trained on.

    \b
    Example:
      steering evaluate other-log --model car.safetensors --report report.html
    """
    options.check_output(report, force)
    loaded = load_model(model)
    drives = read_logs(logs, full_lock, loaded.about.get("full_lock"))
    lead = loaded.about.get("settings", {}).get("lead", 0.0)  # it was asked to steer this much early
    data = load_dataset(drives, loaded.spec, Settings(lead=lead, smooth=False))
    scores = metrics.score(loaded, data, np.arange(len(data.rows)))
    notes = scores.advice()
    if {log.name for log in drives} & set(loaded.about.get("logs", ())):
        notes.insert(0, "It was trained on a log of this name, so this error may flatter it.")
    lines = [
        *training_options.model_lines(loaded),
        *training_options.skipped_lines(drives),
        *training_options.score_lines(scores),
        ("Unfamiliar", f"{scores.unfamiliar:.1%} of the frames"),
        *(("Note", note) for note in notes),
    ]
    if report:
        from steering.training.report import render_report  # Matplotlib takes longer than all the rest

        write_atomically(report, render_report(loaded, data, list(logs), lines).encode(errors="replace"))
        lines.append(("Report", str(report)))
    document = {
        "model_id": loaded.id,
        **asdict(scores),
        "skipped": training_options.skipped_counts(drives),
        "notes": notes,
    }
    options.show(document, lines, as_json)
