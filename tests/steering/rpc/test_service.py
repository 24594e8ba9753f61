import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import cv2
import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import steering
from steering.explanation import explain
from steering.rpc.streams import MAX_STREAMS
from steering.v1 import steering_pb2 as pb
from steering.v1.steering_pb2_grpc import SteeringStub
from tests.support.daemon import Daemon, answer_or_none, eventually, run_json
from tests.support.models import encoded, random_model, road

MODEL = random_model()
JPEG = encoded(road())


def raw(pixels, channels):
    height, width = pixels.shape[:2]
    return pb.PredictRequest(
        raw=pb.RawImage(width=width, height=height, channels=channels, pixels=pixels.tobytes())
    )


def test_the_client_gives_the_in_process_answers(model_file, either_link):
    with Daemon("--model", model_file) as daemon, steering.Client(daemon.address) as client:
        for frame in (JPEG, road(1), encoded(road(2), ".png")):
            remote, local = client.predict(frame), MODEL.predict(frame)
            assert (remote.steering, remote.model_id) == (local.steering, MODEL.id)
        assert np.array_equal(client.explain(JPEG).push, explain(MODEL, MODEL.spec.reduce(JPEG)).push)


def test_the_client_lives_on_after_a_refused_frame(daemon):
    with steering.Client(daemon.address) as client:
        for bad in (b"junk", road(0, (320, 160))):
            with pytest.raises(steering.SteeringError):
                client.predict(bad)
        assert client.predict(JPEG).model_id == MODEL.id


def test_threads_can_share_a_client(daemon):
    frames = [road(seed % 4) for seed in range(200)]
    with steering.Client(daemon.address) as client, ThreadPoolExecutor(4) as pool:
        angles = [prediction.steering for prediction in pool.map(client.predict, frames)]
    assert angles == [MODEL.predict(frame).steering for frame in frames]


@pytest.mark.parametrize("order", ["GRAY", "BGR", "RGBA", "BGRA"])
def test_raw_pixels_are_read_in_their_stated_order(stub, order):
    pixels = cv2.cvtColor(road(), getattr(cv2, f"COLOR_RGB2{order}"))
    assert stub.Predict(raw(pixels, order)).prediction.steering == MODEL.predict(road()).steering


def test_a_raw_full_hd_sized_frame_fits(stub):
    assert stub.Predict(raw(np.zeros((1440, 1920, 4), np.uint8), "BGRA")).prediction.blank


def test_a_bad_frame_gets_an_error_and_the_stream_goes_on(channel):
    cases = [
        (b"\xff\xff\xff", "not a PredictRequest"),
        (pb.PredictRequest(), "no frame"),
        (pb.PredictRequest(image=JPEG[:900]), "damaged"),
        (raw(road(), "CHANNELS_UNSPECIFIED"), "channel order"),
        (raw(road(), "GRAY"), "do not make pixels"),
        (pb.PredictRequest(reduced=pb.ReducedImage(recipe_id="old", pixels=bytes(200))), "another recipe"),
    ]
    outbox = SimpleQueue()
    replies = channel.stream_stream("/steering.v1.Steering/Drive", None, pb.PredictReply.FromString)(
        iter(outbox.get, None)
    )
    for request, cause in cases:
        outbox.put(request if isinstance(request, bytes) else request.SerializeToString())
        reply = next(replies)
        assert cause in reply.error.message
        assert not reply.HasField("prediction")
    outbox.put(pb.PredictRequest(sequence=7, image=JPEG).SerializeToString())
    reply = next(replies)
    outbox.put(None)
    assert (reply.sequence, reply.prediction.steering) == (7, MODEL.predict(JPEG).steering)


