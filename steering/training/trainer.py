"""From logs to a model that has been checked."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from steering.drives import DriveLog, require_rows
from steering.errors import SteeringError
from steering.model import Model
from steering.training import metrics, recipe
from steering.training.augmentation import Warp
from steering.training.batches import Views
from steering.training.calibration import Calibration, calibrate
from steering.training.dataset import Dataset, Indexes, load_dataset
from steering.training.descent import Examples, History, descend
from steering.training.familiarity import learn_familiarity
from steering.training.layers import initial_layers
from steering.training.losses import ON_BINS
from steering.training.ridge import fit_ridge
from steering.training.settings import Settings
from steering.training.split import Split, split

MIN_FRAMES = 20
USUAL_FRAMES, USUAL_VIEWS = 4000, 260_000  # a log of four times the frames gets twice the views
SAMPLE_FRAMES = 2000  # enough for a mean, for the usual texture, and for a held-out loss
BATCHES_AHEAD = 4
RIDGE_VIEWS = 20_000

OnProgress = Callable[[str, float], None]  # the stage, and the share of it that is done


class UnsoundModel(SteeringError):
    """Training ended, but with a model that no car should be given."""


@dataclass(frozen=True)
class Trained:
    model: Model
    scores: metrics.Scores  # on the held-out frames
    notes: list[str]  # what was assumed, and what to record next
    doubt: str | None  # why the labels may not be this car's steering
    data: Dataset
    split: Split


def train(
    logs: Sequence[DriveLog],
    settings: Settings | None = None,
    *,
    start: Model | None = None,
    held_before: Set[bytes] = frozenset(),
    seen_before: Set[bytes] = frozenset(),
    on_progress: OnProgress = lambda stage, done: None,
) -> Trained:
    """`start` gives its recipe, layers and weights. `held_before` and `seen_before` are as in `split`."""
    settings = settings or Settings()
    if start and bool(start.wiring.bins) != (settings.loss in ON_BINS):  # its outputs decide the kind of loss
        settings = replace(settings, loss="cross-entropy" if start.wiring.bins else "squared")
    require_rows(logs)
    filled = [log for log in logs if log.rows]
    # One thread: more gain little on these sizes, and would make the result depend on the machine's cores.
    with threadpool_limits(1), np.errstate(all="ignore"):
        on_progress("Finding the horizon", 0)
        found = _calibrate(filled, settings, start)
        on_progress("Reading pictures", 0)
        spec = start.spec if start else recipe.choose_spec(filled, found.crop, settings)
        data = load_dataset(filled, spec, settings)
        parts = split(data, held_before, seen_before, settings.lead)
        _check_teachable(data, parts)
        rng = np.random.default_rng(settings.seed)
        model = replace(start or _untrained(data, parts, settings, rng), view=found.view, familiarity=None)
        model, history = _fit(model, data, parts, settings, filled[0], rng, on_progress)
        familiarity = learn_familiarity(
            *(data.reduced[_sample(rows)] for rows in (parts.train, parts.held_out))
        )
        about = {
            "logs": [log.name for log in filled],
            "frames": len(parts.train),
            "mean_steering": float(data.driven[parts.train].mean()),
            "full_lock": next((log.full_lock for log in filled if log.full_lock), None),
            "settings": asdict(settings),
            "loss": asdict(history),
        }
        model = replace(model, familiarity=familiarity, about=about)
        scores = metrics.score(model, data, parts.held_out)
    if fault := scores.fault():
        cause = f"In this log, {found.doubt}" if found.doubt else "Record more laps with steady steering"
        raise UnsoundModel(
            f"the model was not saved: {fault}. {cause}; `steering inspect` shows what it holds"
        )
    about["held_out"] = asdict(scores)
    if start:
        found.notes.append(
            "If the starting model learned from these logs too, the held-out error flatters it."
        )
    return Trained(model, scores, found.notes + scores.advice(), found.doubt, data, parts)


def _calibrate(logs: Sequence[DriveLog], settings: Settings, start: Model | None) -> Calibration:
    if start:
        horizon = start.view.horizon if settings.horizon is None else settings.horizon
        settings = replace(
            settings, horizon=horizon, gain=start.view.gain if settings.gain is None else settings.gain
        )
    return calibrate(logs, settings)


def _check_teachable(data: Dataset, parts: Split) -> None:
    if np.ptp(data.driven) == 0:
        raise UnsoundModel(
            f"every label is {data.driven[0]:g}, so a model would be constant; record a drive with turns, "
            "and check that the controller's steering is logged"
        )
    if len(parts.train) < MIN_FRAMES or not len(parts.held_out):
        raise UnsoundModel(
            f"only {len(parts.train)} different frames are left to train on and {len(parts.held_out)} to "
            f"check by, of {len(data.rows)}; record a longer drive"
        )


def _untrained(data: Dataset, parts: Split, settings: Settings, rng: np.random.Generator) -> Model:
    spec, wiring = data.spec, recipe.choose_wiring(data, settings)
    hidden = settings.hidden if settings.kind == "mlp" else ()
    layers = initial_layers(
        (spec.length + wiring.uses_speed, *hidden, wiring.outputs), wiring.activation, rng
    )
    return Model(spec, spec.vectors(data.reduced[_sample(parts.train)]).mean(axis=0), layers, wiring)


def _fit(
    model: Model,
    data: Dataset,
    parts: Split,
    settings: Settings,
    tally: DriveLog,
    rng: np.random.Generator,
    on_progress: OnProgress,
) -> tuple[Model, History]:
    speeds, paces = metrics.speeds_for(model, data), recipe.targets_pace(data, model.wiring)

    view_rng = rng.spawn(1)[0]  # its own, as views are made in another thread

    def examples(views: Views, count: int, size: int) -> Iterator[Examples]:
        for sources in np.array_split(views.order(count, view_rng), math.ceil(count / size)):
            batch = views.batch(sources, view_rng)
            inputs = model.wiring.inputs(model.centred(batch.views), speeds[batch.rows])
            yield inputs, np.column_stack([batch.steering, paces[batch.rows]])

    warp, frames = Warp(model.spec, model.view), len(parts.train)
    training = Views(data, parts.train, warp, settings, tally)
    on_progress("Training", 0)
    if len(model.layers) == 1:
        layer = fit_ridge(examples(training, max(frames, RIDGE_VIEWS), 1024), settings.ridge_penalty)
        return replace(model, layers=(layer,)), History()

    # Held-out frames are warped too, so that stopping early weighs recovery as well as error.
    checks = Views(data, _sample(parts.held_out), warp, replace(settings, mirror=False, relight=False), tally)
    inputs, targets = zip(*examples(checks, SAMPLE_FRAMES // 2, 250), strict=True)
    views_per_epoch = max(frames, USUAL_FRAMES)  # a short log is shown several times over in each
    epochs = settings.epochs or max(
        round(USUAL_VIEWS * math.sqrt(frames / USUAL_FRAMES) / views_per_epoch), 5
    )
    return descend(
        model,
        lambda: _made_ahead(examples(training, views_per_epoch, settings.batch_size)),
        epochs,
        math.ceil(views_per_epoch / settings.batch_size),
        (np.concatenate(inputs), np.concatenate(targets)),
        settings,
        rng,
        lambda done: on_progress("Training", done),
    )


def _made_ahead(batches: Iterator[Examples]) -> Iterator[Examples]:
    """A second core makes the next few batches while this one learns from the last."""
    with ThreadPoolExecutor(1) as thread:
        ahead = deque(thread.submit(next, batches, None) for _ in range(BATCHES_AHEAD))
        while batch := ahead.popleft().result():
            ahead.append(thread.submit(next, batches, None))
            yield batch


def _sample(rows: Indexes) -> Indexes:
    return metrics.spread_out(rows, SAMPLE_FRAMES)
