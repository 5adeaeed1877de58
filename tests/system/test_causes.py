"""The summary's verdicts, on runs whose right answer is worked out by hand or by simulation."""

import json
import shlex
import sys

import pytest
from harness import ROOT, report, spans, swimlane

sys.path.append(str(ROOT / "tests" / "bench"))
from planted import CODES, generate  # noqa: E402
from scenario import Rank, save  # noqa: E402

MS = 10**6


def lock_step(
    ranks=4,
    steps=20,
    compute=lambda rank, step: 1,
    hosts=False,
    meeting="xchg",
    step_name="step",
    numbered=True,
):
    """Each step is `gemm` within `layer`, and then a meeting that ends 0.1 ms after the last has come."""
    made = [Rank(rank, f"host{rank}" if hosts else "here") for rank in range(ranks)]
    lanes, now = [rank.lane("core 0") for rank in made], MS
    for step in range(steps):
        left = now + (max(compute(rank, step) for rank in range(ranks)) + 0.1) * MS
        for rank, lane in enumerate(lanes):
            lane.span(step_name, now, left, step if numbered else None)
            done = lane.span("layer", now, now + compute(rank, step) * MS)
            lane.span("model/gemm", now, done)
            lane.span(meeting, done, left)
        now = left
    return save("run.json", *made)


def verdicts(summary):
    return [
        (
            cause["code"],
            cause["where"]["rank"],
            cause["where"]["lane"],
            cause["name"],
            cause["since_step"],
        )
        for cause in summary["causes"]
    ]


def one_slow(rank, step):
    return 3 if rank == 1 else 1


@pytest.mark.parametrize("ranks, hosts", [(2, False), (2, True), (4, False), (4, True)])
def test_straggler_in_lock_step_is_named_with_its_span_and_price(ranks, hosts):
    summary = report("summary", lock_step(ranks, compute=one_slow, hosts=hosts))
    assert verdicts(summary) == [("slow_rank", 1, None, "gemm", None)]
    (cause,), lag = summary["causes"], summary["lags"][0]
    assert cause["cost_ns"] == pytest.approx(40 * MS, rel=0.001)
    assert (summary["finding"], lag["where"]["rank"], lag["reason"]) == (
        cause["sentence"],
        1,
        "slower_tasks",
    )
    assert [lane["busy_ns"] for lane in summary["lanes"][:2]] == pytest.approx(
        [20 * MS, 60 * MS], rel=0.001
    )
    assert [lane["waiting_ns"] for lane in summary["lanes"][:2]] == pytest.approx(
        [42 * MS, 2 * MS], rel=0.001
    )


def test_slow_span_whose_ends_are_steadier_than_its_begins_is_no_wait():
    made = [Rank(rank) for rank in range(2)]
    for rank, lane in enumerate(rank.lane("python", "host_thread") for rank in made):
        for step in range(20):
            begin = (1 + 100 * step) * MS
            loaded = lane.span(
                "data", begin + rank * (step % 2) * 9 * MS, begin + (80 if rank else 1) * MS
            )
            lane.span("wait/all_reduce", loaded, begin + 99 * MS)
    assert verdicts(report("summary", save("a.json", *made))) == [
        ("slow_rank", 1, None, "data", None)
    ]


def test_equal_ranks_have_no_cause():
    summary = report("summary", lock_step())
    assert (summary["causes"], summary["finding"]) == ([], "Nothing stands out.")


def test_barrier_option_names_a_wait_that_two_steps_cannot_show():
    run = lock_step(steps=2, compute=one_slow)
    assert verdicts(report("summary", run, "--barrier", "xchg")) == [
        ("slow_rank", 1, None, "gemm", None)
    ]


