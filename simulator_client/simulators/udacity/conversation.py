"""When to answer the Udacity simulator, and with what."""

from dataclasses import replace

from simulator_client.simulator import Command, Observation, Progress
from simulator_client.simulators.link import STUCK, Conversation
from simulator_client.simulators.udacity import wire
from steering.drives.numerals import MPH

REVERSES_BELOW = 5 * MPH  # a negative throttle brakes above this speed, and reverses at or below it
HARDEST_BRAKING = 10.0  # m/s²: about all that tyres can give
ROUND_TRIP = 0.15  # s allowed for a speed to reach us, and for the end of braking to reach the car
NUDGE = 1.0  # s of silence before we assume that a message was lost, and set the stream going again
UNATTENDED = 0.04  # s with telemetry unanswered: two ticks, so the drive loop has ended
MAX_IN_FLIGHT = 2  # the answer to a frame, and one correction


class UdacityConversation(Conversation):
    """Each `steer` brings one telemetry back: one too few stops the stream, and each extra one stays in it.

    So we count the telemetry that is still due, and answer only when none is, unless there is news.
    """

    def __init__(self) -> None:
        super().__init__()
        self.connect(0.0)

    def connect(self, now: float) -> None:
        self._outbox = [wire.OPEN]
        self._command = Command(brake=1.0)
        self._separator: str | None = None
        self._latest: Observation | None = None
        self._speed = self._speed_time = 0.0
        self._in_flight = 1  # the open event brings the first
        self._answer_ready = self._manual = self._heard_telemetry = False
        self._sent_steering = self._sent_throttle = 0.0
        self._last_exchange = self._last_frame = now

    def hear(self, data: bytes, now: float) -> None:
        match wire.parse(data):
            case wire.Signal.PING:
                self._outbox.append(wire.PONG)
            case wire.Signal.QUIT if self._latest:
                self.progress = Progress(done=True)
                self.frames.put(replace(self._latest, time=now))
                self._latest = None
            case wire.Signal.MANUAL:
                self._count_telemetry(now, manual=True)
            case wire.Telemetry(image, speed, separator):
                self._count_telemetry(now, manual=False)
                self._separator = separator or self._separator
                if speed is not None:
                    self._speed, self._speed_time = speed, now
                if image:
                    self._latest, self._last_frame = Observation(image, now, speed), now
                    self.frames.put(self._latest)

    def command(self, command: Command, now: float) -> None:
        self._command = command
        self._answer_ready = self.frames.empty  # or else the pilot has yet to see the newest frame

    def speak(self, now: float) -> list[str]:
        messages, self._outbox = self._outbox, []
        steering, throttle = self._command.steering, self._throttle(now)
        if now - self._last_exchange > NUDGE:
            self._in_flight = 0
        allowed = MAX_IN_FLIGHT if steering != self._sent_steering else 1
        # A stop outlives the drive loop, and braking needs fresh speeds.
        stopping_alone = self._command.brake == 1 and now - self._last_exchange > UNATTENDED
        answer_due = (self._answer_ready or stopping_alone) and self._in_flight < allowed
        # The car keeps its last command, so lifting off either pedal cannot wait for its turn.
        lifting_off = throttle <= 0 < self._sent_throttle or self._sent_throttle < 0 <= throttle
        if not (answer_due or lifting_off):
            return messages
        self._in_flight, self._answer_ready, self._last_exchange = self._in_flight + 1, False, now
        if self._manual and not lifting_off:
            return [*messages, wire.MANUAL]
        self._sent_steering, self._sent_throttle = steering, throttle
        return [*messages, wire.steer(steering, throttle, self._separator)]

    def farewell(self) -> str:
        """Not the brake: kept for ever, it would stop the car and then drive it backwards."""
        return wire.steer(self._command.steering, 0.0, self._separator)

    def stuck_at(self, now: float) -> str | None:
        if self._manual:
            return "A person is driving in the simulator. Let go of W and S to hand the car back"
        if now - self._last_frame < STUCK:
            return None
        if self._heard_telemetry:
            return "The simulator has stopped sending pictures. Resume it if it is paused, or restart it"
        return "The simulator has connected, but sends no telemetry. Choose Autonomous Mode in its menu"

    def new_episode(self, now: float) -> None:
        self.progress = Progress()

    def can_brake(self, now: float) -> bool:
        """Whether the car is sure to be above its reversing speed until we can take the brake off again."""
        return self._speed - HARDEST_BRAKING * (now - self._speed_time + ROUND_TRIP) > REVERSES_BELOW

    def worth_braking(self, now: float) -> bool:
        """Whether it could be at the next telemetry, and there is still hope of one."""
        return self.can_brake(self._speed_time) and now - self._speed_time < NUDGE

    def _throttle(self, now: float) -> float:
        if self._command.brake:
            return -self._command.brake if self.can_brake(now) else 0.0
        return self._command.throttle

    def _count_telemetry(self, now: float, manual: bool) -> None:
        self._in_flight = max(self._in_flight - 1, 0)
        self._manual, self._heard_telemetry, self._answer_ready = manual, True, False
        self._last_exchange = now
