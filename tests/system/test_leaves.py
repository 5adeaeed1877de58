"""Leaf spans: on a scripted device with exact stamps, in a job, and on an emulated board."""

import random
import subprocess

import pytest
from boards import MEMORY, boot_command
from harness import BUILD, PROGRAMS, ROOT, named, open_spans, record, report, spans, swimlane
from script import BATCHED, MS, SECOND, START_TICKS, US, Script, stamps

DEVICE = "shm:region,lanes=1"
MODES = pytest.mark.parametrize("mode", [0, BATCHED], ids=["eager", "batched"])
ADVICE = "of no length, as a leaf is when"
CARRY_NS = 2**32 - START_TICKS


def play(script, until, **options):
    script.step(until, "close", lane=0)
    dropped = script.play(until=until + MS, **options)
    return sorted(spans("a.swl"), key=lambda row: (stamps(row)[0], row["depth"])), dropped


def facts(rows):
    return [
        (row["name"], row["task"], int(row["depth"]), row["state"], *stamps(row)) for row in rows
    ]


@MODES
@pytest.mark.parametrize("ring", [2048, 16384])
def test_leaves_among_other_markers_read_as_ordinary_spans(mode, ring):
    chance, script = random.Random(ring), Script(ring=ring, modes={0: mode})
    expected, now = [], 0
    for _ in range(60):
        begin, inner = now + MS, []
        now = begin
        for _ in range(chance.randrange(40)):
            task = chance.choice([None, chance.getrandbits(64)])
            times = now + 1, now + chance.randrange(1, 900)
            chance.choice([script.leaf] * 3 + [script.span])(0, "inner", *times, task)
            inner.append(("inner", "" if task is None else str(task), 1, "closed", *times))
            now = times[1] + 1
        script.span(0, "outer", begin, now + 1)
        expected += [("outer", "", 0, "closed", begin, now + 1), *inner]
        now += 1
    rows, dropped = play(script, now + MS)
    assert not dropped and facts(rows) == expected


@MODES
@pytest.mark.parametrize(
    "begin, end",
    [(-10, 10), (10, 20), (-20, -10), (-10, 2**32 - 5), (10, 2**32 + 20), (10, 2**33 + 5)],
)
@pytest.mark.parametrize("earlier", [3, 20, 21], ids=["amid a block", "last", "first"])
def test_leaf_keeps_both_stamps_wherever_the_counter_carries(mode, begin, end, earlier):
    script = Script(modes={0: mode})
    times = [(MS + 10 * i, MS + 10 * i + 5) for i in range(earlier - 1)]
    times += [(CARRY_NS + begin, CARRY_NS + end), (CARRY_NS + end + 1, CARRY_NS + end + 2)]
    for task, (first, last) in enumerate(times):
        script.leaf(0, "task", first, last, task)
    rows, _ = play(script, times[-1][1] + MS)
    assert facts(rows) == [
        ("task", str(task), 0, "closed", *pair) for task, pair in enumerate(times)
    ]


@MODES
def test_dropped_leaf_counts_as_two_markers_and_leaves_nothing_open(mode):
    script = Script(ring=1024, modes={0: mode})
    script.span(0, "outer", MS, 9 * MS)
    for task in range(200):
        begin = (2 if task < 190 else 8) * MS + 10 * task
        script.leaf(0, "task", begin, begin + 5, task)
    rows, dropped = play(script, 10 * MS)
    kept = [int(row["task"]) for row in named(rows, "task")]
    assert kept == [*range(190 - len(dropped)), *range(190, 200)] and 100 < len(dropped) < 190
    assert {row["state"] for row in rows} == {"closed"} and len(rows) == len(kept) + 1
    markers = report("info", "a.swl", status=None)["markers"]
    assert (markers["emitted"], markers["lost"]) == (402, 2 * len(dropped))


def test_leaf_is_dropped_at_the_greatest_depth():
    script = Script(ring=1 << 17)
    for level in range(500):
        script.leaf(0, "leaf", MS + 10 * level, MS + 10 * level + 1, level)
        script.span(0, "level", MS + 10 * level + 5, 3 * MS - level)
    script.leaf(0, "leaf", 2 * MS, 2 * MS + 1, 500)
    rows, dropped = play(script, 4 * MS)
    assert [row["task"] for row in named(rows, "leaf")] == list(map(str, range(500)))
    assert len(dropped) == 1 and {row["state"] for row in rows} == {"closed"}