def test_the_newest_frame_wins_and_the_rest_are_counted(stub):
    slow = encoded(cv2.resize(road(), (3200, 2400)) // 64 * 64, ".png")  # small to send, slow to decode
    replies = list(stub.Drive(pb.PredictRequest(sequence=number, image=slow) for number in range(1, 61)))
    assert replies[-1].sequence == 60
    assert len(replies) < 60
    assert list(np.cumsum([reply.skipped + 1 for reply in replies])) == [reply.sequence for reply in replies]


def test_an_oversized_message_is_refused_and_costs_others_nothing(stub):
    with pytest.raises(grpc.RpcError) as refusal:
        stub.Predict(pb.PredictRequest(image=bytes(33 * 2**20)))
    assert refusal.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    assert stub.Predict(pb.PredictRequest(image=JPEG)).HasField("prediction")


def test_health_and_reflection_are_standard(channel):
    check = health_pb2_grpc.HealthStub(channel).Check(
        health_pb2.HealthCheckRequest(service="steering.v1.Steering")
    )
    assert check.status == health_pb2.HealthCheckResponse.SERVING
    database = ProtoReflectionDescriptorDatabase(channel)
    assert database.FindFileContainingSymbol("steering.v1.Steering").service[0].method[0].name == "Drive"


def test_silent_streams_at_the_limit_give_way_and_vanished_ones_are_cleaned_up(model_file):
    with Daemon("--model", model_file) as daemon:
        with grpc.insecure_channel(daemon.address) as channel, steering.Client(daemon.address) as client:
            silence = threading.Event()
            calls = [SteeringStub(channel).Drive(iter(silence.wait, True)) for _ in range(MAX_STREAMS + 5)]
            eventually(lambda: sum(call.done() for call in calls) == 5)
            assert client.status().workers[0].streams == MAX_STREAMS
            health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
            assert health.status == health_pb2.HealthCheckResponse.SERVING
            assert eventually(lambda: answer_or_none(client, JPEG)).model_id == MODEL.id
        silence.set()
        eventually(lambda: run_json("status", "--server", daemon.address)["streams"] == 0)
        assert "Traceback" not in daemon.log


def test_a_client_that_never_reads_holds_up_nobody(daemon, stub):
    stop, small = threading.Event(), raw(road()[::4, ::4].copy(), "RGB")
    call = stub.Drive(small for _ in range(20_000) if not stop.is_set())
    with steering.Client(daemon.address) as client:
        assert all(client.predict(JPEG).model_id == MODEL.id for _ in range(200))
    stop.set()
    call.cancel()


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_client_gives_up_on_a_frozen_daemon_and_outlives_a_restart(model_file, either_link):
    with Daemon("--model", model_file) as first, steering.Client(first.address, timeout=1) as client:
        client.predict(JPEG)
        first.process.send_signal(signal.SIGSTOP)
        with pytest.raises(steering.DaemonError, match="did not answer"):
            client.predict(JPEG)
        first.process.kill()
        first.process.wait()
        with Daemon("--model", model_file, listen=first.address):
            assert eventually(lambda: answer_or_none(client, JPEG)).model_id == MODEL.id


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_an_interrupted_call_leaves_no_stale_answer_for_the_next(model_file, either_link):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Daemon("--model", model_file) as daemon, steering.Client(daemon.address, timeout=60) as client:
        client.predict(road(1))
        daemon.process.send_signal(signal.SIGSTOP)
        usual = signal.signal(signal.SIGALRM, interrupt)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            client.predict(road(2))
        signal.signal(signal.SIGALRM, usual)
        daemon.process.send_signal(signal.SIGCONT)
        assert client.predict(road(3)).steering == MODEL.predict(road(3)).steering


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("frames_before", [0, 1])
def test_closing_a_client_frees_a_thread_that_waits_on_it(model_file, either_link, frames_before):
    with Daemon("--model", model_file) as daemon, ThreadPoolExecutor(1) as pool:
        with steering.Client(daemon.address, timeout=60) as client:
            for _ in range(frames_before):
                client.predict(JPEG)
            daemon.process.send_signal(signal.SIGSTOP)
            waiting = pool.submit(client.predict, JPEG)
            with pytest.raises(TimeoutError):
                waiting.result(0.3)
        assert isinstance(waiting.exception(30), steering.DaemonError)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_sigterm_ends_open_streams_in_good_order(model_file):
    with Daemon("--model", model_file) as daemon, grpc.insecure_channel(daemon.address) as channel:
        outbox = SimpleQueue()
        replies = SteeringStub(channel).Drive(iter(outbox.get, None))
        outbox.put(pb.PredictRequest(image=JPEG))
        next(replies)
        daemon.process.terminate()
        assert list(replies) == []
        assert daemon.process.wait() == 0
        assert "Traceback" not in daemon.log
        outbox.put(None)
