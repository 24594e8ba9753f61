"""What happened in an episode, and in a run of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Self

import numpy as np

from simulator_client.governor import State
from simulator_client.step import Step

INTERVENTION_SECONDS = 6.0  # what NVIDIA's autonomy score charges for each intervention


@dataclass
class Episode:
    seed: int
    completed: bool = False
    departures: int = 0
    score: float = 0.0
    lap_times: tuple[float, ...] = ()
    hits: int = 0
    interventions: int = 0
    mean_offset: float | None = None  # m from the lane's centre, either side
    max_offset: float | None = None
    seconds: float = 0.0
    failsafe_seconds: float = 0.0
    crawl_seconds: float = 0.0
    frames: int = 0  # that the camera took
    answers: int = 0
    # Milliseconds to three digits -> how often: an endless run needs no more memory than a short one.
    latencies: Counter[str] = field(default_factory=Counter, repr=False)
    frame_ages: Counter[str] = field(default_factory=Counter, repr=False)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """From `vars(episode)` that has been through JSON."""
        tallies = {name: Counter(fields[name]) for name in ("latencies", "frame_ages")}
        fields = fields | tallies | {"lap_times": tuple(fields["lap_times"])}
        return cls(**fields)


class Scorecard:
    def __init__(self, seed: int, intervention_offset: float) -> None:
        self.episode = Episode(seed)
        self._intervention_offset = intervention_offset
        self._now: float | None = None
        self._offsets = 0
        self._astray = False

    def update(self, step: Step) -> None:
        episode, observation = self.episode, step.observation
        elapsed, self._now = 0.0 if self._now is None else step.now - self._now, step.now
        episode.seconds += elapsed
        episode.failsafe_seconds += elapsed * step.state.failsafe
        episode.crawl_seconds += elapsed * (step.state is State.CRAWLING)
        if step.decision:
            episode.answers += 1
            episode.frame_ages[f"{(step.now - step.decision.frame_time) * 1000:.3g}"] += 1
            if step.decision.latency is not None:
                episode.latencies[f"{step.decision.latency * 1000:.3g}"] += 1
        if not step.fresh:
            return
        progress = observation.progress
        episode.frames += 1 + observation.skipped
        episode.completed, episode.score = progress.completed, progress.score
        episode.departures, episode.hits = progress.departures, progress.hits
        episode.lap_times = progress.lap_times
        if observation.offset is not None:
            self._add_offset(abs(observation.offset))

    def _add_offset(self, offset: float) -> None:
        episode = self.episode
        self._offsets += 1
        mean = episode.mean_offset or 0.0
        episode.mean_offset = mean + (offset - mean) / self._offsets
        episode.max_offset = max(episode.max_offset or 0.0, offset)
        astray = offset > self._intervention_offset
        episode.interventions += astray and not self._astray
        self._astray = astray


def summarise(episodes: Sequence[Episode]) -> dict[str, Any]:
    """The document that `steering drive --json` prints."""
    seconds = sum(episode.seconds for episode in episodes)
    answers = sum(episode.answers for episode in episodes)
    measured = [episode for episode in episodes if episode.mean_offset is not None]
    lost_seconds = INTERVENTION_SECONDS * sum(episode.interventions for episode in episodes)
    return {
        "episodes": [
            {name: value for name, value in vars(episode).items() if not isinstance(value, Counter)}
            for episode in episodes
        ],
        "completed": sum(episode.completed for episode in episodes),
        "laps": sum(len(episode.lap_times) for episode in episodes),
        "departures": sum(episode.departures for episode in episodes),
        "hits": sum(episode.hits for episode in episodes),
        "mean_score": fmean(episode.score for episode in episodes) if episodes else None,
        "mean_offset": fmean(episode.mean_offset or 0 for episode in measured) if measured else None,
        "max_offset": max((episode.max_offset or 0 for episode in measured), default=None),
        "autonomy": max(1 - lost_seconds / seconds, 0.0) if measured and seconds else None,
        "latency_ms": _percentiles([episode.latencies for episode in episodes]),
        "frame_age_ms": _percentiles([episode.frame_ages for episode in episodes]),
        "rate_hz": answers / seconds if seconds else None,
        "skipped_frames": sum(episode.frames for episode in episodes) - answers,
        "seconds": seconds,
        "failsafe_seconds": sum(episode.failsafe_seconds for episode in episodes),
        "crawl_seconds": sum(episode.crawl_seconds for episode in episodes),
    }


def _percentiles(tallies: list[Counter[str]]) -> dict[str, float | None]:
    total: Counter[str] = Counter()
    for tally in tallies:
        total.update(tally)
    if not total:
        return dict.fromkeys(("p50", "p99", "max"))
    values, weights = [float(value) for value in total], list(total.values())
    figures = np.percentile(values, (50, 99, 100), weights=weights, method="inverted_cdf")
    return dict(zip(("p50", "p99", "max"), figures.tolist(), strict=True))
