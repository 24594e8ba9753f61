"""A long run with reloads and bad frames, on loopback. Run: python -m benchmarks.soak (needs SIGHUP)"""

import asyncio
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import grpc
import psutil

from steering.model_file import model_to_bytes, save_model
from steering.v1 import steering_pb2 as pb
from steering.v1.steering_pb2_grpc import SteeringStub
from tests.support.daemon import Daemon
from tests.support.models import encoded, random_model, road

STREAMS = 16
BURST = 5  # frames sent without waiting, so that some are skipped
BAD_EVERY = 100
WARM_UP = 0.1  # share of the frames after which memory should be flat
TIME_LIMIT = 900  # s

# Two recipes, so that an answer from one model's recipe and another's weights would match neither.
MODELS = [
    random_model(seed, size=(64 >> seed % 2, 16), hidden=(96, 32), planes=("edges",)) for seed in range(6)
]
JPEGS = [encoded(road(seed)) for seed in range(7)]
ANSWERS = {model.id: [model.predict(jpeg).steering for jpeg in JPEGS] for model in MODELS}


async def car(stub, frames, seen):
    call, answered = stub.Drive(), 0
    for sequence in range(1, frames + 1):
        jpeg = JPEGS[sequence % len(JPEGS)]
        await call.write(
            pb.PredictRequest(sequence=sequence, image=jpeg[:500] if sequence % BAD_EVERY == 0 else jpeg)
        )
        while answered < sequence and (sequence % BURST == 0 or sequence == frames):
            reply = await call.read()
            assert reply.sequence == answered + reply.skipped + 1, "a frame was neither answered nor counted"
            answered = reply.sequence
            assert reply.HasField("error") == (answered % BAD_EVERY == 0)
            if reply.HasField("prediction"):
                assert reply.prediction.steering == ANSWERS[reply.model_id][answered % len(JPEGS)]
            seen.update({"errors" if reply.HasField("error") else "frames": 1, "skipped": reply.skipped})
    await call.done_writing()


async def operator(stub, daemon, path, frames, reloads, seen):
    """Spreads the reloads over the run, and returns the daemon's memory in MB at each."""
    memory, good = [], 0
    for number in range(1, reloads + 1):
        while seen.total() < frames * number / (reloads + 1):
            await asyncio.sleep(0.01)
        if bad := number % 4 == 0:
            path.write_bytes(model_to_bytes(MODELS[0])[: 1000 + number])
        else:
            good += 1
            save_model(MODELS[good % len(MODELS)], path)
        daemon.process.send_signal(signal.SIGHUP)
        wanted = (MODELS[good % len(MODELS)].id, bad)
        while (
            (status := await stub.GetStatus(pb.StatusRequest())).model_id,
            bool(status.reload_error),
        ) != wanted:
            await asyncio.sleep(0.01)
        memory.append(psutil.Process(daemon.process.pid).memory_info().rss / 1e6)
    return memory


async def run(daemon, path, frames, reloads):
    seen = Counter()
    grpc.aio.init_grpc_aio()  # never let go of: older grpcio can hang while shutting its poller down
    async with asyncio.timeout(TIME_LIMIT), grpc.aio.insecure_channel(daemon.address) as channel:
        stub = SteeringStub(channel)
        cars = (car(stub, frames // STREAMS, seen) for _ in range(STREAMS))
        memory, *_ = await asyncio.gather(operator(stub, daemon, path, frames, reloads, seen), *cars)
        counts = (await stub.GetStatus(pb.StatusRequest())).workers[0].counts
    assert seen.total() == frames
    assert all(counts[name] == seen[name] for name in seen), "the daemon's counts are not the clients'"
    assert counts["reloads"] == reloads - reloads // 4
    return seen, memory[int(WARM_UP * reloads) :]


def soak(frames, reloads):
    """Raises if any answer is lost or wrong. Returns the counts, and the memory at each reload once warm."""
    with tempfile.TemporaryDirectory() as folder:
        save_model(MODELS[0], path := Path(folder) / "model")
        with Daemon("--model", path) as daemon:
            result = asyncio.run(run(daemon, path, frames, reloads))
            assert "Traceback" not in daemon.log
            return result


if __name__ == "__main__":
    began = time.monotonic()
    seen, memory = soak(1_000_000, 200)
    growth = max(memory) / memory[0] - 1
    print(f"{dict(seen)} and 200 reloads in {time.monotonic() - began:.0f} s; every answer checked")
    print(f"Memory: {memory[0]:.1f} MB once warm, {memory[-1]:.1f} MB at the end, at most {growth:+.1%}")
    assert growth <= 0.05
