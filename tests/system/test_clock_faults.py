"""Counters that sleep, stop, are halted or are described wrongly, and the advice that mends each."""

import subprocess
import time
from pathlib import Path

import pytest
from boards import DEVICE, monitor, rig
from handmade import capture, in_turn, marker, span
from harness import PROGRAMS, named, record, recording, report, spans, swimlane
from truth import assert_truth_holds

SYNCS = ["direct", "poll", "passive"]
OR_AMBIGUOUS = ("closed", "ambiguous")


def complaint(status):
    """What `check` says, on one line."""
    return " ".join(swimlane("check", "a.swl", status=status).stderr.split())


def simulate(keys, states=("closed",)):
    record(f"sim:{keys},truth=t.csv", "--force")
    return assert_truth_holds(spans("a.swl"), states=states)


def run_firmware(fault, *mended):
    Path("region").unlink(missing_ok=True)
    Path("a.swl").unlink(missing_ok=True)
    with recording("shm:region") as runner:
        subprocess.run([PROGRAMS / "odd_counter", "region", fault, *mended], check=True, timeout=60)
        assert runner.wait(60) == 0


def assert_mended(fault):
    run_firmware(fault, "mended")
    assert complaint(0) == ""
    assert_truth_holds(spans("a.swl"))


@pytest.mark.parametrize(
    "keys",
    [*(f"sync={sync}" for sync in SYNCS), "sync=passive,publish=batched", "sync=passive,bits=32"],
)
def test_counter_that_stops_in_sleep_has_wide_true_bounds(keys):
    simulate(f"lanes=1,tasks=60,task_ns=2ms,sleep_ns=5ms,{keys}")
    assert "sleep" in complaint(3)


def test_counter_that_runs_on_in_sleep_mends_one_that_stops():
    run_firmware("sleeps")
    assert_truth_holds(spans("a.swl"))
    assert "sleep" in complaint(3) and "stamp with a counter that keeps one rate" in complaint(3)
    assert_mended("sleeps")


def test_sleep_that_contradicts_no_fact_is_not_taken_for_a_slow_counter():
    """Awake for 2 ms of every 7, and each answer comes at the waking: they lie on one line."""
    wakings = [
        {
            "source": "passive",
            "ticks": 2 * 10**6 * i,
            "after_ns": 10**12 + 7 * 10**6 * i - 500,
            "by_ns": 10**12 + 7 * 10**6 * i + 500,
        }
        for i in range(51)
    ]
    capture("a.swl", in_turn("task", [1_900_000] * 50, start=50_000, gap=100_000), facts=wakings)
    for task, row in enumerate(spans("a.swl")):
        true_end_ns = 10**12 + 7 * 10**6 * task + 1_950_000
        assert abs(int(row["end_ns"]) - true_end_ns) <= int(row["error_ns"]) < 7.1 * 10**6
    assert "may stop in sleep" in complaint(3)


@pytest.mark.parametrize(
    "keys",
    ["sync=direct", "sync=passive,tasks=1", "sync=passive,bits=24", "hz=0", "lane_offset=5000"],
)
def test_counter_that_was_never_started_is_named(keys):
    record(f"sim:lanes=2,task_ns=30ms,stop_at=0,{'' if 'tasks' in keys else 'tasks=4,'}{keys}")
    assert "stands still" in complaint(3)


def test_starting_the_counter_mends_one_that_stands_still():
    run_firmware("unstarted")
    assert "start the counter" in complaint(3)
    compared = swimlane("diff", "a.swl", "a.swl", "--fail-above", "10%", status=3)
    assert "stands still" in " ".join((compared.stdout + compared.stderr).split())
    assert_mended("unstarted")


def test_lanes_with_one_marker_each_do_not_stand_still():
    capture("a.swl", *([marker("instant", "tick", 1000 + lane)] for lane in range(10)))
    assert "stands still" not in complaint(0)


def test_stamps_that_never_differ_are_named_without_any_fact():
    capture("a.swl", [span("task", 7, 7, task) for task in range(10)])
    assert "stands still" in complaint(3)


@pytest.mark.parametrize("sync", SYNCS)
def test_counter_that_stops_for_good_keeps_the_truth_inside(sync):
    simulate(f"lanes=1,tasks=200,task_ns=500us,stop_at=100,sync={sync}")
    assert "paused" in complaint(3)


@pytest.mark.parametrize("sync", ["poll", "passive"])
@pytest.mark.parametrize("true_hz", ["35MHz", "200MHz"])
def test_declared_rate_picks_no_wrap(true_hz, sync):
    simulate(f"lanes=1,tasks=2,task_ns=400ms,bits=22,true_hz={true_hz},sync={sync}", OR_AMBIGUOUS)


