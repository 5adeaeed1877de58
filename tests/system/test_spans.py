"""Reused keys and ids, launches, recursion, blocks and shared spans, each with stamps that are known."""

import json
from pathlib import Path

import pytest
from harness import named, report, spans, swimlane
from script import MS, SECOND, US, Script, stamps


def outcomes(name, *selection):
    rows = sorted(named(spans("a.swl", *selection), name), key=lambda row: int(row["begin_ns"]))
    return [(row["state"], *stamps(row)) for row in rows]


def figures(summary, table, **where):
    (row,) = [row for row in summary[table] if where.items() <= row.items()]
    return row


def about(ns):
    """Lengths pass through a clock that is fitted to the runner's readings."""
    return pytest.approx(ns, rel=1e-3, abs=200)


def ten_copies(script, relaunch=True):
    for launch in range(1, 11):
        if relaunch:
            script.relaunch(launch * 10 * MS - MS, 0)
        script.keyed(0, "copy", launch * 10 * MS, launch * 10 * MS + MS, 1)
    return [("closed", launch * 10 * MS, launch * 10 * MS + MS) for launch in range(1, 11)]


@pytest.mark.parametrize("relaunch", [True, False])
def test_key_that_never_ended_spoils_one_span(relaunch):
    script = Script()
    script.keyed(0, "copy", 0, None, 1)
    later = ten_copies(script, relaunch)
    script.play()
    assert outcomes("copy") == [("partial", 0, None), *later]
    assert outcomes("copy", "--from", "45ms") == later[4:]


@pytest.mark.parametrize("relaunch", [True, False])
def test_key_whose_end_was_lost_spoils_one_span(relaunch):
    clean, lossy = Script(ring=1024), Script(ring=1024)
    lossy.keyed(0, "copy", 0, 50 * US, 1)
    for task in range(100):
        lossy.step(1 + task, "instant", lane=0, name="noise")
    ten_copies(clean, relaunch)
    later = ten_copies(lossy, relaunch)
    clean.play("clean.swl")
    assert "end_keyed lane=0 name=work/copy task=1" in lossy.play()
    assert outcomes("copy") == [("partial", 0, None), *later]
    assert swimlane("diff", "clean.swl", "a.swl", "--name", "copy", status=None).returncode in (
        0,
        3,
    )
    assert figures(report("summary", "a.swl"), "names", name="copy")["max_ns"] == about(MS)


@pytest.mark.parametrize("way", ["", "keyed"])
@pytest.mark.parametrize("closed", [True, False])
def test_span_that_its_launch_left_open_is_not_stuck(way, closed):
    script = Script()
    script.span(0, "left", 0, None, 1, way)
    script.span(0, "last", MS, 2 * MS)
    (script.relaunch if closed else script.open)(3 * MS, 0)
    script.play(until=3 * SECOND)
    status = report("status", "a.swl")
    assert (status["open"], status["lanes"][0]["state"]) == ([], "idle")
    (row,) = named(spans("a.swl"), "left")
    assert (row["state"], int(row["end_ns"]) - int(row["begin_ns"])) == ("partial", about(2 * MS))


def test_keyed_span_that_hangs_ages_while_its_lane_is_quiet():
    script = Script()
    script.keyed(0, "copy", 0, None, 1)
    script.span(0, "last", 1 * US, 16 * US)
    script.play(until=2 * SECOND)
    status = report("status", "a.swl", status=None)
    assert [(span["name"], span["age_ns"]) for span in status["open"]] == [
        ("copy", about(2 * SECOND))
    ]
    assert status["lanes"][0]["state"] == "stuck"
    (row,) = named(spans("a.swl"), "copy")
    assert (row["state"], int(row["end_ns"]) - int(row["begin_ns"])) == ("open", about(2 * SECOND))


def arrows():
    """In the Chrome export: when the two spans of each arrow began, in ms from the first span."""
    events = json.loads(swimlane("export", "a.swl", "-f", "chrome", "-o", "-").stdout)[
        "traceEvents"
    ]
    slices = [event for event in events if event["ph"] == "X"]
    origin = min(event["ts"] for event in slices)
    ends = {}
    for event in slices:
        for key, side in ("flow_out", 0), ("flow_in", 1):
            if event.get(key):
                ends.setdefault(event["bind_id"], [None, None])[side] = round(
                    (event["ts"] - origin) / 1000
                )
    for event in events:
        if event["ph"] in "sf":
            (on,) = [
                span
                for span in slices
                if (span["pid"], span["tid"]) == (event["pid"], event["tid"])
                and span["ts"] <= event["ts"] <= span["ts"] + span["dur"]
            ]
            ends.setdefault(event["id"], [None, None])[event["ph"] == "f"] = round(
                (on["ts"] - origin) / 1000
            )
    return sorted(map(tuple, ends.values()))


