import pytest

from steering.errors import SteeringError
from tests.support.logs import drives, labels, read_one, record, skips, tub_v1, tub_v2, write

LOST_DELETIONS = "list of deleted records is damaged, so they are read too"


def test_a_tub_is_read_with_its_times_and_throttle(tmp_path):
    log = read_one(tub_v2(tmp_path))
    assert (log.format, labels(log), skips(log)) == ("donkey-v2", [0, 0.01, 0.02], {})
    row = log.rows[1]
    assert (row.image, row.time, row.throttle) == (f"{tmp_path}/images/1_cam.jpg", 1_700_000_000.05, 0.5)


def test_catalogs_are_read_in_order_of_number_even_if_the_manifest_forgot_them(tmp_path):
    tub_v2(tmp_path, [record(0)], written=12)
    for number in range(1, 12):
        write(tmp_path / f"catalog_{number}.catalog", record(number))
    assert labels(read_one(tmp_path)) == [number / 100 for number in range(12)]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"user/mode": "local"}, "the autopilot steered"),
        ({"user/mode": "local_angle"}, "the autopilot steered"),
        ({"user/angle": float("nan")}, "label is missing or not a number"),
        ({"user/angle": None}, "label is missing or not a number"),
        ({"user/angle": True}, "label is missing or not a number"),
        ({"user/angle": -1.5}, "label is outside -1..1"),
        ({"cam/image_array": None}, "missing image"),
        ({"cam/image_array": "gone.jpg"}, "missing image"),
    ],
)
def test_a_record_that_cannot_teach_is_counted(tmp_path, changes, reason):
    log = read_one(tub_v2(tmp_path, [record(0), record(1, changes), record(2)]))
    assert (labels(log), skips(log)) == ([0, 0.02], {reason: 1})
    assert log.skipped[reason].example == f"{tmp_path}/catalog_0.catalog:2"


@pytest.mark.parametrize("field", ["_index", "_session_id", "_timestamp_ms", "user/mode", "user/throttle"])
def test_other_fields_may_be_absent(tmp_path, field):
    log = read_one(tub_v2(tmp_path, [record(0), record(1, {field: None}), record(2)]))
    assert (drives(log), skips(log)) == ([0, 0, 0], {})


@pytest.mark.parametrize("name", ["user/steering", "steering"])
def test_the_label_may_have_another_name(tmp_path, name):
    assert labels(read_one(tub_v2(tmp_path, [record(0, {"user/angle": None, name: -0.5})]))) == [-0.5]


def test_a_joystick_at_full_left_is_kept(tmp_path):
    assert labels(read_one(tub_v2(tmp_path, [record(0, {"user/angle": -32768 / 32767})]))) == [-1]


@pytest.mark.parametrize(
    ("line", "lost"),
    [
        ("\0" * 300 + record(2), {"run of NUL bytes": 1, "record is missing from the catalogs": 1}),
        (record(1)[:40] + record(2), {"cut or unreadable record": 1}),
        (record(1)[:-3] + record(2), {"cut or unreadable record": 1}),
    ],
)
def test_the_record_after_a_power_cut_is_kept(tmp_path, line, lost):
    log = read_one(tub_v2(tmp_path, [record(0), line], written=3))
    assert (labels(log), skips(log)) == ([0, 0.02], lost)


def test_records_that_never_reached_a_catalog_are_counted(tmp_path):
    write(tub_v2(tmp_path, written=10) / "catalog_1.catalog", "")
    log = read_one(tmp_path)
    assert (len(log.rows), skips(log)) == (3, {"record is missing from the catalogs": 7})


@pytest.mark.parametrize("last_line", ["", '{"paths": ["catalog_0.cat', "\0\0\0"])
def test_a_manifest_that_lost_its_last_line_is_reported(tmp_path, last_line):
    manifest = tub_v2(tmp_path) / "manifest.json"
    write(manifest, "\n".join([*manifest.read_text().splitlines()[:4], last_line]))
    log = read_one(tmp_path)
    assert (len(log.rows), skips(log)[LOST_DELETIONS]) == (3, 1)


def test_stray_files_are_ignored(tmp_path):
    for name in ("._catalog_0.catalog", ".DS_Store", "images/._0_cam.jpg", "._notes.csv"):
        write(tub_v2(tmp_path) / name, b"\0\5\x16\7")
    log = read_one(tmp_path)
    assert (len(log.rows), skips(log)) == (3, {})


@pytest.mark.parametrize(("deleted", "last_drive"), [([5, 3, 4], 0), ([5, 3, 6, 4], 1)])
def test_deleted_records_are_left_out_and_four_in_a_row_end_a_drive(tmp_path, deleted, last_drive):
    log = read_one(tub_v2(tmp_path, 10, deleted))
    assert labels(log) == [number / 100 for number in range(10) if number not in deleted]
    assert (skips(log), drives(log)[-1]) == ({"deleted record": len(deleted)}, last_drive)


def test_each_session_is_a_drive(tmp_path):
    records = [record(number, {"_session_id": session}) for number, session in enumerate("aabba")]
    assert drives(read_one(tub_v2(tmp_path, records))) == [0, 0, 1, 1, 2]


@pytest.mark.parametrize(("period_ms", "expected"), [(20, [0, 0, 0, 1, 1]), (500, [0] * 5)])
def test_a_pause_is_judged_by_the_rate_of_the_log(tmp_path, period_ms, expected):
    times = [number * period_ms + 1000 * (number > 2) for number in range(5)]
    records = [record(number, {"_timestamp_ms": time}) for number, time in enumerate(times)]
    assert drives(read_one(tub_v2(tmp_path, records))) == expected


def test_times_left_by_a_converter_are_forgotten(tmp_path):
    records = [record(number, {"_timestamp_ms": time}) for number, time in enumerate([0, 3, 6, 90, 93])]
    assert {(row.time, row.drive) for row in read_one(tub_v2(tmp_path, records)).rows} == {(None, 0)}


@pytest.mark.parametrize("build", [lambda folder: tub_v2(folder, 0), lambda folder: tub_v1(folder, [])])
def test_a_tub_with_no_records_says_so(tmp_path, build):
    with pytest.raises(SteeringError, match="has no records"):
        read_one(build(tmp_path))


def test_a_tub_that_the_autopilot_drove_throughout_says_so(tmp_path):
    with pytest.raises(SteeringError, match=r"no usable frames.*the autopilot steered \(1, first at"):
        read_one(tub_v2(tmp_path, [record(0, {"user/mode": "local"})]))


def test_an_old_tub_is_read_in_order_and_split_at_long_gaps(tmp_path):
    log = read_one(tub_v1(tmp_path, [8, 9, 10, 12, 50, 51]))
    assert (log.format, labels(log)) == ("donkey-v1", [0.08, 0.09, 0.1, 0.12, 0.5, 0.51])
    assert drives(log) == [0, 0, 0, 0, 1, 1]


def test_an_old_tub_leaves_out_excluded_and_cut_records(tmp_path):
    write(tub_v1(tmp_path, range(4)) / "exclude.json", "[2]")
    write(tmp_path / "record_1.json", record(1)[:30])
    log = read_one(tmp_path)
    assert (labels(log), skips(log)) == ([0, 0.03], {"cut or unreadable record": 1, "deleted record": 1})


def test_a_damaged_list_of_exclusions_is_reported(tmp_path):
    write(tub_v1(tmp_path) / "exclude.json", "[2")
    assert skips(read_one(tmp_path)) == {LOST_DELETIONS: 1}
