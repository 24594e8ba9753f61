"""The options of every command that trains, and the lines that report on a model."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from steering.cli.options import FILE, Number, force, together
from steering.drives.log import DriveLog, all_skips
from steering.model import Model
from steering.model_file import load_model
from steering.training import Settings
from steering.training.losses import ON_ANGLE, ON_BINS
from steering.training.metrics import Scores
from steering.training.optimisers import OPTIMISERS


class Whole(click.ParamType):  # type: ignore[type-arg]  # generic only in newer Click
    """Several whole numbers in one word, such as 128,32 or 40x12."""

    name = "numbers"

    def __init__(self, separator: str, counts: range) -> None:
        self._separator, self._counts = separator, counts

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, ...]:
        parts = value.lower().split(self._separator)
        if len(parts) not in self._counts:
            self.fail(f"write it as {param.metavar if param else ''}.", param, ctx)
        return tuple(click.IntRange(1, 4096).convert(part, param, ctx) for part in parts)


def _option(name: str, text: str, **settings: Any) -> Any:
    """Unset options stay None, so that the defaults stand in Settings alone."""
    return click.option(name, default=None, help=text, **settings)


SHARE = Number(0, 1)
SHAPE_OPTIONS = ("kind", "learn_pace", "use_speed", "crop", "size", "hidden", "activation")

out_and_start = together(
    click.option("--out", type=FILE, required=True, help="The model file to write."),
    force,
    click.option("--model", metavar="MODEL", help="Start from this model instead of from nothing."),
)
settings = together(
    _option("--kind", "A network (the default), or ridge regression.", type=click.Choice(["mlp", "linear"])),
    _option("--seed", "The same seed and logs give the same model.", type=click.IntRange(0), metavar="N"),
    _option("--learn-pace", "Learn the driver's speed, or failing that throttle.", is_flag=True),
    _option("--use-speed", "Take the measured speed as an input.", is_flag=True),
    _option("--lead", "Steer this much early, to offset a car's lag.", type=Number(0, 2), metavar="SECONDS"),
    _option("--horizon", "Share of the picture above the horizon.", type=Number(-1, 0.9), metavar="SHARE"),
    _option("--crop", "Rows to keep, as shares of the height.", type=(SHARE, SHARE), metavar="TOP BOTTOM"),
    _option(
        "--gain", "Steering for a road displaced by a picture's width.", type=Number(-50, 50), metavar="GAIN"
    ),
    _option("--size", "What the model sees.", type=Whole("x", range(2, 3)), metavar="WIDTHxHEIGHT"),
    _option("--warp/--no-warp", "Teach recovery from shifted and turned views (on)."),
    _option("--mirror/--no-mirror", "Mirror views (on); turn off to keep to one side of a road."),
    _option("--hidden", "Widths of the hidden layers.", type=Whole(",", range(1, 9)), metavar="N,N"),
    _option(
        "--loss",
        "The last two (cross-entropy is the default) work over bins.",
        type=click.Choice([*ON_ANGLE, *ON_BINS]),
    ),
    _option("--activation", "Between layers (relu).", type=click.Choice(["relu", "sigmoid"])),
    _option("--dropout", "Share of hidden units dropped.", type=Number(0, 0.9), metavar="SHARE"),
    _option("--batch-norm", "Normalise batches while training.", is_flag=True),
    _option("--optimiser", "How to descend (adam).", type=click.Choice(list(OPTIMISERS))),
    _option("--learning-rate", "At its peak.", type=Number(0, min_open=True), metavar="RATE"),
    _option("--epochs", "Passes over the log, at most.", type=click.IntRange(1), metavar="N"),
)


def settings_from(given: dict[str, Any]) -> Settings:
    return Settings(**{name: value for name, value in given.items() if value is not None})


def starting_model(source: str | None, given: dict[str, Any]) -> Model | None:
    if source and (clash := next((name for name in SHAPE_OPTIONS if given[name]), None)):
        raise click.UsageError(f"--model keeps its own shape; leave out --{clash.replace('_', '-')}")
    return load_model(source) if source else None


def skipped_counts(logs: Sequence[DriveLog]) -> dict[str, int]:
    return {reason: skip.count for reason, skip in all_skips(logs).items()}


def skipped_lines(logs: Sequence[DriveLog]) -> Iterator[tuple[str, str]]:
    for reason, skip in all_skips(logs).items():
        yield "Skipped", f"{skip.count:,}: {reason} (first at {skip.example})"


def model_lines(model: Model) -> Iterator[tuple[str, str]]:
    spec, view, wiring = model.spec, model.view, model.wiring
    widths = [len(model.layers[0][0]), *(len(biases) for _, biases in model.layers)]
    kind = "linear" if len(model.layers) == 1 else "MLP"
    extras = ", takes the speed" * wiring.uses_speed + f", gives a {wiring.pace}" * bool(wiring.pace)
    yield "Model", f"{model.id}: {kind} {'-'.join(map(str, widths))}{extras}"
    top, bottom = (row / spec.camera[1] for row in spec.crop)
    yield (
        "Camera",
        "{}x{}, cropped from {:.2f} to {:.2f}, seen at {}x{}".format(*spec.camera, top, bottom, *spec.size),
    )
    if view.horizon is not None:
        yield "View", f"horizon {view.horizon:.2f}, gain {view.gain:.2f}"
    if model.about.get("full_lock"):
        yield "Full lock", f"{model.about['full_lock']} degrees"


def score_lines(scores: Scores) -> Iterator[tuple[str, str]]:
    baselines = f"always straight {scores.always_straight:.3f}, always the mean {scores.always_mean:.3f}"
    yield "Error", f"{scores.rmse:.3f} RMSE on {scores.frames:,.0f} frames; {baselines}"
    if scores.recovery is not None:
        yield "Recovery", f"steers back in {scores.recovery:.0%} of displaced views"


def held_out_scores(model: Model) -> Scores | None:
    """As training recorded them. A model made some other way has none."""
    try:
        figures: dict[str, Any] = {
            name: value and float(value) for name, value in model.about["held_out"].items()
        }
        return Scores(**figures)
    except (KeyError, TypeError, ValueError, AttributeError):
        return None