@pytest.mark.parametrize("relaunch", [False, True])
@pytest.mark.parametrize("writer", [0, 1, 2])
@pytest.mark.parametrize("written_ms", [0.5, 2.5, 4.5], ids=["before", "between", "after"])
def test_link_with_repeated_ids_stays_in_its_launch(written_ms, writer, relaunch):
    script = Script(lanes=3)
    for start in range(0, 100 * MS, 10 * MS):
        for lane in range(3 * relaunch):
            script.relaunch(start, lane)
        script.link(start + int(written_ms * MS), (0, 0), (1, 1), writer)
        script.span(0, "first", start + 1 * MS, start + 2 * MS, 0)
        script.span(1, "second", start + 3 * MS, start + 4 * MS, 1)
    script.play()
    assert arrows() == [(start, start + 2) for start in range(0, 100, 10)]


def run_tasks(script, lane, name, task, *starts_ms):
    for ms in starts_ms:
        script.span(lane, name, ms * MS, ms * MS + 500 * US, task)


@pytest.mark.parametrize(
    "written_ms, expected",
    [
        ([9], [(10, 12)]),
        ([13], [(10, 12)]),
        ([18], [(20, 22)]),
        ([4, 24], [(0, 2), (20, 22)]),
        ([0, 0, 0], [(0, 2), (10, 12), (20, 22)]),
        ([30, 30, 30], [(0, 2), (10, 12), (20, 22)]),
        ([5.9], [(0, 2)]),
        ([6.6], [(10, 12)]),
    ],
)
def test_links_go_in_turn_if_there_is_one_for_each_run_and_else_to_the_nearest(
    written_ms, expected
):
    script = Script(lanes=3)
    run_tasks(script, 0, "first", 1, 0, 10, 20)
    run_tasks(script, 1, "second", 2, 2, 12, 22)
    for ms in written_ms:
        script.link(int(ms * MS), (0, 1), (1, 2), 2)
    script.play()
    assert arrows() == expected


def test_link_means_the_writers_own_launch_though_another_is_nearer():
    script = Script(lanes=2)
    run_tasks(script, 0, "first", 1, 0, 4, 20, 30)
    run_tasks(script, 1, "second", 2, 22)
    for ms in 5, 25:
        script.relaunch(ms * MS, 0)
    script.link(6 * MS, (0, 1), (1, 2))
    script.play()
    assert arrows() == [(20, 22)]


def test_task_that_feeds_itself_links_one_run_to_the_next():
    script = Script()
    run_tasks(script, 0, "step", 1, 0, 10, 20)
    script.link(11 * MS, (0, 1), (0, 1))
    script.play()
    assert arrows() == [(10, 20)]


def test_arrow_joins_the_sources_last_block_to_the_targets_first_in_each_launch():
    script = Script(lanes=4)
    for start in 0, 20:
        for lane, (source_ms, target_ms) in enumerate([(0, 9), (3, 8), (1, 6), (2, 7)]):
            run_tasks(script, lane, "first", 1, start + source_ms)
            run_tasks(script, lane, "second", 2, start + target_ms)
        script.span(3, "other", (start + 4) * MS, (start + 5) * MS, 5)
        script.link((start + 5) * MS, (0, 1), (0, 2))
    script.play()
    assert arrows() == [(3, 6), (23, 26)]


def test_link_to_a_lane_where_the_task_never_ran_hides_none_of_its_blocks():
    script = Script(lanes=3)
    for lane, (source_ms, target_ms) in enumerate([(0, 9), (3, 8)]):
        run_tasks(script, lane, "first", 1, source_ms)
        run_tasks(script, lane, "second", 2, target_ms)
    script.link(5 * MS, (0, 1), (0, 2))
    script.link(6 * MS, (2, 7), (2, 1))
    script.play()
    assert arrows() == [(3, 8)]


