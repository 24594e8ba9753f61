"""Cruise control."""

INTEGRAL_TIME = 2.0  # s: slow beside any car's response, so that it trims drag without hunting
MAX_TRIM = 0.5  # throttle that the integral may add


class Cruise:
    """Turns a target speed into a pedal position: positive is throttle, negative is brake."""

    def __init__(self, gain: float) -> None:
        self._gain = gain  # pedal for each m/s of error
        self.reset()

    def reset(self) -> None:
        self._trim = 0.0

    def update(self, target: float, speed: float, elapsed: float) -> float:
        push = self._gain * (target - speed)
        if abs(push + self._trim) < 1:  # no winding up while the pedal is on the floor
            self._trim = min(max(self._trim + push * elapsed / INTEGRAL_TIME, 0.0), MAX_TRIM)
        return min(max(push + self._trim, -1.0), 1.0)
