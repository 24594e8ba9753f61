import signal
import sys
import time
from contextlib import ExitStack, suppress

import psutil
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

import steering
from steering.rpc import local
from steering.rpc.links import COLD_SECONDS
from steering.rpc.streams import MAX_STREAMS
from steering.v1 import steering_pb2 as pb
from tests.support.daemon import Daemon, answer_or_none, eventually
from tests.support.models import encoded, random_model, road

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

MODEL = random_model()
SMALL = encoded(road()[::2, ::2])
REQUEST = pb.PredictRequest(sequence=7, image=SMALL).SerializeToString()


def status_of(daemon):
    with steering.Client(daemon.address) as client:
        return client.status()


def connect(daemon, key=None):
    connection = local.new_socket()
    connection.settimeout(30)
    connection.connect(local.socket_name(daemon.address, key or status_of(daemon).local_key))
    return connection


def reply_on(connection):
    return pb.PredictReply.FromString(connection.recv(local.MAX_PACKET_BYTES))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_client_on_the_machine_moves_to_the_socket_and_only_its_frames_are_counted(model_file, host):
    with Daemon("--model", model_file) as daemon:
        with steering.Client(daemon.address.replace("127.0.0.1", host)) as client:
            for seed in range(3):
                assert client.predict(road(seed)).steering == MODEL.predict(road(seed)).steering
                time.sleep(2 * COLD_SECONDS)  # so that the next frame wakes the daemon first
            eventually(lambda: (daemon.connections("unix"), daemon.connections("tcp")) == (1, 0))
            (worker,) = client.status().workers
            assert (worker.streams, worker.counts["frames"], worker.counts["errors"]) == (1, 3, 0)
        eventually(lambda: status_of(daemon).workers[0].streams == 0)


def test_a_daemon_with_a_token_opens_no_socket(model_file, monkeypatch):
    monkeypatch.setenv("STEERING_TOKEN", "secret")
    with Daemon("--model", model_file) as daemon:
        assert not status_of(daemon).local_key
        assert not any(each.laddr for each in psutil.Process(daemon.process.pid).net_connections("unix"))


def test_the_largest_recipe_fits_a_packet(tmp_path):
    model, frame = random_model(camera=(320, 240), size=(128, 128)), road(0, (320, 240))
    steering.save_model(model, tmp_path / "model")
    with Daemon("--model", tmp_path / "model") as daemon, steering.Client(daemon.address) as client:
        with threadpool_limits(1):  # as in the daemon; threads would round so long a sum another way
            assert client.predict(frame, speed=1.5).steering == model.predict(frame).steering
        assert daemon.connections("unix") == 1


@given(junk=st.binary(min_size=2))
@example(junk=pb.PredictRequest(image=bytes(3 * local.MAX_PACKET_BYTES)).SerializeToString())
def test_any_packet_gets_one_reply_and_the_stream_goes_on(daemon, junk):
    with connect(daemon) as connection:
        for packet in (junk, local.WAKE, REQUEST):
            connection.send(packet)
        assert reply_on(connection).error.message
        reply = reply_on(connection)
        assert (reply.sequence, reply.prediction.steering) == (7, MODEL.predict(SMALL).steering)


def test_a_client_that_never_reads_is_dropped(daemon):
    with connect(daemon) as connection, pytest.raises(ConnectionError):
        for _ in range(100_000):
            connection.send(REQUEST)
    with steering.Client(daemon.address) as client:
        assert client.predict(SMALL).model_id == MODEL.id


def test_the_stream_limit_holds_and_silent_streams_give_way(model_file):
    with Daemon("--model", model_file) as daemon, ExitStack() as stack:
        key = status_of(daemon).local_key
        for _ in range(MAX_STREAMS + 5):
            last = stack.enter_context(connect(daemon, key))
        with suppress(ConnectionError):  # by its answer or its refusal, all have been dealt with
            last.send(REQUEST)
            last.recv(local.MAX_PACKET_BYTES)
        assert daemon.connections("unix") == status_of(daemon).workers[0].streams == MAX_STREAMS
        client = stack.enter_context(steering.Client(daemon.address))
        assert eventually(lambda: answer_or_none(client, SMALL)).model_id == MODEL.id
        assert "Traceback" not in daemon.log


def test_sigterm_answers_the_frames_that_have_arrived(model_file):
    with Daemon("--model", model_file) as daemon, connect(daemon) as connection:
        connection.send(REQUEST)
        reply_on(connection)
        daemon.process.send_signal(signal.SIGSTOP)
        for _ in range(4):
            connection.send(local.WAKE)
            connection.send(REQUEST)
        daemon.process.terminate()
        daemon.process.send_signal(signal.SIGCONT)
        assert all(reply_on(connection).HasField("prediction") for _ in range(4))
        assert connection.recv(1) == b""
        assert daemon.process.wait() == 0
        assert "Traceback" not in daemon.log