@MODES
def test_wait_for_room_follows_the_leaf_and_does_not_lengthen_it(mode):
    script = Script(ring=1024, modes={0: mode}, block=True)
    for task in range(100):
        script.leaf(0, "task", MS + 90 * US * task, MS + 90 * US * task + 500, task)
    rows, dropped = play(script, 20 * MS)
    tasks, waits = named(rows, "task"), [row for row in rows if row["kind"] == "wait"]
    assert not dropped and [stamps(row)[1] - stamps(row)[0] for row in tasks] == [500] * 100
    assert waits and {stamps(row)[0] for row in waits} <= {stamps(row)[1] for row in tasks}


@MODES
@pytest.mark.parametrize("inside", ["instant", "span", "leaf", "arg"])
def test_marker_inside_makes_that_leaf_uncertain_and_no_other_span(mode, inside):
    script = Script(modes={0: mode})
    script.span(0, "outer", MS, 2 * MS)
    for task in range(3):
        script.leaf(0, "task", MS + 100 + 100 * task, MS + 150 + 100 * task, task)
    if inside in ("span", "leaf"):
        getattr(script, inside)(0, "intruder", MS + 210, MS + 220)
    else:
        script.step(MS + 210, inside, lane=0, name="intruder", owner="outer")
    rows, _ = play(script, 3 * MS)
    assert facts(named(rows, "task")) == [
        ("task", "0", 1, "closed", MS + 100, MS + 150),
        ("task", "1", 1, "uncertain", MS + 250, MS + 250),
        ("task", "2", 1, "closed", MS + 300, MS + 350),
    ]
    assert {row["state"] for row in rows if row["name"] != "task"} == {"closed"}
    if inside in ("span", "leaf"):
        assert [stamps(row) for row in named(rows, "intruder")] == [(MS + 210, MS + 220)]
    assert f"'task' {ADVICE}" in swimlane("summary", "a.swl").stderr


@MODES
def test_polling_flushing_and_other_lanes_do_not_disturb_a_leaf(mode):
    script = Script(lanes=2, modes={0: mode})
    script.leaf(0, "first", MS, MS + 10)
    script.leaf(0, "task", 2 * MS, 8 * MS)
    script.step(3 * MS, "poll", lane=0)
    script.step(4 * MS, "flush", lane=0)
    script.span(1, "interrupt", 5 * MS, 6 * MS)
    rows, _ = play(script, 9 * MS)
    assert facts(named(rows, "task")) == [("task", "", 0, "closed", 2 * MS, 8 * MS)]


def test_hang_inside_a_leaf_shows_only_the_span_around_it():
    script = Script()
    script.span(0, "outer", MS, None)
    script.leaf(0, "task", 2 * MS, None)
    script.play(until=3 * SECOND)
    assert [span["name"] for span in open_spans("a.swl")] == ["outer"]


@pytest.mark.parametrize("share, state", [(0.45, "closed"), (0.8, "ambiguous")])
def test_narrow_counter_times_a_leaf_of_under_half_its_period(share, state):
    period, script = 2**30, Script(bits=30)
    length = int(share * period)
    begins = [period + i * (length + 170 * MS) for i in range(6)]
    for begin in begins:
        script.leaf(0, "task", begin, begin + length)
    script.play(until=begins[-1] + 2 * period)
    rows = spans("a.swl")
    assert [row["state"] for row in rows] == [state] * 6
    for row in rows if state == "closed" else []:
        assert int(row["end_ns"]) - int(row["begin_ns"]) == pytest.approx(length, abs=US)


def run_job(device, *story, options=(), program=PROGRAMS / "leaves"):
    """Returns the rows, and for each task the counter before, inside and after its leaf."""
    said = record(device, *options, "--", program, *story).stdout.splitlines()
    truth = {task: list(map(int, times)) for task, *times in map(str.split, said)}
    return spans("a.swl"), truth


def assert_true(rows, truth):
    for row in named(rows, "task"):
        before, inside, after = truth[row["task"]]
        assert row["state"] == "closed"
        assert before <= int(row["begin_ticks"]) <= inside <= int(row["end_ticks"]) <= after


@pytest.mark.parametrize("mode", ["eager", "batched"])
def test_blocking_job_keeps_every_leaf(mode):
    rows, truth = run_job(f"{DEVICE},ring=16K", mode, 3000, options=["--block"])
    assert [row["task"] for row in named(rows, "task")] == list(truth)
    assert len(truth) == len(named(rows, "plain")) == 3000
    assert {row["depth"] for row in rows if row["name"] != "loop"} == {"1"}
    assert_true(rows, truth)


