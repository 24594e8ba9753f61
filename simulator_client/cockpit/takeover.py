"""A person in front of another pilot."""

from simulator_client.cockpit.wheel import Wheel
from simulator_client.governor import DEADLINE
from simulator_client.pilots import Decision, NoPilot, Pilot
from simulator_client.simulator import Intent, Observation


class Takeover(Pilot):
    """The pilot behind is asked about every frame, to show what it would do and to be ready to resume."""

    def __init__(self, wheel: Wheel, behind: Pilot) -> None:
        self._wheel, self._behind = wheel, behind
        self.by_hand = isinstance(behind, NoPilot)  # there is nobody to hand back to
        self.advice: Decision | None = None  # the last answer of the pilot behind, while it is recent
        self._frame_time = 0.0
        self._person_in_force = False  # the governor is still acting on a person's decision

    @property
    def busy(self) -> bool:
        return self._behind.busy

    def decide(self, observation: Observation) -> Decision | None:
        self._frame_time = observation.time
        return self._choose(self._behind.decide(observation), new_frame=True)

    def collect(self) -> Decision | None:
        return self._choose(self._behind.collect(), new_frame=False)

    def _choose(self, answer: Decision | None, new_frame: bool) -> Decision | None:
        # Simulated time starts again with each episode, so an answer from the future is about the last road.
        if answer and answer.frame_time > self._frame_time:
            answer = None
        recent = self.advice and 0 <= self._frame_time - self.advice.frame_time <= DEADLINE
        self.advice = answer or (self.advice if recent else None)

        wanted = self._wheel.read()
        if isinstance(wanted, Intent):
            if not new_frame:  # so that a dead camera stops a person's car as it does a model's
                return None
            self._person_in_force = True
            return Decision(wanted, "human", self._frame_time)

        # The person's last decision is replaced at once, or later frames would be recorded as theirs.
        just_let_go, self._person_in_force = self._person_in_force, False
        stop = Decision(Intent(0.0), "failsafe", self._frame_time)
        if wanted == "deserted" or self.by_hand:
            return stop if new_frame or just_let_go else None
        return (self.advice or stop) if just_let_go else answer
