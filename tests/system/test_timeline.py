"""What the timeline makes of ranks, hosts, barriers, lanes and damage, on captures whose truth is known."""

import json
import re
import struct
from pathlib import Path

import pytest
from handmade import capture, exact_facts, in_turn, loss, marker, span
from harness import ROOT, named, record, report, spans, swimlane
from script import MS, SECOND, US, Script

ORIGIN = 10**12


def edit(path, change):
    document = json.loads(Path(path).read_text())
    change(document["captures"][0]["chunks"])
    Path(path).write_text(json.dumps(document))
    return path


def meta(chunks, kind):
    return next(chunk["record"] for chunk in chunks if chunk.get("record", {}).get("kind") == kind)


def add_meta(path, **record):
    return edit(path, lambda chunks: chunks.insert(3, {"type": "meta", "record": record}))


def rank(number, *lanes, path=None, origin_ns=ORIGIN, wall_s=None, width=20, **identity):
    path = capture(
        path or f"run/{number}.json",
        *(lanes or [in_turn("task", [US] * 3)]),
        facts=exact_facts(0, SECOND, origin_ns, width),
        **({} if number is None else {"rank": number}),
        **identity,
    )
    return (
        path
        if wall_s is None
        else add_meta(
            path,
            kind="clocks",
            raw_ns=origin_ns,
            monotonic_ns=origin_ns,
            boot_ns=origin_ns,
            wall_ns=int(wall_s * SECOND),
        )
    )


def said(*command, status=0):
    return " ".join(swimlane(*command, status=status).stderr.split())


def merge(*inputs, status=0):
    return said("merge", *inputs, "-f", "csv", "-o", "-", status=status)


def findings(*inputs):
    document = json.loads(swimlane("check", *inputs, "--json", status=None).stdout)
    return " ".join(finding["text"] for finding in document["findings"])


@pytest.mark.parametrize(
    "present, world, missing, text",
    [
        ([1, 4, 5], 9, [0, 2, 3, 6, 7, 8], "ranks 0, 2-3, 6-8 are missing"),
        ([2, 4], None, [3], "rank 3 is missing"),
        ([0, 1], 2, [], None),
        (range(0, 36, 2), 36, list(range(1, 36, 2)), "29, 31 and 2 more are missing"),
    ],
)
def test_missing_ranks_are_listed_in_ranges(present, world, missing, text):
    for number in present:
        rank(number, **({"world_size": world} if world else {}))
    assert report("status", "run", status=None)["missing_ranks"] == missing
    assert text in merge("run") if text else merge("run") == ""


def test_one_file_of_a_run_lacks_no_rank_unless_its_folder_is_named():
    path = rank(1, world_size=3)
    assert merge(path) == "" and "ranks 0, 2 are missing" in merge("run")


def test_ranks_come_in_order_and_one_without_a_number_last():
    paths = [rank(number, in_turn(f"of {number}", [US])) for number in (None, 10, 9)]
    assert [row["name"] for row in spans(*paths, command="merge")] == ["of 9", "of 10", "of None"]


@pytest.mark.parametrize(
    "runs, stranger",
    [
        ([("a", 1), ("a", 2), ("b", 3)], 2),
        ([("b", 3), ("a", 1), ("a", 2)], 0),
        ([("a", 1), ("b", 2)], 0),
        ([("a", 2), ("b", 1)], 1),
        ([(None, 5), (None, 6), ("a", 1), ("b", 2)], 2),
    ],
)
def test_stranger_is_of_the_run_with_fewer_files_or_else_the_older(runs, stranger):
    for number, (run, wall_s) in enumerate(runs):
        rank(number, wall_s=10**9 + wall_s / 10, **({"run_id": run} if run else {}))
    assert f"run/{stranger}.json is from another run" in merge("run", status=1)
    assert {row["rank"] for row in report("status", "run", status=None)["ranks"]} == set(
        range(len(runs))
    ) - {stranger}


