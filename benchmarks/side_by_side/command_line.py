"""What the side-by-side benchmarks share: their options, and running the parts that were asked for."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from processes import HERE
from table import Row, report

Bench = TypeVar("Bench")


def parser_for(description: str, parts: Iterable[str]) -> ArgumentParser:
    parser, names = ArgumentParser(description=description), list(parts)
    parser.add_argument("--drives", type=_absolute, required=True, metavar="DIR", help="holds the logs")
    parser.add_argument(
        "--peers", type=_absolute, default=HERE / ".peers", metavar="DIR", help="where peers are installed"
    )
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="run just these parts")
    parser.add_argument("--quick", action="store_true", help="only show that the benchmark works")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here too")
    return parser


def run_parts(
    parts: Mapping[str, Callable[[Bench], Iterable[Row]]], bench: Bench, options: Namespace
) -> list[Row]:
    rows: list[Row] = []
    try:
        for name in options.only:
            began = time.monotonic()
            rows += parts[name](bench)
            print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    finally:
        if rows:  # a failure late in a long run keeps what was measured before it
            report(rows, options.quick, options.json)
    return rows


def _absolute(path: str) -> Path:
    return Path(path).resolve()
