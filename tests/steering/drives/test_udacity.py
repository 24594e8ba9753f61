import pytest
from pytest import approx

from steering.drives import read_logs
from steering.errors import SteeringError
from tests.support.logs import (
    UDACITY_HEADER,
    cameras,
    drives,
    labels,
    picture,
    read_one,
    skips,
    udacity_line,
    udacity_log,
    write,
)

MPH = 0.44704
VALUES = "-0.125,0.5,0,12.25"


def lines(values=VALUES, **options):
    return "".join(udacity_line(frame, values, **options) + "\n" for frame in range(3))


def quoted(text):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


SAME_LOG = {
    "no header": lines(),
    "header": f"{UDACITY_HEADER}\n{lines()}",
    "renamed header": "camera_center, camera_left, camera_right,steering,0,0,speed\n" + lines(),
    "translated header": "mitte,links,rechts,lenkung,gas,bremse,tempo\n" + lines(),
    "header twice": "".join(f"{UDACITY_HEADER}\n{line}\n" for line in lines().splitlines()),
    "windows paths": lines(prefix="C:\\Users\\a b\\Masaüstü\\IMG\\"),
    "windows code page": lines(prefix="C:\\Masaüstü\\IMG\\").encode("cp1254"),
    "mac paths": lines(prefix="/Users/a/IMG/"),
    "folder twice": lines(prefix="IMG\\IMG\\"),
    "bare names": lines(prefix=""),
    "leading space": lines(prefix=" IMG/"),
    "two path styles": lines().replace("IMG/", "D:\\x\\IMG\\", 4),
    "comma in a folder": lines(prefix="/Users/Doe, Jane/1,2/IMG/"),
    "comma in a folder, header": f"{UDACITY_HEADER}\n" + lines(prefix="/Users/Doe, Jane/IMG/"),
    "comma in a folder, decimal commas": lines("-0,125,0,5,0,12,25", prefix="/a,b/").replace(
        ",0,5,0,", ", 0,5, 0, "
    ),
    "some spaces": lines(" -0.125,0.5, 0,12.25"),
    "crlf": lines().replace("\n", "\r\n"),
    "byte-order mark": f"\ufeff{UDACITY_HEADER}\n{lines()}",
    "no last newline": lines().rstrip(),
    "exponents": lines("-1.25E-01,5E-01,-0.000000,12.25"),
    "decimal commas with spaces": lines("-0,125, 0,5, 0, 12,25", between=", "),
    "decimal commas with exponents": lines("-1,25E-01, 0,5, 0, 12,25", between=", "),
    "semicolons": lines().replace(",", ";"),
    "semicolons, decimal commas": lines("-0,125;0,5;0;12,25", between=";"),
    "tabs": lines().replace(",", "\t"),
    "quotes": quoted(f"{UDACITY_HEADER}\n{lines()}"),
    "whole rows quoted": "".join(f'"{line}"\n' for line in lines().splitlines()),
    "empty rows": lines().replace("\n", "\n\n,,,,,,\n"),
    "empty last column": lines(VALUES + ","),
    "numbered rows": f",{UDACITY_HEADER}\n" + "".join(f"{n},{udacity_line(n, VALUES)}\n" for n in range(3)),
}


@pytest.mark.parametrize("content", SAME_LOG.values(), ids=SAME_LOG)
def test_every_spelling_gives_the_same_rows(tmp_path, content):
    log = read_one(udacity_log(tmp_path, content))
    assert (log.format, skips(log), drives(log)) == ("udacity", {}, [0, 0, 0])
    for frame, row in enumerate(log.rows):
        assert [row.image, row.left, row.right] == cameras(frame, f"{tmp_path}/IMG/")
        assert (row.steering, row.throttle, row.speed) == approx((-0.125, 0.5, 12.25 * MPH))
        assert row.time - log.rows[0].time == approx(frame / 10, abs=1e-5)


def test_tiny_and_negative_zero_labels_are_read(tmp_path):
    content = f"{udacity_line(0, '-6.614253E-06,0,0,0')}\n{udacity_line(1, '-0.000000,0,0,0')}"
    assert list(map(str, labels(read_one(udacity_log(tmp_path, content))))) == ["-6.614253e-06", "0.0"]


def test_decimal_commas_without_spaces_are_read_where_only_one_reading_fits(tmp_path):
    row = read_one(udacity_log(tmp_path, lines("-0,125,0,5,0,12"))).rows[0]
    assert (row.steering, row.throttle, row.speed) == approx((-0.125, 0.5, 12 * MPH))


def test_ambiguous_decimal_commas_are_never_guessed(tmp_path):
    content = f"{udacity_line(0, '-0,125,0,5,0,12')}\n{udacity_line(1, '0,1,0,0,5')}"
    log = read_one(udacity_log(tmp_path, content))
    assert (labels(log), skips(log)) == ([-0.125], {"ambiguous decimal commas": 1})
    assert log.skipped["ambiguous decimal commas"].example == f"{tmp_path}/driving_log.csv:2"


