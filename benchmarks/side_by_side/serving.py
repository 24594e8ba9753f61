"""Serving beside MLServer, Triton and Donkey Car: latency, throughput, start-up and memory."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import chart
from bench import Bench, Result, checked, frames_of, send_to
from command_line import parser_for, run_parts
from processes import STEERING, run
from table import Row
from wire_count import bytes_per_frame
from workload import Workload

PEERS = ("MLServer", "Triton")
SERVERS = ("steering", *PEERS)
BUSY_PEERS = (*PEERS, "Triton batching", "Triton batching x2")
HELD_TO_GRPC = "usual client held to gRPC"
CAMERA_HZ = 30
STREAMS = 16
CAR_P99_MS = 10
CAR_COUNTS = sorted({round(1.1**step) for step in range(66)})  # a tenth apart, from 1 to 490

# How long each contender runs, in seconds.
FLAT_OUT_SECONDS, PACED_SECONDS, STREAMS_SECONDS, CAR_TRIAL_SECONDS = 1.5, 6.0, 2.5, 1.5


def jpeg(bench: Bench, hz: float = 0) -> Iterator[Row]:
    runners = {}
    for how in ("usual", "lean"):
        runners |= {(name, how): bench.sender(name, how, bench.jpeg, hz=hz) for name in SERVERS}
        runners["echo", how] = bench.sender("echo", how, bench.echoed, hz=hz)
    runners["gRPC"] = bench.sender("steering", "usual", bench.jpeg, hz=hz, client="ours_grpc")
    runners["decode"] = checked("the decoder", bench.worker(), "in_process:decode", bench.decoded, hz=hz)
    results = bench.interleave(runners, PACED_SECONDS if hz else FLAT_OUT_SECONDS)
    usual, lean = ({name: results[name, how] for name in SERVERS} for how in ("usual", "lean"))
    what = f"JPEG{_pace(hz)}"
    yield from _latency_rows(f"{what}, usual client", usual, 1 / 2)
    yield from _latency_rows(f"{what}, {HELD_TO_GRPC}", usual | {"steering": results["gRPC"]}, None)
    yield from _latency_rows(f"{what}, lean client", lean, None)
    floors = {"blocking echo": ("echo", "usual"), "lean echo": ("echo", "lean"), "gray decode": "decode"}
    parts = {name: results[key].p50 for name, key in floors.items()}
    yield Row(f"{what}, the floor's parts, p50", "ms", None, parts)
    floor = {"blocking echo + gray decode": parts["blocking echo"] + parts["gray decode"]}
    yield Row(
        f"{what}, usual client, p50 to the floor",
        "ms",
        usual["steering"].p50,
        floor,
        ratio_target=None if hz else 1.15,
    )
    if hz:
        cpu = {name: result.server_cpu for name, result in usual.items()}
        yield _row(f"{what}, usual client, server's CPU", "% of a core", cpu)


def raw(bench: Bench, hz: float = 0) -> Iterator[Row]:
    for workload in (bench.raw, bench.wide):
        frames = frames_of(workload)
        what = f"Raw {frames[0].shape[1]}x{frames[0].shape[0]}{_pace(hz)}"
        runners = {name: bench.sender(name, "usual", workload, hz=hz) for name in SERVERS}
        runners["gRPC"] = bench.sender("steering", "usual", workload, hz=hz, client="ours_grpc")
        results = bench.interleave(runners, PACED_SECONDS if hz else FLAT_OUT_SECONDS)
        over_grpc = results.pop("gRPC")
        yield from _latency_rows(f"{what}, usual client", results, 1 / 2 if hz else 1 / 3)
        yield from _latency_rows(f"{what}, {HELD_TO_GRPC}", results | {"steering": over_grpc}, None)
        if not hz:
            sent, angles = bytes_per_frame(bench.server("steering", workload).address, frames)
            workload.check(angles, "steering")
            yield Row(
                f"{what}, sent for a frame", "bytes", sent, {"the pixels": frames[0].nbytes}, under=2000
            )


def streams(bench: Bench) -> Iterator[Row]:
    send = partial(bench.sender, streams=STREAMS)
    for how in ("usual", "lean"):
        runners = {name: send(name, how, bench.jpeg) for name in ("steering", "steering x2", *BUSY_PEERS)}
        targets = {"steering": (f"{how} client", 2), "steering x2": (f"{how} client, `--workers 2`", 2)}
        if how == "usual":
            runners["gRPC"] = send("steering", how, bench.jpeg, client="ours_grpc")
            targets["gRPC"] = HELD_TO_GRPC, None
        else:
            runners["decode"] = send("decode", how, bench.decoded)
            targets["decode"] = "lean client, the floor: a bare server that only decodes", None
        results = bench.interleave(runners, STREAMS_SECONDS)
        peers = {name: results[name].rate for name in BUSY_PEERS}
        for name, (what, target) in targets.items():
            measure, rate = f"{STREAMS} streams, {what}", results[name].rate
            yield Row(measure, "frames/s", rate, peers, more_is_better=True, ratio_target=target)


def cars(bench: Bench) -> Iterator[Row]:
    """The cars are played on the same cores as the server, so these are lower bounds."""
    send = partial(bench.sender, workload=bench.jpeg, hz=CAMERA_HZ)
    peers, hows = ("MLServer", "Triton batching"), ("usual", "lean")
    fleets = {(name, how): partial(send, name, how) for how in hows for name in ("steering", *peers)}
    fleets["reduced", "lean"] = partial(
        send, "steering", "lean", workload=bench.reduced, client="ours_reduced"
    )
    untried, held = dict.fromkeys(fleets, CAR_COUNTS), dict.fromkeys(fleets, 0)
    for _ in range(len(CAR_COUNTS).bit_length()):  # one bisection for each, taking turns
        for name, counts in untried.items():
            if not counts:
                continue
            middle = len(counts) // 2
            timings = fleets[name](streams=counts[middle])(bench.seconds(CAR_TRIAL_SECONDS))
            if Result.of([timings]).p99 < CAR_P99_MS:
                held[name], untried[name] = counts[middle], counts[middle + 1 :]
            else:
                untried[name] = counts[:middle]
    for name, how, note in (
        ("steering", "usual", ""),
        ("steering", "lean", ""),
        ("reduced", "lean", ", sending what `steering.Client` does"),
    ):
        measure = f"{CAMERA_HZ} Hz cars held with p99 under {CAR_P99_MS} ms, {how} client{note}"
        yield Row(
            measure, "", held[name, how], {peer: held[peer, how] for peer in peers}, more_is_better=True
        )


def in_process(bench: Bench) -> Iterator[Row]:
    small, donkey = bench.small, bench.worker("donkey")
    theirs = Workload(small.frames, donkey.call("peers.donkey_pilot:keras_angles", frames=small.frames))
    runners = {
        "steering": checked("steering", bench.worker(), "in_process:predict", small, model=small.model),
        "Donkey Car in TFLite": checked("TFLite", donkey, "peers.donkey_pilot:time_pilot", theirs),
    }
    figures = {name: result.p50 for name, result in bench.interleave(runners, FLAT_OUT_SECONDS).items()}
    yield _row("In process, decoded 160x120, p50", "ms", figures, ratio_target=0.1)


def start(bench: Bench) -> Iterator[Row]:
    names = ("steering", "MLServer")
    seconds, megabytes = ({name: [] for name in names} for _ in range(2))
    for name in names:
        bench.server(name, bench.jpeg)  # an untimed first start compiles its modules and fills the page cache
    for _ in range(min(bench.rounds, 3)):
        for name in names:
            with bench.fresh_server(name, bench.jpeg) as server:
                send_to(server, "lean", bench.jpeg)(0.2)  # memory is read from a server that has worked
                seconds[name].append(server.start_seconds)
                megabytes[name].append(server.megabytes())
    yield _row(
        "Start to first answer", "s", {name: median(seconds[name]) for name in names}, ratio_target=1 / 4
    )
    yield _row("Server's resident memory", "MB", {name: median(megabytes[name]) for name in names}, under=90)


def commands(bench: Bench) -> Iterator[Row]:
    address = bench.server("steering", bench.jpeg).address
    for arguments, limit in ((["--help"], 0.25), (["status", "--server", address], 0.4)):
        seconds = median(run(STEERING, *arguments)["seconds"] for _ in range(bench.rounds))
        yield Row(f"`steering {arguments[0]}`", "s", seconds, under=limit)


def _pace(hz: float) -> str:
    return f" at {hz} Hz" if hz else ""


def _latency_rows(what: str, results: dict[str, Result], target: float | None) -> Iterator[Row]:
    for percentile in ("p50", "p99"):
        figures = {name: getattr(result, percentile) for name, result in results.items()}
        yield _row(f"{what}, {percentile}", "ms", figures, ratio_target=target)


def _row(measure: str, unit: str, figures: dict[str, float], **target: Any) -> Row:
    peers = {name: value for name, value in figures.items() if name != "steering"}
    return Row(measure, unit, figures["steering"], peers, **target)


PARTS = {
    "jpeg": jpeg,
    "raw": raw,
    "paced": partial(jpeg, hz=CAMERA_HZ),
    "paced-raw": partial(raw, hz=CAMERA_HZ),
    "streams": streams,
    "cars": cars,
    "in-process": in_process,
    "start": start,
    "commands": commands,
}
CHARTED = {  # each panel's title, and its measure with a place for the client
    "JPEG round trip, median": "JPEG, {}, p50",
    f"The same at {CAMERA_HZ} Hz": f"JPEG{_pace(CAMERA_HZ)}, {{}}, p50",
    f"{STREAMS} streams": f"{STREAMS} streams, {{}}",
}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--model", type=Path, metavar="FILE", help="serve this 320x160 model, and train none")
    parser.add_argument("--longer", type=float, default=1, metavar="TIMES", help="for a steadier p99")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the main figures: .png or .svg")
    options = parser.parse_args()
    if options.chart and not {"jpeg", "paced", "streams"} & set(options.only):
        parser.error("--chart needs at least one of the parts jpeg, paced and streams")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        rows = run_parts(PARTS, Bench(options, Path(scratch), stack), options)
    if options.chart:
        named = {row.measure: row for row in rows}
        panels = {
            title: (named[measure.format("usual client")], named[measure.format(HELD_TO_GRPC)])
            for title, measure in CHARTED.items()
            if measure.format(HELD_TO_GRPC) in named
        }
        chart.draw(panels, options.chart)


if __name__ == "__main__":
    main()