@pytest.mark.parametrize("mode", ["eager", "batched"])
def test_dropping_job_accounts_for_every_leaf(mode):
    rows, truth = run_job(f"{DEVICE},ring=1K", mode, 3000)
    markers = report("info", "a.swl", status=None)["markers"]
    assert (markers["emitted"], markers["kept"]) == (12002, 2 * len(rows))
    assert_true(rows, truth)


@pytest.mark.parametrize("mode", ["eager", "batched"])
def test_overwriting_ring_keeps_the_newest_leaves(mode):
    _, truth = run_job(f"{DEVICE},ring=16K,full=overwrite", mode, 3000)
    rows = [row for row in named(spans("region"), "task") if row["state"] != "partial"]
    assert len(rows) > 350 and [row["task"] for row in rows] == list(truth)[-len(rows) :]
    assert_true(rows, truth)


@pytest.mark.parametrize("category, names", [("work", {"loop", "task"}), ("other", {"plain"})])
def test_leaf_whose_category_is_off_leaves_no_trace(category, names):
    rows, _ = run_job(f"{DEVICE},ring=64K", "eager", 100, options=["--categories", category])
    assert {row["name"] for row in rows} == names and len(rows) == 100 + ("loop" in names)
    assert report("info", "a.swl")["markers"]["emitted"] == 2 * len(rows)


@pytest.mark.parametrize("compiler", ["gcc -x c -Os", "clang++ -x c++ -O2"])
def test_interrupt_on_the_leafs_own_lane_makes_it_uncertain(compiler):
    build(compiler)
    assert ADVICE in record(f"{DEVICE},ring=64K", "--", "./leaves", "interrupted").stderr
    rows = spans("a.swl")
    assert [row["state"] for row in named(rows, "task")] == ["closed", "uncertain", "closed"]
    assert [row["state"] for row in named(rows, "loop")] == ["closed"]


def test_leaf_on_a_lane_that_is_shut_writes_nothing():
    rows, truth = run_job(f"{DEVICE},ring=64K", "shut")
    assert [(row["name"], row["task"]) for row in rows] == [("task", "0"), ("task", "1")]
    assert_true(rows, truth)


def test_leaf_is_a_forked_childs_first_marker():
    rows, truth = run_job("host", "forked")
    assert len({row["lane"] for row in rows}) == len(rows) == 2
    assert_true(rows, truth)


def build(compiler):
    folders = "shared", "firmware/include", "firmware/ports", "host/include"
    includes = [f"-I{ROOT / folder}" for folder in folders]
    strict = "-Wall -Wextra -Wconversion -Wshadow -Werror".split()
    source, libraries = ROOT / "tests/programs/leaves.c", ["-ljansson", "-lxxhash", "-lm"]
    subprocess.run([*compiler.split(), *strict, *includes, "-c", source], check=True)
    linker = compiler.split()[0]
    subprocess.run(
        [linker, "leaves.o", BUILD / "libswimlane.a", *libraries, "-o", "leaves"], check=True
    )


@pytest.mark.parametrize("compiler", ["gcc -x c -O0", "g++ -x c++ -Os"])
def test_disabled_leaf_needs_nothing_of_the_collector(compiler):
    build(f"{compiler} -DSWL_DISABLE")
    needed = subprocess.run(["nm", "-u", "leaves.o"], capture_output=True, text=True).stdout
    assert "swl_lane_open" in needed and "swl_leaf" not in needed and "swl_lane_turn" not in needed
    rows, truth = run_job(f"{DEVICE},ring=64K", "eager", 10, program="./leaves")
    assert len(truth) == 10 and not rows


def test_rv32_stamp_does_not_tear_at_any_instruction_of_a_carry():
    subprocess.run(boot_command("riscv32", "carries", "-icount", "0"), check=True)
    rows = [row for row in spans(MEMORY) if row["name"] != "before"]
    assert len(rows) == 3000 and {row["state"] for row in rows} == {"closed"}
    sides = set()
    for row in rows:
        carry = int(row["task"]) + 1 << 32
        begin, end = (int(row[key]) - carry for key in ("begin_ticks", "end_ticks"))
        assert -30 < begin <= end < 30, row
        sides.add((row["name"], begin >= 0, end >= 0))
    assert len(sides) == 6
