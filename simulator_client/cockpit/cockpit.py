"""Joins a drive loop to a page."""

from simulator_client.cockpit.feed import Feed
from simulator_client.cockpit.report import Reporter
from simulator_client.cockpit.server import Server
from simulator_client.cockpit.takeover import Takeover
from simulator_client.cockpit.wheel import Wheel
from simulator_client.loop import DriveLoop
from simulator_client.overlays import Explainer
from simulator_client.recording import Recording


class Cockpit:
    """Puts a person in front of the loop's pilot, and serves the page at `address` until it is closed."""

    def __init__(self, loop: DriveLoop, explain: Explainer | None) -> None:
        wheel = Wheel()
        takeover = Takeover(wheel, loop.pilot)
        recording = any(isinstance(watcher, Recording) for watcher in loop.watchers)
        feed = Feed(Reporter(explain, loop.simulator.overhead, recording, takeover.by_hand))
        self._server = Server(wheel, feed)
        self.address = self._server.address
        loop.pilot = takeover
        loop.watchers.append(lambda step: feed.offer(step, takeover.advice))

    def close(self) -> None:
        self._server.close()
