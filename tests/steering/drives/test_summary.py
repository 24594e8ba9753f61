import json
from pathlib import Path

import pytest
from pytest import approx

from steering.drives import read_logs
from steering.drives.summary import summarise
from tests.support.logs import record, tub_v2, udacity_log, write

REAL_LOGS = Path(__file__).resolve().parents[4] / "shared" / "drives"


def test_the_summary_counts_only_what_can_be_trained_on(tmp_path):
    write(tub_v2(tmp_path / "tub", 4, deleted=[3]) / "images" / "0_cam.jpg", b"")
    udacity_log(tmp_path / "udacity", frames=range(2))
    summary = json.loads(json.dumps(summarise(read_logs([tmp_path])), allow_nan=False))
    assert (summary["frames"], summary["drives"], summary["side_cameras"]) == (4, 2, 2)
    assert summary["skipped"] == {"deleted record": 1, "empty image": 1}
    assert summary["examples"]["empty image"] == f"{tmp_path}/tub/catalog_0.catalog:1"
    assert summary["steering"] == approx({"mean": 0.1325, "std": 0.11755, "min": 0.01, "max": 0.25}, abs=1e-5)
    assert summary["histogram"]["counts"] == [0] * 10 + [2, 0, 0, 2] + [0] * 7
    assert (summary["formats"], summary["image_sizes"]) == (["donkey-v2", "udacity"], [[32, 24]])
    assert [log["rate_hz"] for log in summary["logs"]] == [20, 10]


def test_the_summary_warns_when_every_label_is_zero(tmp_path):
    tub_v2(tmp_path, [record(number, {"user/angle": 0}) for number in range(3)])
    (warning,) = summarise(read_logs([tmp_path]))["warnings"]
    assert f"every label in {tmp_path} is 0" in warning


@pytest.mark.skipif(not REAL_LOGS.is_dir(), reason="the published logs are not in ../shared/drives")
@pytest.mark.parametrize(
    ("name", "frames", "mean", "rate_hz"),
    [
        ("udacity-lake", 5000, 0.0283, 9.9),
        ("udacity-three-cameras", 219, -0.1067, 12.66),
        ("donkey-indoor", 5015, -0.0138, 20),
        ("donkey-warehouse", 1000, 0.1605, None),
        ("donkey-damaged", 1926, 0.7439, 20),
        ("donkey-v1-simulator", 1500, 0.0279, None),
        ("chen-road", 60, 1.054 / 360, None),
    ],
)
def test_published_logs_give_their_known_figures(name, frames, mean, rate_hz):
    summary = summarise(read_logs([REAL_LOGS / name]))
    assert (summary["frames"], summary["rate_hz"]) == (frames, rate_hz)
    assert summary["steering"]["mean"] == approx(mean, abs=5e-5)
