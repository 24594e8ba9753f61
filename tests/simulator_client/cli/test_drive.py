import json
import signal
import subprocess
import sys

import cv2
import psutil
import pytest
from PIL import Image

from steering import save_model
from steering.drives import decode_rows, read_logs
from tests.support.daemon import STEERING, Daemon, eventually, is_alive, refusal, run, run_json
from tests.support.models import random_model


def test_with_no_arguments_it_drives_a_lap_and_sums_up(tmp_path):
    summary = run("drive", cwd=tmp_path).stdout
    assert "1 of 1 completed" in summary
    assert all(word in summary for word in ("Laps", "Departures", "Lane offset", "Autonomy", "Latency"))


def test_episodes_on_all_cores_match_episodes_in_turn():
    with Daemon() as daemon:
        common = (
            "drive",
            "--server",
            daemon.address,
            "--seed",
            5,
            "--episodes",
            3,
            "--lag",
            100,
            "--jerk-every",
            5,
        )
        together, in_turn = run_json(*common), run_json(*common, "--duration", 999)
        assert run_json("status", "--server", daemon.address)["frames"] > 3000
    assert together["episodes"] == in_turn["episodes"]
    assert [(each["seed"], each["completed"]) for each in together["episodes"]] == [
        (5, True),
        (6, True),
        (7, True),
    ]
    assert 0 < together["latency_ms"]["p50"] <= together["latency_ms"]["p99"]


def test_the_bundled_racer_scores_over_900():
    pytest.importorskip("gymnasium")
    assert run_json("drive", "--sim", "car-racing")["episodes"][0]["score"] > 900


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("extra", [(), ("--duration", "999")], ids=["all cores", "in turn"])
@pytest.mark.parametrize("ending", ["SIGINT", "SIGHUP", "SIGKILL"])
def test_however_it_ends_no_process_is_left_and_the_recording_opens(tmp_path, ending, extra):
    command = [*STEERING, "drive", "--episodes", "500", "--record", tmp_path, "--json", *extra]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: len(list(tmp_path.glob("*/*.jpg"))) > 50)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(getattr(signal, ending))
        output, errors = process.communicate(timeout=60)
    assert children
    eventually(lambda: not any(map(is_alive, children)))
    if ending == "SIGINT":
        assert (process.returncode, "Traceback" in errors) == (0, False)
        assert "episodes" in json.loads(output)
    assert len(decode_rows(read_logs([tmp_path])[0], lambda *_: None)) > 40


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_while_the_daemon_is_lost_ends_the_drive_and_sums_it_up():
    with Daemon() as daemon:
        command = [*STEERING, "drive", "--server", daemon.address, "--episodes", "500", "--duration", "999"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            eventually(lambda: run_json("status", "--server", daemon.address)["frames"] > 10)
            daemon.process.kill()
            assert any("No answer" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            summary, _ = process.communicate(timeout=60)
    assert (process.returncode, "Latency" in summary) == (0, True)


def test_a_recording_says_who_steered_what_was_applied_and_what_the_teacher_wanted(tmp_path):
    frames = run_json("drive", "--record", tmp_path)["episodes"][0]["frames"]
    _, *records = map(json.loads, next(tmp_path.glob("*/drive.jsonl")).read_text().splitlines())
    assert len(records) == frames
    assert {record["driver"] for record in records} == {"model"}
    assert records[200]["time"] == pytest.approx(10)
    assert records[200]["steering"] != records[200]["applied"][0]


def test_a_film_lasts_as_long_as_the_drive(tmp_path):
    seconds = run_json("drive", "--speed", 10, "--video", tmp_path / "lap.mp4")["seconds"]
    film = cv2.VideoCapture(str(tmp_path / "lap.mp4"))
    assert film.get(cv2.CAP_PROP_FRAME_COUNT) / film.get(cv2.CAP_PROP_FPS) == pytest.approx(seconds, abs=0.2)
    assert film.read()[1].std() > 20
    run("drive", "--pilot", "expert", "--video", tmp_path / "lap.gif")
    assert Image.open(tmp_path / "lap.gif").n_frames > 100


def test_a_model_for_another_camera_is_an_error_that_says_how_to_get_one(tmp_path):
    save_model(random_model(camera=(320, 160)), tmp_path / "m")
    message = refusal("drive", "--model", tmp_path / "m")
    assert all(part in message for part in ("160x120", "320x160", "steering train"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--sim", "trak"), "choose from track"),
        (("--sim", "no.such:Thing"), "cannot load"),
        (("--sim", "udacity", "--sim-address", "127.0.0.1:0"), "steering train"),
        (("--model", "nothing"), "cannot read the model"),
        (("--speed", "1", "--throttle", "1"), "not both"),
        (("--speed", "nan"), "finite"),
        (("--pilot", "expert", "--video", "film.txt"), ".mp4"),
    ],
)
def test_mistakes_are_named(arguments, cause, tmp_path):
    assert cause in refusal("drive", *arguments, cwd=tmp_path)
