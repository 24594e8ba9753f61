"""Mutated frames, messages and model files, under a memory cap. Run: python -m benchmarks.fuzz (Linux)"""

import resource
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path
from queue import SimpleQueue

import grpc
import numpy as np

from steering.model_file import model_to_bytes
from steering.rpc.wire import gray_message, recipe_of
from steering.v1 import steering_pb2 as pb
from steering.v1.steering_pb2_grpc import SteeringStub
from tests.support.daemon import Daemon
from tests.support.models import encoded, mutated, random_model, road

MEMORY_CAP = 768 * 2**20  # bytes of data, thread stacks included
TIME_LIMIT = 900  # s; a hang ends here, as a failure
MODEL = random_model(uses_speed=True, bins=5, pace="speed")
IMAGES = [encoded(road(), suffix) for suffix in (".jpg", ".png")]
REDUCED = pb.ReducedImage(recipe_id=recipe_of(MODEL.spec).id, pixels=MODEL.spec.reduce(road()).tobytes())
MESSAGES = [
    pb.PredictRequest(sequence=1, speed=3, **frame).SerializeToString()
    for frame in ({"image": IMAGES[0]}, {"raw": gray_message(road()[::4, ::4, 0])}, {"reduced": REDUCED})
]


def fuzz(count, seed=0):
    """Raises on a crash, a hang or a non-finite angle. Returns how each kind of input fared."""
    rng, outcomes, outbox, sound = (
        np.random.default_rng(seed),
        Counter(),
        SimpleQueue(),
        model_to_bytes(MODEL),
    )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "model").write_bytes(sound)
        with Daemon("--model", path) as daemon, grpc.insecure_channel(daemon.address) as channel:
            resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
            drive = channel.stream_stream("/steering.v1.Steering/Drive", None, pb.PredictReply.FromString)
            replies, stub = drive(iter(outbox.get, None), TIME_LIMIT), SteeringStub(channel)

            def send(kind, message):
                outbox.put(message)
                reply = next(replies)
                assert reply.model_id == MODEL.id and -1 <= reply.prediction.steering <= 1
                outcomes[kind, reply.WhichOneof("result")] += 1

            def refusals():
                return stub.GetStatus(pb.StatusRequest(), 30).workers[0].counts["reload_failures"]

            for number in range(count):
                if number % 10 < 5:
                    frame = pb.PredictRequest(image=mutated(IMAGES[number % 2], rng), speed=3)
                    send("frame", frame.SerializeToString())
                elif number % 10 < 9:
                    send("message", mutated(MESSAGES[number % 3], rng))
                else:
                    before = refusals()
                    (path.parent / "next").write_bytes(mutated(sound, rng))
                    (path.parent / "next").replace(path)
                    daemon.process.send_signal(signal.SIGHUP)
                    # A mutation may change nothing that matters, and then no refusal ever comes.
                    refused = any(refusals() > before for _ in range(50))
                    outcomes["model file", "error" if refused else "harmless"] += 1
            outbox.put(None)
            assert list(replies) == [] and daemon.process.poll() is None
            assert "Traceback" not in daemon.log, daemon.log[-3000:]
    return outcomes


if __name__ == "__main__":
    began = time.monotonic()
    for (kind, outcome), count in sorted(fuzz(100_000).items()):
        print(f"{kind}: {count:,} {outcome}")
    print(f"No crash, hang or non-finite angle, in {time.monotonic() - began:.0f} s")
