"""Runs a page of the manual as its reader would type it, and holds it to the output that it shows.

A block of `sh` is run, and so is one of `python` that starts with an import. Other code is quoted
from a file that a test builds. An `output` block is what the page's commands print.
"""

import contextlib
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# Demos and installations run in earnest, the latter into the test's folder. The other goals are
# those that build and run these very tests, and `setup`; they must merely exist. So must packages.
PRELUDE = f"""
make() {{
    command make -n -C {ROOT} "$@" >/dev/null
    for goal; do case $goal in
        demo*) command make -s -C {ROOT} $goal ;;
        install) command make -s -C {ROOT} "$@" DESTDIR="$PWD/installed" ;;
    esac; done
}}
apt() {{ for word in "${{@:2}}"; do [[ $word == -* ]] || dpkg-query -W $word; done; }}
sudo() {{ "$@"; }}
"""

# What differs from run to run: lengths, shares, times of day, and long numbers that are no ids.
MEASURED = re.compile(r"[\d.,]+(?: (?:ns|us|ms|s)\b|%)|\d\d:\d\d:[\d.]+|(?<![#\d])\d{4,}")


def fenced(page):
    """Each block, as its language and its text."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.M | re.S)


def blocks(page, language):
    return [text for kind, text in fenced(page) if kind == language]


def is_program(kind, text):
    return kind == "python" and text.startswith("import ")


def script(page):
    steps = []
    for kind, text in fenced(page):
        if kind == "sh":
            steps.append(text.replace(" && ", "; "))  # `set -e` overlooks a failure before &&
        elif is_program(kind, text):
            steps.append(f"echo {shlex.quote(text)} > sample.py; python3 sample.py\n")
    return "".join(steps)


def needs_conda(page):
    return bool(re.search(r"torchrun|^import (torch|triton|pyarrow)", script(page), re.M))


def each_page(chosen):
    return pytest.mark.parametrize("page", list(filter(chosen, PAGES)), ids=lambda page: page.name)


def general(text):
    return " ".join(MEASURED.sub("N", text).split())


def follow(page, variables):
    for folder in "build", "docs", "firmware", "tests":
        Path(folder).symlink_to(ROOT / folder)
    variables = {key: value for key, value in variables.items() if not key.startswith("MAKE")}
    command = ["bash", "-eux", "-c", PRELUDE + script(page)]
    with open("said", "w") as said:
        shell = subprocess.Popen(command, env=variables, stdout=said, stderr=said, process_group=0)
    try:
        status = shell.wait(180)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
    transcript = Path("said").read_text()
    assert status == 0, transcript[-3000:]
    for line in "".join(blocks(page, "output")).splitlines():
        assert general(line) in general(transcript), f"{line}\nis not in:\n{transcript[-3000:]}"
