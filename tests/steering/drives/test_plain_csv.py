import pytest
from pytest import approx

from steering.drives import read_logs
from steering.errors import SteeringError
from tests.support.logs import (
    drives,
    labels,
    numbered_log,
    picture,
    read_one,
    skips,
    tub_v2,
    udacity_log,
    write,
)


@pytest.mark.parametrize(
    "content",
    [
        "0.jpg,-0.5\n1.jpg,0.25",
        "-0.5,0.jpg\n0.25,1.jpg",
        "0.jpg,-0,5\n1.jpg,0,25",
        "0.jpg;-0,5\n1.jpg;0,25",
        "image,steering\n0.jpg,-0.5\n1.jpg,0.25",
        "image,steering\n0.jpg,-0,5\n1.jpg,0,25",
        "Steering Angle,Throttle,File\n-0.5,1,0.jpg\n0.25,1,1.jpg",
        "id,throttle,note,path,user/angle\n1,1,a,0.jpg,-0.5\n2,1,b,1.jpg,0.25",
        "image,mask,steering\n0.jpg,5.jpg,-0.5\n1.jpg,6.jpg,0.25",
        "steering,right,center,left\n-0.5,4.jpg,0.jpg,5.jpg\n0.25,6.jpg,1.jpg,7.jpg",
        "bild,wert\n0.jpg,-0.5\n1.jpg,0.25",
        "image,steering\n/a,b/0.jpg,-0.5\n/a,b/1.jpg,0.25",
        "note,image,steering\nx,/a,b/0.jpg,-0.5\ny,/a,b/1.jpg,0.25",
    ],
)
def test_columns_are_found_with_or_without_a_header(tmp_path, content):
    log = read_one(numbered_log(tmp_path, content))
    assert [(row.image, row.steering) for row in log.rows] == [
        (f"{tmp_path}/0.jpg", -0.5),
        (f"{tmp_path}/1.jpg", 0.25),
    ]
    assert (skips(log), log.full_lock) == ({}, None)


def test_whole_numbers_are_not_taken_for_decimal_commas(tmp_path):
    assert labels(read_one(numbered_log(tmp_path, "0.jpg,0,1\n1.jpg,-1,1\n2.jpg,1,0"))) == [0, -1, 1]


def test_decimal_commas_before_the_picture_are_never_misread(tmp_path):
    log = read_one(numbered_log(tmp_path, "steering,image\n1,a/0.jpg\n-0,5,a/1.jpg"))
    assert (labels(log), sum(skips(log).values())) == ([1], 1)


def test_pictures_of_one_name_in_two_folders_are_kept_apart(tmp_path):
    paths = [str(write(tmp_path / run / "0.jpg", picture())) for run in ("a", "b")]
    log = read_one(write(tmp_path / "labels.csv", "a/0.jpg,0.5\nC:\\old\\b\\0.jpg,0.5"))
    assert [row.image for row in log.rows] == paths


def test_pictures_may_be_outside_the_folder_of_the_index(tmp_path):
    paths = [str(write(tmp_path / "camera" / name, picture())) for name in ("0.jpg", "1.jpg")]
    log = read_one(write(tmp_path / "index" / "labels.csv", f"{paths[0]},0.5\n../camera/1.jpg,0.5"))
    assert [row.image for row in log.rows] == paths


def test_units_in_the_header_are_converted(tmp_path):
    rows = "".join(f"{number}.jpg,0.5,36,{ms}\n" for number, ms in enumerate([0, 50, 100, 5000]))
    log = read_one(numbered_log(tmp_path, "image,steering,speed (km/h),time_ms\n" + rows))
    assert (log.rows[1].speed, log.rows[1].time) == approx((10, 0.05))
    assert drives(log) == [0, 0, 0, 1]


def test_a_header_without_steering_is_refused(tmp_path):
    with pytest.raises(SteeringError, match="no steering column"):
        read_one(numbered_log(tmp_path, "image,throttle\n0.jpg,0.5"))


def test_labels_past_one_ask_for_the_full_lock(tmp_path):
    with pytest.raises(SteeringError, match=r"labels\.csv:2 has -12\.5.*--full-lock"):
        read_one(numbered_log(tmp_path, "0.jpg,0.5\n1.jpg,-12.5"))


def test_a_heading_in_degrees_asks_for_the_full_lock_however_small_the_labels(tmp_path):
    with pytest.raises(SteeringError, match="--full-lock"):
        read_one(numbered_log(tmp_path, "image,angle (deg)\n0.jpg,0.5"))


def test_the_full_lock_converts_labels_and_never_clips_them(tmp_path):
    log = read_one(numbered_log(tmp_path, "0.jpg,0.5\n1.jpg,-25\n2.jpg,25.1"), 25)
    assert (labels(log), log.full_lock) == ([0.02, -1], 25)
    assert skips(log) == {"label is past the full lock of 25": 1}


def test_a_full_lock_given_for_a_log_of_small_angles_is_used(tmp_path):
    assert labels(read_one(numbered_log(tmp_path, "0.jpg,0.5"), 25)) == [0.02]


def test_the_full_lock_leaves_logs_that_are_not_in_degrees_alone(tmp_path):
    udacity_log(tmp_path / "a")
    tub_v2(tmp_path / "b")
    numbered_log(tmp_path / "c", "0.jpg,0.5")
    numbered_log(tmp_path / "d", "0.jpg,5.0")
    logs = read_logs([tmp_path], 25)
    assert [(labels(log)[-1], log.full_lock) for log in logs] == [
        (0.25, None),
        (0.02, None),
        (0.5, None),
        (0.2, 25),
    ]


@pytest.mark.parametrize("full_lock", [0, -25, float("nan"), float("inf")])
def test_an_impossible_full_lock_is_refused(tmp_path, full_lock):
    with pytest.raises(SteeringError, match="above 0"):
        read_one(udacity_log(tmp_path), full_lock)


def test_radians_are_angles_and_never_taken_for_shares(tmp_path):
    numbered_log(tmp_path, "image,steering_angle_rad\n0.jpg,0.1745329\n")
    with pytest.raises(SteeringError, match="--full-lock"):
        read_one(tmp_path)
    assert labels(read_one(tmp_path, full_lock=20)) == pytest.approx([0.5])


def test_shuffled_rows_with_no_times_go_back_in_the_order_of_their_names(tmp_path):
    numbered_log(tmp_path, "".join(f"{number}.jpg,0.{number}\n" for number in (7, 5, 6, 3, 4, 1, 0, 2)))
    assert labels(read_one(tmp_path)) == [number / 10 for number in range(8)]
