"""The link against its stand-in, over real sockets."""

import os
import subprocess
from contextlib import closing

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from simulator_client.governor import Governor
from simulator_client.loop import DriveLoop
from simulator_client.simulator import Command
from simulator_client.simulators.link import MAX_MESSAGE_BYTES
from simulator_client.simulators.udacity import Udacity
from steering.errors import SteeringError
from tests.support.daemon import eventually
from tests.support.stand_in import Person, vacant_address
from tests.support.udacity_stand_in import MPH, UdacityStandIn


@pytest.fixture
def link():
    with closing(Udacity("127.0.0.1:0")) as link:
        yield link


@pytest.fixture
def stand_in(link):
    with UdacityStandIn(link.address).start() as stand_in:
        yield stand_in


def drive_until(link, condition, throttle=0.5):
    def tick():
        link.observe(0.02)
        link.apply(Command(next(wiggle), throttle))

    wiggle = ((-1) ** turn / 1000 for turn in range(10**9))  # each change moves the stand-in's clock on
    eventually(condition, tick)


@pytest.mark.parametrize("comma", [False, True])
@pytest.mark.parametrize("simulator_first", [False, True])
def test_the_car_moves_in_both_locales_and_either_start_order(comma, simulator_first):
    with vacant_address() as address, UdacityStandIn(address, comma) as stand_in:
        if simulator_first:
            stand_in.start()
            eventually(lambda: stand_in.dials > 1)
        with closing(Udacity(address)) as link:
            if not simulator_first:
                assert link.observe(0) is None
                stand_in.start()
            drive_until(link, lambda: stand_in.world.view.speed > 1 and stand_in.pongs)
    assert {command.throttle for _, command in stand_in.world.commands} == {0, 0.5}
    assert max(abs(command.steering) for _, command in stand_in.world.commands) == 0.001


def test_waiting_is_explained_once(link, caplog):
    for _ in range(5):
        link.observe(0)
        link.apply(Command(brake=1))
    assert [record.message for record in caplog.records] == [
        f"Waiting for the Udacity simulator on {link.address}. "
        "Start it, pick a track and choose Autonomous Mode"
    ]


def test_a_lost_link_is_picked_up_again(link, stand_in):
    drive_until(link, lambda: stand_in.throttle > 0)
    stand_in.drop_link()
    drive_until(link, lambda: stand_in.connections == 2 and stand_in.throttle == 0.25, throttle=0.25)
    assert not eventually(lambda: link.observe(0.02), lambda: link.apply(Command())).progress.done


def test_a_new_connection_replaces_one_that_has_gone_quiet(link):
    with connect(f"ws://{link.address}", proxy=None) as quiet:
        assert quiet.recv().startswith("0{")
        with UdacityStandIn(link.address).start() as stand_in:
            drive_until(link, lambda: stand_in.throttle > 0)
        with pytest.raises(ConnectionClosed):
            quiet.recv()


def test_the_stream_survives_bad_frames_and_a_person_at_the_keys(link, stand_in):
    stand_in.next_images += ["", "not base64", "bm90IGEgSlBFRw==", None]
    drive_until(link, lambda: not stand_in.next_images)
    stand_in.keys_held = True
    drive_until(link, lambda: stand_in.manuals >= 2)
    stand_in.keys_held = False
    drive_until(link, lambda: stand_in.throttle == 0.25, throttle=0.25)
    assert stand_in.connections == 1


def test_an_episode_ends_when_the_simulator_quits_and_the_next_one_begins_afresh(link):
    for _ in range(2):
        with UdacityStandIn(link.address, laps=0.005).start() as stand_in:
            episode = DriveLoop(link, Person(stand_in.world), Governor(link)).run(0)
            assert stand_in.world.laps >= 0.005
            assert episode.answers > 5


def test_closing_brakes_and_then_leaves_the_car_with_neither_pedal_pressed(link, stand_in):
    drive_until(link, lambda: stand_in.world.view.speed > 11 * MPH, throttle=1)
    link.close()
    eventually(lambda: stand_in.dials > 1)
    assert any(command.brake == 1 for _, command in stand_in.world.commands)
    assert stand_in.throttle == 0
    assert not stand_in.reversed


def test_a_web_page_is_refused(link):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://{link.address}", origin="http://localhost", proxy=None)


def test_an_oversized_message_costs_only_its_connection(link):
    with connect(f"ws://{link.address}", proxy=None) as client, pytest.raises(ConnectionClosed):
        client.recv()
        client.send("4" * (MAX_MESSAGE_BYTES + 1))
        client.recv()
    with UdacityStandIn(link.address).start() as stand_in:
        drive_until(link, lambda: stand_in.throttle > 0)


def test_a_port_in_use_is_a_clear_error(link):
    with pytest.raises(SteeringError, match=f"cannot listen .* on {link.address}.*--sim-address"):
        Udacity(link.address)


SOCKETIO_SERVER = """
import eventlet, eventlet.wsgi, socketio

server = socketio.Server()

@server.on("connect")
def connect(sid, environ):
    server.emit("steer", data={"steering_angle": "0", "throttle": "0"}, skip_sid=True)

@server.on("telemetry")
def telemetry(sid, data):
    if data:
        steering = str(float(data["speed"]) / 1000 + len(data["image"]) * 1e-9)
        server.emit("steer", data={"steering_angle": steering, "throttle": "0.5"}, skip_sid=True)
    else:
        server.emit("manual", data={}, skip_sid=True)

listener = eventlet.listen(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
eventlet.wsgi.server(listener, socketio.WSGIApp(server), log_output=False)
"""


@pytest.mark.skipif(
    "SOCKETIO_PYTHON" not in os.environ,
    reason="set SOCKETIO_PYTHON to a Python with python-socketio==4.6.0 python-engineio==3.13.2 eventlet",
)
def test_the_stand_in_also_drives_with_the_server_that_people_run_today():
    command = [os.environ["SOCKETIO_PYTHON"], "-c", SOCKETIO_SERVER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with UdacityStandIn(f"127.0.0.1:{int(server.stdout.readline())}").start() as stand_in:
                eventually(lambda: stand_in.world.view.speed > 3 and stand_in.pongs)
                stand_in.keys_held = True
                eventually(lambda: stand_in.manuals > 3)
        finally:
            server.kill()
    assert stand_in.connections == 1
    assert stand_in.most_circulating in (2, 3)
