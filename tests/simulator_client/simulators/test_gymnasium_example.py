from contextlib import closing

import pytest

from simulator_client.governor import Governor
from simulator_client.loop import DriveLoop
from simulator_client.pilots import ModelPilot
from simulator_client.simulators import open_simulator
from steering.frames import to_gray
from steering.prediction import Prediction

example = pytest.importorskip("examples.gymnasium_simulator", reason="needs the car-racing extra")


class AlwaysRight:
    def predict(self, frame, speed=None):
        assert to_gray(frame).std() > 0
        return Prediction(1.0)


def test_the_example_loads_by_name_and_its_car_obeys():
    with closing(open_simulator("examples.gymnasium_simulator:Racing")) as simulator:
        loop = DriveLoop(simulator, ModelPilot(AlwaysRight()), Governor(simulator))
        loop.should_stop = lambda: simulator.time > 0.3
        episode = loop.run(0)
        assert simulator.env.unwrapped.car.wheels[0].joint.angle < -0.3  # Box2D's angles are to the left
    assert episode.answers == episode.frames > 10


def test_another_environment_needs_only_its_name_and_its_action():
    class Pole(example.GymnasiumSimulator):
        environment = "CartPole-v1"

        def action(self, command):
            return int(command.steering > 0)

    with closing(Pole()) as simulator:
        episode = DriveLoop(simulator, ModelPilot(AlwaysRight()), Governor(simulator)).run(0)
    assert episode.score == episode.frames - 1 > 3
