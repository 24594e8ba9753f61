import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import grpc
import psutil
import pytest

import steering
from steering.model_file import model_to_bytes
from tests.support.daemon import Daemon, answer_or_none, eventually, is_alive, refusal, run, run_json
from tests.support.models import encoded, random_model, road

ROOT = Path(__file__).parents[3]
FIRST = random_model()
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def metrics_of(daemon):
    text = (
        build_opener(ProxyHandler({})).open(re.search(r"http://\S+/metrics", daemon.log)[0]).read().decode()
    )
    return {name: float(value) for name, value in re.findall(r"^(\w\S*) (\S+)$", text, re.M)}


def test_a_client_follows_a_new_model_and_recipe_without_losing_a_frame(model_file, either_link):
    second = random_model(1, size=(16, 8))
    expected = {model.id: model.predict(road()).steering for model in (FIRST, second)}
    with Daemon("--model", model_file) as daemon, steering.Client(daemon.address) as client:

        def answered_by_second():
            prediction = client.predict(road())
            assert prediction.steering == expected[prediction.model_id]
            return prediction.model_id == second.id

        assert not answered_by_second()
        steering.save_model(second, model_file)
        eventually(answered_by_second)


def test_bad_files_leave_the_old_model_serving_and_status_says_why(model_file):
    overflowing = replace(FIRST, layers=tuple((weights * 1e30, biases) for weights, biases in FIRST.layers))
    cases = [
        (model_to_bytes(random_model(1))[:5000], "cut short"),
        (model_to_bytes(random_model(camera=(320, 160))), "320x160 camera"),
        (model_to_bytes(overflowing), "not finite"),
        (model_to_bytes(random_model(uses_speed=True)), "needs a speed"),
    ]
    with Daemon("--model", model_file) as daemon, steering.Client(daemon.address) as client:
        for data, cause in cases:
            model_file.write_bytes(data)
            eventually(lambda cause=cause: cause in client.status().reload_error)
            assert client.predict(road()).model_id == FIRST.id
        model_file.unlink()
        eventually(lambda: "cannot read" in run("status", "--server", daemon.address).stdout)
        steering.save_model(FIRST, model_file)
        eventually(lambda: not client.status().reload_error)


@linux_only
def test_sighup_reads_the_file_again(model_file):
    with Daemon("--model", model_file) as daemon, steering.Client(daemon.address) as client:
        (model_file.parent / "junk").write_bytes(b"junk")
        (model_file.parent / "junk").replace(model_file)
        eventually(lambda: client.status().workers[0].counts["reload_failures"] == 1)
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: client.status().workers[0].counts["reload_failures"] == 2)


def test_options_come_from_the_environment_and_metrics_count_frames(model_file):
    settings = {
        "STEERING_MODEL": str(model_file),
        "STEERING_METRICS": "127.0.0.1:0",
        "STEERING_LOG_FORMAT": "json",
    }
    with Daemon(env=os.environ | settings) as daemon, steering.Client(daemon.address) as client:
        for frame in (road(), road(), road(), road() * 0):
            client.predict(frame)
        metrics = metrics_of(daemon)
        assert all(json.loads(line)["level"] == "info" for line in daemon.log.splitlines())
    assert metrics["steering_frames_total"] == metrics['steering_stage_seconds_count{stage="model"}'] == 4
    assert metrics["steering_unfamiliar_share"] == pytest.approx(0.25)
    assert metrics[f'steering_model_workers{{model_id="{FIRST.id}"}}'] == 1


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=linux_only)])
def test_a_port_in_use_is_an_error_even_if_its_owner_would_share(workers):
    stranger = grpc.server(ThreadPoolExecutor(1))
    port = stranger.add_insecure_port("127.0.0.1:0")
    stranger.start()
    assert "in use" in refusal("serve", "--listen", f"127.0.0.1:{port}", "--workers", workers)
    stranger.stop(None)


@linux_only
def test_workers_share_a_port_report_together_and_are_restarted(model_file):
    arguments = ("--model", model_file, "--workers", 2, "--metrics", "127.0.0.1:0")
    with Daemon(*arguments) as daemon, ExitStack() as stack:
        clients = [stack.enter_context(steering.Client(daemon.address)) for _ in range(24)]
        assert all(client.predict(road()).model_id == FIRST.id for client in clients)
        eventually(lambda: metrics_of(daemon)["steering_frames_total"] == 24)
        status = run_json("status", "--server", daemon.address)
        assert (status["frames"], len(status["workers"])) == (24, 2)
        assert all(worker["streams"] for worker in status["workers"])
        assert "in use" in refusal("serve", "--listen", daemon.address, "--workers", 2)

        model_file.write_bytes(b"a new worker cannot load this")
        os.kill(status["workers"][0]["pid"], signal.SIGKILL)
        eventually(lambda: metrics_of(daemon)["steering_restarts_total"] == 1)
        assert all(client.predict(road()).model_id == FIRST.id for client in clients)
        eventually(lambda: metrics_of(daemon)["steering_frames_total"] == 48)
        workers = psutil.Process(daemon.process.pid).children()
    eventually(lambda: not any(is_alive(worker) for worker in workers))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_behind_nginx_a_killed_replica_costs_no_frame(model_file, tmp_path):
    with Daemon("--model", model_file) as one, Daemon("--model", model_file) as two, ExitStack() as stack:
        front, config = f"127.0.0.1:{free_port()}", (ROOT / "deploy/nginx.conf").read_text()
        for port, address in ((50051, front), (50061, one.address), (50062, two.address)):
            config = config.replace(f"127.0.0.1:{port}", address)
        (tmp_path / "nginx.conf").write_text(config)
        command = [
            "nginx",
            "-p",
            tmp_path,
            "-c",
            tmp_path / "nginx.conf",
            "-g",
            "daemon off; master_process off;",
        ]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        eventually(lambda: run("status", "--server", front, check=False).returncode == 0)
        clients = [stack.enter_context(steering.Client(front)) for _ in range(4)]
        assert all(client.predict(road()).model_id == FIRST.id for client in clients)
        assert sum(each.connections("tcp") for each in (one, two)) >= 4, "the proxy was bypassed"
        busier = max(one, two, key=lambda each: run_json("status", "--server", each.address)["streams"])
        busier.process.kill()
        busier.process.wait()
        assert all(client.predict(road()).model_id == FIRST.id for client in clients * 20)


@pytest.mark.skipif(
    not (ROOT / "examples/node/node_modules").is_dir(), reason="run npm install in examples/node"
)
def test_the_node_client_needs_only_the_proto(daemon, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg := encoded(road()))
    command = ["node", ROOT / "examples/node/client.mjs", daemon.address, "a.jpg", "a.jpg"]
    words = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True, timeout=60
    ).stdout.split()
    assert [float(word) for word in words[1::2]] == [FIRST.predict(jpeg).steering] * 2


def test_a_client_that_was_refused_for_its_camera_notices_the_right_model(model_file, either_link):
    wide, model = road(0, (320, 160)), random_model(camera=(320, 160))
    with Daemon("--model", model_file) as first, steering.Client(first.address) as client:
        with pytest.raises(steering.FrameError):
            client.predict(wide)
        first.process.terminate()
        first.process.wait()
        steering.save_model(model, model_file)
        with Daemon("--model", model_file, listen=first.address):
            assert eventually(lambda: answer_or_none(client, wide)).model_id == model.id
