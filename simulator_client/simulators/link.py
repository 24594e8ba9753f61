"""What the Udacity and Donkey links share: a thread that keeps the sockets away from the drive loop."""

import asyncio
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Generic, TypeVar

from simulator_client.newest_frame import NewestFrame
from simulator_client.pilots import TICK
from simulator_client.simulator import Command, Observation, Progress, Simulator

logger = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 4 * 2**20  # a hundred times a usual frame
SEND_PATIENCE = 1.0  # s for which a simulator may take nothing in before the link counts as lost
STUCK = 3.0  # s at one step before the user hears of it
FAREWELL_GAP = 0.1  # s after each last command: time to read it, as hanging up can discard unread data


class Conversation(ABC):
    """One protocol's rules, with no socket and no clock. Every `now` is in seconds."""

    def __init__(self) -> None:
        self.frames = NewestFrame()
        self.progress = Progress()  # apart from the frames, so that skipping one loses no event

    def report(self) -> Progress:
        """The progress that goes to the drive loop with a frame."""
        return self.progress

    @abstractmethod
    def connect(self, now: float) -> None:
        """A new connection has opened."""

    @abstractmethod
    def hear(self, data: bytes, now: float) -> None:
        """Take whatever the socket gave."""

    @abstractmethod
    def command(self, command: Command, now: float) -> None:
        """Take the drive loop's latest wish."""

    @abstractmethod
    def speak(self, now: float) -> list[str]:
        """The messages that are due. Raises ConnectionError to hang up."""

    @abstractmethod
    def farewell(self) -> str | None:
        """A command that is safe for the car to keep for ever."""

    @abstractmethod
    def stuck_at(self, now: float) -> str | None:
        """Why an open connection brings no frames, and what to do."""

    @abstractmethod
    def new_episode(self, now: float) -> None:
        """The drive loop begins an episode."""


AnyConversation = TypeVar("AnyConversation", bound=Conversation)


class Link(Simulator, Generic[AnyConversation]):
    """A simulator in another program. Subclasses make the connections, and hand each one to `_talk`."""

    lock_step = False
    endless = True

    def __init__(self, conversation: AnyConversation, when_absent: str) -> None:
        self._conversation, self._when_absent = conversation, when_absent
        self._lock = threading.Condition()  # guards the conversation and `_connected`
        self._connected = self._leaving = False
        self._told: set[str] = set()
        self._failure: Exception | None = None
        self._wake = asyncio.Event()
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._connecting = self._loop.create_task(self._keep_connected())
        self._thread = threading.Thread(target=self._run, name="simulator link", daemon=True)
        self._thread.start()

    def reset(self, seed: int) -> None:
        with self._lock:
            self._conversation.new_episode(time.monotonic())

    def observe(self, timeout: float) -> Observation | None:
        if self._failure:
            raise self._failure
        observation = self._conversation.frames.take(timeout)
        if observation:
            if self._told and self._connected:
                logger.info("The simulator is sending frames")
                self._told.clear()
            with self._lock:
                return replace(observation, progress=self._conversation.report())
        with self._lock:
            advice = self._conversation.stuck_at(time.monotonic()) if self._connected else self._when_absent
        if advice and advice not in self._told:
            self._told.add(advice)
            logger.warning("%s", advice)
        return None

    def apply(self, command: Command) -> None:
        with self._lock:
            self._conversation.command(command, time.monotonic())
        if not self._leaving:
            self._loop.call_soon_threadsafe(self._wake.set)

    def close(self) -> None:
        if self._leaving:
            return
        with self._lock:
            self._leaving = True
            self._lock.wait_for(lambda: not self._connected, 2 * (SEND_PATIENCE + FAREWELL_GAP))
        self._loop.call_soon_threadsafe(self._connecting.cancel)
        self._thread.join()

    @abstractmethod
    async def _keep_connected(self) -> None:
        """Make connections, one at a time, until cancelled."""

    def _run(self) -> None:
        with self._runner, suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._connecting)

    async def _talk(
        self, receive: Callable[[], Awaitable[bytes]], send: Callable[[str], Awaitable[None]]
    ) -> None:
        """Serve one connection to its end. `receive` and `send` raise OSError once it is lost."""
        with self._lock:
            self._connected = True
            self._conversation.connect(time.monotonic())
        tasks = [asyncio.create_task(self._listen(receive)), asyncio.create_task(self._speak(send))]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for error in [task.exception() for task in ended]:
                if isinstance(error, Exception) and not isinstance(error, OSError):
                    self._failure = error  # `observe` raises it, in the thread that the user hears from
        finally:
            for task in tasks:
                task.cancel()
            with self._lock:
                self._connected = False
                self._lock.notify()

    async def _listen(self, receive: Callable[[], Awaitable[bytes]]) -> None:
        while True:
            data = await receive()
            with self._lock:
                self._conversation.hear(data, time.monotonic())

    async def _speak(self, send: Callable[[str], Awaitable[None]]) -> None:
        while not self._leaving:
            self._wake.clear()
            with self._lock:
                messages = self._conversation.speak(time.monotonic())
            async with asyncio.timeout(SEND_PATIENCE):
                for message in messages:
                    await send(message)
            with suppress(TimeoutError):
                async with asyncio.timeout(TICK):
                    await self._wake.wait()
        for _ in range(2):  # one Donkey parser drops a message that shares a read with the one before
            with self._lock:
                farewell = self._conversation.farewell()
            if farewell:
                async with asyncio.timeout(SEND_PATIENCE):
                    await send(farewell)
                await asyncio.sleep(FAREWELL_GAP)
