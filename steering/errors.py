"""Errors that users can act on. Each message names the cause and the next step."""


class SteeringError(Exception):
    """Something that the user can put right. Commands print it without a traceback."""


class FrameError(SteeringError):
    """One frame cannot be used. The next one may be fine."""


class WrongShape(FrameError):
    """The frame is from a camera of another shape than the model's."""


class DaemonError(SteeringError):
    """The daemon cannot be reached, or has turned the caller away."""


def missing_extra(feature: str, extra: str) -> SteeringError:
    return SteeringError(
        f'{feature} needs the {extra} extra. In the steering checkout, run: pip install -e ".[{extra}]"'
    )
