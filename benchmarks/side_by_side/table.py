"""Figures beside their peers and targets."""

import json
import os
import platform
from dataclasses import asdict, dataclass
from pathlib import Path

from peers.environments import versions


@dataclass(frozen=True)
class Row:
    measure: str
    unit: str
    ours: float | None
    peers: dict[str, float] | None = None
    more_is_better: bool = False
    ratio_target: float | None = None  # ours over the best peer's
    under: float | None = None  # a limit on our own figure

    @property
    def ratio(self) -> float | None:
        best = (max if self.more_is_better else min)((self.peers or {}).values(), default=0)
        return self.ours / best if best and self.ours is not None else None

    @property
    def met(self) -> bool | None:
        if self.under is not None:
            return self.ours < self.under
        if self.ratio_target is None or self.ratio is None:
            return None
        return self.ratio >= self.ratio_target if self.more_is_better else self.ratio <= self.ratio_target

    def cells(self) -> list[str]:
        target = ""
        if self.under is not None:
            target = f"under {self.figure(self.under)}"
        elif self.ratio_target is not None:
            target = f"{'at least' if self.more_is_better else 'at most'} {self.ratio_target:.3g}"
        return [
            self.measure,
            "" if self.ours is None else self.figure(self.ours),
            ", ".join(f"{name} {self.figure(value)}" for name, value in (self.peers or {}).items()),
            "" if self.ratio is None else f"{self.ratio:.3g}",
            target,
            {True: "yes", False: "**no**", None: ""}[self.met],
        ]

    def figure(self, value: float) -> str:
        return f"{value:{',.0f' if value >= 100 else '.3g'}} {self.unit}".strip()


def report(rows: list[Row], quick: bool, json_file: Path | None) -> None:
    print("| Measure | steering | Beside | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(row.cells())} |")
    machine, packages = f"{len(os.sched_getaffinity(0))} {platform.machine()} cores", versions()
    print(f"\nRatios are to the best figure beside ours. Measured on {machine}, with:\n")
    for name, found in packages.items():
        print(f"- {name}: {', '.join(map(' '.join, found.items()))}")
    if quick:
        print("\nThis was a quick run: it shows that the benchmark works, and its figures mean little.")
    if json_file:
        figures = [asdict(row) | {"ratio": row.ratio, "met": row.met} for row in rows]
        document = {"quick": quick, "machine": machine, "versions": packages, "rows": figures}
        json_file.write_text(json.dumps(document, indent=2) + "\n")
