"""Slots that no sound kernel writes, made by hand as docs/gpu-slots.md describes them."""

import json
import struct
import subprocess
import time

import pytest
from harness import PROGRAMS, report, spans, swimlane

DROPS, WRAPS = 0x53570001, 0x53570002
BEGIN, BEGIN_TASK, END = 1, 2, 3
A, B = 0, 1
SPAN = [(BEGIN_TASK, A, 10, 7), (END, A, 20, 0)]


def records(opened, markers):
    return b"".join(
        struct.pack("<QQ", opened + age + (name << 48 | kind << 44), value)
        for kind, name, age, value in markers
    )


def slot(opened, markers, room, block=0, blocks=1, mode=DROPS, length=5000, at=None, laps=0, sm=5):
    at = len(markers) - room if at is None else at
    close = (0, 0, 0) if length is None else (opened + length, at, laps)
    return records(opened, markers).ljust(16 * room, b"\0") + struct.pack(
        "<QIIIII4xQiI16x", opened, mode, sm, block, blocks, 1, *close
    )


def record(make, room=4, blocks=1, fault=(), status=0):
    with subprocess.Popen(
        [PROGRAMS / "gpu_slots", "a.swl", str(blocks), str(room), *fault],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as job:
        opened = int(job.stdout.readline() or 0)
        time.sleep(0.001)  # so that all the slots' times have passed
        warned = job.communicate(make(opened))[1].decode()
    assert job.returncode == status, warned
    return warned


def found():
    return [
        (row["name"], row["state"])
        for row in spans("a.swl")
        if row["kind"] == "nested" and row["device"] == "0"
    ]


def test_the_bound_holds_and_includes_the_timers_step():
    assert record(lambda opened: slot(opened, SPAN, 4)) == ""
    row = next(row for row in spans("a.swl") if row["name"] == "a")
    assert (row["task"], row["lane_name"]) == ("7", "SM 5") and int(row["error_ns"]) >= 512
    assert abs(int(row["begin_ns"]) - int(row["begin_ticks"])) <= int(row["error_ns"])
    swimlane("check", "a.swl")


def test_launch_has_an_arrow_to_its_block():
    record(lambda opened: slot(opened + 100_000, SPAN, 4))
    events = json.loads(swimlane("export", "a.swl", "-f", "chrome", "-o", "-").stdout)[
        "traceEvents"
    ]
    assert sorted(event["ph"] for event in events if event["ph"] in "sf") == ["f", "s"]


def test_blocks_that_overlap_on_an_sm_take_the_first_lane_that_is_free():
    starts = [0, 1000, 2000, 2500, 3000]
    record(
        lambda opened: b"".join(
            slot(opened + start, [], 4, block, 5, length=2000) for block, start in enumerate(starts)
        ),
        blocks=5,
    )
    rows = sorted(
        (row for row in spans("a.swl") if row["name"] == "k"),
        key=lambda row: int(row["begin_ticks"]),
    )
    assert [row["lane_name"] for row in rows] == ["SM 5", "SM 5.1", "SM 5", "SM 5.2", "SM 5.1"]


@pytest.mark.parametrize(
    "change",
    [
        {"mode": 7},
        {"block": 1},
        {"blocks": 0},
        {"at": -5},
        {"length": -1},
        {"laps": 1},
        {"mode": WRAPS, "at": 0},
    ],
    ids=str,
)
def test_a_slot_with_an_impossible_header_is_left_out_and_counted(change):
    warned = record(
        lambda opened: (
            slot(opened, SPAN, 4, **{"blocks": 2, **change}) + slot(opened, SPAN, 4, 1, 2)
        ),
        blocks=2,
    )
    assert (
        found() == [("a", "closed"), ("k", "closed")]
        and "overwritten, or open for 2^43 ticks: 1;" in warned
    )
    assert "ran 1 block," in swimlane("check", "a.swl", status=3).stderr


@pytest.mark.parametrize("bad", [(9, A, 30, 0), (END, A, 5001, 0), (END, A, -1, 0)])
def test_records_are_lost_from_the_first_that_cannot_be(bad):
    record(lambda opened: slot(opened, [(BEGIN, B, 5, 0), *SPAN, bad, (END, B, 40, 0)], 8), room=8)
    assert found() == [("a", "closed"), ("b", "partial"), ("k", "closed")]
    assert report("check", "a.swl", status=3)["markers"]["lost"] == 2


def test_a_slot_that_was_never_closed_keeps_its_markers():
    assert "swl_gpu_close()" in record(lambda opened: slot(opened, SPAN, 4, length=None))
    assert found() == [("a", "closed"), ("k", "partial")]


def test_a_stray_end_does_not_close_its_block():
    record(lambda opened: slot(opened, [(END, B, 5, 0), *SPAN], 4))
    (block,) = (row for row in spans("a.swl") if row["name"] == "k")
    assert (block["state"], int(block["end_ticks"]) - int(block["begin_ticks"])) == ("closed", 5000)


def test_spans_nested_too_deep_are_lost_and_the_rest_pair():
    markers = [(BEGIN, A, age, 0) for age in range(600)] + [
        (END, A, age, 0) for age in range(600, 1200)
    ]
    record(lambda opened: slot(opened, markers, 1200), room=1200)
    assert found() == [("a", "closed")] * 499 + [("k", "closed")]
    assert report("check", "a.swl", status=3)["markers"]["lost"] == 202


def test_a_count_that_has_stopped_is_a_lower_bound():
    record(lambda opened: slot(opened, SPAN, 2, at=0x7FFFFFF0), room=2)
    markers = report("check", "a.swl", status=3)["markers"]
    assert (markers["lost"], markers["exact"]) == (0x7FFFFFF0, False)


def test_after_a_kernels_fault_the_watch_says_where_its_block_was():
    def make(opened):
        watch = struct.pack("<QIIII8x", opened, DROPS, 5, 0, 1) + records(
            opened, [SPAN[0], (END, B, 15, 0)]
        )
        return slot(opened, [], 4) + watch.ljust(256, b"\0")

    assert "mock: an illegal address" in record(make, fault=["an illegal address"], status=1)
    assert [(span["name"], span["task"]) for span in report("status", "a.swl")["open"]] == [
        ("a", "7")
    ]
    assert "an illegal address" in swimlane("check", "a.swl", status=3).stderr


@pytest.mark.parametrize(
    ("blocks", "room", "words"),
    [
        (0, 4, "set `blocks`"),
        (2**31 + 1, 4, "at most 2^31 blocks"),
        (1, 2**32 - 1, "lower `markers`"),
    ],
)
def test_a_launch_beyond_the_limits_is_refused_by_name(blocks, room, words):
    warned = record(lambda opened: b"", room, blocks, status=1)
    assert warned.startswith("k: ") and words in warned
