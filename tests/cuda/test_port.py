"""The CUDA port on a real GPU. `make test-cuda-port` runs this."""

import json
import subprocess
from collections import Counter

import pytest
from harness import BUILD, report, spans, swimlane, wait_until

KERNELS = BUILD / "cuda" / "kernels"
NO_GPU = 77


@pytest.fixture(autouse=True)
def gpu(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = subprocess.run([KERNELS], capture_output=True, text=True, timeout=120)
    if done.returncode == NO_GPU:
        pytest.skip(done.stderr.strip())


def run(test):
    """The figures that a test's kernels print."""
    done = subprocess.run(
        [KERNELS, "a.swl", test], stdout=subprocess.PIPE, text=True, check=True, timeout=120
    )
    swimlane("check", "a.swl")
    return {name: float(value) for name, value in map(str.split, done.stdout.splitlines())}


def test_spans_last_as_long_as_cuda_events_say():
    events = run("events")
    rows = spans("a.swl")
    assert len(rows) == len(events) == 5
    for row in rows:
        event_ns = events[f"task_{row['task']}_ns"]
        span_ns = int(row["end_ns"]) - int(row["begin_ns"])
        # The events also hold the launch, and the opening and closing of the lane.
        assert row["error_ns"] and 0.99 * event_ns - 300_000 <= span_ns <= 1.01 * event_ns


def test_every_block_and_warp_is_traced_or_counted():
    counts = run("crowd")
    rows = spans("a.swl")
    assert len(rows) >= 64 and len(rows) + counts["untraced"] == counts["contexts"]
    assert len({row["task"] for row in rows}) == len(rows)
    assert {(row["state"], row["depth"]) for row in rows} == {("closed", "0")}


def test_a_hung_kernel_shows_while_it_hangs():
    def open_tasks():
        done = swimlane("status", "a.swl", "--json", status=None)
        return [span["task"] for span in json.loads(done.stdout or "{}").get("open", [])]

    with subprocess.Popen([KERNELS, "a.swl", "hang"], stdin=subprocess.PIPE) as job:
        wait_until(lambda: open_tasks() == ["7"])
    assert job.returncode == 0
    assert [row["state"] for row in spans("a.swl")] == ["closed"]


def test_a_marker_is_timed_against_a_bare_stamp(capsys):
    figures = run("cost")
    assert report("info", "a.swl")["markers"]["kept"] == 2 * 2 * 4000
    with capsys.disabled():
        print("", *(f"{name} {value:g}" for name, value in figures.items()), sep="\n")


def test_the_example_computes_its_product_and_traces_both_kernels():
    subprocess.run([BUILD / "cuda" / "example", "a.swl"], check=True, timeout=120)
    names = Counter(row["name"] for row in spans("a.swl"))
    assert 2048 < names["multiply"] <= 4096 and names["sum row"] == 1024
