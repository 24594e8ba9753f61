import os

import pytest

from steering.drives import discovery, read_logs
from steering.drives.files import MAX_INDEX_BYTES
from steering.drives.recording import Moment, Recorder
from steering.drives.summary import summarise
from steering.errors import SteeringError
from tests.support.logs import numbered_log, picture, read_one, skips, tub_v1, tub_v2, udacity_log, write


def recording(folder):
    recorder = Recorder(folder)
    for number in range(3):
        recorder.add(picture(), Moment(number / 10, "expert", (0, 0, 0), steering=0.5))
    recorder.close()
    return folder


FORMATS = {
    "chen": (lambda folder: numbered_log(folder, "0.jpg 1\n1.jpg 2\n2.jpg 3", "data.txt"), "data.txt"),
    "csv": (lambda folder: numbered_log(folder, "0.jpg,0.1\n1.jpg,0.2\n2.jpg,0.3"), "labels.csv"),
    "donkey-v1": (tub_v1, "meta.json"),
    "donkey-v2": (tub_v2, "manifest.json"),
    "steering": (recording, "drive-00001/drive.jsonl"),
    "udacity": (udacity_log, "driving_log.csv"),
}


def one_of_each(folder):
    for name, (build, _) in FORMATS.items():
        build(folder / name)
    return folder


@pytest.mark.parametrize("name", FORMATS)
def test_a_log_is_recognised_from_its_folder_or_its_index_and_read_once(tmp_path, name):
    build, index = FORMATS[name]
    folder = build(tmp_path / "log")
    (link := tmp_path / "link").symlink_to(folder)
    for paths in ([folder], [str(folder / index)], [folder, folder / index, link, tmp_path]):
        assert [(log.format, len(log.rows), skips(log)) for log in read_logs(paths)] == [(name, 3, {})]


def test_a_folder_of_logs_gives_each_however_deep(tmp_path):
    one_of_each(tmp_path / "data" / "monday")
    (tmp_path / "data" / "circle").symlink_to(tmp_path)
    write(tmp_path / "battery.csv", "time,volts\n0,7.4\n")
    assert [log.format for log in read_logs([tmp_path])] == list(FORMATS)


def test_a_log_inside_another_is_not_left_out(tmp_path):
    tub_v2(recording(recording(tmp_path)) / "drive-tub")
    assert [(log.format, len(log.rows)) for log in read_logs([tmp_path])] == [
        ("steering", 6),
        ("donkey-v2", 3),
    ]


def test_an_empty_or_unreadable_log_among_good_ones_is_reported(tmp_path):
    tub_v2(tmp_path / "a")
    tub_v2(tmp_path / "b", 0)
    numbered_log(tmp_path / "c", "image,throttle\n0.jpg,1")
    assert [skips(log) for log in read_logs([tmp_path])] == [
        {},
        {"log has no records": 1},
        {"log cannot be read": 1},
    ]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("nowhere", "does not exist"),
        ("udacity/IMG", "folder above it holds one; pass .*udacity$"),
        ("donkey-v2/images", "folder above it holds one; pass .*donkey-v2$"),
        ("donkey-v2/images/0_cam.jpg", "pass .*donkey-v2$"),
        ("loose", "pictures but no index"),
        ("other", "no drive log found.*driving_log.csv"),
        ("other/tub.zip", "unpack it"),
        ("other/log.xlsx", "save it as a UTF-8 CSV"),
        ("other/battery.csv", "names no .jpg or .png"),
    ],
)
def test_a_wrong_path_names_the_cause_and_the_next_step(tmp_path, path, message):
    one_of_each(tmp_path)
    for name in ("loose/0.jpg", "other/tub.zip", "other/log.xlsx", "other/battery.csv"):
        write(tmp_path / name, "time,volts\n0,7.4\n")
    with pytest.raises(SteeringError, match=message):
        read_logs([tmp_path / path])


def test_a_csv_with_only_a_header_has_no_records(tmp_path):
    with pytest.raises(SteeringError, match="has no records"):
        read_one(numbered_log(tmp_path, "image,steering\n"))


def test_an_index_over_the_limit_is_refused(tmp_path):
    os.truncate(udacity_log(tmp_path) / "driving_log.csv", MAX_INDEX_BYTES + 1)
    with pytest.raises(SteeringError, match="limit of 256 MB"):
        read_one(tmp_path)


def test_a_search_of_too_many_folders_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "MAX_FOLDERS", 3)
    with pytest.raises(SteeringError, match="over 3 folders"):
        read_logs([one_of_each(tmp_path)])


def test_each_folder_is_listed_once(tmp_path, monkeypatch):
    udacity_log(tmp_path, frames=range(20))
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    read_one(tmp_path)
    assert listed == [str(tmp_path), str(tmp_path / "IMG")]


def test_logs_are_never_written_to(tmp_path):
    def state():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    for path in one_of_each(tmp_path).rglob("*"):
        os.utime(path, (0, 0))
    before = state()
    summarise(read_logs([tmp_path]))
    assert state() == before
