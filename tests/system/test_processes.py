"""Processes fork, exec and die, and programs forget ends and jump out of spans."""

import re
import signal
import subprocess
import sys
from collections import Counter

import pytest
from handmade import begin, capture, end, loss
from harness import (
    BUILD,
    PROGRAMS,
    SWIMLANE,
    named,
    open_spans,
    record,
    recording,
    report,
    running,
    spans,
    swimlane,
    wait_until,
)

JOB = PROGRAMS / "processes"


def run_job(*arguments, device="host", options=()):
    said = record(device, *options, "--", JOB, *arguments, stdin=subprocess.DEVNULL).stderr
    return spans("a.swl"), said


def states(rows):
    return Counter((row["name"], row["state"]) for row in rows)


def lingering(*arguments):
    return recording("host", "--", JOB, *arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_lane_kept_across_fork_becomes_the_childs_own():
    rows, _ = run_job("keep-lane", device="host:lanes=3,ring=64K", options=["--categories", "test"])
    assert states(rows) == {
        (name, "closed"): 1000 for name in ("parent", "child", "great-grandchild")
    }
    assert (
        len({(row["name"], row["lane"]) for row in rows}) == len({row["lane"] for row in rows}) == 3
    )
    assert report("check", "a.swl")["markers"]["kept"] == 6000


def test_child_that_finds_no_lane_is_counted():
    rows, said = run_job("keep-lane", device="host:lanes=1,ring=64K")
    assert {row["name"] for row in rows} == {"parent"} and re.search(
        r"\b2 .*found no free lane", said
    )


def test_span_open_at_a_fork_is_whole_in_the_parent_alone():
    rows, _ = run_job("fork-in-span")
    assert sorted((row["lane"], row["name"], row["state"]) for row in rows) == [
        ("0", "outer", "closed"),
        ("1", "inner", "closed"),
        ("1", "outer", "partial"),
    ]


@pytest.mark.parametrize("death", ["kill", "exec", "_exit"])
def test_process_that_is_gone_is_not_stuck_while_its_job_lives(death):
    def has_ended():
        done = swimlane("export", "a.swl", "-f", "csv", "-o", "-", status=None)
        return any("doomed" in row and "partial" in row for row in done.stdout.splitlines())

    with lingering("children", 1, death) as runner:
        runner.stdout.readline()
        wait_until(has_ended)
        assert open_spans("a.swl") == [] and runner.poll() is None


def test_child_that_outlives_its_job_is_warned_of_and_waiting_keeps_its_spans():
    with running(
        SWIMLANE,
        "record",
        "-o",
        "left.swl",
        "--",
        JOB,
        "leave",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as runner:
        assert "left 1 process running" in runner.stderr.read() and runner.wait(60) == 0
    rows, said = run_job("leave", "wait")
    assert "running" not in said and {row["name"] for row in rows} == {"parent", "child"}


def test_exec_in_a_later_thread_has_ended_with_the_job():
    rows, _ = run_job("children", 1, "exec-in-thread")
    assert states(rows) == {("doomed", "partial"): 1}


def test_500_short_lived_children_share_a_few_lanes():
    rows, said = run_job("children", 500, "kill", device="host:lanes=4,ring=64K")
    assert states(rows) == {("work", "closed"): 500, ("doomed", "partial"): 500}
    assert sorted(int(row["task"]) for row in named(rows, "doomed")) == list(range(500))
    assert "free lane" not in said and open_spans("a.swl") == []


def test_job_that_is_stopped_by_a_signal_still_shows_where_it_hung():
    with lingering("hang") as runner:
        runner.stdout.readline()
        runner.send_signal(signal.SIGTERM)
        runner.wait()
    assert [span["name"] for span in open_spans("a.swl")] == ["hung"]


@pytest.mark.parametrize(
    "mistake, fix, advice, depth, name",
    [
        (["forget", 2000], "end", "give every begin its end", "500", "'step'"),
        (["jump", 2000, 3], "unwind", "swl_unwind()", "500", "'parse'"),
    ],
)
def test_spans_that_pile_up_are_named_and_the_advice_works(mistake, fix, advice, depth, name):
    _, said = run_job(*mistake)
    found = swimlane("check", "a.swl", status=3)
    for text in said, found.stdout + found.stderr:
        assert depth in text and name in text and advice in text and "larger" not in text
    rows, _ = run_job(*mistake, fix, options=["--force"])
    assert states(rows)["step", "closed"] == 2000
    assert report("check", "a.swl")["markers"]["lost"] == 0


def test_pile_that_fills_a_small_ring_is_named_too():
    _, said = run_job("forget", 2000, device="host:lanes=1,ring=4K", options=["--block"])
    assert "'step'" in said and "give every begin its end" in said


def test_ordinary_loss_is_not_blamed_on_a_pile():
    said = record("sim:lanes=1,tasks=20000,task_ns=0,ring=512").stderr
    assert "larger" in said and "depth" not in said


def test_pile_that_was_unwound_too_late_is_named():
    capture(
        "a.json",
        [
            *(begin("parse", 1000 + level) for level in range(500)),
            loss(2000, 200),
            *(end("parse", 3000 + level) for level in range(500)),
        ],
    )
    found = swimlane("check", "a.json", status=3)
    assert "depth of 500 open spans, 500 of them 'parse'" in found.stdout + found.stderr


def test_unwinding_also_ends_spans_that_were_dropped():
    rows, _ = run_job("jump", 3, 600, "unwind")
    assert states(rows) == {("step", "closed"): 3, ("parse", "uncertain"): 3 * 499}


def test_markers_are_functions_too():
    rows, _ = run_job("functions")
    assert {row["name"]: (row["task"], row["state"]) for row in rows} == {
        "plain": ("", "closed"),
        "task": ("7", "closed"),
        "keyed": ("9", "closed"),
        "left": ("", "uncertain"),
    }
    shown = swimlane("export", "a.swl", "-f", "chrome", "-o", "-").stdout.replace(" ", "")
    assert '"bytes":-8' in shown and ":-10" in shown and '"name":"instant"' in shown


def test_another_language_binds_the_shared_library():
    script = (
        "import ctypes, sys; swl = ctypes.CDLL(sys.argv[1]); name = swl.swl_host_name(b'py', b'bound');"
        "swl.swl_host_begin(name); swl.swl_host_end(name)"
    )
    record("host", "--", sys.executable, "-c", script, next(BUILD.glob("lib/libswimlane.so.*")))
    assert states(spans("a.swl")) == {("bound", "closed"): 1}


def test_lane_opened_by_its_list_has_that_lists_names():
    done = record("shm:region,lanes=3,ring=4K", "--", JOB, "lists", "core")
    assert done.stdout.split() == ["0", "0", "-6"]
    assert {row["lane"]: row["name"] for row in spans("a.swl")} == {
        "0": "first image",
        "1": "second image",
    }
