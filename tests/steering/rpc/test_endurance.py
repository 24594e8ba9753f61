"""Short runs of benchmarks/soak.py and benchmarks/fuzz.py, which check every answer themselves."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs SIGHUP and a memory cap")


def test_every_frame_is_accounted_for_across_reloads():
    from benchmarks.soak import soak

    seen, _ = soak(frames=8000, reloads=12)
    assert seen["errors"] == 80
    assert seen["frames"] + seen["skipped"] == 7920


def test_mutated_input_is_answered_or_refused():
    from benchmarks.fuzz import fuzz

    outcomes = fuzz(1500)
    assert all(outcomes[kind, "error"] > 50 for kind in ("frame", "message", "model file"))
    assert outcomes["message", "prediction"] > 50
