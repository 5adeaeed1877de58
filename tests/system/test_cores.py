"""Readers divide their work among the cores, and say the same on any number of them."""

import json
import os
import random
import resource
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from handmade import capture, in_turn, span
from harness import BUILD, SWIMLANE, record, report, spans, swimlane
from script import MS, US, Script

LANES, STEPS, TILES = 4, 12, 500
RANKS, CHAIN, FILLERS = 40, 200, 10_000
SLOW_STEP, SLOW_LANE, STALL_US = 9, 2, 900
MANY_CORES = {**os.environ, "LD_PRELOAD": str(BUILD / "tests/many_cores.so")}


class Run:
    """Over a megabyte, so that its lanes are read apart. Some names are on one lane only."""

    def __init__(self, path):
        self.path, self.script = path, Script(lanes=LANES, ring=1 << 20)
        self.counts, self.totals_ns = Counter(), Counter()
        self.sizes, self.flights, self.depths = [], [], []
        self.random = random.Random(1)
        for lane in range(LANES):
            for step in range(STEPS):
                start = (1 + step * (TILES + 200) + STALL_US * (step > SLOW_STEP)) * US
                stalls = (step, lane) == (SLOW_STEP, SLOW_LANE)
                end = start + (TILES + STALL_US * stalls) * US
                self.span(lane, "step", start, end, step)
                if step == SLOW_STEP:
                    self.span(lane, f"rare{lane}", start + TILES * US - 5, end - 1)
                for tile in range(TILES):
                    self.tile(lane, start + tile * US, step * TILES + tile)
        self.script.play(path)

    def span(self, lane, name, begin, end, task=None, way="", **arguments):
        self.script.span(lane, name, begin, end, task, way, **arguments)
        self.counts[name] += 1
        self.totals_ns[name] += end - begin

    def tile(self, lane, start, task):
        size, flight = self.random.randrange(1, 4) << 12, self.random.randrange(100, 400)
        begin = start + self.random.randrange(10, 500)
        self.span(lane, "tile", start + 1, start + 990, task)
        self.span(lane, f"own{lane}", start + 2, start + 9)
        self.span(lane, "dma", begin, begin + flight, task, "keyed", bytes=size)
        self.sizes.append(size)
        self.flights.append((begin, begin + flight))
        if task % 100 == 7:
            self.script.span(lane, "tile", start + 950, start + 960)
            self.counts["tile"] += 1
            self.script.step(start + 970, "count", lane=lane, name="depth", value=task)
            self.script.link(start + 980, (lane, task), ((lane + 1) % LANES, task + 1), lane)
            self.depths.append(task)

    def flight_ns(self):
        covered = until = 0
        for begin, end in sorted(self.flights):
            covered += max(end - max(begin, until), 0)
            until = max(until, end)
        return covered


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    made = Run(tmp_path_factory.mktemp("cores") / "a.swl")
    assert made.path.stat().st_size > 600_000
    return made


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    """In each, two lanes take turns at a chain of tasks. A third of them call those otherwise."""
    folder = tmp_path_factory.mktemp("ranks")
    for rank in range(RANKS):
        script, name = Script(lanes=2), "solve" if rank % 3 else f"odd{rank}"
        for task in range(CHAIN):
            start = (1 + task * 30) * US
            script.span(task % 2, name, start, start + (10 if rank % 3 else 5) * US, task)
            if task:
                script.link(start + 1, (1 - task % 2, task - 1), (task % 2, task), task % 2)
        script.play(folder / f"{rank:02}.swl")
    return folder


def outcome(*arguments, program=SWIMLANE, **options):
    done = subprocess.run(
        [program, *map(str, arguments)], capture_output=True, timeout=120, **options
    )
    return done.returncode, done.stdout, done.stderr


def one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def same_on_one_core(*arguments):
    alone = outcome(*arguments, preexec_fn=one_core)
    assert outcome(*arguments) == alone
    assert outcome(*arguments, env=MANY_CORES) == alone
    return alone


def test_lanes_that_were_read_apart_add_up_to_the_script(run):
    summary = report("summary", run.path)
    names = {row["name"]: row for row in summary["names"]}
    assert {name: row["count"] for name, row in names.items()} == run.counts
    assert {name: row["total_ns"] for name, row in names.items()} == pytest.approx(
        run.totals_ns, abs=500
    )
    joint = sum(run.sizes) * 1e9 / run.flight_ns()
    assert names["dma"]["joint_bytes_per_s"] == pytest.approx(joint, rel=1e-5)
    [size], [depth] = summary["arguments"], summary["counters"]
    assert (size["count"], int(size["min"]), int(size["max"])) == (len(run.sizes), 4096, 12288)
    assert (depth["count"], int(depth["max"])) == (len(run.depths), max(run.depths))
    assert summary["steps"]["count"] == STEPS
    assert len(summary["device_time"]) == 1


def test_a_slow_step_is_traced_to_its_span_on_a_lane_that_was_read_apart(run):
    slowest = report("summary", run.path)["steps"]["slowest"][0]
    assert (int(slowest["step"]), slowest["name"]) == (SLOW_STEP, f"rare{SLOW_LANE}")
    assert slowest["where"]["lane"] == SLOW_LANE
    assert slowest["extra_ns"] == pytest.approx(STALL_US * US, abs=100)


def test_ranks_that_were_read_apart_give_one_verdict(ranks):
    summary = json.loads(same_on_one_core("summary", ranks, "--json")[1])
    [cause] = summary["causes"]
    assert (cause["code"], cause["name"]) == ("serial_chain", "solve")
    assert f"a chain of {CHAIN} tasks" in cause["sentence"]
    assert [device["capture"] for device in summary["device_time"]] == list(range(RANKS))


