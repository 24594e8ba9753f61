import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

import steering
from steering.rpc import links, local
from steering.rpc.answering import SMALL_MODEL_SIZE
from steering.rpc.connection import Connection
from steering.rpc.security import Security
from steering.rpc.streams import MAX_STREAMS
from steering.v1 import steering_pb2 as pb
from tests.support.daemon import Daemon, eventually
from tests.support.models import encoded, random_model, road

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

MODEL = random_model()
SMALL = encoded(road()[::2, ::2])
REQUEST = pb.PredictRequest(sequence=7, image=SMALL).SerializeToString()


def status_of(daemon):
    with steering.Client(daemon.address) as client:
        return client.status()


def dial(daemon, key=None):
    connection = local.new_socket()
    connection.settimeout(30)
    connection.connect(local.socket_name(daemon.address, key or status_of(daemon).local_key))
    return connection


def connect(daemon):
    connection = dial(daemon)
    assert connection.recv(10) == local.WELCOME
    return connection


def reply_on(connection):
    return pb.PredictReply.FromString(connection.recv(local.MAX_PACKET_BYTES))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_client_on_the_machine_moves_to_the_socket_and_only_its_frames_are_counted(model_file, host):
    with Daemon("--model", model_file) as daemon:
        with steering.Client(daemon.address.replace("127.0.0.1", host)) as client:
            for seed in range(3):
                assert client.predict(road(seed)).steering == MODEL.predict(road(seed)).steering
                time.sleep(2 * links.COLD_SECONDS)  # so that the next frame wakes the daemon first
            eventually(lambda: (daemon.connections("unix"), daemon.connections("tcp")) == (1, 0))
            (worker,) = client.status().workers
            assert (worker.streams, worker.counts["frames"], worker.counts["errors"]) == (1, 3, 0)
        eventually(lambda: status_of(daemon).workers[0].streams == 0)


def test_the_largest_recipe_fits_a_packet(tmp_path):
    model = replace(random_model(camera=(320, 240), size=(128, 128)), familiarity=None)
    frame = road(0, (320, 240))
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


def test_the_stream_limit_holds_and_silent_streams_give_way_before_busy_ones(model_file):
    with Daemon("--model", model_file) as daemon, ExitStack() as stack:
        key, busy = status_of(daemon).local_key, stack.enter_context(connect(daemon))

        def is_welcomed():
            busy.send(REQUEST)
            assert reply_on(busy).HasField("prediction")
            return stack.enter_context(dial(daemon, key)).recv(10) == local.WELCOME

        assert all(is_welcomed() for _ in range(MAX_STREAMS - 1))
        for _ in range(2):
            eventually(is_welcomed, meanwhile=lambda: time.sleep(0.1))
        assert daemon.connections("unix") == status_of(daemon).workers[0].streams == MAX_STREAMS
        assert "Traceback" not in daemon.log


def test_a_reload_that_brings_a_large_model_moves_clients_to_grpc_without_losing_a_frame(model_file):
    large = random_model(1, hidden=(SMALL_MODEL_SIZE // MODEL.spec.length + 1,))
    with Daemon("--model", model_file) as daemon, steering.Client(daemon.address) as client:
        assert client.predict(SMALL).model_id == MODEL.id
        steering.save_model(large, model_file)
        eventually(lambda: client.predict(SMALL).model_id == large.id)
        client.predict(SMALL)
        assert daemon.connections("unix") == 0


def test_the_daemon_is_woken_only_after_a_pause(monkeypatch):
    address, now = "127.0.0.1:1", [0.0]  # only a name: nothing is dialled there
    monkeypatch.setattr(links, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    with local.new_socket() as listener, ThreadPoolExecutor(1) as pool:
        listener.bind(local.socket_name(address, key := str(os.getpid())))
        listener.listen()
        opening = pool.submit(links.LocalLink, Connection(address, Security(), 30), key)
        with listener.accept()[0] as daemon_end:
            daemon_end.send(local.WELCOME)
            with closing(opening.result()) as link:
                for now[0] in (0.9 * links.COLD_SECONDS, 1.1 * links.COLD_SECONDS):
                    link.wake()
            assert [daemon_end.recv(10), daemon_end.recv(10)] == [local.WAKE, b""]


def test_a_forked_copy_of_a_client_is_refused_and_leaves_the_stream_to_its_parent(daemon):
    script = f"""if True:
        import os, numpy, steering
        client, frame = steering.Client({daemon.address!r}), numpy.eye(120, 160, dtype="uint8")
        before = client.predict(frame)
        if not os.fork():
            try:
                with client:
                    client.predict(frame)
            except steering.SteeringError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
        print(client.predict(frame) == before)
    """
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60).stdout
    assert "before a fork" in output
    assert output.endswith("True\n")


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
