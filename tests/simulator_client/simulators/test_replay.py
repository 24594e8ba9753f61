from contextlib import closing

import cv2
import numpy as np
import pytest

from simulator_client.simulators import open_simulator, replay
from steering.drives.recording import Moment, Recorder
from steering.errors import SteeringError
from steering.frames import to_rgb


class Clock:
    now = 100.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(replay, "time", clock := Clock())
    return clock


@pytest.fixture
def log(tmp_path):
    with closing(Recorder(tmp_path, crop=(0.25, 0.75))) as recorder:
        for index, time in enumerate([0, 0.1, 0.2, 0.4, 60.0]):
            moment = Moment(time, "expert", (0, 0, 0), speed=3.0, steering=index / 10)
            recorder.add(np.full((24, 32, 3), index * 40, np.uint8), moment)
    return tmp_path


def play(simulator):
    simulator.reset(0)
    seen = []
    while not (seen and seen[-1].progress.done):
        seen += filter(None, [simulator.observe(0.02)])
    return seen


def test_a_log_plays_at_its_own_pace_without_its_pauses_and_teaches(log, clock):
    simulator = open_simulator(f"replay:{log}")
    seen = play(simulator)
    assert [frame.time - 100 for frame in seen] == pytest.approx([0, 0.1, 0.2, 0.4, 0.45])
    assert clock.now == pytest.approx(100.45)
    assert [frame.teacher.steering for frame in seen] == [0, 0.1, 0.2, 0.3, 0.4]
    assert [frame.progress.completed for frame in seen] == [False] * 4 + [True]
    assert (simulator.has_teacher, simulator.crop, seen[0].speed) == (True, (0.25, 0.75), 3.0)
    assert len(play(simulator)) == 5


def test_a_slow_pilot_gets_the_newest_frame(log, clock):
    simulator = open_simulator(f"replay:{log}")
    simulator.observe(0)
    clock.sleep(0.25)
    observation = simulator.observe(0)
    assert (observation.skipped, observation.teacher.steering) == (1, 0.2)
    assert to_rgb(observation.frame).mean() == pytest.approx(80, abs=2)


def test_a_video_plays_at_its_frame_rate_in_rgb_with_no_teacher(tmp_path, clock):
    writer = cv2.VideoWriter(str(tmp_path / "red.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (32, 24))
    for _ in range(4):
        writer.write(np.full((24, 32, 3), (0, 0, 255), np.uint8))
    writer.release()
    with closing(open_simulator(f"replay:{tmp_path / 'red.avi'}")) as simulator:
        seen = play(simulator)
    assert [frame.time - 100 for frame in seen] == pytest.approx([0, 0.1, 0.2, 0.3])
    assert seen[0].frame[0, 0] == pytest.approx([255, 0, 0], abs=5)
    assert (simulator.has_teacher, seen[0].teacher, seen[-1].progress.completed) == (False, None, True)


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing.mp4", "nothing to replay"), ("words.mp4", "not a video"), ("empty", "no drive log")],
)
def test_a_wrong_path_is_a_clear_error(tmp_path, name, message):
    (tmp_path / "words.mp4").write_text("these are not pictures")
    (tmp_path / "empty").mkdir()
    with pytest.raises(SteeringError, match=message):
        open_simulator(f"replay:{tmp_path / name}")