@pytest.mark.parametrize(
    "compute, verdict, cost_ms",
    [
        (
            lambda rank, step: 2 if rank == 2 and step >= 12 else 1,
            ("slow_rank", 2, None, "gemm", "12"),
            8,
        ),
        (lambda rank, step: 2 if step >= 12 else 1, ("slowdown", None, None, "gemm", "12"), 8),
        (
            lambda rank, step: 4 if step in (3, 11) else 1,
            ("slow_steps", None, None, "gemm", None),
            6,
        ),
    ],
)
def test_changes_from_step_to_step(compute, verdict, cost_ms):
    summary = report("summary", lock_step(compute=compute))
    assert verdicts(summary) == [verdict]
    assert summary["causes"][0]["cost_ns"] == pytest.approx(cost_ms * MS, rel=0.01)


@pytest.mark.parametrize("numbered", [True, False])
def test_steps_option_leaves_out_the_warm_up(numbered):
    run = lock_step(
        compute=lambda rank, step: {0: 9, 7: 1.2}.get(step, 1), step_name="iter", numbered=numbered
    )
    whole = report("summary", run, "--step", "iter")
    assert (whole["steps"]["count"], whole["steps"]["median_ns"]) == (
        20,
        pytest.approx(1.1 * MS, abs=9),
    )
    assert [(slow["step"], slow["name"]) for slow in whole["steps"]["slowest"][:2]] == [
        ("0", "gemm"),
        ("7", "gemm"),
    ]
    later = report("summary", run, "--step", "iter", "--steps", "2:10")
    assert (later["causes"], later["steps"]["count"], later["steps"]["slowest"][0]["step"]) == (
        [],
        8,
        "7",
    )
    assert report("summary", run)["steps"] is None
    assert "--step" in swimlane("summary", run, "--steps", "2:", status=2).stderr


@pytest.mark.parametrize("ranks", [4, 64])
def test_summary_fits_one_screen_with_the_finding_first(ranks):
    lines = swimlane("summary", lock_step(ranks, compute=one_slow)).stdout.splitlines()
    assert len(lines) <= 24 and lines[0].startswith("Rank 1 lags")


@pytest.mark.parametrize("seed", range(len(CODES)))
def test_planted_cause_is_named_and_its_evidence_command_runs(seed):
    workload = generate(seed)
    causes = report("summary", save("it's a run.json", *workload.ranks))["causes"]
    assert [cause["code"] for cause in causes] == [workload.code] * bool(workload.code)
    for cause in causes:
        assert cause["cost_ns"] == pytest.approx(workload.cost_ns, rel=0.2)
        assert "nothing" not in swimlane(*shlex.split(cause["evidence"])[1:]).stderr


def in_turn(lane, name, count, length, start=MS):
    for task in range(count):
        lane.span(
            name, start + task * length, start + (task + 1) * length, 1000 * lane.number + task
        )


