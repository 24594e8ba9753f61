"""Our side of the measures that need no server. These run in a worker."""

from timing import Timings, time_function
from workload import load_frames

from steering import load_model
from steering.frames import to_gray


def predict(model: str, frames: str, seconds: float) -> Timings:
    loaded = load_model(model)
    return time_function(lambda frame: loaded.predict(frame).steering, load_frames(frames), seconds)


def decode(frames: str, seconds: float, hz: float) -> Timings:
    """In place of an angle, the answer is the frame's last gray level."""
    return time_function(lambda jpeg: to_gray(jpeg).item(-1), load_frames(frames), seconds, hz)
