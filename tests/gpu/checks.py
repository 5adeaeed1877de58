"""Holds captures of real kernels against what the kernels computed, and against the runtime's timing.

`checks.py SCENARIOS SWIMLANE` runs them all on a GPU, with no library but Python's own. The system
tests run the same ones on OpenCL.
"""

import csv
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Row = dict[str, str]
FIRST_LAUNCH = 10**12
FIRST_ITEM = 1 << 60
TILE_SIDE = 16
TASKS_APART = 1000
LONG_STEPS = 150


@dataclass
class Span:
    row: Row
    children: list["Span"]

    def __getitem__(self, column: str) -> int:
        return int(self.row[column])

    @property
    def name(self) -> str:
        return self.row["name"]

    @property
    def arguments(self) -> dict[str, int]:
        return {key: int(value) for key, value in json.loads(self.row["args"]).items()}


@dataclass
class Rig:
    """Runs the scenarios' program and the command, in the current folder."""

    program: str
    command: str
    said: str = ""
    warned: str = ""

    def run(self, words: str, newest: bool = False) -> None:
        done = subprocess.run(
            [self.program + "-newest" * newest, "a.swl", *words.split()],
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        self.said, self.warned = done.stdout, done.stderr

    def lines(self, key: str) -> list[list[int]]:
        return [
            list(map(int, line.split()[1:]))
            for line in self.said.splitlines()
            if line.split()[0] == key
        ]

    def swimlane(self, *words: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [self.command, *words], capture_output=True, text=True, timeout=300, check=False
        )

    def report(self, *words: str) -> Any:
        return json.loads(self.swimlane(*words, "a.swl", "--json").stdout or "{}")

    def rows(self) -> list[Row]:
        done = self.swimlane("export", "a.swl", "-f", "csv", "-o", "-")
        assert done.returncode == 0, done.stderr
        return list(csv.DictReader(done.stdout.splitlines()))

    def form(self) -> Any:
        return json.loads(self.swimlane("export", "a.swl", "-f", "json", "-o", "-").stdout)

    def epoch(self) -> Any:
        """The last that the capture says of the first GPU's."""
        return [epoch for epoch in find(self.form(), "epoch") if epoch["device"] == 0][-1]

    def untraced(self) -> int:
        return int(self.epoch().get("untraced_blocks", 0))


def find(value: Any, kind: str) -> Iterator[Any]:
    if isinstance(value, dict) and value.get("kind") == kind:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from find(item, kind)


def trees(rows: list[Row]) -> list[Span]:
    """The outermost spans. Rows come as their spans end, so children come before their parent."""
    waiting: dict[tuple[str, str, int], list[Span]] = defaultdict(list)
    for row in rows:
        if row["kind"] == "nested":
            depth = int(row["depth"])
            children = waiting.pop((row["device"], row["lane"], depth + 1), [])
            waiting[row["device"], row["lane"], depth].append(Span(row, children))
    assert all(depth == 0 for _, _, depth in waiting)
    return [span for spans in waiting.values() for span in spans]


def blocks_of(rows: list[Row]) -> list[Span]:
    return [span for span in trees(rows) if not span.name.startswith("launch ")]


def shape(span: Span) -> tuple[Any, ...]:
    """All but the times, which must nest and be in order."""
    ticks = [
        span["begin_ticks"],
        *(child[end] for child in span.children for end in ("begin_ticks", "end_ticks")),
        span["end_ticks"],
    ]
    state = span.row["state"] if ticks == sorted(ticks) else "disordered"
    return span.name, span.row["task"], state, [shape(child) for child in span.children]


def closed(name: str, task: object = "", children: list[Any] | None = None) -> tuple[Any, ...]:
    return name, str(task), "closed", children or []


def size(tree: tuple[Any, ...]) -> int:
    return 1 + sum(map(size, tree[3]))


def compare(
    found: dict[Any, tuple[Any, ...]], expected: dict[Any, tuple[Any, ...]]
) -> tuple[int, int]:
    """How many spans there should be, and how many are in trees that are wrong, missing or extra."""
    wrong = sum(
        size(expected.get(key) or found[key])
        for key in found.keys() | expected.keys()
        if found.get(key) != expected.get(key)
    )
    return sum(map(size, expected.values())), wrong


def compare_product(rig: Rig, blocks: list[Span], n: int) -> tuple[int, int]:
    steps = [tree for k in range(0, n, TILE_SIDE) for tree in (closed("load", k), closed("mma"))]
    expected = {
        block: closed("multiply", FIRST_LAUNCH, [closed("tile", block, steps)])
        for block in range((n // TILE_SIDE) ** 2)
    }
    assert rig.lines("wrong_products") == [[0]] and len(
        {span.arguments["block"] for span in blocks}
    ) == len(blocks)
    return compare({span.arguments["block"]: shape(span) for span in blocks}, expected)


def compare_queue(rig: Rig, blocks: list[Span], launch: int) -> tuple[int, int]:
    outcomes = rig.lines("item")
    taken: dict[tuple[int, int], list[Any]] = {
        (block, warp): [] for block in range(4) for warp in range(2)
    }
    for item, (block, warp, _) in enumerate(outcomes):
        taken[block, warp].append(closed("item", FIRST_ITEM + item, [closed("follow")]))
    assert outcomes[26][2] == 111  # the well-known sequence of 27
    form = rig.form()
    assert Counter(int(sample["value"]) for sample in find(form, "counter")) == Counter(
        -steps for _, _, steps in outcomes
    )
    assert (
        len(list(find(form, "instant"))) == sum(steps > LONG_STEPS for _, _, steps in outcomes) > 0
    )
    found = {
        (span.arguments["block"], int(span.row["lane_name"].split()[-1])): shape(span)
        for span in blocks
    }
    return compare(
        found, {key: closed("work_queue", launch, items) for key, items in taken.items()}
    )


def assert_timed(rig: Rig, launches: list[list[Span]]) -> None:
    """Each launch lies, to its bound, between the host's readings around it, and within the runtime's time."""
    brackets = rig.lines("profiled") or [line[:2] for line in rig.lines("ran")]
    for spans, (after_ns, by_ns), (_, _, timed_ns) in zip(
        launches, brackets, rig.lines("ran"), strict=True
    ):
        first = min(spans, key=lambda span: span["begin_ticks"])
        last = max(spans, key=lambda span: span["end_ticks"])
        assert (
            first["begin_ns"] + first["error_ns"] >= after_ns
            and last["end_ns"] - last["error_ns"] <= by_ns
        )
        assert (
            last["end_ns"] - first["begin_ns"] - first["error_ns"] - last["error_ns"]
            <= timed_ns * 1.001 + 2000
        )


def measure_workloads(rig: Rig) -> tuple[int, int]:
    """A tiled product and a persistent kernel: how many spans, and how many of them are wrong."""
    n = 32 * TILE_SIDE
    rig.run(f"n={n} multiply items=17000 work_queue")
    assert rig.swimlane("check", "a.swl").returncode == 0 and not rig.warned, rig.warned
    blocks = blocks_of(rig.rows())
    product, queue = (
        [span for span in blocks if span.name == name] for name in ("multiply", "work_queue")
    )
    assert len(product) + len(queue) == len(blocks) and all(
        span.row["lane_name"].startswith("SM ") for span in blocks
    )
    assert_timed(rig, [product, queue])
    counts = compare_product(rig, product, n), compare_queue(rig, queue, FIRST_LAUNCH + 1)
    return counts[0][0] + counts[1][0], counts[0][1] + counts[1][1]


def check_a_product_and_a_work_queue_are_traced_as_they_ran(rig: Rig) -> None:
    spans, wrong = measure_workloads(rig)
    assert spans >= 100_000 and wrong == 0, (spans, wrong)


def check_spans_are_placed_within_their_bound(rig: Rig) -> None:
    rig.run("ticks=10000 spin ticks=1000000 spin ticks=30000000 spin")
    blocks = sorted(blocks_of(rig.rows()), key=lambda span: span["task"])
    assert_timed(rig, [[span] for span in blocks])
    step_ticks = rig.epoch()["step_ticks"]
    for span, ticks in zip(blocks, (10_000, 1_000_000, 30_000_000), strict=True):
        assert span.children[0]["end_ticks"] - span.children[0]["begin_ticks"] >= ticks
    long = blocks[-1]
    step_ns = (
        step_ticks * (long["end_ns"] - long["begin_ns"]) / (long["end_ticks"] - long["begin_ticks"])
    )
    assert all(span["error_ns"] >= step_ns / 2 > 0 for span in blocks)


def check_a_full_slot_keeps_its_first_markers_and_counts_the_rest(rig: Rig) -> None:
    rig.run("blocks=3 tasks=50 markers=21 spin")
    for span in blocks_of(rig.rows()):
        first = span.arguments["block"] * TASKS_APART
        assert span.row["state"] == "closed"
        assert [(child["task"], child.row["state"]) for child in span.children] == [
            (first + task, "closed" if task < 10 else "partial") for task in range(11)
        ]
    assert (
        rig.report("check")["markers"]["lost"] == 3 * 79
        and "slots that were full: 3;" in rig.warned
    )
    checked = rig.swimlane("check", "a.swl")
    assert checked.returncode == 3 and "raise the kernel's `markers`" in checked.stderr


def check_a_full_slot_keeps_its_newest_markers_if_asked(rig: Rig) -> None:
    rig.run("blocks=3 tasks=50 markers=21 odd=1 odd_tasks=4 spin", newest=True)
    assert {span.arguments["block"]: shape(span) for span in blocks_of(rig.rows())} == {
        block: closed(
            "spin", FIRST_LAUNCH, [closed("item", block * TASKS_APART + task) for task in tasks]
        )
        for block, tasks in enumerate([range(40, 50), range(4), range(40, 50)])
    }
    assert rig.report("check")["markers"]["lost"] == 2 * 80


def check_launches_on_many_streams_and_gpus_each_have_their_host_span(rig: Rig) -> None:
    rig.run("gpus=2 streams=4 launches=500 blocks=3 pool_bytes=1000000 many")
    assert rig.swimlane("check", "a.swl").returncode == 0 and not rig.warned, rig.warned
    spans = trees(rig.rows())
    launched: dict[tuple[int, int], list[Span]] = defaultdict(list)
    for span in spans:
        if span.name.startswith("stream"):
            launched[span["device"], span["task"]].append(span)
    for stream in range(4):
        hosts = sorted(
            (span for span in spans if span.name == f"launch stream {stream}"),
            key=lambda span: span["begin_ns"],
        )
        assert len(hosts) == 500
        for k, host in enumerate(hosts):
            blocks = launched.pop((stream % 2, host.arguments["launch"]))
            assert host.arguments["device"] == stream % 2
            assert [(span.name, len(span.children)) for span in blocks] == [
                (f"stream {stream}", 1 + k % 5)
            ] * 3
            assert all(span["begin_ns"] + span["error_ns"] >= host["begin_ns"] for span in blocks)
    assert not launched


def check_launches_that_find_the_pool_empty_are_counted(rig: Rig) -> None:
    rig.run("block=0 pool_bytes=1 launches=200 blocks=3 ticks=100000 many")
    blocks = blocks_of(rig.rows())
    assert len(blocks) >= 3 and len(blocks) + rig.untraced() == 600
    assert ("launches that got no buffer" in rig.warned) == (len(blocks) < 600)


def check_each_replay_of_a_graph_is_a_launch(rig: Rig) -> None:
    rig.run("blocks=2 tasks=3 launches=100 replays")
    blocks = blocks_of(rig.rows())
    assert Counter((span["task"], len(span.children)) for span in blocks) == {
        (FIRST_LAUNCH + k, 3): 2 for k in range(100)
    }
    times = [
        sorted(span["begin_ticks"] for span in blocks if span["task"] == FIRST_LAUNCH + k)
        for k in range(100)
    ]
    assert all(one[-1] < other[0] for one, other in itertools.pairwise(times))


def check_a_million_blocks_are_sampled_evenly_and_counted(rig: Rig) -> None:
    rig.run("blocks=1024 rows=1000 markers=4 buffer_bytes=131072 spin")
    blocks = blocks_of(rig.rows())
    numbers = sorted(span.arguments["block"] for span in blocks)
    assert [number // 1024 for number in numbers] == list(range(1000)) and len(
        {n % 1024 for n in numbers}
    ) > 500
    assert all(
        span.children[0]["task"] == span.arguments["block"] % 1024 * TASKS_APART for span in blocks
    )
    assert (
        rig.untraced() == 1_023_000 and "1,023,000 blocks" in rig.swimlane("check", "a.swl").stderr
    )


def hang(rig: Rig, answer: str) -> None:
    def stuck() -> list[tuple[str, str]]:
        return [
            (span["name"], span["task"])
            for span in rig.report("status", "--stuck-after", "1ms").get("open", [])
        ]

    with subprocess.Popen(
        [rig.program + "-newest", "a.swl", "blocks=4", "odd=3", "markers=16", "hang"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as job:
        try:
            deadline = time.monotonic() + 120
            while stuck() != [("load", "1077")]:
                assert time.monotonic() < deadline and job.poll() is None, stuck()
                time.sleep(0.2)
            rig.said = rig.swimlane("status", "a.swl", "--stuck-after", "1ms").stdout
        finally:
            rig.warned = job.communicate(answer)[1]
    assert job.returncode == 0, rig.warned
    assert any(
        "block 3 on SM" in line and "stuck" in line and "load #1077" in line
        for line in rig.said.splitlines()
    )


def check_status_names_the_block_and_span_of_a_hang_and_takes_it_back(rig: Rig) -> None:
    hang(rig, "\n")
    rows = [row for row in rig.rows() if row["kind"] == "nested"]
    assert rig.report("status")["open"] == [] and {row["state"] for row in rows} == {"closed"}
    assert sum(row["name"] == "hang" for row in rows) == 4


def check_a_recording_stops_around_a_kernel_that_hangs(rig: Rig) -> None:
    hang(rig, "")
    assert [(span["name"], span["task"]) for span in rig.report("status")["open"]] == [
        ("load", "1077")
    ]
    assert "unfinished at the stop: 1;" in rig.warned and rig.untraced() == 4


def check_categories_and_keep_hold_for_kernels(rig: Rig) -> None:
    rig.run(f"categories=memory keep_bytes=10000000 n={2 * TILE_SIDE} multiply")
    assert [shape(span) for span in blocks_of(rig.rows())] == [
        closed("multiply", FIRST_LAUNCH, [closed("load", 0), closed("load", TILE_SIDE)])
    ] * 4
    assert not rig.warned


CHECKS: dict[str, Callable[[Rig], None]] = {
    name.removeprefix("check_"): check
    for name, check in dict(globals()).items()
    if name.startswith("check_")
}


def main() -> None:
    rig, failed = Rig(os.path.abspath(sys.argv[1]), os.path.abspath(sys.argv[2])), []
    for name, check in CHECKS.items():
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                check(rig)
            except Exception:  # one run should show every failure
                failed.append(name)
                traceback.print_exc()
            os.chdir("/")
        print("FAILED" if name in failed else "passed", name.replace("_", " "), flush=True)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
