import threading

import numpy as np
import pytest

from simulator_client.donkey_car import SteeringPart
from steering.errors import DaemonError
from steering.prediction import Prediction
from tests.support.daemon import eventually


class Daemon:
    def __init__(self):
        self.prediction = Prediction(0.5, throttle=0.3)
        self.thawed = threading.Event()
        self.thawed.set()

    def predict(self, frame, speed=None):
        self.thawed.wait()
        if self.prediction is None:
            raise DaemonError("gone")
        return self.prediction


@pytest.fixture
def daemon():
    daemon = Daemon()
    yield daemon
    daemon.thawed.set()


@pytest.fixture
def part(daemon):
    part = SteeringPart(daemon)
    yield part
    part.shutdown()


def picture():
    return np.zeros((120, 160, 3), np.uint8)


def settles_at(part, outputs, camera=picture):
    def there():
        angle, throttle = part.run(camera())
        assert throttle >= 0
        return (angle, throttle) == outputs

    return eventually(there)


def test_the_car_stands_until_the_camera_starts_and_then_drives(part):
    assert part.run(None) == (0, 0)
    assert settles_at(part, (0.5, 0.3))


def test_the_car_stops_while_the_daemon_is_gone_and_drives_on_after(part, daemon):
    settles_at(part, (0.5, 0.3))
    daemon.prediction = None
    assert settles_at(part, (0.5, 0))
    daemon.prediction = Prediction(-0.5, throttle=0.3)
    assert settles_at(part, (-0.5, 0.3))


def test_a_frozen_daemon_stops_the_car_but_not_the_vehicle_loop(part, daemon):
    settles_at(part, (0.5, 0.3))
    daemon.thawed.clear()
    assert settles_at(part, (0.5, 0))


def test_a_frozen_camera_stops_the_car(part):
    settles_at(part, (0.5, 0.3))
    frozen = picture()
    assert settles_at(part, (0.5, 0), lambda: frozen)


def test_a_model_that_brakes_never_reverses(part, daemon):
    daemon.prediction = Prediction(0.5, throttle=-1)
    assert settles_at(part, (0.5, 0))


def test_a_given_throttle_replaces_the_models_until_shutdown(daemon):
    part = SteeringPart(daemon, throttle=0.1)
    settles_at(part, (0.5, 0.1))
    part.shutdown()
    assert part.run(picture()) == (0.5, 0)


def test_a_throttle_out_of_range_is_refused(daemon):
    with pytest.raises(ValueError, match="from 0 to 1"):
        SteeringPart(daemon, throttle=25)