def test_dependency_passes_through_tasks_without_spans_from_their_latest_input():
    script = Script(lanes=4)
    for start in 0, 20:
        for lane, ms in enumerate([0, 3, 6, 7]):
            run_tasks(script, lane, f"task{lane}", lane, start + ms)
        for source, target in (
            ((0, 0), (0, 8)),
            ((1, 1), (0, 8)),
            ((0, 8), (0, 9)),
            ((0, 9), (2, 2)),
            ((0, 8), (3, 3)),
        ):
            script.link((start + 4) * MS, source, target)
    script.play()
    assert arrows() == [(3, 6), (3, 7), (23, 26), (23, 27)]


def test_recursion_counts_its_time_once():
    script = Script()
    for depth in range(10):
        script.span(0, "walk", depth * US, MS - depth * US)
    script.play()
    summary = report("summary", "a.swl")
    walk = figures(summary, "names", name="walk")
    assert (walk["count"], walk["total_ns"], walk["self_ns"]) == (10, about(MS), about(MS))


def test_category_within_itself_counts_its_time_once():
    script = Script()
    script.span(0, "step", 0, 10 * MS)
    script.span(0, "memory/load", 1 * MS, 9 * MS)
    script.span(0, "gemm", 2 * MS, 8 * MS)
    script.play()
    summary = report("summary", "a.swl")
    assert {row["category"]: row["total_ns"] for row in summary["categories"]} == {
        "work": about(10 * MS),
        "memory": about(8 * MS),
    }
    assert figures(summary, "names", name="gemm")["total_ns"] == about(6 * MS)


@pytest.mark.parametrize("way", ["keyed", "shared"])
def test_time_in_flight_is_the_union_of_a_lanes_keyed_spans(way):
    script = Script()
    for key, (begin_ms, end_ms) in enumerate(
        [(0, 4), (1, 2), (3, 6), (10, 11), (20, 30), (21, 22), (25, 26)]
    ):
        script.span(0, "dma", begin_ms * MS, end_ms * MS, key, way)
    script.play()
    assert report("summary", "a.swl")["lanes"][0]["in_flight_ns"] == about(17 * MS)
    assert report("summary", "a.swl", "--from", "5ms", "--to", "24ms")["lanes"][0][
        "in_flight_ns"
    ] == about(6 * MS)


def test_transfers_at_once_have_a_rate_each_and_a_joint_one():
    script = Script()
    for key in range(8):
        script.keyed(0, "dma", 0, 8 * MS, key, bytes=10**6)
    script.play()
    dma = figures(report("summary", "a.swl"), "names", name="dma")
    assert (dma["bytes_per_s"], dma["joint_bytes_per_s"]) == (about(125e6), about(1e9))
    text = swimlane("summary", "a.swl", "--all").stdout
    assert "125" in text and "GB/s" in text


def critical_path():
    return [
        (step["name"], step["task"], step["lane"])
        for step in report("summary", "a.swl", "--critical-path")["critical_path"]
    ]


def test_path_goes_through_a_task_without_a_span_to_the_last_block():
    script = Script(lanes=25)
    for lane in range(24):
        script.span(lane, "a", MS, 2 * MS + (900 * US if lane == 17 else lane * US), 1)
    script.span(24, "b", 3 * MS, 4 * MS, 3)
    script.link(0, (0, 1), (0, 2))
    script.link(0, (0, 2), (24, 3))
    script.play()
    assert critical_path() == [("a", "1", 17), ("b", "3", 24)]


def test_path_follows_the_wait_for_a_lane():
    script = Script(lanes=2)
    script.span(0, "input", 0, 5 * MS, 1)
    script.link(5 * MS, (0, 1), (1, 2))
    script.span(1, "late", 5 * MS + US, 6 * MS, 2)
    script.span(1, "queued", 6 * MS + US, 7 * MS, 3)
    script.span(1, "queued", 7 * MS + US, 8 * MS, 4)
    script.play()
    assert critical_path() == [
        ("input", "1", 0),
        ("late", "2", 1),
        ("queued", "3", 1),
        ("queued", "4", 1),
    ]


def dma_across_lanes(way):
    script = Script(lanes=2)
    for key, (begins, ends) in enumerate([(0, 1), (1, 0), (1, 1)]):
        script.step(key * 2 * MS, f"begin_{way}", lane=begins, name="dma", task=key)
        script.step(key * 2 * MS + MS, f"end_{way}", lane=ends, name="dma", task=key)
    script.play()


def test_shared_span_ends_on_any_lane():
    dma_across_lanes("shared")
    assert outcomes("dma") == [("closed", start, start + MS) for start in (0, 2 * MS, 4 * MS)]
    assert outcomes("dma", "--from", "2.2ms", "--to", "2.4ms") == [("closed", 2 * MS, 3 * MS)]
    assert report("status", "a.swl")["open"] == []
    assert figures(report("summary", "a.swl"), "names", name="dma")["total_ns"] == about(3 * MS)


