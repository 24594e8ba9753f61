"""Trains a candidate for a store, and promotes it only if it is better than the current model."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from steering.drives import DriveLog, Row
from steering.drives.recording import Moment, Recorder, read_recording
from steering.files import read_json, write_atomically
from steering.model import Model
from steering.model_file import load_model
from steering.store import Store
from steering.training import metrics
from steering.training.calibration import calibrate
from steering.training.dataset import load_dataset
from steering.training.settings import Settings
from steering.training.trainer import OnProgress, Trained, UnsoundModel, train

HELD_OUT, FRAMES = "held-out", "frames.json"  # in each version's folder
MIN_CHECKED_FRAMES = 200  # fewer cannot show whether the picture follows the labels
MIN_COMPARED_FRAMES = 25
MAX_OLD_FRAMES = 5000  # compared each time, spread over the store's history, so that nights do not slow

# Two fits to the same log differ by less than these.
WORSE_ERROR, BETTER_ERROR = 0.05, 0.02  # shares of the error of always steering straight
RECOVERY_MARGIN = 0.08
LEAST_BASELINE = 0.05  # so that on a straight road those shares are not mere noise
SCORE_MARGIN = 0.005  # share of a simulator's score


@dataclass(frozen=True)
class Laps:
    completed: int
    episodes: int
    score: float  # mean


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str
    version: int | None = None  # that is current now
    comparison: dict[str, dict[str, Any]] = field(default_factory=dict)  # test -> model -> its scores


def retrain(
    logs: Sequence[DriveLog],
    store: Store,
    settings: Settings | None = None,
    drive: Callable[[Model], Laps] | None = None,
    on_progress: OnProgress = lambda stage, done: None,
) -> Verdict:
    """`drive` tries a model in a simulator. A refused candidate leaves the store as it was."""
    settings = settings or Settings()
    with store.lock():  # from the start, so that the model to beat is the one that gets replaced
        held, seen = known_frames(store)
        try:
            trained = train(logs, settings, held_before=held, seen_before=seen, on_progress=on_progress)
        except UnsoundModel as error:
            return Verdict(False, str(error), store.current)
        digests, rows = trained.data.digests, trained.data.rows
        fresh = [index for index in trained.split.held_out.tolist() if digests[index] not in held]
        new_rows = [replace(rows[index], steering=float(trained.data.driven[index])) for index in fresh]
        on_progress("Comparing", 1)
        doubt = _doubt_about_new_frames(logs, trained, seen, store, settings)
        verdict = Verdict(False, doubt, store.current) if doubt else _judge(trained, new_rows, store, drive)
        if not verdict.promoted:
            return verdict

        def keep_frames(folder: Path) -> None:
            _copy_frames(new_rows, folder / HELD_OUT)
            lists = {"held_out": {digests[index] for index in fresh}, "seen": set(digests) - seen}
            texts = {name: sorted(digest.hex() for digest in members) for name, members in lists.items()}
            write_atomically(folder / FRAMES, json.dumps(texts).encode())

        record = {
            "reason": verdict.reason,
            "logs": [
                {"path": str(log.path.resolve()), "format": log.format, "frames": len(log.rows)}
                for log in logs
            ],
            "settings": asdict(settings),
            "full_lock": trained.model.about["full_lock"],
            "comparison": verdict.comparison,
        }
        return replace(verdict, version=store.add(trained.model, record, keep_frames))


def _doubt_about_new_frames(
    logs: Sequence[DriveLog], trained: Trained, seen: set[bytes], store: Store, settings: Settings
) -> str | None:
    """Each log's new frames are checked alone: among good ones, bad labels would pass unseen."""
    usual_gain = load_model(store.current_model_file()).view.gain if store.current else 1.0
    is_new = {
        id(row)
        for row, digest in zip(trained.data.rows, trained.data.digests, strict=True)
        if digest not in seen
    }
    for log in logs:
        rows = [row for row in log.rows if id(row) in is_new]
        if len(rows) >= MIN_CHECKED_FRAMES:
            found = calibrate([replace(log, rows=rows)], settings)
            if found.doubt and found.view.gain * usual_gain <= 0:
                return f"in {log.path}, {found.doubt}; leave it out, or give --gain if its labels are right"
    return None


