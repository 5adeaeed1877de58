"""`summary`, against arithmetic done by hand."""

import random

import pytest
from handmade import (argument, begin, capture, end, exact_facts, in_turn, link, loss, marker, span)
from harness import record, report, swimlane

US = 1000


def by_name(summary, *keys):
    return {row["name"]: tuple(row[key] for key in keys) for row in summary["names"]}


def nested():
    return capture("a.json",
                   [begin("layer", 1000, 0), begin("load", 1100), argument("load", "bytes", 600),
                    end("load", 1400), begin("matmul", 1500), argument("matmul", "flops", 8000),
                    end("matmul", 1900), end("layer", 2000), span("layer", 2500, 3000, 1)],
                   [span("matmul", 1200, 1300), begin("layer", 2800, 2)])


def test_self_times_and_idle_time_add_up():
    summary = report("summary", nested())
    assert by_name(summary, "count", "total_ns", "self_ns", "max_ns", "unfinished") == {
        "layer": (2, 1500, 800, 1000, 1), "load": (1, 300, 300, 300, 0), "matmul": (2, 500, 500, 400, 0)}
    assert by_name(summary, "flops_per_s", "bytes_per_s") == {
        "layer": (None, None), "load": (None, 2e9), "matmul": (2e10, None)}
    assert [tuple(lane[f"{key}_ns"] for key in ("elapsed", "busy", "unfinished", "idle", "first_start"))
            for lane in summary["lanes"]] == [(2000, 1500, 0, 500, 0), (2000, 100, 200, 1700, 200)]
    (category,) = summary["categories"]
    assert (category["self_ns"], category["self_share_of_elapsed"]) == (1600, 0.4)


def test_window_clips_spans():
    summary = report("summary", nested(), "--from", "200ns", "--to", "700ns", "--lane", 0)
    assert by_name(summary, "total_ns", "self_ns") == {
        "layer": (500, 100), "load": (200, 200), "matmul": (200, 200)}
    assert [lane["elapsed_ns"] for lane in summary["lanes"]] == [500]


def test_quantiles_are_within_their_stated_error():
    chance = random.Random(1)
    lengths = [int(chance.lognormvariate(11, 2)) + 1 for _ in range(20_000)]
    summary = report("summary", capture("a.json", in_turn("task", lengths)))
    (task,), error = summary["names"], summary["quantile_error"]
    lengths.sort()
    assert error <= 0.01 and (task["total_ns"], task["max_ns"]) == (sum(lengths), lengths[-1])
    for key, place in ("median_ns", 10_000), ("p99_ns", 19_800):
        assert lengths[place - 1] * (1 - error) <= task[key] <= lengths[place] * (1 + error)


def test_slow_lane_of_the_simulator_is_named_with_its_reason():
    record("sim:lanes=8,slow_lane=5,tasks=100,task_ns=5000000")
    finding = report("summary", "a.swl")["finding"]
    assert finding.startswith("Lane 5 lags") and "ran its tasks slower" in finding
    assert " ".join(swimlane("summary", "a.swl").stdout.split()).startswith(finding)


@pytest.mark.parametrize("reason, odd", [
    ("started_late", in_turn("task", [100 * US] * 10, start=501 * US)),
    ("more_tasks", in_turn("task", [100 * US] * 15)),
    ("slower_tasks", in_turn("task", [150 * US] * 10)),
    ("gaps", in_turn("task", [100 * US] * 10, gap=55 * US))])
def test_reason_for_a_lag(reason, odd):
    usual = in_turn("task", [100 * US] * 10)
    (lag,) = report("summary", capture("a.json", usual, usual, odd, usual))["lags"]
    assert (lag["verdict"], lag["reason"], lag["where"]["lane"]) == ("lags", reason, 2)
    assert lag["lag_ns"] == pytest.approx(500 * US, rel=0.02)


@pytest.mark.parametrize("bound, verdict", [(1 * US, "lags"), (400 * US, "unresolved")])
def test_skew_between_ranks_means_something_only_beyond_the_bounds(bound, verdict):
    for rank in range(3):
        capture(f"run/{rank}.json", in_turn("task", [100 * US] * 10, start=(1 + 200 * (rank == 1)) * US),
                facts=exact_facts(0, 10**9, width=bound), rank=rank)
    summary = report("summary", "run")
    assert summary["lags"][0]["verdict"] == verdict and len(summary["devices"]) == 3
    assert ("Rank 1 lags" if verdict == "lags" else "unresolved") in summary["finding"]
    assert summary["names"][0]["count"] == 30


def test_ranks_without_a_common_clock_are_not_compared():
    for rank in range(2):
        capture(f"run/{rank}.json", in_turn("task", [100 * US] * 10), rank=rank)
    assert report("summary", "run")["lags"][0]["verdict"] == "incomparable"


def test_lane_that_lost_markers_is_not_taken_for_idle():
    lossy = [span("task", 1000, 2000, 0), loss(9000, 14), span("task", 9000, 10000, 8)]
    summary = report("summary", capture("a.json", in_turn("task", [1000] * 9, gap=0), lossy))
    lane = summary["lanes"][1]
    assert (lane["lost"], lane["busy_ns"], lane["unknown_ns"], lane["idle_ns"]) == (14, 2000, 7000, 0)
    assert "lost" in summary["finding"]


def test_waits_and_the_critical_path():
    def dispatch(side, task, ticks):
        return marker(f"keyed_{side}", "dispatch", ticks, task)
    capture("a.json",
            [dispatch("begin", 1, 1000), dispatch("begin", 2, 1000), dispatch("begin", 4, 1100),
             dispatch("end", 2, 2100), dispatch("end", 4, 2600), dispatch("end", 1, 5100),
             dispatch("begin", 3, 5300), dispatch("end", 3, 8000)],
            [span("long", 1200, 5000, 1), link(5000, (1, 1), (2, 3))],
            [span("short", 1050, 2000, 2), link(2000, (2, 2), (2, 3)), span("queued", 2030, 2500, 4),
             span("join", 5700, 7700, 3)],
            schedulers=[0])
    summary = report("summary", "a.json", "--critical-path")
    assert {row["name"]: (row["wait_ns"], row["for_lane_ns"], row["idle_ns"]) for row in summary["waits"]} == {
        "long": (200, 0, 200), "short": (50, 0, 50), "queued": (930, 900, 30), "join": (400, 0, 400)}
    assert [(step["name"], step["work_ns"], step["for_dispatch_ns"], step["idle_ns"])
            for step in summary["critical_path"]] == [("long", 3800, 0, 0), ("join", 2000, 300, 400)]


def test_repeated_runs_are_pointed_out():
    for run in range(2):
        capture(f"runs/{run}.json", in_turn("task", [1000] * 5), facts=exact_facts(0, 10_000, (run + 1) * 10**12))
    said = " ".join(swimlane("summary", "runs").stdout.split())
    assert "repeated runs" in said
