"""The link against its stand-in, over real sockets."""

from contextlib import closing
from itertools import pairwise
from types import SimpleNamespace

import pytest

from simulator_client.governor import Governor
from simulator_client.loop import DriveLoop
from simulator_client.pilots import BackgroundPilot
from simulator_client.simulator import Command
from simulator_client.simulators.donkey import Donkey
from steering.errors import SteeringError
from steering.prediction import Prediction
from tests.support.daemon import eventually
from tests.support.donkey_stand_in import SCENES, DonkeyStandIn
from tests.support.stand_in import Person, vacant_address


@pytest.fixture
def address():
    with vacant_address() as address:
        yield address


def drive_until(link, condition, throttle=0.5):
    def tick():
        link.observe(0.02)
        link.apply(Command(0.01, throttle))

    eventually(condition, tick)


@pytest.mark.parametrize("comma", [False, True])
@pytest.mark.parametrize("simulator_first", [False, True])
def test_the_car_moves_in_both_locales_and_either_start_order_and_stops_on_exit(
    address, comma, simulator_first
):
    with DonkeyStandIn(address, comma) as stand_in:
        if simulator_first:
            stand_in.start()
        with closing(Donkey(address, "warehouse")) as link:
            if not simulator_first:
                assert link.observe(0.05) is None
                stand_in.start()
            drive_until(link, lambda: stand_in.world.view.speed > 0.2)
            assert 0 < eventually(lambda: link.observe(0.02)).speed <= stand_in.world.view.speed / 7.99
        eventually(lambda: stand_in.world.command == Command(0.01, brake=1))
    assert stand_in.scene == "warehouse"


def test_waiting_is_explained_once(address, caplog):
    with closing(Donkey(address)) as link:
        for _ in range(5):
            link.observe(0)
            link.apply(Command(brake=1))
    assert [record.message for record in caplog.records] == [
        f"Waiting for the Donkey simulator at {address}. Start it, or give its --sim-address"
    ]


def test_a_misspelt_scene_lists_the_real_ones(address):
    with (
        DonkeyStandIn(address).start(),
        closing(Donkey(address, "wherehouse")) as link,
        pytest.raises(SteeringError, match=f"'wherehouse'.*{', '.join(SCENES)}"),
    ):
        eventually(lambda: link.observe(0.02))


def test_a_lost_link_is_picked_up_again_on_the_track_that_is_open(address):
    with DonkeyStandIn(address).start() as stand_in, closing(Donkey(address)) as link:
        drive_until(link, lambda: stand_in.world.command.throttle == 0.5)
        stand_in.drop_link()
        drive_until(link, lambda: stand_in.connections == 2)
        drive_until(link, lambda: stand_in.world.command.throttle == 0.25, throttle=0.25)
    assert stand_in.heard.count("load_scene") == 1


def test_a_hit_ends_the_episode_and_the_next_begins_with_a_reset(address):
    with DonkeyStandIn(address, scene="warehouse").start() as stand_in, closing(Donkey(address)) as link:
        stand_in.next_hit = "cone"
        episode = DriveLoop(link, Person(stand_in.world), Governor(link)).run(0)
        assert (episode.hits, episode.completed) == (1, False)
        assert "reset_car" not in stand_in.heard
        link.reset(1)
        drive_until(link, lambda: "reset_car" in stand_in.heard)


def test_laps_are_timed_and_the_car_rolls_from_one_into_the_next(address):
    with DonkeyStandIn(address, comma=True).start() as stand_in, closing(Donkey(address)) as link:
        world, steps = stand_in.world, []
        loop = DriveLoop(link, Person(world), Governor(link, deadline=30), watchers=[steps.append])
        lap = loop.run(0)
        last, loop.should_stop = len(steps) - 1, lambda: world.laps > 1.02
        loop.run(1)
    assert (lap.completed, lap.hits, lap.departures, world.departures) == (True, 0, 0, 0)
    assert lap.lap_times == (pytest.approx(world.track.road.length / 8, rel=0.5),)
    assert 0 < lap.mean_offset < lap.max_offset < 1.5
    assert "reset_car" not in stand_in.heard
    assert steps[last + 1].command.steering == pytest.approx(steps[last].command.steering, abs=0.05)
    assert steps[last + 1].command.throttle == pytest.approx(steps[last].command.throttle, abs=0.05)


def test_a_model_five_times_slower_than_the_camera_is_never_left_a_backlog(address):
    def predict(frame, speed):
        asked.append(stand_in.telemetries)
        eventually(lambda: stand_in.telemetries >= asked[-1] + 5 or len(asked) > 6)
        return Prediction(0.0)

    asked, steps = [], []
    with (
        DonkeyStandIn(address, scene="warehouse", real_time=True).start() as stand_in,
        closing(Donkey(address)) as link,
        closing(BackgroundPilot(SimpleNamespace(predict=predict))) as pilot,
    ):
        DriveLoop(
            link, pilot, Governor(link), watchers=[steps.append], should_stop=lambda: len(asked) > 6
        ).run(0)
    answers = [(index, step.decision) for index, step in enumerate(steps) if step.decision]
    assert len(answers) >= 5
    for (index, _), (_, following) in pairwise(answers):
        assert following.frame_time >= steps[index].observation.time, "the newest frame goes next"