@pytest.mark.parametrize("other", [0, 4])
def test_world_sizes_tell_runs_apart_and_copies_are_refused(other):
    for number, world in enumerate([3, 3, other]):
        rank(number, world_size=world)
    assert f"run/2.json is from another run (of {other} ranks)" in merge("run", status=1)
    Path("copy.json").write_text(Path("run/0.json").read_text())
    assert "copy.json is the same capture as run/0.json" in merge(
        "run/0.json", "copy.json", status=1
    )


@pytest.mark.parametrize("older", [0, 1])
def test_of_two_files_of_one_rank_the_older_is_left_out(older):
    for number in range(2):
        rank(0, path=f"run/{number}.json", wall_s=10**9 + (number != older) / 10)
    assert f"run/{older}.json and run/{1 - older}.json are both rank 0" in merge("run", status=1)
    assert [row["path"] for row in report("status", "run", status=None)["ranks"]] == [
        f"run/{1 - older}.json"
    ]


def test_with_no_readable_file_the_first_failure_is_told():
    for name in "ab":
        Path(f"{name}.swl").write_text("no capture")
    assert "a.swl" in merge("a.swl", "b.swl", status=1)
    assert "a.swl" in merge("a.swl", rank(0), status=None) and spans(
        "a.swl", rank(0), command="merge"
    )


@pytest.mark.parametrize(
    "apart_s, warned", [(0.9, False), (-0.9, False), (1.5, True), (-1.5, True)]
)
def test_equal_boot_ids_with_wall_clocks_apart_draw_a_warning(apart_s, warned):
    rank(0, wall_s=10**9)
    rank(1, wall_s=10**9 + apart_s)
    assert ("wall clocks are 1.50 s apart" in merge("run")) == warned


def test_rank_without_a_boot_id_takes_the_axis_of_one_with():
    edit(rank(0), lambda chunks: meta(chunks, "capture").pop("clock_instance"))
    assert merge("run") == "" and {row["clock"] for row in spans("run", command="merge")} == {
        "unknown-host"
    }
    rank(1)
    assert "run/0.json has no boot ID" in merge("run") and "run/1.json has no" not in merge("run")
    assert {row["clock"] for row in spans("run", command="merge")} == {"linux-boot-id:here"}


def barriers(early_ns, late_ns, tasks=True):
    """All have entered barrier N by N * 100 ms, and none leaves before that."""
    return [
        span(
            "barrier",
            step * 100 * MS - early_ns,
            step * 100 * MS + late_ns,
            step if tasks else None,
        )
        for step in range(1, 9)
    ]


def other_host(*lanes, **options):
    return rank(1, *lanes, origin_ns=7 * ORIGIN, clock_instance="linux-boot-id:there", **options)


def joined(*options):
    rows = [
        row
        for row in spans("run", "--barrier", "barrier", *options, command="merge")
        if row["rank"] == "1"
    ]
    for row in rows:
        assert row["clock"] == "linux-boot-id:here"
        assert abs(int(row["begin_ns"]) - ORIGIN - int(row["begin_ticks"])) <= int(row["error_ns"])
    return rows


@pytest.mark.parametrize("tasks", [True, False])
@pytest.mark.parametrize("order", [1, -1])
def test_hosts_are_joined_by_the_last_to_enter_and_the_first_to_leave(tasks, order):
    lanes = [barriers(US, MS, tasks), barriers(2 * MS, US, tasks)][::order]
    rank(0, *lanes, [marker("instant", "barrier", 5 * MS), span("other", 6 * MS, 7 * MS, 1)])
    other_host(*lanes, [span("work", 400 * MS, 400 * MS + US)])
    assert "different hosts or boots" in merge("run", status=1)
    (work,) = named(joined(), "work")
    assert 2 * US <= int(work["error_ns"]) < 4 * US
    assert merge("run", "--barrier", "barrier") == ""
    assert [row["name"] for row in joined("--from", "394ms", "--to", "396ms", "--lane", "2")] == [
        "work"
    ]


def test_barriers_without_ids_are_not_counted_across_loss():
    for tasks in True, False:
        rank(0, barriers(US, US, tasks))
        other_host([loss(MS, 2), *barriers(US, US, tasks)[1:]])
        assert (
            len(joined()) == 7
            if tasks
            else "needs a task id of its own" in merge("run", "--barrier", "barrier", status=1)
        )
    assert "(they have 0 and 0)" in merge("run", "--barrier", "other", status=1)
    assert "with the same task id" in merge("run", "--barrier", "other", status=1)


