"""record --trigger and --paused, against a job that numbers its spans."""

import contextlib
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    PROGRAMS,
    SWIMLANE,
    length_ns,
    named,
    record,
    report,
    running,
    spans,
    swimlane,
    wait_until,
)

JOB = PROGRAMS / "rare_events"
WINDOW = "a.trigger1.swl"


def run(options, *steps, **more):
    return swimlane("record", "-o", "a.swl", "--block", *options, "--", JOB, *steps, **more)


@contextlib.contextmanager
def waiting(options, *steps):
    """Up to the job's first step `read`. go_on() runs it to the next, or to its end."""
    with running(
        SWIMLANE,
        "record",
        "-o",
        "a.swl",
        "--block",
        *options,
        "--",
        JOB,
        *steps,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as runner:

        def go_on():
            print(file=runner.stdin, flush=True)
            runner.stdout.readline()

        runner.go_on = go_on
        runner.stdout.readline()
        yield runner
        runner.messages = runner.stderr.read()
        assert runner.wait(60) == 0, runner.messages


def tasks(path):
    return sorted(
        int(row["task"]) for row in spans(path) if row["kind"] == "nested" and row["task"]
    )


def windows():
    return sorted(map(str, Path().glob("*.trigger*")))


def await_window(path=WINDOW):
    wait_until(lambda: swimlane("check", path, status=None).returncode == 0)


def test_window_outlives_keep_and_holds_both_sides_of_its_moment():
    options = ["--keep", "64K", "--trigger", "slow<int> > 5ms", "--trigger-window", "1h:0"]
    with waiting(options, "open", 1000, "slow", 1000, "read", 200_000) as runner:
        await_window()
        runner.go_on()
    assert windows() == [WINDOW] and WINDOW in runner.messages
    assert tasks("a.swl")[0] > 2000
    held = tasks(WINDOW)
    assert held == list(range(len(held))) and 1000 < len(held) <= 2001
    rows = spans(WINDOW)
    assert length_ns(*named(rows, "slow<int>")) >= 20e6
    assert [row["state"] for row in named(rows, "outer")] == ["open"]
    assert report("info", WINDOW)["trigger"].startswith("'slow<int>' lasted ")


def test_window_leaves_out_what_is_older_and_counts_it():
    with waiting(
        ["--trigger", "call", "--trigger-window", "1ms:1h"], 500, "read", "trigger", 100
    ) as runner:
        wait_until(lambda: len(tasks("a.swl")) == 500)
        time.sleep(0.05)
        runner.go_on()
    assert tasks(WINDOW) == list(range(500, 600)) and tasks("a.swl") == list(range(600))
    markers = report("info", WINDOW)["markers"]
    assert (markers["kept"], markers["evicted"], markers["lost"]) == (200, 1000, 0)
    swimlane("check", WINDOW)
    assert "left out" in swimlane("summary", ".").stderr and tasks(".") == list(range(600))


@pytest.mark.parametrize(
    "trigger, why",
    [
        ("copy>5ms", "'copy' lasted"),
        ("sl*>=0.005", "'slow<int>' lasted"),
        ("overrun", "'overrun' came"),
        ("slow<int>>1h", None),
        ("slow<int>", None),
        ("overrun>0", None),
        ("call", None),
        ("signal", None),
    ],
)
def test_what_fires(trigger, why):
    done = run(["--trigger", trigger], "keyed", "slow", "overrun", 10)
    assert windows() == ([WINDOW] if why else []) and "spelling" not in done.stderr
    assert not why or report("info", WINDOW)["trigger"].startswith(why)


def test_span_that_a_later_chunk_restates_fires_once():
    with waiting(
        ["--trigger", "slow*>5ms", "--trigger-window", "1h:0"], "slow", "read", "overrun"
    ) as runner:
        await_window()
        runner.go_on()
    assert windows() == [WINDOW]


@pytest.mark.parametrize("keys", ["", ",bits=24,hz=100kHz,start=16777000"])
def test_device_span_is_measured_on_its_own_counter(keys):
    device = f"sim:lanes=2,tasks=2,task_ns=10ms{keys}"
    record(device, "--trigger", "task>1h")
    assert windows() == []
    done = record(
        device,
        "--trigger",
        "task>9ms",
        "--trigger",
        "tusk>1ms",
        "--trigger-window",
        "1h",
        "--force",
    )
    assert "3 more such moments" in done.stderr and "like 'tusk'" in done.stderr
    assert spans(WINDOW) == spans("a.swl")


def test_stall_saves_the_silent_lane_and_what_led_to_it():
    with waiting(
        ["--trigger", "stall", "--stall", "100ms", "--trigger-window", "1h:0"], 50, "open", "read"
    ) as runner:
        await_window()
        runner.go_on()
    assert tasks(WINDOW) == list(range(50))
    assert [span["name"] for span in report("status", WINDOW)["open"]] == ["outer"]


def test_core_that_stays_with_one_thread_is_no_stall():
    assert (
        "stall" not in run(["--trigger", "stall", "--stall", "20ms"], "core").stderr
        and windows() == []
    )


def test_signals_are_the_runners_and_the_limit_holds():
    options = [
        "--paused",
        "--trigger",
        "signal",
        "--trigger",
        "overrun",
        "--trigger-limit",
        "2",
        "--trigger-window",
        "1h:0",
    ]
    with waiting(options, 10, "read", "resume", 10, "overrun") as runner:
        for number in 1, 2:
            runner.send_signal(signal.SIGUSR1)
            await_window(f"a.trigger{number}.swl")
        runner.go_on()
    assert len(windows()) == 2 and "1 more moment came" in runner.messages
    assert tasks("a.trigger2.swl") == list(range(10)) and tasks("a.swl") == list(range(10, 20))


def test_earlier_windows_are_refused_or_with_force_deleted():
    run(["--trigger", "call"], 1, "trigger")
    Path("a.swl").unlink()
    assert WINDOW in run(["--trigger", "call"], 1, status=1).stderr and not Path("a.swl").exists()
    run(["--trigger", "call", "--force"], 1)
    assert windows() == []


def test_window_that_cannot_be_written_costs_the_capture_nothing():
    with running(
        SWIMLANE,
        "record",
        "-o",
        "a.swl",
        "--trigger",
        "call",
        "--",
        JOB,
        "read",
        "trigger",
        10,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as runner:
        runner.stdout.readline()
        Path(WINDOW).write_text("mine")
        assert WINDOW in runner.communicate("\n")[1] and runner.returncode == 125
    assert Path(WINDOW).read_text() == "mine" and tasks("a.swl") == list(range(10))


def test_resuming_by_call_is_exact():
    run(["--paused"], "open", 5000, "resume", 100, "resume", 100)
    assert tasks("a.swl") == list(range(5000, 5200)) and len(named(spans("a.swl"), "outer")) == 1
    assert report("info", "a.swl")["markers"]["evicted"] == 10_001
    swimlane("check", "a.swl")


def test_resuming_by_signal():
    with waiting(["--paused"], 10, "read", 10) as runner:
        runner.send_signal(signal.SIGUSR2)
        wait_until(lambda: report("info", "a.swl")["markers"]["evicted"] == 20)
        runner.go_on()
    assert tasks("a.swl") == list(range(10, 20))


def test_never_resumed_says_so_and_calls_need_no_listener():
    assert "never resumed" in run(["--paused"], 10).stderr and tasks("a.swl") == []
    run(["--force"], "trigger", "resume", 10)
    assert tasks("a.swl") == list(range(10)) and windows() == []
    subprocess.run([JOB, "trigger", "resume"], check=True)


@pytest.mark.parametrize(
    "options, words",
    [
        (["--trigger", ">5ms"], "names no span"),
        (["--trigger", "a>5 parsecs"], "5 parsecs"),
        (["--trigger", "stall"], "--stall"),
        (["--trigger-window", "1s"], "need a --trigger"),
        (["--trigger", "call", "-o", "-"], "needs a file"),
    ],
)
def test_wrong_usage(options, words):
    assert words in run(options, status=2).stderr