def test_declaring_the_measured_rate_mends_a_wrong_one():
    keys = "lanes=1,tasks=400,task_ns=500us,true_hz=19.2MHz,sync=direct"
    simulate(keys)
    assert "correct the declared one" in complaint(0)
    (epoch,) = report("info", "a.swl")["devices"][0]["epochs"]
    simulate(f"{keys},hz={round(epoch['measured_hz'])}")
    assert complaint(0) == ""


def test_polling_mends_wraps_that_pass_in_silence():
    run_firmware("silent")
    assert_truth_holds(spans("a.swl"), states=("ambiguous",))
    assert "call swl_lane_poll() when idle" in complaint(3)
    run_firmware("silent", "mended")
    rows = assert_truth_holds(spans("a.swl"), states=OR_AMBIGUOUS)
    # A runner that is kept waiting for half a wrap leaves any marker ambiguous.
    assert any(row["state"] == "closed" for row in rows)


@pytest.mark.parametrize("sync", SYNCS)
@pytest.mark.parametrize("bits", [22, 64])
def test_halted_core_keeps_the_truth_inside(bits, sync):
    simulate(
        f"lanes=1,tasks=300,task_ns=400us,halt_at=150,halt_ns=300ms,bits={bits},sync={sync}",
        OR_AMBIGUOUS if bits == 22 else ("closed",),
    )
    complaint(3)


def test_extending_the_counter_mends_wraps_around_halts():
    run_firmware("halted")
    assert_truth_holds(spans("a.swl"), states=("ambiguous",))
    assert "extend it to 64 bits" in complaint(3)
    run_firmware("halted", "mended")
    assert {row["state"] for row in spans("a.swl")} == {"closed"}
    assert "wrap" not in swimlane("check", "a.swl", status=None).stderr


@pytest.mark.parametrize(
    "board, options", [("cortex_m", ["-icount", "shift=2"]), ("cortex_m", []), ("riscv32", [])]
)
def test_emulated_core_that_is_halted_or_counts_instructions(board, options):
    with rig(board, *options) as device, recording(DEVICE, "--block") as runner:
        device.wait_for_runner()
        device.run_rounds(20)
        if not options:
            monitor("stop")
            time.sleep(0.8)  # more than a wrap of SysTick
            monitor("cont")
        device.run_rounds(20)
        device.finish()
        assert runner.wait(60) == 0
    rounds = named(spans("a.swl"), "round")
    assert len(rounds) == 40 * device.cores
    for row in rounds:
        # QEMU's SysTick stands still at each wrap, for too short a time to contradict a fact.
        if row["state"] == "closed" and 0xFFFFFF not in (
            int(row["begin_ticks"]),
            int(row["end_ticks"]),
        ):
            before, after = device.rounds[int(row["task"])]
            error = int(row["error_ns"])
            assert before - error <= int(row["begin_ns"]) <= int(row["end_ns"]) <= after + error, (
                row
            )
    complaint(3)


@pytest.mark.parametrize("keys", ["sync=direct", "sync=poll,bits=32", "sync=passive"])
def test_counter_that_counts_down_is_named(keys):
    record(f"sim:lanes=1,tasks=400,task_ns=300us,counts=down,{keys}")
    assert "counts down" in complaint(3) and "register" not in complaint(3)


def test_complement_mends_a_counter_that_counts_down():
    run_firmware("down")
    assert "return the complement" in complaint(3)
    assert_mended("down")


def test_a_lane_for_each_context_mends_steps_back():
    run_firmware("interrupted")
    assert "stepped back 3,000 times" in complaint(3) and "a lane of its own" in complaint(3)
    run_firmware("interrupted", "mended")
    assert "stepped back" not in complaint(0)


@pytest.mark.parametrize("start", [52_400_000_000, 2**32 - 2_500_000])
def test_register_that_is_narrower_than_the_stamps_does_not_move_them(start):
    simulate(f"lanes=1,tasks=200,task_ns=500us,sync=direct,register_bits=32,start={start}")


def test_reading_the_whole_register_mends_a_narrow_one():
    keys = "lanes=1,tasks=200,task_ns=500us,sync=direct,start=52400000000"
    simulate(f"{keys},register_bits=32")
    assert "read all 64 bits" in complaint(0)
    simulate(f"{keys},register_bits=64")
    assert complaint(0) == ""


def test_declaring_a_rate_mends_the_wait_under_block():
    assert "declares no rate" in record("sim:tasks=10,hz=0", "--block").stderr
    assert "no rate" not in record("sim:tasks=10,hz=50MHz", "--block", "--force").stderr