def test_each_kind_of_lane_is_compared_and_counted_with_its_own():
    rank = Rank()
    for name, role, length in [
        ("aic 0", "worker", MS),
        ("aic 1", "worker", MS),
        ("aiv 2", "worker", MS // 4),
        ("aiv 3", "worker", MS // 4),
        ("aiv 4", "worker", MS // 4),
        ("scheduler", "scheduler", MS // 10),
    ]:
        in_turn(rank.lane(name, role), "task", 10, length)
    summary = report("summary", save("a.json", rank))
    assert summary["causes"] == []
    assert [
        (kind["kind"], kind["lane_count"], round(kind["utilisation"], 3))
        for kind in summary["kinds"]
    ] == [("aic", 2, 1), ("aiv", 3, 0.25), ("scheduler", 1, 0.1)]


def test_last_small_task_is_blamed_on_the_chain_before_it():
    rank = Rank()
    lanes = [rank.lane(f"core {lane}") for lane in range(4)]
    in_turn(lanes[0], "reduce", 6, MS)
    for lane in lanes[1:]:
        in_turn(lane, "gemm", 1, MS)
    lanes[3].span("store", 7 * MS, 7.1 * MS, 99)
    for task in range(6):
        lanes[0].link((task + 2) * MS, (0, task), (0, task + 1) if task < 5 else (3, 99))
    summary = report("summary", save("a.json", rank))
    assert verdicts(summary) == [("serial_chain", None, None, "reduce", None)]
    assert all(lag["where"] is None for lag in summary["lags"])


def test_loss_makes_up_no_cause():
    rank = Rank()
    lanes = [rank.lane(f"core {lane}") for lane in range(2)]
    for lane in lanes:
        in_turn(lane, "gemm", 20, MS)
    lanes[1].lost = 3 * MS, 15 * MS
    summary = report("summary", save("a.json", rank))
    assert summary["causes"] == [] and "lost" in summary["finding"]


def fed_device():
    """Five 1 ms kernels, 10 ms apart: launched after 2 ms, with data after 5, dispatched after 8."""
    rank = Rank()
    core, dma, scheduler = (
        rank.lane("core 0"),
        rank.lane("dma", "transfer"),
        rank.lane("scheduler", "scheduler"),
    )
    host = rank.lane("main", "host_thread")
    core.span("kernel", MS, 2 * MS, 99)
    for task in range(5):
        free = (2 + 10 * task) * MS
        host.span("launch", free + MS, free + 2 * MS, launch=task)
        dma.span("copy", free - MS, free + 5 * MS, task, keyed=True, bytes=1000 * task)
        scheduler.span("dispatch", free + 8 * MS, free + 10 * MS, task, keyed=True)
        scheduler.mark("counter", "queue", free, value=task**2)
        core.span("kernel", free + 9 * MS, free + 10 * MS, task)
    return save("a.json", rank)


def test_idle_time_is_divided_among_its_owners():
    (device,) = report("summary", fed_device())["device_time"]
    keys = [
        "idle_for_host",
        "idle_for_transfer",
        "idle_for_scheduler",
        "idle_for_input",
        "idle_unexplained",
        "transfer",
        "transfer_hidden",
        "busy",
        "launch_latency_median",
    ]
    assert [device[f"{key}_ns"] / MS for key in keys] == pytest.approx(
        [10, 15, 15, 0, 5, 30, 5, 31, 8], abs=0.01
    )
    assert device["launches"] == 5


def test_kernel_whose_blocks_end_together_is_no_wait():
    rank = Rank()
    cores, host = [rank.lane(f"core {n}") for n in range(4)], rank.lane("main", "host_thread")
    for task in range(30):
        ns = (1 + 5 * task) * MS
        host.span("prepare", ns, ns + 3.9 * MS)
        host.span("launch", ns + 3.9 * MS, ns + 4 * MS, launch=task)
        for block, core in enumerate(cores):
            core.span("kernel", ns + 4 * MS + block * (1000 if task else 80_000), ns + 5 * MS, task)
    summary = report("summary", save("a.json", rank))
    assert [cause["code"] for cause in summary["causes"]] == ["host_bound"]
    assert summary["device_time"][0]["idle_for_input_ns"] == 0
    assert "waiting" not in swimlane("summary", "a.json").stdout


@pytest.mark.parametrize("hosts", [False, True])
@pytest.mark.parametrize("stalls", [[0], [0, 4, 46], [4161]])
def test_lanes_that_a_mishap_held_up_together_are_not_waiting(stalls, hosts):
    """In a stall the lanes enter one after another, as behind a page fault, and leave at once."""
    made = [Rank(rank, f"host{rank * hosts}") for rank in range(4)]
    for rank, lane in enumerate(rank.lane("core 0") for rank in made):
        now = MS
        for task in range(5000):
            end = now + (15_000 if task in stalls else 1000)
            length = 15_000 / 2.5**rank if task in stalls else 1000
            now = lane.span("task", end - length, end, task) + 100
    summary = report("summary", save("a.json", *made))
    assert ([lane["waiting_ns"] for lane in summary["lanes"]], summary["causes"]) == ([0] * 4, [])


@pytest.mark.parametrize("hosts", [False, True])
def test_wait_that_begins_late_in_a_long_run_is_found(hosts):
    run = lock_step(2, 800, lambda rank, step: 2 if rank and step >= 500 else 1, hosts)
    assert verdicts(report("summary", run)) == [("slow_rank", 1, None, "gemm", "500")]


def test_threads_that_take_turns_do_not_start_late():
    def causes(begin_ms):
        rank = Rank()
        for thread in range(12):
            rank.lane(f"job {thread}", "host_thread").span(
                "work", begin_ms(thread) * MS, (begin_ms(thread) + 9) * MS
            )
        return [cause["code"] for cause in report("summary", save("a.json", rank))["causes"]]

    assert causes(lambda thread: 1 + 10 * thread) == []
    assert causes(lambda thread: 1 + 10 * (thread == 7)) == ["late_start"]


@pytest.mark.parametrize("meeting", ["xchg", "wait/xchg"])
@pytest.mark.parametrize(
    "ranks, hosts, slow, shares",
    [
        (4, False, 3, (52, 48)),
        (2, True, 1.5, (22, 16)),
        (16, False, 1.3, (27, 20)),
        (32, True, 1.3, (28, 21)),
    ],
)
def test_straggler_that_rotates_shows_as_waiting(meeting, ranks, hosts, slow, shares):
    run = lock_step(
        ranks, 32, lambda rank, step: slow if step % ranks == rank else 1, hosts, meeting
    )
    summary = report("summary", run)
    assert summary["causes"] == [] and summary["finding"].startswith(
        f"No one rank or lane is proven to be at fault. But {shares[0]}% of the lanes' time is in "
        f"collectives such as `xchg`, and about {shares[1]}% is spent waiting there"
    )


def test_slow_self_time_is_not_told_as_the_whole_length():
    ranks = [Rank(number) for number in range(4)]
    for rank in ranks:
        lane, ns = rank.lane("core 0"), MS
        for _ in range(20):
            lane.span("layer", ns, ns + (5 if rank.number == 2 else 3) * MS)
            lane.span("gemm", ns, ns + 2 * MS)
            ns += (5 if rank.number == 2 else 3) * MS
    assert (
        "`layer` in 3.00 ms against 1.00 ms, not counting the spans inside"
        in report("summary", save("a.json", *ranks))["finding"]
    )


def test_launches_get_arrows_in_exports():
    events = json.loads(swimlane("export", fed_device(), "-f", "chrome", "-o", "-").stdout)[
        "traceEvents"
    ]
    starts = {event["id"]: event for event in events if event["ph"] == "s"}
    ends = {event["id"]: event for event in events if event["ph"] == "f"}
    assert len(starts) == 5 and starts.keys() == ends.keys()
    assert all(starts[key]["pid"] != ends[key]["pid"] for key in starts)


def test_summary_counts_the_launches_that_get_arrows():
    rank = Rank()
    host, cores = rank.lane("main", "host_thread"), [rank.lane(f"core {n}") for n in range(2)]
    # An id that is used twice, one that never runs, and a device that is not there.
    for index, (task, device) in enumerate([(1, 0), (2, 0), (1, 0), (3, 0), (2, 7)]):
        begin = (1 + index) * MS
        host.span("launch", begin, begin + 1000, launch=task, device=device)
        for core in cores * (task != 3):
            core.span("kernel", begin + 5000, begin + 9000, task)
    trace = json.loads(swimlane("export", save("a.json", rank), "-f", "chrome", "-o", "-").stdout)
    (device,) = report("summary", "a.json")["device_time"]
    assert sum(event["ph"] == "s" for event in trace["traceEvents"]) == device["launches"] == 3


def test_counters_and_arguments_have_statistics():
    summary = report("summary", fed_device())
    (queue,), (size,) = (
        summary["counters"],
        [row for row in summary["arguments"] if row["argument"] == "bytes"],
    )
    assert (queue["count"], queue["min"], queue["max"], queue["mean"]) == (
        5,
        0,
        16,
        pytest.approx(3.5),
    )
    assert (size["name"], size["min"], size["max"], size["mean"], size["sum"]) == (
        "copy",
        0,
        4000,
        2000,
        10000,
    )


def test_lane_of_keyed_spans_is_busy_while_any_is_in_flight():
    rank = Rank()
    dma = rank.lane("dma", "transfer")
    for key in range(8):
        dma.span("copy", MS, 9 * MS, key, keyed=True, bytes=10**6)
    summary = report("summary", save("a.json", rank))
    assert summary["lanes"][0]["busy_ns"] == pytest.approx(8 * MS, abs=9)
    assert [
        summary["names"][0][key] for key in ("bytes_per_s", "joint_bytes_per_s")
    ] == pytest.approx([125e6, 1e9])


@pytest.mark.parametrize("selection", [("--name", "gemm"), ("--category", "mod*")])
def test_what_is_left_out_is_not_called_idle(selection):
    rank = Rank()
    lane = rank.lane("core 0")
    lane.span("model/gemm", MS, 2 * MS)
    lane.span("norm", 3 * MS, 7 * MS)
    summary = report("summary", save("a.json", rank), *selection)
    assert [row["name"] for row in summary["names"]] == ["gemm"]
    assert [summary["lanes"][0][f"{key}_ns"] for key in ("busy", "idle", "other")] == pytest.approx(
        [MS, MS, 4 * MS], abs=9
    )


def test_ranks_and_devices_are_selected():
    run = lock_step(6, steps=2)
    assert [lane["rank"] for lane in report("summary", run, "--rank", "0,2-4")["lanes"]] == [
        0,
        2,
        3,
        4,
    ]
    assert {row["rank"] for row in spans(run, "--rank", 5, command="merge")} == {"5"}
    assert [
        lane["lane_name"] for lane in report("summary", fed_device(), "--device", 1)["lanes"]
    ] == ["main"]
    assert "select no lane" in swimlane("summary", run, "--rank", 9).stderr


def test_by_groups_a_name_by_an_argument():
    rank = Rank()
    lane = rank.lane("core 0")
    for task, size in enumerate([64, 512, 64, -1]):
        lane.span("gemm", task * MS, task * MS + 1000 * abs(size), size=size)
    lane.span("gemm", 9 * MS, 10 * MS)
    rows = report("summary", save("a.json", rank), "--by", "size")["names"]
    assert {row.get("by"): (row["count"], round(row["total_ns"], -2)) for row in rows} == {
        "64": (2, 128_000),
        "512": (1, 512_000),
        "-1": (1, 1000),
        None: (1, MS),
    }


@pytest.mark.parametrize("tail", ["", "x" * 60])
def test_long_names_are_shortened_so_that_they_differ(tail):
    rank, names = Rank(), [f"kernel<{'T, ' * 130}{kind}>{tail}" for kind in ("half", "float")]
    for name in names:
        in_turn(rank.lane("core"), name, 3, MS)
    shown = [
        line.split("  ")[1]
        for line in swimlane("summary", save("a.json", rank)).stdout.splitlines()
        if line.startswith("  kernel<")
    ]
    assert len(set(shown)) == 2
    assert all(name in swimlane("summary", "a.json", "--all").stdout for name in names)


@pytest.mark.parametrize("option", ["--step", "--barrier"])
def test_mistyped_name_of_a_step_or_barrier_draws_a_warning(option):
    swimlane("record", "-d", "sim:lanes=2,tasks=20", "-o", "a.swl")
    name = report("summary", "a.swl")["names"][0]["name"]
    assert f"{option}: no span" in swimlane("summary", "a.swl", option, name + "x").stderr
    assert option not in swimlane("summary", "a.swl", option, name).stderr


def test_lane_that_goes_on_beside_a_hung_one_is_not_blamed():
    swimlane(
        "record", "-d", "sim:lanes=2,task_ns=2ms,hang_at=20", "--duration", "500ms", "-o", "a.swl"
    )
    summary = report("summary", "a.swl")
    assert [cause for cause in summary["causes"] if cause["code"] == "uneven_work"] == []
    assert "spans that did not close" in summary["finding"]