def test_span_that_is_no_barrier_is_doubted():
    rank(0, barriers(US, US))
    other_host(
        [
            span(
                "barrier",
                step * 100 * MS + step % 2 * 20 * MS,
                step * 100 * MS + step % 2 * 20 * MS + US,
                step,
            )
            for step in range(1, 9)
        ]
    )
    assert "fit no steady pair of clocks" in merge("run", "--barrier", "barrier")


def test_barrier_parts_clones_that_share_a_boot_id():
    rank(0, barriers(US, US), wall_s=10**9)
    rank(1, barriers(US, US), origin_ns=ORIGIN + 50 * SECOND, wall_s=10**9)
    assert len(joined()) == 8 and merge("run", "--barrier", "barrier") == ""


def test_window_counts_from_the_first_stamp_of_any_rank_and_may_hold_nothing():
    rank(0, in_turn("late", [MS] * 5, start=10 * MS, gap=MS))
    rank(1, in_turn("early", [MS] * 5, start=5 * MS, gap=MS))

    def chosen(*window):
        return [(row["name"], row["task"]) for row in spans("run", *window, command="merge")]

    assert chosen("--from", "4.2ms", "--to", "5.2ms") == [("late", "0"), ("early", "2")]
    assert chosen("--from", "-0.5ms") == [("late", "4")]
    assert chosen("--to", "-13.5ms") == [("early", "0")]
    assert chosen("--from", "15ms") == [] and "the run lasts 14.0 ms" in merge(
        "run", "--from", "15ms"
    )
    assert merge("run", "--from", "13ms", "--lane", "0") == ""
    assert "there is no lane 1" in merge("run", "--lane", "0", "--lane", "1")


def markers(chunks):
    return next(chunk for chunk in chunks if chunk["type"] == "markers")


@pytest.mark.parametrize(
    "change, status, text",
    [
        (lambda chunks: None, 0, ""),
        (lambda chunks: markers(chunks).update(lost=2), 3, "lost 2 of its 8 markers"),
        (lambda chunks: markers(chunks).update(lost_args=2), 3, "lost 2 arguments"),
        (lambda chunks: markers(chunks)["flags"].append("uncounted"), 3, "lost an unknown number"),
        (lambda chunks: markers(chunks)["flags"].append("unpublished"), 0, "never published"),
        (lambda chunks: meta(chunks, "epoch").update(untraced=3), 3, "had 3 contexts"),
        (lambda chunks: chunks.pop(), 3, "has no final chunk"),
        (lambda chunks: chunks.remove(markers(chunks)), 0, "was never written to"),
        (lambda chunks: chunks.pop(-2), 0, "is unplaced"),
    ],
)
def test_each_doubt_has_its_sentence_and_no_other(change, status, text):
    path = edit(rank(None), change)
    document = report("check", path, status=status)
    assert [text in finding["text"] for finding in document["findings"]] == [True] * bool(text)
    assert document["markers"]["exact"] == (
        text not in ("lost an unknown number", "never published", "has no final chunk")
    )


@pytest.mark.parametrize(
    "steps, of, status, text",
    [
        (1, 100, 0, "stepped back 1 time,"),
        (15, 100, 0, "stepped back 15 times"),
        (16, 100, 3, "two contexts"),
        (11, 12, 3, "most likely it counts down"),
    ],
)
def test_steps_back_are_judged_by_their_number(steps, of, status, text):
    ticks = [MS + (i if i > steps else -i) * US for i in range(of)]
    path = rank(None, [marker("instant", "tick", at) for at in ticks])
    assert text in said("check", path, status=status)


