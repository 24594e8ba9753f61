"""DAgger: the teacher drives first, then the model drives and the teacher says what it should have done."""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from simulator_client.disturbance import Troubles
from simulator_client.fleet import Fleet
from simulator_client.scoring import summarise
from simulator_client.trip import Trip
from steering.drives import read_logs
from steering.errors import SteeringError
from steering.files import read_json, write_atomically
from steering.model import Model
from steering.model_file import load_model, save_model
from steering.training import Settings, train

VERSION = 1
# Far from the seeds that people type, so that the tracks they test on are ones it has never seen.
FIRST_SEED, SEEDS_PER_RUN = 10_000_000, 100_000
LATER_EPOCHS = 8
TEACHER_TROUBLES = Troubles(wander=0.15)  # a teacher that never strays never shows the way back
MODEL_TROUBLES = Troubles(wander=0.1)


@dataclass(frozen=True)
class Plan:
    sim: str
    settings: Settings
    rounds: int  # of DAgger, after the teacher's own laps
    episodes: int  # recorded in each round; a quarter as many others score it


@dataclass(frozen=True)
class Round:
    name: str
    completed: int
    episodes: int
    score: float
    mean_offset: float | None

    @property
    def merit(self) -> tuple[float, ...]:
        return self.completed, round(self.score, 1), -round(self.mean_offset or 0, 1)


class Improver:
    """All progress is kept in `folder`, so a run that is cut off goes on from its last finished step."""

    def __init__(
        self,
        plan: Plan,
        start: Model | None,
        folder: Path,
        fleet: Fleet,
        on_progress: Callable[[str, float], None],
    ) -> None:
        self._plan, self._start, self._folder, self._fleet = plan, start, folder, fleet
        self._on_progress = on_progress
        self._first_seed = FIRST_SEED + plan.settings.seed * SEEDS_PER_RUN

    def run(self) -> tuple[Model, Round, list[Round]]:
        """The best model, its round, and every round."""
        self._claim_folder()
        scored = [(self._start, self._score("start", self._start))] if self._start else []
        driver = None
        for number in range(self._plan.rounds + 1):
            name = f"round-{number}"
            self._record(name, number, driver)
            driver = self._train(name, number, driver)
            scored.append((driver, self._score(name, driver)))
        # On a tie, the round that has seen more; but a starting model has to be beaten.
        best = max(scored[::-1], key=lambda pair: (pair[1].merit, pair[0] is self._start))
        return *best, [result for _, result in scored]

    def _claim_folder(self) -> None:
        run = {
            "version": VERSION,
            "start": self._start and self._start.id,
            **asdict(self._plan),
            "rounds": None,
        }
        text, path = json.dumps(run), self._folder / "plan.json"
        self._folder.mkdir(exist_ok=True)
        if not any(self._folder.glob("[!.]*")):
            write_atomically(path, text.encode())
        elif not path.exists() or read_json(path) != json.loads(text):
            raise SteeringError(
                f"{self._folder} holds another run; repeat that one's options, or delete the folder"
            )

    def _record(self, name: str, number: int, driver: Model | None) -> None:
        laps, unfinished = self._folder / name, self._folder / "unfinished"
        if laps.exists():
            return
        shutil.rmtree(unfinished, ignore_errors=True)
        plan = self._plan
        trip = Trip(
            plan.sim,
            pilot="model" if driver else "expert",
            troubles=MODEL_TROUBLES if driver else TEACHER_TROUBLES,
        )
        first = self._first_seed + (number + 1) * plan.episodes
        for done, _ in enumerate(
            self._fleet.drive(trip, range(first, first + plan.episodes), driver, unfinished), 1
        ):
            self._on_progress(
                f"Round {number}, the {'model' if driver else 'teacher'} drives", done / plan.episodes
            )
        unfinished.rename(laps)

    def _train(self, name: str, number: int, last: Model | None) -> Model:
        path = self._folder / f"{name}.safetensors"
        if not path.exists():
            logs = read_logs([self._folder / f"round-{each}" for each in range(number + 1)])
            settings = self._plan.settings
            if last:  # it knows most of this already
                settings = replace(settings, epochs=settings.epochs or LATER_EPOCHS)

            def report(_stage: str, done: float) -> None:
                self._on_progress(f"Round {number}, training", done)

            save_model(train(logs, settings, start=last or self._start, on_progress=report).model, path)
        return load_model(path)

    def _score(self, name: str, model: Model) -> Round:
        path = self._folder / f"{name}.json"
        if not path.exists():
            seeds, episodes = range(self._first_seed, self._first_seed + max(self._plan.episodes // 4, 1)), []
            for episode in self._fleet.drive(Trip(self._plan.sim, troubles=MODEL_TROUBLES), seeds, model):
                episodes.append(episode)
                self._on_progress(f"Scoring {name.replace('-', ' ')}", len(episodes) / len(seeds))
            total = summarise(episodes)
            result = Round(name, total["completed"], len(seeds), total["mean_score"], total["mean_offset"])
            write_atomically(path, json.dumps(asdict(result)).encode())
        return Round(**read_json(path))
