import random
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import steering
import steering.files
from simulator_client.simulators.track import Camera
from steering.drives import read_logs
from steering.store import Store
from steering.training import Settings, promotion, train
from tests.support.daemon import STEERING, Daemon, eventually, refusal, run, run_json
from tests.support.driving import record_keyboard_log
from tests.support.models import random_model, road

QUICK = ("--epochs", "8", "--size", "32x12")


@pytest.fixture(scope="module")
def first_store(keyboard_log, tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    assert run_json("retrain", keyboard_log, "--store", folder, *QUICK)["promoted"]
    return folder


@pytest.fixture
def store(first_store, tmp_path):
    return shutil.copytree(first_store, tmp_path / "store")


@pytest.fixture(scope="module")
def useful_log(tmp_path_factory):
    """From a camera that has been knocked upwards."""
    return record_keyboard_log(tmp_path_factory.mktemp("new"), [2_000_010, 2_000_011], Camera(horizon=0.65))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}


def spoil(log, change):
    rows = [line.split(",") for line in (log / "driving_log.csv").read_text().splitlines()]
    labels = change([float(row[3]) for row in rows])
    lines = [",".join([*row[:3], str(label), *row[4:]]) for row, label in zip(rows, labels, strict=True)]
    (log / "driving_log.csv").write_text("\n".join(lines))
    return log


@pytest.mark.parametrize(
    "change",
    [
        lambda labels: [-label for label in labels],
        lambda labels: random.Random(0).sample(labels, len(labels)),
    ],
    ids=["flipped", "shuffled"],
)
def test_spoiled_labels_are_refused_and_add_nothing(store, keyboard_log, tmp_path, change):
    log, before = (
        spoil(record_keyboard_log(tmp_path / "bad", [2_000_020, 2_000_021]), change),
        contents(store),
    )
    for logs, folder in (([log], store), ([keyboard_log, log], store), ([log], tmp_path / "empty")):
        verdict = run_json("retrain", *logs, "--store", folder, *QUICK)
        assert not verdict["promoted"] and verdict["reason"]
    assert contents(store) == before


def test_the_same_log_again_is_no_better_also_by_driving(store, keyboard_log):
    verdict = run_json("retrain", keyboard_log, "--store", store, *QUICK, "--sim", "track", "--episodes", 2)
    assert (verdict["promoted"], verdict["reason"]) == (False, "no better than the current model")
    assert verdict["comparison"]["driving"]["current"] == verdict["comparison"]["driving"]["candidate"]


def test_a_useful_log_is_promoted_under_a_driving_car_and_can_be_rolled_back(store, keyboard_log, useful_log):
    stop, answers = threading.Event(), []
    with (
        Daemon("--store", store) as daemon,
        steering.Client(daemon.address) as client,
        ThreadPoolExecutor() as pool,
    ):

        def drive():
            while not stop.wait(0.005):
                answers.append(client.predict(road()).model_id)

        car = pool.submit(drive)
        try:
            verdict = run_json("retrain", keyboard_log, useful_log, "--store", store, *QUICK)
            assert verdict["promoted"], verdict
            old, new = run_json("models", "list", "--store", store)
            assert (old["current"], new["current"], len(new["logs"]), new["settings"]["epochs"]) == (
                False,
                True,
                2,
                8,
            )
            eventually(lambda: answers[-1] == new["model_id"])
            run("models", "rollback", "--store", store)
            eventually(lambda: answers[-1] == old["model_id"])
            assert not run_json("retrain", keyboard_log, useful_log, "--store", store, *QUICK)["promoted"]
            run("models", "promote", 2, "--store", store)
            eventually(lambda: answers[-1] == new["model_id"])
        finally:
            stop.set()
        car.result()  # raises if any frame went unanswered
    assert "no version 7" in refusal("models", "promote", 7, "--store", store)


def test_held_out_frames_stay_held_out_under_other_names_in_another_order(store, keyboard_log, tmp_path):
    rows = read_logs([keyboard_log])[0].rows[700:]
    for number, row in enumerate(rows):
        shutil.copy(row.image, tmp_path / f"{number}.jpg")
    (tmp_path / "labels.csv").write_text("".join(f"{at}.jpg,{row.steering}\n" for at, row in enumerate(rows)))
    held, seen = promotion.known_frames(Store(store))
    result = train(
        read_logs([tmp_path / "labels.csv"]), Settings(epochs=2), held_before=held, seen_before=seen
    )
    assert {result.data.digests[index] for index in result.split.held_out} == held & set(result.data.digests)
    assert not held & {result.data.digests[index] for index in result.split.train}


def test_two_retrains_at_once_promote_one(keyboard_log, tmp_path):
    command = [*STEERING, "retrain", keyboard_log, "--store", tmp_path, *QUICK]
    assert [process.wait() for process in [subprocess.Popen(command), subprocess.Popen(command)]] == [0, 0]
    assert Store(tmp_path).versions() == [1]


def test_a_writer_that_dies_at_any_write_leaves_the_store_whole(store, monkeypatch):
    opened, model, real_sync = Store(store), random_model(), steering.files.os.fsync
    for survives in range(10):
        writes = iter(range(survives))

        def sync(file, writes=writes):
            if next(writes, None) is None:
                raise OSError(28, "No space left on device")
            real_sync(file)

        monkeypatch.setattr(steering.files.os, "fsync", sync)
        try:
            opened.add(model, {"reason": ""}, lambda folder: None)
            break
        except steering.SteeringError:
            assert (opened.versions(), opened.current) == ([1], 1)
    assert survives > 2
    assert steering.load_model(opened.current_model_file()).id == opened.record(2)["model_id"] == model.id


def test_an_empty_or_damaged_store_is_named(store, tmp_path):
    assert "steering retrain" in refusal("serve", "--store", tmp_path / "none")
    assert "before this version" in refusal("models", "rollback", "--store", store)
    (store / "store.json").unlink()
    assert "store.json" in refusal("models", "list", "--store", store)