@pytest.mark.parametrize("rest", [",,,-0.125,0.5,0,12.25,7,8.5,x", ",-0.125,0.5"])
@pytest.mark.parametrize("header", [False, True])
def test_logs_with_only_the_centre_camera_are_read(tmp_path, rest, header):
    heading = UDACITY_HEADER if ",,," in rest else "image,steering,throttle"
    content = "\n".join([heading] * header + [cameras(frame)[0] + rest for frame in range(3)])
    log = read_one(udacity_log(tmp_path, content))
    assert [(row.steering, row.throttle, row.left, row.right) for row in log.rows] == [
        (-0.125, 0.5, None, None)
    ] * 3


def test_side_cameras_are_kept_only_where_their_files_exist(tmp_path):
    (udacity_log(tmp_path) / cameras(1)[1]).unlink()
    log = read_one(tmp_path)
    assert [(bool(row.left), bool(row.right)) for row in log.rows] == [
        (True, True),
        (False, True),
        (True, True),
    ]


def test_the_brake_is_taken_from_the_throttle(tmp_path):
    assert read_one(udacity_log(tmp_path, lines("0,0.25,1,3"))).rows[0].throttle == -0.75


def test_a_copied_log_uses_its_own_pictures_while_the_originals_still_exist(tmp_path):
    udacity_log(tmp_path / "old")
    log = read_one(udacity_log(tmp_path / "new", lines(prefix=f"{tmp_path}/old/IMG/")))
    assert log.rows[0].image == cameras(0, f"{tmp_path}/new/IMG/")[0]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (udacity_line(3, "nan,0,0,1.5"), "label is missing or not a number"),
        (udacity_line(3, ",0,0,1.5"), "label is missing or not a number"),
        (udacity_line(3, "7.5,0,0,1.5"), "label is outside -1..1"),
        (udacity_line(3, "0.1"), "cut or unreadable row"),
        (udacity_line(3, " -0,125, 0,5"), "cut or unreadable row"),
        ('"' + udacity_line(3)[:30], "cut or unreadable row"),
        (udacity_line(9), "missing image"),
        (udacity_line(0), "repeated frame"),
        ("\0" * 50, "run of NUL bytes"),
    ],
)
def test_a_bad_row_is_counted_and_costs_no_other(tmp_path, line, reason):
    content = f"{lines()}{line}\n{udacity_line(4, VALUES)}"
    log = read_one(udacity_log(tmp_path, content, frames=range(5)))
    assert (labels(log), skips(log)) == ([-0.125] * 4, {reason: 1})
    assert log.skipped[reason].example == f"{tmp_path}/driving_log.csv:4"


def test_a_damaged_first_row_is_not_taken_for_a_header(tmp_path):
    log = read_one(udacity_log(tmp_path, "C:\\Users\\Doe, Jane\\IM\n" + lines()))
    assert (labels(log), skips(log)) == ([-0.125] * 3, {"cut or unreadable row": 1})


def test_labels_rewritten_in_degrees_ask_for_the_full_lock(tmp_path):
    udacity_log(tmp_path, lines("12.5,0,0,1"))
    with pytest.raises(SteeringError, match="--full-lock"):
        read_one(tmp_path)
    assert labels(read_one(tmp_path, 25)) == [0.5] * 3


@pytest.mark.parametrize("later", [[100, 101, 102], [-100, -99, -98]], ids=["a pause", "time runs backwards"])
def test_a_break_in_time_starts_a_new_drive(tmp_path, later):
    assert drives(read_one(udacity_log(tmp_path, frames=[0, 1, 2, *later]))) == [0, 0, 0, 1, 1, 1]


def test_shuffled_rows_are_put_back_in_order(tmp_path):
    log = read_one(udacity_log(tmp_path, frames=[frame * 7 % 12 for frame in range(12)]))
    assert [row.image for row in log.rows] == [cameras(frame, f"{tmp_path}/IMG/")[0] for frame in range(12)]
    assert set(drives(log)) == {0}


def test_a_log_that_is_contained_in_another_adds_no_frames(tmp_path):
    part, whole = read_logs(
        [udacity_log(tmp_path / "part"), udacity_log(tmp_path / "whole", frames=range(5))]
    )
    assert (len(whole.rows), part.rows, skips(part)) == (5, [], {"repeated frame": 3})


def test_another_picture_from_the_same_moment_is_no_repeat(tmp_path):
    udacity_log(tmp_path / "a", frames=[0])
    write(udacity_log(tmp_path / "b", frames=[0]) / cameras(0)[0], picture(seed=1))
    assert [len(log.rows) for log in read_logs([tmp_path])] == [1, 1]
