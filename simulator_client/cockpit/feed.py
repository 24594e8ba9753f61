"""Carries the newest step from the drive loop to the pages, without the loop ever waiting."""

import asyncio
import threading
import time

from simulator_client.cockpit.report import Reporter
from simulator_client.pilots import Decision
from simulator_client.step import Step

MIN_INTERVAL = 0.03  # s between pictures: every frame up to 30 Hz, and every second one at 50 Hz
MAX_INTERVAL = 0.2  # s: a page hears this often even when nothing is being decided


class Feed:
    """Nothing is drawn unless a page asks, and pages that ask together share one drawing."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._newest: tuple[Step | None, Decision | None] = None, None
        self._decided = threading.Event()
        self._drawing: asyncio.Task[dict[str, object]] | None = None
        self._drawn = 0.0

    def offer(self, step: Step, advice: Decision | None) -> None:
        """All that the drive loop's thread does for the pages."""
        self._newest = step, advice
        if step.decision:
            self._decided.set()

    async def next_report(self) -> dict[str, object]:
        if self._drawing is None or self._drawing.done():
            self._drawing = asyncio.create_task(asyncio.to_thread(self._draw))
        return await asyncio.shield(self._drawing)

    def _draw(self) -> dict[str, object]:
        """Starts just after a decision, when the next prediction is furthest off."""
        time.sleep(max(self._drawn + MIN_INTERVAL - time.monotonic(), 0.0))
        self._decided.clear()
        self._decided.wait(MAX_INTERVAL)
        self._drawn = time.monotonic()
        return self._reporter.report(*self._newest)
