import json
import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

from tests.support.daemon import STEERING, eventually


class Drive:
    """`steering drive --view --record`, as users run it."""

    def __init__(self, folder, *arguments):
        self.recording, self._log = folder / "recording", folder / "log"
        command = [*STEERING, "drive", "--view", "--record", str(self.recording), *map(str, arguments)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def address(self):
        eventually(lambda: "Cockpit: " in self.log or self.process.poll() is not None)
        printed = re.search(r"Cockpit: (\S+)", self.log)
        assert printed, self.log
        return printed[1]

    def frames(self):
        """Those recorded so far. The last line may be half written."""
        indexes = sorted(self.recording.glob("*/drive.jsonl"))
        return [json.loads(line) for index in indexes for line in index.read_text().split("\n")[1:-1]]

    def next_frames(self, count):
        start = len(self.frames())
        return eventually(lambda: len(frames := self.frames()[start:]) >= count and frames)

    def until(self, condition):
        """Waits for the newest frame to meet the condition."""
        return eventually(lambda: next(filter(condition, self.frames()[-1:]), None))

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0, self.log
        assert "Traceback" not in self.log, self.log


@pytest.fixture
def start_drive(tmp_path):
    drives = []

    def start(*arguments):
        drives.append(Drive(tmp_path, *arguments))
        return drives[-1]

    yield start
    for drive in drives:
        drive.stop()


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if not path:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """Any script error, or anything that the content security policy blocks, fails the test."""
    with browser.new_context(viewport={"width": 900, "height": 640}, has_touch=True) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        yield page
    assert not errors
