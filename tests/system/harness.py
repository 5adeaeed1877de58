"""Runs the built command and reads what it writes."""

import contextlib
import csv
import functools
import json
import os
import subprocess
import time
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
SWIMLANE = os.environ.get("SWIMLANE", str(BUILD / "swimlane"))
PROGRAMS = BUILD / "tests" / "programs"


def swimlane(*arguments, status=0, timeout=120, **options):
    """Runs one command and checks its exit status, unless that is None."""
    done = subprocess.run([SWIMLANE, *map(str, arguments)], capture_output=True, text=True,
                          timeout=timeout, **options)
    assert status is None or done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
    return done


def record(device, *arguments, to="a.swl", **options):
    return swimlane("record", "-d", device, "-o", to, *arguments, **options)


@functools.cache
def validator(name):
    schema = json.loads((ROOT / "schema" / f"{name}.json").read_text())
    kind = jsonschema.validators.validator_for(schema)
    kind.check_schema(schema)
    return kind(schema)


def validate(document, schema):
    validator(schema).validate(document)


def report(command, *arguments, **options):
    """A command's --json output, checked against schema/COMMAND.json."""
    document = json.loads(swimlane(command, *arguments, "--json", **options).stdout)
    validate(document, command)
    return document


def spans(*arguments, command="export"):
    """The rows of the CSV export."""
    done = subprocess.run([SWIMLANE, command, *map(str, arguments), "-f", "csv", "-o", "-"],
                          capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return list(csv.DictReader(done.stdout.decode().splitlines(keepends=True), strict=True))


def named(rows, name):
    return [row for row in rows if row["name"] == name]


def length_ns(row):
    return int(row["end_ns"]) - int(row["begin_ns"])


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def recording(device, *arguments, to="a.swl", **options):
    return running(SWIMLANE, "record", "-d", device, "-o", to, *arguments, **options)


@contextlib.contextmanager
def scripted(*steps):
    """Runs tests/programs/scripted_device.c up to a step `read`; calling the result goes on."""
    steps = [word for step in steps
             for word in (["say", "paused", "read"] if step == "read" else step.split())]
    with running(PROGRAMS / "scripted_device", *steps, stdin=subprocess.PIPE,
                 stdout=subprocess.PIPE) as process:
        def go_on():
            print(file=process.stdin, flush=True)
            process.stdout.readline()
        process.stdout.readline()
        yield go_on


def open_spans(*inputs):
    """Of a capture that may not be readable yet."""
    done = swimlane("status", *inputs, "--json", status=None)
    return json.loads(done.stdout)["open"] if done.returncode == 0 else []


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
