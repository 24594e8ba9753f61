"""One self-contained page about a model and a log."""

import base64
import io
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imsave

from steering.explanation import explain
from steering.features import Floats
from steering.frames import to_image_file, to_rgb
from steering.model import Model
from steering.training import metrics
from steering.training.dataset import Dataset

DRIVEN, PREDICTED = "#9aa5b1", "#d9640a"
CLOSE_UP = 400  # frames
MOST_POINTS = 2500  # in a chart of the whole log; more would only be drawn on top of each other
WORST_FRAMES, WORST_APART = 8, 40  # frames: neighbours would show the same mistake again
SAMPLE = 300  # frames behind the mean image and the pixels that matter


def render_report(model: Model, data: Dataset, logs: Sequence[str], facts: Sequence[tuple[str, str]]) -> str:
    rows = np.arange(len(data.rows))
    predicted, sample = metrics.predict_rows(model, data, rows), metrics.spread_out(rows, SAMPLE)
    speeds = metrics.speeds_for(model, data)
    pushes = [np.abs(explain(model, data.reduced[row], float(speeds[row])).push) for row in sample]
    template = files("steering.training").joinpath("report.html").read_text(encoding="utf-8")
    page: jinja2.Template = jinja2.Template(template, autoescape=True)
    return page.render(
        model_id=model.id,
        logs=logs,
        facts=facts,
        steering=_steering_chart(data.driven, predicted),
        loss=_loss_chart(model.about.get("loss", {})),
        mean_image=_tile(data.reduced[sample].mean(axis=0), "gray"),
        pixels=_tile(np.mean(pushes, axis=0), "inferno"),
        worst=_worst_frames(data, predicted),
    )


def _steering_chart(driven: Floats, predicted: Floats) -> str:
    figure = Figure((10, 4.6), layout="constrained")
    middle = max(len(driven) - CLOSE_UP, 0) // 2
    whole = len(driven) // MOST_POINTS + 1
    panels = (("The whole log", 0, len(driven), whole), ("Close up", middle, middle + CLOSE_UP, 1))
    for axes, (title, start, end, stride) in zip(figure.subplots(2), panels, strict=True):
        frames = np.arange(len(driven))[start:end:stride]
        axes.plot(frames, driven[frames], color=DRIVEN, linewidth=1, label="driven")
        axes.plot(frames, predicted[frames], color=PREDICTED, linewidth=1, label="predicted")
        axes.set_title(title, loc="left", fontsize=10)
        _finish(axes, "frame" if stride == 1 and title == "Close up" else "", "steering (right is +)")
    figure.legend(*axes.get_legend_handles_labels(), loc="upper right", ncols=2, frameon=False)
    return _svg(figure)


def _loss_chart(loss: dict[str, list[float]]) -> str | None:
    if not loss.get("training"):
        return None
    figure = Figure((10, 2.6), layout="constrained")
    axes, epochs = figure.subplots(), range(1, len(loss["training"]) + 1)
    axes.plot(epochs, loss["training"], color=DRIVEN, label="training views")
    axes.plot(epochs, loss["held_out"], color=PREDICTED, label="held-out views")
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False)
    _finish(axes, "epoch", "loss")
    return _svg(figure)


def _finish(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.margins(x=0)
    axes.spines[["top", "right"]].set_visible(False)


def _worst_frames(data: Dataset, predicted: Floats) -> list[dict[str, object]]:
    errors = np.abs(predicted - data.driven)
    worst: list[dict[str, object]] = []
    while len(worst) < WORST_FRAMES and errors.max() >= 0:
        index = int(errors.argmax())
        errors[max(index - WORST_APART, 0) : index + WORST_APART] = -1
        path = Path(data.rows[index].image)
        picture = to_rgb(path.read_bytes())
        step = picture.shape[1] // 640 + 1  # a page of full-size frames would weigh megabytes
        source = _embedded(to_image_file(picture[::step, ::step])[0], "jpeg")
        worst.append(
            {"name": path.name, "source": source, "driven": data.driven[index], "predicted": predicted[index]}
        )
    return worst


def _tile(values: Floats, colours: str) -> str:
    imsave(file := io.BytesIO(), values, cmap=colours, format="png")
    return _embedded(file.getvalue(), "png")


def _svg(figure: Figure) -> str:
    figure.savefig(file := io.BytesIO(), format="svg")
    return _embedded(file.getvalue(), "svg+xml")


def _embedded(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
