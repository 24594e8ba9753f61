import pytest
from pytest import approx

from steering.drives import decode_rows
from tests.support.logs import labels, numbered_log, picture, read_one, skips, write


@pytest.mark.parametrize(
    "content",
    ["0.jpg -339.000000\n1.jpg 253.0\n", "0.jpg\t-339,0\r\n\r\n1.jpg  253,0,2018-07-01 17:09:44:912"],
)
def test_the_default_full_lock_covers_the_published_set(tmp_path, content):
    log = read_one(numbered_log(tmp_path, content, "data.txt"))
    assert (log.format, log.full_lock, labels(log)) == ("chen", 360, [-339 / 360, 253 / 360])


def test_small_angles_are_degrees_too(tmp_path):
    numbered_log(tmp_path, "0.jpg 0.9", "data.txt")
    assert labels(read_one(tmp_path)) == approx([0.0025])
    assert labels(read_one(tmp_path, 90)) == approx([0.01])


def test_milliseconds_are_not_padded(tmp_path):
    content = "0.jpg 0.0,2018-07-01 17:09:44:962\n1.jpg 0.0,2018-07-01 17:09:45:12"
    first, second = read_one(numbered_log(tmp_path, content, "data.txt")).rows
    assert second.time - first.time == approx(0.05, abs=1e-5)


def test_pictures_may_be_in_a_folder_and_be_rgba_pngs_named_jpg(tmp_path):
    write(tmp_path / "data" / "0.jpg", picture(kind="PNG", channels=4))
    log = read_one(write(tmp_path / "data.txt", "0.jpg 1.0"))
    assert decode_rows(log, lambda row, data, gray: gray.shape) == [(24, 32)]


def test_bad_rows_are_counted(tmp_path):
    log = read_one(numbered_log(tmp_path, "0.jpg 1.0\n1.jpg nan\n99.jpg 1.0\n2.jpg 400\n3.jp", "data.txt"))
    assert skips(log) == {
        "label is missing or not a number": 1,
        "missing image": 1,
        "label is past the full lock of 360": 1,
        "cut or unreadable row": 1,
    }


def test_a_csv_called_data_txt_does_not_get_the_default_full_lock(tmp_path):
    log = read_one(numbered_log(tmp_path, "0.jpg,0.5", "data.txt"))
    assert (log.format, labels(log)) == ("csv", [0.5])
