"""--unit cycles: lengths in the device's own ticks."""

import json
from pathlib import Path

import pytest
from black_box import TICK, firmware
from handmade import capture, exact_facts, in_turn
from harness import named, record, report, spans, swimlane

CYCLES = "--unit", "cycles"


def task_row(*arguments):
    (row,) = named(report("summary", *arguments, *CYCLES)["names"], "task")
    return row


@pytest.mark.parametrize("hz", [0, 32_768, 50_000_000, 3 * 10**9])
def test_lengths_are_ticks_whatever_rate_is_declared(hz):
    capture("a.json", in_turn("task", [1234, 1234, 70_001]), hz=hz)
    row = task_row("a.json")
    assert (row["count"], row["total_ns"], row["max_ns"]) == (3, 72_469, 70_001)
    done = swimlane("summary", "a.json", *CYCLES)
    assert "72,469 cycles" in done.stdout and " ns" not in done.stdout and not done.stderr
    assert swimlane("export", "a.json", *CYCLES, "-f", "folded", "-o", "-").stdout.split() == [
        "task",
        "72469",
    ]


@pytest.mark.parametrize(
    "keys", ["", ",halve_at=20", ",bits=32,start=4294000000", ",lane_offset=999999"]
)
def test_placed_counter_gives_the_ticks_of_the_csv(keys):
    record("sim:lanes=2,tasks=40,task_ns=1ms" + keys)
    lengths = [
        (int(row["end_ticks"]) - int(row["begin_ticks"])) % 2**32
        for row in named(spans("a.swl"), "task")
    ]
    row = task_row("a.swl")
    assert (row["count"], row["total_ns"], row["max_ns"]) == (80, sum(lengths), max(lengths))


def test_steps_select_in_cycles():
    capture("a.json", in_turn("task", [100, 200, 400, 800]), hz=1000)
    assert task_row("a.json", "--step", "task", "--steps", "1:3")["total_ns"] == 600


def test_viewer_gets_a_nanosecond_a_cycle_and_is_told():
    capture("a.json", in_turn("task", [1500]), hz=0)
    assert (
        "--unit cycles" in swimlane("export", "a.json", "-f", "chrome", "-o", "-", status=1).stderr
    )
    done = swimlane("export", "a.json", *CYCLES, "-f", "chrome", "-o", "-")
    assert [
        event["dur"]
        for event in json.loads(done.stdout)["traceEvents"]
        if event.get("name") == "task"
    ] == [1.5]
    assert "1 ns" in done.stderr


def test_diff_sees_cycles_and_no_change_of_rate():
    capture("old.json", in_turn("task", [100] * 50), hz=10**8)
    capture("clocked.json", in_turn("task", [100] * 50), hz=10**6)
    capture("new.json", in_turn("task", [120] * 50), hz=10**9)
    gate = *CYCLES, "--fail-above", "5"
    assert report("diff", "old.json", "clocked.json", *gate)["unit"] == "cycles"
    assert "120 cycles" in swimlane("diff", "old.json", "new.json", *gate, status=4).stdout
    swimlane("diff", "--floor", "30", "old.json", "new.json", *gate)
    swimlane("diff", "--floor", "30ns", "old.json", "new.json", *gate, status=2)


@pytest.mark.parametrize("saved, wanted", [(CYCLES, ()), ((), CYCLES)])
def test_saved_summary_of_another_unit_is_refused(saved, wanted):
    capture("a.json", in_turn("task", [100] * 50))
    Path("saved.json").write_text(swimlane("summary", "a.json", "--json", *saved).stdout)
    assert "another --unit" in swimlane("diff", "saved.json", "a.json", *wanted, status=1).stderr
    swimlane("diff", "saved.json", "a.json", *saved)


def test_unlike_counters_are_warned_of():
    capture("0.json", in_turn("task", [100]), hz=10**6, rank=0)
    capture("1.json", in_turn("task", [100]), hz=10**9, rank=1, facts=exact_facts(0, 2000))
    assert "1 MHz and of 1 GHz" in swimlane("summary", "0.json", "1.json", *CYCLES).stderr


def test_assumption_of_a_dump_is_still_stated_as_a_time():
    firmware("close", tasks=20, bits=32)
    assert "one period (4.29 s)" in swimlane("summary", "ram", *CYCLES).stderr
    assert task_row("ram")["total_ns"] == 20 * 3 * TICK


def test_what_has_no_cycles_is_refused():
    capture("a.json", in_turn("task", [100]))
    Path("trace.json").write_text(
        '[{"ph": "X", "name": "a", "ts": 1, "dur": 2, "pid": 1, "tid": 1}]'
    )
    assert "no device's ticks" in swimlane("summary", "trace.json", *CYCLES, status=1).stderr
    assert "--steps" in swimlane("summary", "a.json", *CYCLES, "--from", "1us", status=2).stderr
    assert (
        "only times"
        in swimlane("export", "a.json", *CYCLES, "-f", "simpler", "-o", "d", status=2).stderr
    )
    assert "ticks already" in swimlane("export", "a.json", *CYCLES, "-o", "a.csv", status=2).stderr
    assert "cycles and ns" in swimlane("summary", "a.json", "--unit", "parsecs", status=2).stderr


def test_picture_counts_cycles():
    capture("a.json", in_turn("task", [1234, 70_001]), hz=0)
    done = swimlane("export", "a.json", *CYCLES, "-f", "svg", "-o", "-")
    assert "task #1: 70,001 cycles at cycle 1,334" in done.stdout and ">50k<" in done.stdout
    assert " ns" not in done.stdout and not done.stderr


@pytest.mark.parametrize("keys", ["", ",bits=32,start=4294000000", ",lane_offset=999999"])
def test_status_gives_ages_in_cycles_and_silence_in_time(keys):
    record("sim:lanes=2,tasks=9,hang_at=7,hz=20000000" + keys, "--duration", "0.3")
    options = "a.swl", "--stuck-after", "1ms"
    timed, counted = report("status", *options), report("status", *options, *CYCLES)
    assert counted["verdict"] == timed["verdict"] and counted["open"]
    text = swimlane("status", *options, *CYCLES).stdout
    for span in counted["open"]:
        assert span["age_cycles"] == pytest.approx(span["age_ns"] / 50, rel=0.05)
        assert f"{span['age_cycles']:,} cycles" in text
