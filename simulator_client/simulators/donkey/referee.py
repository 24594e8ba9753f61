"""Turns the Donkey simulator's events into laps, hits and departures."""

from dataclasses import replace

from simulator_client.simulator import Progress

OFF_TRACK = 8.0  # off the path, in the simulator's metres: where gym-donkeycar ends a run too
NOISE = 16.0  # larger offsets are reported while a track starts up, and mean nothing
SHORTEST_LAP = 2.0  # s; anything quicker is the car touching the same line twice


def sound_offset(cte: float | None) -> float | None:
    return cte if cte is not None and abs(cte) <= NOISE else None


def judge(progress: Progress, hit: object, offset: float | None) -> Progress:
    """The progress after one telemetry message. The first hit or departure ends the episode."""
    hits = int(isinstance(hit, str) and hit not in ("", "none"))
    departures = int(offset is not None and abs(offset) > OFF_TRACK)
    if crashed(progress) or not (hits or departures):
        return progress
    return replace(progress, hits=hits, departures=departures, done=True, completed=False)


def add_lap(progress: Progress, seconds: float) -> Progress:
    if crashed(progress):
        return progress
    return Progress((*progress.lap_times, seconds), score=100.0, done=True, completed=True)


def crashed(progress: Progress) -> bool:
    return progress.done and not progress.completed


class LapTimer:
    """A track can have several starting lines. The first one crossed is the one that counts."""

    def __init__(self) -> None:
        self._line: object = None
        self._started: float | None = None

    def cross(self, line: object, stamp: float | None) -> float | None:
        """The time of the lap that this crossing ends, if it ends one."""
        if stamp is None:
            return None
        if self._started is None or stamp < self._started:  # the clock restarts with the scene
            self._line, self._started = line, stamp
        elif line == self._line and stamp - self._started >= SHORTEST_LAP:
            lap, self._started = stamp - self._started, stamp
            return lap
        return None