def test_change_of_rate_is_told_with_its_time_and_both_rates():
    facts = [
        {
            "source": "direct",
            "ticks": min(ms, 25 + ms // 2) * MS,
            "after_ns": ORIGIN + ms * MS - 10,
            "by_ns": ORIGIN + ms * MS + 10,
        }
        for ms in range(0, 101, 2)
    ]
    capture("a.json", in_turn("task", [MS] * 60, start=10 * MS), facts=facts)
    begin, end = re.search(
        r"paused or changed rate between (\S+) ms and (\S+) ms into the run \(1[.0]* GHz before, "
        r"500[.0]* MHz after\)",
        findings("a.json"),
    ).groups()
    assert 30 < float(begin) <= 40 <= float(end) < 50


def test_wrong_declared_rate_is_told_in_ppm():
    capture("a.json", in_turn("task", [US] * 3), facts=exact_facts(0, SECOND), hz=800_000_000)
    assert "+250000 ppm from the declared 800" in said("check", "a.json")


@pytest.mark.parametrize("count, last, still", [(8, 5, True), (7, 5, False), (8, 6, False)])
def test_eight_equal_stamps_are_a_counter_that_stands_still(count, last, still):
    capture("a.json", [marker("instant", "tick", ticks) for ticks in [5] * (count - 1) + [last]])
    assert ("stands still" in findings("a.json")) == still


def test_lanes_with_counters_of_their_own_are_placed_each_by_its_facts():
    def change(chunks):
        meta(chunks, "epoch")["per_lane"] = True
        chunks[-1:-1] = [
            {
                "type": "facts",
                "device": 0,
                "epoch": 0,
                "counter": lane,
                "facts": exact_facts(0, SECOND, origin),
            }
            for lane, origin in ((0, ORIGIN), (2, ORIGIN + MS))
        ]

    edit(capture("a.json", *[[span("task", US, 2 * US)]] * 3), change)
    rows = sorted(spans("a.json"), key=lambda row: row["lane"])
    assert [(row["clock"], round(int(row["begin_ns"]), -2)) for row in rows] == [
        ("linux-boot-id:here", ORIGIN + US),
        ("counter:a.json/1", 0),
        ("linux-boot-id:here", ORIGIN + MS + US),
    ]


@pytest.mark.parametrize("lost_chunk", [1, 2, 3])
def test_damaged_chunk_is_a_hole_between_its_neighbours_and_spares_the_spans_across_it(lost_chunk):
    script = Script()
    script.span(0, "outer", 0, 2 * SECOND + MS)
    script.keyed(0, "copy", 1, 2 * SECOND, 1)
    for task in range(20):
        script.span(0, "task", task * 100 * MS + 10 * MS, task * 100 * MS + 60 * MS, task)
    script.play()
    data = bytearray(Path("a.swl").read_bytes())
    at = [found.start() for found in re.finditer(b"\xf7\x43\x6e\x6b\x02\x00", data)][lost_chunk]
    held = struct.unpack_from("<I", data, at + 32 + 20)[0]
    data[at + 32 + 104] ^= 1
    Path("a.swl").write_bytes(data)
    assert f"damaged chunk at byte {at}, which held {held} markers" in said(
        "check", "a.swl", status=3
    )
    rows = spans("a.swl")
    assert [row["state"] for row in named(rows, "outer")] == ["closed"]
    assert sum(
        bool(row[key]) for row in named(rows, "task") for key in ("begin_ticks", "end_ticks")
    ) in range(40 - held, 42 - held)
    events = json.loads(swimlane("export", "a.swl", "-f", "chrome", "-o", "-").stdout)[
        "traceEvents"
    ]
    (hole,) = [event for event in events if "damaged" in event["name"] and event["ph"] == "X"]
    assert str(held) in hole["name"] and hole["dur"] * US == pytest.approx(
        (held + 1) * 50 * MS, abs=51 * MS
    )


@pytest.mark.parametrize("torn", [False, True])
def test_status_line_that_a_crash_left_half_changed_is_not_believed(torn):
    region = bytearray((ROOT / "tests/golden/v1/dropping.region").read_bytes())
    slot_bytes, device_offset = (struct.unpack_from("<I", region, 4 * word)[0] for word in (5, 12))
    region[device_offset + 2 * slot_bytes + 4] |= torn  # after the device's and the table's slots
    Path("region").write_bytes(region)
    record("shm:region", "--duration", "0.05", status=None)
    assert report("info", "a.swl")["markers"]["exact"] != torn
