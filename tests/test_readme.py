"""Runs the README's examples in order, in an empty folder. CI runs its two set-up lines."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from steering.address import DEFAULT_ADDRESS
from tests.support.daemon import Daemon, run

ROOT = Path(__file__).parents[1]


def test_the_readmes_examples_work(tmp_path):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S)
    address, angles = DEFAULT_ADDRESS, []
    with ExitStack() as stack:
        for language, block in blocks:
            text = block.replace(DEFAULT_ADDRESS, address)  # the usual port may be in use here
            if language == "python":
                angles += subprocess.check_output([sys.executable, "-c", text], cwd=tmp_path).split()
                continue
            for program, command, *arguments in map(shlex.split, text.splitlines()):
                assert program == "steering"
                if command == "serve":
                    address = stack.enter_context(Daemon(*arguments, cwd=tmp_path)).address
                else:
                    run(command, *arguments, *(["--server", address] * (command == "status")), cwd=tmp_path)
    assert len(angles) == 2
    assert float(angles[0]) == float(angles[1])  # `train` and `retrain` made the same model


def test_every_link_in_the_docs_leads_somewhere():
    for page in [ROOT / "README.md", ROOT / "models/README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.M)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (page, anchor)
