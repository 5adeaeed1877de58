"""Runs Python programs against the package as `make python` lays it out."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

from harness import BUILD, SWIMLANE, spans

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(BUILD / "python"), "PYTHONDONTWRITEBYTECODE": "1"}


def run(*command, status=0, **options):
    options.setdefault("env", ENVIRONMENT)
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, timeout=240, **options)
    assert status is None or done.returncode == status, done.stdout[-3000:] + done.stderr[-5000:]
    return done


def python(source, *before, **options):
    """Runs the source as a file, with swimlane imported."""
    Path("job.py").write_text("import swimlane\n" + textwrap.dedent(source))
    return run(*before, os.environ.get("JOB_PYTHON", sys.executable), "job.py", **options)


def recorded(source, *options):
    """The spans of the source as a job of `swimlane record`, in the order of their beginnings."""
    python(source, SWIMLANE, "record", "-o", "a.swl", *options, "--")
    return in_order(spans("a.swl"))


def in_order(rows):
    return sorted(rows, key=lambda row: int(row["begin_ns"]))


def pick(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def story(rows):
    """Each beginning and end in the order of time, as "+a +b -a -b"."""
    assert {row["state"] for row in rows} == {"closed"}
    edges = [("begin_ns", "+"), ("end_ns", "-")]
    events = [(int(row[edge]), sign + row["name"]) for row in rows for edge, sign in edges]
    return " ".join(word for _, word in sorted(events))


def check_installed(source, interpreter=sys.executable, **variables):
    """Installs it in a new virtual environment, uses it there, and returns the package's folder."""
    bare = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), **variables}
    run(interpreter, "-m", "venv", "--without-pip", "venv", env=bare)
    pip = [sys.executable, "-m", "pip", "--python", "venv/bin/python"]
    run(*pip, "install", "--no-index", "--no-compile", source, env=bare)
    job = "import swimlane\nwith swimlane.span('work'): pass"
    record = ["record", "--nvtx", "-o", "a.swl", "--", "venv/bin/python", "-c", job]
    run("venv/bin/swimlane", *record, env=bare)
    reader = "import swimlane; print(swimlane.read('a.swl').summary()['names'][0]['name'])"
    assert run("venv/bin/python", "-c", reader, env=bare).stdout == "work\n"
    (folder,) = Path("venv").resolve().glob("lib/*/site-packages/swimlane")
    return folder
