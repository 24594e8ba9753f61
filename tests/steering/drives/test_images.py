import pytest

from steering.drives import decode_rows, require_rows
from steering.errors import SteeringError
from tests.support.logs import drives, labels, picture, read_one, skips, tub_v1, tub_v2, write


def label(row, data, gray):
    return row.steering


def test_results_come_in_row_order_with_the_bytes_and_the_pixels(tmp_path, monkeypatch):
    monkeypatch.setattr("steering.drives.images._CHUNK_ROWS", 3)
    log = read_one(tub_v2(tmp_path, 20))
    results = decode_rows(log, lambda row, data, gray: (row.steering, data, gray.shape))
    assert results == [(number / 100, picture(), (24, 32)) for number in range(20)]
    assert log.size == (32, 24)


def test_bad_pictures_are_counted_by_reason_and_only_once(tmp_path):
    log = read_one(tub_v1(tmp_path, range(6)))
    (tmp_path / "1_cam.jpg").unlink()
    write(tmp_path / "2_cam.jpg", b"")
    write(tmp_path / "4_cam.jpg", picture()[:-200])
    write(tmp_path / "5_cam.jpg", b"not a picture")
    for _ in range(2):
        assert decode_rows(log, label) == labels(log) == [0, 0.03]
        assert skips(log) == {"missing image": 1, "empty image": 1, "cut or damaged image": 2}
    assert log.skipped["empty image"].example == f"{tmp_path}/record_2.json:1"


def test_the_commonest_size_wins_over_an_odd_first_picture(tmp_path):
    write(tub_v1(tmp_path) / "0_cam.jpg", picture((16, 8)))
    log = read_one(tmp_path)
    assert decode_rows(log, label) == [0.01, 0.02]
    assert (log.size, skips(log)) == ((32, 24), {"image size is 16x8, not the log's 32x24": 1})


def test_a_run_of_bad_pictures_ends_a_drive(tmp_path):
    log = read_one(tub_v1(tmp_path, range(8)))
    for number in range(2, 6):
        write(tmp_path / f"{number}_cam.jpg", b"")
    decode_rows(log, label)
    assert drives(log) == [0, 0, 1, 1]


def test_a_log_with_no_good_picture_leads_to_the_cause(tmp_path):
    write(tub_v1(tmp_path, [0]) / "0_cam.jpg", b"")
    log = read_one(tmp_path)
    assert decode_rows(log, label) == []
    with pytest.raises(SteeringError, match=r"no usable frames.*empty image"):
        require_rows([log])


def test_a_fault_in_the_callback_is_not_taken_for_damage(tmp_path):
    with pytest.raises(ZeroDivisionError):
        decode_rows(read_one(tub_v1(tmp_path)), lambda *_: 1 / 0)
