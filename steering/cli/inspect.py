from collections.abc import Iterator
from pathlib import Path

import click

from steering.cli import options, training_options
from steering.drives import read_logs
from steering.drives.summary import Summary, summarise
from steering.model_file import load_model, model_path

BAR_WIDTH = 40


@click.command()
@click.argument("paths", metavar="LOG... | MODEL", nargs=-1, required=True)
@options.full_lock
@options.as_json
def inspect(paths: tuple[str, ...], full_lock: float | None, as_json: bool) -> None:
    """Show what logs, or a model, hold.

    \b
    Example:
      steering inspect my-log
      steering inspect car.safetensors
    """
    if len(paths) == 1 and not Path(paths[0]).is_dir() and _is_model(model_path(paths[0])):
        model = load_model(paths[0])
        about = {name: value for name, value in model.about.items() if name != "loss"}
        lines = list(training_options.model_lines(model))
        if scores := training_options.held_out_scores(model):
            lines.append(("Trained on", f"{about.get('frames')} frames of {about.get('logs')}"))
            lines += training_options.score_lines(scores)
        options.show({**about, "model_id": model.id, **model.description()}, lines, as_json)
    else:
        logs = read_logs(paths, full_lock)
        summary = summarise(logs)
        options.show(summary, [*_log_lines(summary), *training_options.skipped_lines(logs)], as_json)


def _is_model(path: Path) -> bool:
    if path.suffix == ".safetensors" or not path.is_file():
        return path.suffix == ".safetensors"
    with path.open("rb") as file:
        return file.read(9)[5:] == b"\0\0\0{"  # a small 64-bit length, then the header


def _log_lines(summary: Summary) -> Iterator[tuple[str, str]]:
    yield "Format", ", ".join(summary["formats"])
    sizes = ", ".join(f"{width}x{height}" for width, height in summary["image_sizes"])
    sides = f", {summary['side_cameras']:,} with side cameras" * bool(summary["side_cameras"])
    yield "Frames", f"{summary['frames']:,} at {sizes}{sides}"
    rate = f"{summary['rate_hz']:.1f} frames/s" if summary["rate_hz"] else "with no usable times"
    yield "Drives", f"{summary['drives']}, {rate}"
    if summary["full_lock"]:
        yield "Full lock", f"{summary['full_lock']:g} degrees"
    spread = "mean {mean:+.3f}, spread {std:.3f}, from {min:+.2f} to {max:+.2f}".format_map(
        summary["steering"]
    )
    yield "Steering", f"{spread}; {summary['straight']:.0%} exactly straight"
    edges, counts = summary["histogram"]["edges"], summary["histogram"]["counts"]
    for low, high, count in zip(edges, edges[1:], counts, strict=False):
        bar = "#" * -(-count * BAR_WIDTH // max(*counts, 1))
        yield "", f"{round((low + high) / 2, 2) + 0:+.2f} {count:>7,} {bar}".rstrip()
    for warning in summary["warnings"]:
        yield "Warning", warning
