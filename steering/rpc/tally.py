"""What one worker has done, as status and metrics report it."""

import os
import time
from bisect import bisect_left
from collections import Counter

from steering.v1 import steering_pb2 as pb

COUNTS = {
    "frames": "Frames answered with a prediction",
    "skipped": "Frames dropped for a newer one",
    "errors": "Frames answered with an error",
    "unfamiliar": "Predictions on an unfamiliar or blank frame",
    "refusals": "Calls turned away for a wrong token or a limit",
    "reloads": "Models swapped in",
    "reload_failures": "Model files refused",
    "restarts": "Workers restarted",
}
STAGES = ("wait", "reduce", "model")
BOUNDS = (10e-6, 25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5)  # s
RECENT_FRAMES = 1000


class Tally:
    """Plain numbers, as they are updated on every frame. A restarted worker goes on from its `earlier`."""

    def __init__(self, earlier: pb.Worker | None = None) -> None:
        self.counts = Counter(dict.fromkeys(COUNTS, 0))
        self._buckets = [[0] * (len(BOUNDS) + 1) for _ in STAGES]
        self._seconds = [0.0] * len(STAGES)
        self._unfamiliar_share = 0.0
        self._started = time.monotonic()
        if earlier:
            self.counts.update(dict(earlier.counts), restarts=1)
            self._buckets = [list(earlier.stages[stage].counts) for stage in STAGES]
            self._seconds = [earlier.stages[stage].total_seconds for stage in STAGES]

    def add_prediction(self, unfamiliar: bool, stage_seconds: tuple[float, ...]) -> None:
        self.counts["frames"] += 1
        self.counts["unfamiliar"] += unfamiliar
        self._unfamiliar_share += (unfamiliar - self._unfamiliar_share) / min(
            self.counts["frames"], RECENT_FRAMES
        )
        for stage, seconds in enumerate(stage_seconds):
            self._buckets[stage][bisect_left(BOUNDS, seconds)] += 1
            self._seconds[stage] += seconds

    def report(self) -> pb.Worker:
        return pb.Worker(
            pid=os.getpid(),
            uptime_seconds=time.monotonic() - self._started,
            unfamiliar_share=self._unfamiliar_share,
            counts=self.counts,
            stages={
                stage: pb.Durations(bounds_seconds=BOUNDS, counts=buckets, total_seconds=seconds)
                for stage, buckets, seconds in zip(STAGES, self._buckets, self._seconds, strict=True)
            },
        )
