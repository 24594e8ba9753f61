"""What the Udacity and Donkey stand-ins share: the `track` world, and a person who can drive it."""

import socket
import threading
import time
from contextlib import contextmanager

from simulator_client.pilots import Decision, Pilot
from simulator_client.simulator import Command, Intent
from simulator_client.simulators.track import Track
from simulator_client.simulators.track.simulator import FRAME_SECONDS
from steering.frames import to_image_file

ANSWER_PATIENCE = 0.1  # s; with no answers, a tied clock runs at half of real time
SHORTEST_FRAME = 0.005  # s; any quicker, and the governor's limit on steering rate would hold the wheel back


class World:
    """A car that keeps its last command for ever.

    Unless `real_time`, the clock moves on as soon as the steering changes or a stop comes. Laps are then
    quick on an idle machine, and no harder on a busy one.
    """

    def __init__(self, camera=None, seed=0, real_time=False):
        self.track, self._seed, self._real_time = Track(camera), seed, real_time
        self.command = Command()
        self.commands = []  # (time.monotonic(), command), for each one that was understood
        self.teachers = {}  # hash of a picture -> the right steering for it
        self._answered = threading.Event()
        self._due = 0.0
        self.restart()

    def restart(self):
        self.track.reset(self._seed)
        self._look()

    @property
    def laps(self):
        """Laps driven so far, as a fraction."""
        return self.track._point / len(self.track.road.centre)

    @property
    def departures(self):
        return self.view.progress.departures

    def obey(self, command):
        turned, self.command = command.steering != self.command.steering, command
        self.commands.append((time.monotonic(), command))
        if turned or command.brake == 1:
            self._answered.set()

    def wait(self):
        self._due = max(self._due + (FRAME_SECONDS if self._real_time else SHORTEST_FRAME), time.monotonic())
        time.sleep(max(self._due - time.monotonic(), 0))
        if not self._real_time:
            self._answered.wait(ANSWER_PATIENCE)
            self._answered.clear()

    def advance(self):
        self.track.apply(self.command)
        self._look()

    def _look(self):
        self.view = self.track.observe(0)
        self.picture, _ = to_image_file(self.view.frame)
        self.teachers[hash(self.picture)] = self.view.teacher.steering


class Person(Pilot):
    """Steers well by the pictures that come over the link, and so only if they come intact."""

    def __init__(self, world):
        self._world = world

    def decide(self, observation):
        steering = self._world.teachers.get(hash(observation.frame))
        return None if steering is None else Decision(Intent(steering), "human", observation.time)


class StandIn:
    """Runs in a thread, from `start` to the end of a `with` block."""

    def __init__(self, world):
        self.world = world
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self):
        self._thread.start()
        return self

    def stop(self):
        self._stopping.set()
        if self._thread.ident:
            self._thread.join()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


@contextmanager
def vacant_address():
    """An address that refuses connections, and is kept from other tests, until a server binds it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"
