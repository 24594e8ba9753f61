"""The limiter between every pilot and every car."""

import math
from enum import StrEnum

from simulator_client.cruise import Cruise
from simulator_client.pilots import Decision
from simulator_client.simulator import Command, Simulator

MAX_STEERING_RATE = 10.0  # per s: lock to lock in 0.2 s, about as quick as a hobby servo
DEADLINE = 0.2  # s without an answer for which the last one holds: four frames at 20 Hz
STALE_DEADLINES = 2  # an answer to a frame older than this many deadlines is about road already passed
BRAKE_RAMP = 0.5  # s to full brake, so that a stop in mid-corner does not begin with a skid
UNFAMILIAR_RUN = 1.0  # s of unfamiliar frames before slowing: a shadow or a glare passes sooner
CRAWL = 0.4  # share of the gentle pace


class State(StrEnum):
    DRIVING = "driving"
    CRAWLING = "crawling: the model does not know this scene"
    WAITING = "waiting for the first answer"
    NO_ANSWER = "stopping: no answer in time"
    BLANK = "stopping: the camera is blank or covered"
    UNATTENDED = "stopping: nobody has the wheel"

    @property
    def failsafe(self) -> bool:
        return self in (State.NO_ANSWER, State.BLANK, State.UNATTENDED)


class Governor:
    """Turns a pilot's decisions into commands that are safe to apply, and stops the car without them.

    `speed` (m/s) or `throttle` (0..1) sets the pace, in place of the pilot's or the simulator's own.
    """

    def __init__(
        self,
        car: Simulator,
        speed: float | None = None,
        throttle: float | None = None,
        deadline: float = DEADLINE,
    ) -> None:
        self._car, self._speed, self._throttle, self._deadline = car, speed, throttle, deadline
        self._cruise = Cruise(car.pedal_gain)
        self.reset()

    def reset(self) -> None:
        self.state = State.WAITING
        self.obeyed: Decision | None = None  # the decision in force
        self._obeyed_since = 0.0
        self._now: float | None = None
        self._steering = 0.0
        self._unfamiliar_for = 0.0
        self._blank = False
        self._cruise.reset()

    def update(self, decision: Decision | None, speed: float | None, now: float) -> Command:
        """`now` is in seconds, on the clock that stamps the frames."""
        elapsed = max(now - self._now, 0.0) if self._now is not None else 0.0
        self._now = now
        if decision and self._is_sound(decision, now):
            prediction = decision.prediction
            self._blank = bool(prediction and prediction.blank) and decision.driver == "model"
            if not self._blank:
                self.obeyed, self._obeyed_since = decision, now
        if self.obeyed is None:
            self.state = State.BLANK if self._blank else State.WAITING
            return self.stop()
        if self.obeyed.driver == "failsafe":  # the pilot itself asks for a stop, whatever the pace is set to
            self.state = State.UNATTENDED
            self._cruise.reset()
            return self.stop()
        overdue = now - self._obeyed_since - self._deadline
        if overdue > 1e-9:  # simulated times are sums of fractions, so "at the deadline" is inexact
            self.state = State.BLANK if self._blank else State.NO_ANSWER
            self._cruise.reset()
            return Command(self._steering, brake=min(overdue / BRAKE_RAMP, 1.0))

        self._judge_scene(self.obeyed, elapsed)
        reach = MAX_STEERING_RATE * elapsed
        wanted = min(max(self.obeyed.intent.steering, -1.0), 1.0)
        self._steering = min(max(wanted, self._steering - reach), self._steering + reach)
        pedal = self._pedal(self.obeyed, speed if speed is None or math.isfinite(speed) else None, elapsed)
        return Command(self._steering, min(max(pedal, 0.0), 1.0), min(max(-pedal, 0.0), 1.0))

    def stop(self) -> Command:
        """The wheel stays where it is, so that a car in a bend follows it while it slows."""
        return Command(self._steering, brake=1.0)

    def _is_sound(self, decision: Decision, now: float) -> bool:
        intent = decision.intent
        finite = math.isfinite(intent.steering + (intent.target_speed or 0) + (intent.throttle or 0))
        return finite and now - decision.frame_time <= STALE_DEADLINES * self._deadline

    def _judge_scene(self, decision: Decision, elapsed: float) -> None:
        """Unfamiliar frames wind a timer up and familiar ones wind it down, so one frame flips nothing."""
        if decision.driver != "model":
            self._unfamiliar_for = 0.0
        elif decision.prediction and decision.prediction.unfamiliar:
            self._unfamiliar_for = min(self._unfamiliar_for + elapsed, UNFAMILIAR_RUN)
        else:
            self._unfamiliar_for = max(self._unfamiliar_for - elapsed, 0.0)
        still_crawling = self.state is State.CRAWLING and self._unfamiliar_for > 0
        crawling = still_crawling or self._unfamiliar_for >= UNFAMILIAR_RUN
        self.state = State.CRAWLING if crawling else State.DRIVING

    def _pedal(self, decision: Decision, speed: float | None, elapsed: float) -> float:
        car, target, throttle = self._car, decision.intent.target_speed, decision.intent.throttle
        person_on_pedals = decision.driver == "human" and throttle is not None
        if not person_on_pedals and (self._speed is not None or self._throttle is not None):
            target, throttle = self._speed, self._throttle
        if self.state is State.CRAWLING:
            if throttle is not None:
                return min(throttle, CRAWL * car.cruise_throttle)
            target = min(math.inf if target is None else target, CRAWL * car.cruise_speed)
        if throttle is not None:
            return throttle
        target = car.cruise_speed if target is None else max(target, 0.0)
        if speed is None:  # with no speedometer, never press harder than the gentle pace does
            return car.cruise_throttle * min(target / car.cruise_speed, 1.0)
        return self._cruise.update(target, speed, elapsed)