def test_each_shared_span_keeps_its_own_arguments():
    script = Script()
    for key in 1, 2, 3:
        script.span(0, "dma", key * MS, 5 * MS + key, key, "shared", bytes=100 * key)
    script.play()
    assert [json.loads(row["args"]) for row in spans("a.swl")] == [
        {"bytes": 100 * key} for key in (1, 2, 3)
    ]


def test_shared_spans_follow_the_rules_of_keyed_ones():
    script = Script(lanes=3, ring=1024)
    for ms, lane, half, key in [
        (0, 0, "begin", 1),
        (1, 1, "begin", 1),
        (2, 0, "end", 1),
        (3, 1, "end", 1),
        (4, 1, "begin", 2),
        (4, 0, "end", 2),
        (5, 1, "begin", 3),
        (6, 0, "begin", 4),
        (8, 0, "end", 3),
        (9, 0, "begin", 5),
        (10, 1, "end", 5),
        (11, 1, "begin", 6),
    ]:
        script.step(ms * MS, f"{half}_shared", lane=lane, name="dma", task=key)
        if (key, half) == (5, "begin"):
            script.step(ms * MS, "arg", lane=lane, owner="dma", name="bytes", value=7)
    for ns in [*range(7 * MS, 7 * MS + 200), 7 * MS + 500 * US]:
        script.step(ns, "instant", lane=2, name="noise")
    assert script.play(until=20 * MS)
    assert outcomes("dma") == [
        ("partial", 0, None),
        ("closed", MS, 2 * MS),
        ("partial", None, 3 * MS),
        ("closed", 4 * MS, 4 * MS),
        ("uncertain", 5 * MS, 8 * MS),
        ("partial", 6 * MS, None),
        ("closed", 9 * MS, 10 * MS),
        ("open", 11 * MS, None),
    ]
    assert [(row["lane"], row["args"]) for row in spans("a.swl") if row["args"]] == [
        ("0", '{"bytes":7}')
    ]
    assert [
        (span["task"], span["age_ns"]) for span in report("status", "a.swl", status=None)["open"]
    ] == [("6", about(9 * MS))]
    assert [
        row["task"] for row in spans("a.swl", "--lane", "1", "--from", "7.5ms", "--to", "10.5ms")
    ] == ["3"]


@pytest.mark.parametrize(
    "steps, text",
    [
        (["begin a", "end b"], "another name"),
        (["begin_keyed a", "begin_keyed a", "end_keyed a"], "key"),
        (
            ["begin a", "end a", "begin_keyed a", "end_keyed a", "begin_keyed a", "end_keyed a"],
            None,
        ),
    ],
)
def test_slips_draw_a_warning_and_good_order_none(steps, text):
    script = Script()
    for ms, step in enumerate(steps):
        script.step(ms * MS, step.split()[0], lane=0, name=step.split()[1], task=1)
    script.play()
    said = swimlane("export", "a.swl", "-f", "csv", "-o", "-").stderr
    assert text in said if text else not said


def test_keyed_halves_on_two_lanes_draw_a_warning():
    dma_across_lanes("keyed")
    assert "swl_begin_shared" in swimlane("export", "a.swl", "-f", "csv", "-o", "-").stderr
    assert [state for state, _, _ in outcomes("dma")].count("closed") == 1


def test_names_survive_one_damaged_chunk():
    script = Script()
    script.span(0, "matmul", 0, MS)
    script.play()
    whole = Path("a.swl").read_bytes()
    places = [at for at in range(len(whole)) if whole.startswith(b"matmul", at)]
    assert places
    for at in places:
        Path("a.swl").write_bytes(whole[:at] + b"X" + whole[at + 1 :])
        assert outcomes("matmul") == [("closed", 0, MS)]
        swimlane("check", "a.swl", status=3)


def test_window_finds_a_span_that_follows_a_long_silence():
    script = Script()
    script.span(0, "early", 0, MS)
    script.span(0, "late", 5 * SECOND, 5 * SECOND + 50 * US)
    script.span(0, "later", 6 * SECOND, 6 * SECOND + MS)
    script.play()
    assert outcomes("late", "--from", "5000.02ms") == [("closed", 5 * SECOND, 5 * SECOND + 50 * US)]
