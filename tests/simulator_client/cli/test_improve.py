import subprocess

import pytest

import steering
from tests.support.daemon import STEERING, eventually, refusal, run_json
from tests.support.driving import drive_model

SMALL = ("improve", "--episodes", "3", "--rounds", "1", "--epochs", "8", "--size", "32x12")


@pytest.fixture(scope="module")
def plain_run(tmp_path_factory):
    return run_json(*SMALL, "--out", tmp_path_factory.mktemp("improve") / "m")


def test_from_nothing_it_learns_to_drive_and_keeps_the_best_round(plain_run):
    best = max(
        plain_run["rounds"][::-1],
        key=lambda each: (each["completed"], each["score"], -round(each["mean_offset"], 1)),
    )
    assert plain_run["kept"] == best["name"]
    assert drive_model(steering.load_model(plain_run["model"]), 0).completed


def test_killed_half_way_it_resumes_to_the_same_model(plain_run, tmp_path):
    with subprocess.Popen([*STEERING, *SMALL, "--out", tmp_path / "m"]) as process:
        eventually((first := tmp_path / "m.progress/round-0.safetensors").exists, seconds=120)
        process.kill()
    assert "another run" in refusal(*SMALL, "--out", tmp_path / "m", "--seed", 1)
    assert first.exists()
    assert run_json(*SMALL, "--out", tmp_path / "m")["model_id"] == plain_run["model_id"]
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_a_dask_cluster_gives_the_same_result(plain_run, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        result = run_json(*SMALL, "--out", tmp_path / "m", "--cluster", cluster.scheduler_address)
    assert (result["model_id"], result["rounds"]) == (plain_run["model_id"], plain_run["rounds"])


def test_a_starting_model_that_no_round_beats_is_kept(tmp_path):
    arguments = ("--episodes", 2, "--rounds", 0, "--epochs", 1, "--learning-rate", 0.03)
    result = run_json("improve", "--model", "track", "--out", tmp_path / "m", *arguments)
    assert (result["kept"], result["model_id"]) == ("start", steering.load_model("track").id)
