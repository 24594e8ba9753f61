"""A drive in words."""

from collections.abc import Iterator
from typing import Any

from simulator_client.simulator import Simulator
from simulator_client.step import Step


def live_line(step: Step) -> str:
    speed, progress = step.observation.speed, step.observation.progress
    pace = "" if speed is None else f", {speed:4.1f} m/s"
    return f"wheel {step.command.steering:+.2f}{pace}, score {progress.score:.0f}, {step.state}"


def summary_lines(summary: dict[str, Any], simulator: Simulator) -> Iterator[tuple[str, str]]:
    episodes = summary["episodes"]
    yield (
        "Episodes",
        f"{summary['completed']} of {len(episodes)} completed, in {summary['seconds']:.0f} s of driving",
    )
    if not episodes:
        return
    times = [time for episode in episodes for time in episode["lap_times"]]
    yield "Laps", f"{len(times)}, the best in {min(times):.1f} s" if times else "0"
    yield "Departures", f"{summary['departures']}" + f", and {summary['hits']} hits" * bool(summary["hits"])
    if any(episode["score"] for episode in episodes):
        yield (
            "Score",
            f"mean {summary['mean_score']:.1f}, lowest {min(each['score'] for each in episodes):.1f}",
        )
    if summary["autonomy"] is not None:
        yield "Lane offset", "mean {mean_offset:.2f} m, most {max_offset:.2f} m".format_map(summary)
        yield "Autonomy", f"{summary['autonomy']:.1%}"
    if summary["latency_ms"]["p50"] is not None:
        yield "Latency", "p50 {p50:.2f} ms, p99 {p99:.2f} ms".format_map(summary["latency_ms"])
    if not simulator.lock_step and summary["rate_hz"]:
        yield "Frame age", "p50 {p50:.1f} ms, p99 {p99:.1f} ms".format_map(summary["frame_age_ms"])
        yield "Rate", "{rate_hz:.1f} answers/s".format_map(summary)
    if not simulator.lock_step or summary["skipped_frames"] or summary["failsafe_seconds"]:
        yield "Skipped", "{skipped_frames:,} frames".format_map(summary)
        yield "Failsafe", "{failsafe_seconds:.1f} s".format_map(summary)
    if summary["crawl_seconds"]:
        yield (
            "Crawling",
            "{crawl_seconds:.1f} s on unfamiliar frames; retrain with this place".format_map(summary),
        )