def _judge(
    trained: Trained, new_rows: list[Row], store: Store, drive: Callable[[Model], Laps] | None
) -> Verdict:
    candidate, version = trained.model, store.current
    if version is None:
        return Verdict(True, "the first sound model in the store")
    current = load_model(store.model_file(version))
    if not current.spec.fits(*candidate.spec.camera):
        return Verdict(
            False, "the logs are from a camera of another shape; give it a store of its own", version
        )
    if same := [
        each
        for each in store.versions()
        if each != version and store.record(each)["model_id"] == candidate.id
    ]:
        return Verdict(
            False, f"it is version {same[0]} again, which was set aside; promote that to use it", version
        )

    comparison: dict[str, dict[str, Any]] = {}
    faults: list[str] = []
    gains: list[str] = []
    for name, rows in (("old drives", _old_rows(store)), ("new drives", new_rows)):
        if len(rows) >= MIN_COMPARED_FRAMES:
            before, after = (_score(model, rows) for model in (current, candidate))
            comparison[name] = {"current": asdict(before), "candidate": asdict(after)}
            change = (after.rmse - before.rmse) / max(before.always_straight, LEAST_BASELINE)
            if change > WORSE_ERROR or change < -BETTER_ERROR:
                (faults if change > 0 else gains).append(
                    f"error on {name} {before.rmse:.3f} to {after.rmse:.3f}"
                )
            was, now = before.recovery or 0, after.recovery or 0
            # Each is scored against its own gain, so among good scores a higher one means nothing.
            if abs(min(now, metrics.GOOD_RECOVERY) - min(was, metrics.GOOD_RECOVERY)) > RECOVERY_MARGIN:
                (faults if now < was else gains).append(f"recovery on {name} {was:.0%} to {now:.0%}")
    if drive and not faults:
        old, new = drive(current), drive(candidate)
        comparison["driving"] = {"current": asdict(old), "candidate": asdict(new)}
        if new.completed != old.completed:
            words = f"episodes completed {old.completed} to {new.completed} of {new.episodes}"
            (faults if new.completed < old.completed else gains).append(words)
        elif abs(new.score - old.score) > SCORE_MARGIN * abs(old.score):
            (faults if new.score < old.score else gains).append(f"score {old.score:.1f} to {new.score:.1f}")
    if faults:
        return Verdict(False, f"worse: {'; '.join(faults)}", version, comparison)
    if not gains:
        return Verdict(False, "no better than the current model", version, comparison)
    return Verdict(True, f"better: {'; '.join(gains)}", version, comparison)


def _score(model: Model, rows: list[Row]) -> metrics.Scores:
    """The rows may come from cameras of several sizes, and a log holds one, so each folder is a log."""
    by_folder: dict[str, DriveLog] = {}
    for row in rows:
        by_folder.setdefault(_folder_of(row), DriveLog(Path(row.source), "steering")).rows.append(
            replace(row)
        )
    data = load_dataset(list(by_folder.values()), model.spec, Settings(smooth=False))
    return metrics.score(model, data, np.arange(len(data.rows)))


def _folder_of(row: Row) -> str:
    return os.path.dirname(row.image)


def known_frames(store: Store) -> tuple[set[bytes], set[bytes]]:
    """The frames that are held out for good; and all those that were in any promoted model's logs."""
    lists = [read_json(store.version_folder(version) / FRAMES) for version in store.versions()]
    held, seen = (
        {bytes.fromhex(text) for each in lists for text in each[name]} for name in ("held_out", "seen")
    )
    return held, seen


def _old_rows(store: Store) -> list[Row]:
    rows = [
        row for each in store.versions() for row in read_recording(store.version_folder(each) / HELD_OUT).rows
    ]
    return [rows[index] for index in metrics.spread_out(np.arange(len(rows)), MAX_OLD_FRAMES)]


def _copy_frames(rows: list[Row], folder: Path) -> None:
    """As a recording, with one drive for each folder that they came from."""
    for _, group in groupby(rows, _folder_of):
        with closing(Recorder(folder)) as recorder:
            for row in group:
                moment = Moment(row.time or 0.0, "expert", (row.steering, 0.0, 0.0), row.speed, row.steering)
                recorder.add(Path(row.image).read_bytes(), moment)
