"""The cockpit's guards, over real sockets."""

import json
import socket
import threading
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from simulator_client.cockpit import Cockpit
from simulator_client.cockpit.feed import Feed
from simulator_client.cockpit.report import Reporter
from simulator_client.cockpit.server import MAX_MESSAGE_BYTES, Server
from simulator_client.cockpit.wheel import Wheel
from simulator_client.governor import Governor, State
from simulator_client.loop import DriveLoop
from simulator_client.pilots import ModelPilot
from simulator_client.simulator import Command, Intent, Observation
from simulator_client.simulators.track.simulator import Track
from simulator_client.step import Step
from steering import load_model
from steering.errors import DaemonError
from tests.support.daemon import eventually


@pytest.fixture
def wheel():
    return Wheel(clock=lambda: 0.0)  # nobody ever falls silent


@pytest.fixture
def feed():
    return Feed(Reporter(None, overhead=False, recording=False, by_hand=False))


@pytest.fixture
def url(wheel, feed):
    with closing(Server(wheel, feed)) as server:
        yield urlsplit(server.address)


def get(url, path, **headers):
    with closing(HTTPConnection(url.netloc)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse()


def open_tab(url, **changes):
    options = {"uri": f"ws://{url.netloc}{url.path}socket", "origin": f"http://{url.netloc}"}
    return connect(**options | changes, proxy=None)


def ask(tab, *messages):
    """Messages are obeyed in order, so the report shows that all before it have been."""
    for message in (*messages, '["next"]'):
        tab.send(message)
    return json.loads(tab.recv(30))


def test_the_page_is_on_loopback_and_keeps_its_address_to_itself(url):
    response = get(url, url.path)
    assert (url.hostname, response.status) == ("127.0.0.1", 200)
    assert response.headers["Referrer-Policy"] == "no-referrer"
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


def test_nothing_is_served_without_the_whole_token(url):
    paths = ("/", "/main.js", "//", f"{url.path[:-2]}/", f"{url.path[:-1]}x/", "/%C3%A9/")
    assert {get(url, path).status for path in paths} == {403}
    with pytest.raises(InvalidStatus, match="403"):
        open_tab(url, uri=f"ws://{url.netloc}/wrong/socket").close()


def test_only_the_pages_own_files_are_served(url):
    assert get(url, f"{url.path}main.js").status == 200
    assert get(url, f"{url.path}../gate.py").status == 404


def test_a_host_that_is_not_loopback_is_refused(url):
    hosts = ("example.com", f"example.com:{url.port}", "localhost.example.com", "127.0.0.1.example.com", "")
    assert {get(url, url.path, Host=host).status for host in hosts} == {403}


@pytest.mark.parametrize("origin", [None, "null", "http://example.com", "http://127.0.0.1:1"])
def test_another_origin_gets_no_socket_even_with_the_token(url, origin):
    with pytest.raises(InvalidStatus, match="403"):
        open_tab(url, origin=origin).close()


def test_a_port_forward_may_change_the_name_and_the_port(url):
    forwarded = url._replace(netloc="localhost:9000")
    with open_tab(forwarded, sock=socket.create_connection((url.hostname, url.port))) as tab:
        assert ask(tab)["state"] == "waiting for the simulator"


def test_malformed_input_is_ignored(url, wheel):
    numbers = ["NaN", "Infinity", "-1e999", "1.01", "true", '"0.5"', "[0]", "9" * 200]
    junk = [
        "",
        "{",
        "null",
        "{}",
        '["steer"]',
        '["steer", null, null]',
        '"steer"',
        b"\xff\xfe\xfd",
        "[" * 250,
    ]
    junk += [f'["steer", {number}, null]' for number in numbers]
    junk += [f'["take", 0, {number}]' for number in numbers]
    with open_tab(url) as tab:
        ask(tab, '["take", 0.25, -1]', *junk)
        assert wheel.read() == Intent(0.25, throttle=-1)


def test_an_oversized_message_ends_the_connection_and_stops_the_car(url, wheel):
    with open_tab(url) as tab:
        ask(tab, '["take", 0, null]')
        with pytest.raises(ConnectionClosedError, match="1009"):
            ask(tab, " " * (MAX_MESSAGE_BYTES + 1))
    eventually(lambda: wheel.read() == "deserted")


def test_a_tab_that_stays_open_but_silent_stops_the_car(feed):
    wheel = Wheel()
    with closing(Server(wheel, feed)) as server, open_tab(urlsplit(server.address)) as tab:
        ask(tab, '["take", 0, null]')
        eventually(lambda: wheel.read() == "deserted")
        ask(tab, '["steer", 0, null]', '["hand back"]')
        assert wheel.read() == "deserted"


def test_a_second_tab_watches_but_cannot_move_a_held_wheel(url, wheel):
    with open_tab(url) as first:
        ask(first, '["take", 0.5, null]')
        with open_tab(url) as second:
            assert ask(second, '["take", -1, null]', '["steer", -1, null]', '["hand back"]', '["desert"]')
        ask(first)
        assert wheel.read() == Intent(0.5)


def test_a_slow_page_gets_the_newest_step_and_no_backlog(url, feed):
    frame = np.zeros((12, 16, 3), np.uint8)
    with open_tab(url) as tab:
        for speed in range(100):
            feed.offer(
                Step(0, Observation(frame, 0, speed), True, None, None, Command(), State.WAITING), None
            )
        assert ask(tab)["speed"] == 99
        broken = Observation(b"junk", 0, float("nan"))
        feed.offer(Step(0, broken, True, None, None, Command(), State.WAITING), None)
        report = ask(tab)
    assert "speed" not in report
    assert report["pictures"] == {}


def test_the_loop_drives_on_while_a_drawing_is_stuck():
    drawing, unstuck, steps_meanwhile = threading.Event(), threading.Event(), []

    def explain(frame, speed):
        drawing.set()
        unstuck.wait(30)
        raise DaemonError("gone")

    track = Track()
    loop = DriveLoop(track, ModelPilot(load_model("track")), Governor(track), real_time=True)
    loop.watchers.append(lambda step: drawing.is_set() and steps_meanwhile.append(step))
    loop.should_stop = lambda: len(steps_meanwhile) == 5
    with closing(Cockpit(loop, explain)) as cockpit, open_tab(urlsplit(cockpit.address)) as tab:
        loop.watchers.append(lambda step: tab.send('["next"]'))
        loop.run(0)
        unstuck.set()
        reports = (json.loads(tab.recv(30)) for _ in range(2))  # one may be from before the first step
        pictures = next(report["pictures"] for report in reports if "pictures" in report)
    assert [step.state for step in steps_meanwhile] == [State.DRIVING] * 5
    assert list(pictures) == ["camera"]
