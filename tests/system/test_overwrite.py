"""Rings that keep the newest markers, with a runner and without."""

import signal
from pathlib import Path

import pytest
from black_box import PROGRAM, assert_newest, firmware, whole_tasks
from harness import open_spans, record, recording, report, spans, swimlane, wait_until

FROZEN = 7


@pytest.mark.parametrize("words", [[], ["batched"], ["far"]])
def test_late_runner_gets_the_newest_and_loses_nothing(words):
    firmware("overwrite", "close", *words, lanes=2, tasks=10_000)
    record("shm:ram")
    markers = report("check", "a.swl")["markers"]
    assert markers["lost"] == 0 and markers["evicted"] > 0 and not markers["exact"]
    for lane in range(2):
        assert_newest(whole_tasks(spans("a.swl"), lane), 9_999)


def test_check_gives_no_lower_bound_as_the_count():
    firmware("overwrite", "close", tasks=10_000)
    evicted = report("check", "ram")["markers"]["evicted"]
    assert f"at least {evicted:,} evicted" in " ".join(swimlane("check", "ram").stdout.split())


def test_history_is_whole_just_after_the_head_has_wrapped():
    firmware("overwrite", "far", tasks=175)
    assert_newest(whole_tasks(spans("ram")), 174)


def test_ring_that_never_filled_is_exact():
    firmware("overwrite", "close", tasks=20)
    record("shm:ram")
    assert report("check", "a.swl")["markers"] | {"lost_arguments": 0} == {
        "emitted": 122,
        "kept": 122,
        "lost": 0,
        "evicted": 0,
        "lost_arguments": 0,
        "exact": True,
    }


@pytest.mark.parametrize("words", [["unformatted"], []], ids=["runner's layout", "own layout"])
def test_unchanged_firmware_obeys_the_region(words):
    record("shm:ram,lanes=1,ring=4K,full=overwrite", "--duration", "10ms")
    firmware(*words)
    assert_newest(whole_tasks(spans("ram")), 9_999)


@pytest.mark.parametrize("words", [[], ["batched"]])
def test_lane_that_laps_its_runner_yields_no_wrong_span(words):
    record(
        "shm:ram,lanes=1,ring=4K,full=overwrite",
        "--",
        PROGRAM,
        "ram",
        1,
        4096,
        64,
        1_000_000,
        "unformatted",
        "ready",
        "close",
        *words,
    )
    tasks = whole_tasks(spans("a.swl"))
    assert tasks[-1] == 999_999 and len(set(tasks)) == len(tasks)
    markers = report("info", "a.swl")["markers"]
    assert markers["evicted"] == 0 and markers["emitted"] <= 6_000_002
    assert markers["exact"] == (markers["lost"] == 0) == (len(tasks) == 1_000_000)


def test_markers_that_lap_a_runner_are_lost_and_end_every_open_span():
    firmware("overwrite", tasks=3)
    with recording("shm:ram") as runner:
        wait_until(lambda: open_spans("a.swl"))
        runner.send_signal(signal.SIGSTOP)
        firmware("close")
        runner.send_signal(signal.SIGCONT)
        runner.wait(60)
    checked = swimlane("check", "a.swl", status=3)
    assert "before the runner had copied them" in checked.stdout + checked.stderr
    assert whole_tasks(spans("a.swl"))[:3] == [0, 1, 2]


def test_frozen_history_outlives_resets_until_it_is_thawed():
    firmware("overwrite", "batched", "freeze")
    before = Path("ram").read_bytes()
    firmware("overwrite", "close", status=FROZEN)
    assert Path("ram").read_bytes() == before
    assert "Frozen: lane 0, in task #10000" in swimlane("status", "ram").stdout.replace(
        " (core)", ""
    )
    assert [lane["state"] for lane in report("status", "ram")["lanes"]] == ["frozen"]
    firmware("overwrite", "thaw", tasks=5)
    rows = spans("ram")
    assert_newest(whole_tasks([row for row in rows if row["epoch"] == "0"]), 9_999)
    assert whole_tasks([row for row in rows if row["epoch"] == "1"]) == list(range(5))


def test_simulator_overwrites_and_a_wrong_word_is_refused():
    record("sim:lanes=1,tasks=50,full=overwrite")
    assert len(spans("a.swl")) == 50
    for device in "sim:full=wrap", "shm:ram,lanes=1,ring=4K,full=wrap":
        assert (
            "overwrite" in record(device, to="b.swl", status=None).stderr
            and not Path("b.swl").exists()
        )
