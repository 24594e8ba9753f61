import re
import shutil
import socket
import subprocess
import sys

import pytest

import steering
from steering.cli.main import COMMANDS
from tests.support.daemon import Daemon, refusal, run, run_json
from tests.support.logs import numbered_log
from tests.support.models import encoded, road

QUICK = ("--epochs", 3, "--size", "32x12", "--hidden", "32,8")


@pytest.mark.parametrize("command", ["", *COMMANDS, "models list", "models promote", "models rollback"])
def test_every_help_has_an_example(command):
    assert f"Example:\n    steering {command}" in run(*command.split(), "--help").stdout


@pytest.mark.parametrize(
    ("module", "needless"),
    [
        ("main", {"numpy", "grpc", "rich"}),
        ("status", {"numpy"}),
        ("serve", {"rich", "PIL", "steering.training"}),
    ],
)
def test_a_command_loads_only_what_it_needs(module, needless):
    code = f"import sys, steering.cli.{module}; print(*sys.modules)"
    assert not needless & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_train_reports_honestly_and_never_overwrites_unasked(keyboard_log, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in keyboard_log.rglob("*")}
    text = run("train", keyboard_log / "driving_log.csv", "--out", out := tmp_path / "m", *QUICK).stdout
    assert all(part in text for part in ("always straight", "always the mean", "Recovery", "horizon 0.3"))
    first = steering.load_model(out).id
    assert "--force" in refusal("train", keyboard_log, "--out", out)
    assert run_json("inspect", out)["model_id"] == first
    assert run_json("train", keyboard_log, "--out", out, "--force", "--kind", "linear")["model_id"] != first
    assert "linear" in run("inspect", out).stdout
    assert {path: path.stat().st_mtime_ns for path in keyboard_log.rglob("*")} == before


def test_a_failed_training_saves_nothing(tmp_path):
    numbered_log(tmp_path / "log", "".join(f"{number}.jpg,0\n" for number in range(8)))
    assert "every label is 0" in refusal("train", tmp_path / "log", "--out", tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_degrees_need_a_full_lock_which_the_model_remembers(trained, tmp_path):
    lines = [f"{shutil.copy(row.image, tmp_path)},{row.steering * 25}" for row in trained.data.rows[:900]]
    (tmp_path / "log.csv").write_text("\n".join(lines))
    assert "--full-lock" in refusal("train", tmp_path, "--out", tmp_path / "m")
    run("train", tmp_path, "--out", tmp_path / "m", "--full-lock", 25, *QUICK)
    assert run_json("inspect", tmp_path / "m")["full_lock"] == 25
    assert run_json("evaluate", tmp_path, "--model", tmp_path / "m")["always_straight"] < 0.5


def test_inspect_counts_damage_with_an_example(tmp_path):
    numbered_log(tmp_path, "0.jpg,0.5\n1.jpg,-0.1\ngone.jpg,0\n")
    summary = run_json("inspect", tmp_path)
    assert (summary["frames"], summary["steering"]["mean"], sum(summary["skipped"].values())) == (2, 0.2, 1)
    assert "labels.csv:3" in run("inspect", tmp_path).stdout


def test_the_report_is_self_contained_and_shows_names_as_text(keyboard_log, trained_file, tmp_path):
    log = shutil.copytree(keyboard_log, tmp_path / "a&b 'c'")
    scores = run_json("evaluate", log, "--model", trained_file, "--report", tmp_path / "r.html")
    assert scores["rmse"] < scores["always_straight"]
    page = (tmp_path / "r.html").read_text()
    assert "a&amp;b &#39;c&#39;" in page
    sources = re.findall(r'(?:src|href)="(.{5})', page)
    assert (set(sources), len(sources)) == ({"data:"}, 12)


def test_predict_answers_in_order_from_a_file_or_a_daemon_and_names_a_bad_image(tmp_path):
    names = ["2.jpg", "0.jpg", "1.jpg"]
    for name in names:
        (tmp_path / name).write_bytes(encoded(road(int(name[0]))))
    model = steering.load_model("track")
    expected = [(name, model.predict((tmp_path / name).read_bytes()).steering) for name in names]
    with Daemon() as daemon:
        for source in (("--model", "track"), ("--server", daemon.address)):
            answers = run_json("predict", *names, *source, cwd=tmp_path)
            assert [(answer["image"], answer["steering"]) for answer in answers] == expected
    result = run("predict", "gone.jpg", "0.jpg", "--model", "track", cwd=tmp_path, check=False)
    assert (result.returncode, "gone.jpg" in result.stderr, "0.jpg" in result.stdout) == (1, True, True)


def test_no_daemon_says_how_to_start_one():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*unused.getsockname())
        for command in ("status", "drive"):
            assert "steering serve" in refusal(command, "--server", address)
    assert "HOST:PORT" in refusal("status", "--server", "50051")


def test_export_writes_onnx_or_names_the_missing_extra(tmp_path):
    pytest.importorskip("onnx")
    assert run_json("export", "track", "--onnx", tmp_path / "m.onnx")["outputs"][0] == "steering"
    (tmp_path / "onnx.py").write_text("raise ImportError")
    assert 'pip install -e ".[onnx]"' in refusal("export", "track", "--onnx", "other.onnx", cwd=tmp_path)