def test_a_verdict_on_most_ranks_names_no_span_that_only_one_has(ranks):
    [cause] = report("summary", *sorted(ranks.iterdir())[:9:3])["causes"]
    assert (cause["code"], cause["name"]) == ("serial_chain", None)


def test_an_argument_groups_spans_across_lanes_that_were_read_apart(run):
    rows = report("summary", run.path, "--by", "bytes")["names"]
    assert {int(row["by"]): row["count"] for row in rows if row["name"] == "dma"} == Counter(
        run.sizes
    )


def fill(script, lane, start_ns):
    """Enough bytes to be read apart: spans of 50 ns, each with a value of its own."""
    chance = random.Random(lane + start_ns)
    for begin in range(start_ns, start_ns + FILLERS * 100, 100):
        script.span(
            lane, "fill", begin, begin + 50, chance.getrandbits(63), id=chance.getrandbits(62)
        )


def two_full_lanes():
    script = Script(lanes=2, ring=1 << 20)
    for lane in range(2):
        fill(script, lane, US)
    return script


def test_the_rows_of_all_lanes_count_towards_the_limit_of_by():
    two_full_lanes().play()
    assert "more than 16384 rows" in swimlane("summary", "a.swl", "--by", "id", status=1).stderr


def test_a_span_is_joined_across_lanes_that_are_large_enough_to_be_read_apart():
    script = two_full_lanes()
    script.step(10, "begin_shared", lane=0, name="job", task=1)
    script.step(2 * MS, "end_shared", lane=1, name="job", task=1)
    script.play()
    [job] = (row for row in report("summary", "a.swl")["names"] if row["name"] == "job")
    assert (job["count"], job["total_ns"]) == (1, pytest.approx(2 * MS, abs=100))


def test_a_lane_is_read_as_one_across_a_reset():
    script = Script(ring=1 << 20)
    fill(script, 0, US)
    script.step(2 * MS, "reset", task=0)
    script.open(3 * MS, 0)
    fill(script, 0, 4 * MS)
    script.play()
    [lane] = report("summary", "a.swl", "--barrier", "fill")["lanes"]
    assert lane["waiting_ns"] == pytest.approx(2 * FILLERS * 50, rel=0.01)


def test_steps_back_of_lanes_that_were_read_apart_add_up():
    lane = in_turn("fill", [1 << 25] * 35_000, gap=1 << 25)
    lane.append(span("early", lane[-1]["ticks"], lane[-1]["end_ticks"] + 1))
    assert "stepped back 2 times" in swimlane("summary", capture("a.json", lane, lane)).stderr


def test_rows_that_were_printed_apart_are_all_there_in_their_order(run):
    rows = spans(run.path)
    assert Counter(row["name"] for row in rows) == run.counts
    for lane in range(LANES):
        ends = [int(row["end_ticks"]) for row in rows if row["lane"] == str(lane)]
        assert ends == sorted(ends)


@pytest.mark.parametrize(
    "words",
    [
        "summary --json",
        "summary --json --by bytes --from 1ms --lane 1,2,3",
        "check --json",
        "export -f perfetto -o -",
        "export -f chrome -o -",
        "export -f csv -o -",
    ],
)
def test_one_large_capture_reads_the_same_on_one_core(run, words):
    command, *options = words.split()
    status, output, _ = same_on_one_core(command, run.path, *options)
    assert status == 0 and output


def test_damage_is_told_the_same_on_one_core(run):
    data = bytearray(run.path.read_bytes())
    for part in range(1, 6):
        data[len(data) * part // 7] ^= 1
    Path("hurt.swl").write_bytes(data)
    status, output, _ = same_on_one_core("check", "hurt.swl", "--json")
    assert status == 3 and output.count(b"damaged chunk") >= 3


def test_lanes_that_cannot_be_read_fail_the_whole_summary(run):
    bad_disk = {
        **os.environ,
        "LD_PRELOAD": str(BUILD / "tests/bad_disk.so"),
        "BAD_BYTE": str(run.path.stat().st_size // 2),
    }
    done = swimlane("summary", run.path, env=bad_disk, status=1)
    assert "Input/output error" in done.stderr and not done.stdout


def test_many_ranks_read_the_same_on_one_core():
    for rank in range(9):
        device = f"sim:lanes={1 + rank % 3},tasks=300,task_ns=0"
        record(device, "--rank", rank, to="ranks/%r.swl")
    Path("ranks/9.swl").write_text("no capture")
    _, output, warnings = same_on_one_core("summary", "ranks", "--json")
    assert b'"count": 5400' in output and b"9.swl" in warnings
    assert same_on_one_core("merge", "ranks", "-f", "perfetto", "-o", "-")[1]


def test_an_export_that_cannot_be_written_fails_the_same_on_one_core(run):
    status, _, message = same_on_one_core("export", run.path, "-f", "csv", "-o", "/dev/full")
    assert status == 1 and b"No space left" in message


@pytest.mark.parametrize(
    "limit, most", [(resource.RLIMIT_AS, 48 << 20), (resource.RLIMIT_NOFILE, 24)]
)
def test_many_cores_and_ranks_keep_within_the_limits_of_a_process(ranks, limit, most):
    plain = BUILD / "swimlane"  # a sanitizer needs more
    assert outcome(
        "summary",
        ranks,
        program=plain,
        env=MANY_CORES,
        preexec_fn=lambda: resource.setrlimit(limit, (most, most)),
    ) == outcome("summary", ranks, program=plain)
