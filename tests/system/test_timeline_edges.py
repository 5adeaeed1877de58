"""Where and how surely spans lie, at the edges of what the timeline joins, skips and counts."""

import json
import re
import sys
from pathlib import Path

import pytest
from handmade import begin, capture, end, exact_facts, in_turn, loss, marker, span
from harness import ROOT, length_ns, named, report, spans, swimlane
from script import BATCHED, MS, SECOND, US, Script, stamps
from test_timeline import ORIGIN, barriers, edit, joined, markers, meta, other_host, rank, said

sys.path.append(str(ROOT / "tests" / "bench"))
from scenario import Rank, save  # noqa: E402

WALL_S = 1_700_000_000


def chrome(path):
    return json.loads(swimlane("export", path, "-f", "chrome", "-o", "-").stdout)["traceEvents"]


@pytest.mark.parametrize(
    "other", [(16 * US, 10 * US), (10 * US, 16 * US)], ids=["enters first", "leaves last"]
)
def test_lane_that_tightens_no_barrier_changes_no_bound(other):
    def bound(*lanes):
        rank(0, *lanes, width=10 * US)
        other_host(barriers(US, US))
        return [row["error_ns"] for row in joined()]

    tight, loose = barriers(10 * US, 10 * US), barriers(*other)
    assert bound(tight) == bound(tight, loose) == bound(loose, tight)


@pytest.mark.parametrize(
    "at_s, lag_ms, overlaps", [(-5, 0, False), (2.5, 1, True), (7.5, 3, True), (20, 4, False)]
)
def test_trace_is_placed_by_the_wall_clock_as_it_stood_then(at_s, lag_ms, overlaps):
    """The wall clock loses 4 ms in the capture's 10 s."""
    readings = [
        {
            "type": "meta",
            "record": {
                "kind": "clocks",
                "wall_ns": (WALL_S + s) * SECOND - s * 400 * US,
                **dict.fromkeys(("raw_ns", "monotonic_ns", "boot_ns"), ORIGIN + s * SECOND),
            },
        }
        for s in (0, 10)
    ]
    edit(
        capture("a.json", [span("all", US, 10 * SECOND)], facts=exact_facts(0, 10 * SECOND)),
        lambda chunks: chunks.__setitem__(slice(3, 3), readings),
    )
    Path("t.json").write_text(
        json.dumps(
            {
                "baseTimeNanoseconds": (WALL_S - 10) * SECOND,
                "traceEvents": [
                    {
                        "ph": "X",
                        "name": "op",
                        "pid": 1,
                        "tid": 1,
                        "ts": int((10 + at_s) * 10**6),
                        "dur": 10,
                    }
                ],
            }
        )
    )
    (row,) = named(spans("a.json", "t.json", command="merge"), "op")
    assert int(row["begin_ns"]) - ORIGIN == pytest.approx(at_s * SECOND + lag_ms * MS, abs=2 * US)
    assert (
        "do not overlap" in said("merge", "a.json", "t.json", "-f", "csv", "-o", "-")
    ) != overlaps


def test_launch_points_at_the_first_and_outermost_span_of_its_task():
    made = Rank()
    cores, host = [made.lane("core 0"), made.lane("core 1")], made.lane("main", "host_thread")
    for ms, task in (10, 1), (20, 2), (30, 1), (40, 4):
        host.span("launch", ms * MS, (ms + 1) * MS, launch=task)
    for core, ms, task in (
        (0, 5, 1),
        (0, 14, 1),
        (1, 12, 1),
        (0, 22, 2),
        (1, 24, 2),
        (1, 33, 1),
        (0, 44, 3),
        (1, 46, 5),
    ):
        cores[core].span("outer", ms * MS, (ms + 1) * MS, task)
        cores[core].span("inner", ms * MS, ms * MS + US, task)
    events = chrome(save("a.json", made))
    origin = min(event["ts"] for event in events if event["ph"] == "X") - 5000
    ends = {}
    for event in events:
        if event["ph"] in "sf":
            ends.setdefault(event["id"], {})[event["ph"]] = (event["ts"] - origin + 1) // 1000
    assert sorted((end["s"] // 2 * 2, end["f"]) for end in ends.values()) == [
        (10, 12),
        (20, 22),
        (30, 33),
    ]
    assert [
        before["name"]
        for before, event in zip(events, events[1:], strict=False)
        if event["ph"] == "f"
    ] == ["outer"] * 3


@pytest.mark.parametrize("first_ticks", [0, 10**15])
def test_bound_grows_beyond_the_facts_and_is_the_same_through_a_window(first_ticks):
    """The rate may be 50 ppm off some constant, which facts over 20 ms give to within some 50 ppm more."""
    capture(
        "a.json",
        in_turn("task", [US] * 400, start=first_ticks + 100 * MS, gap=2 * MS),
        facts=exact_facts(first_ticks, first_ticks + 20 * MS, ORIGIN - first_ticks),
    )
    rows = spans("a.json")
    for row in rows:
        assert (
            50e-6 < int(row["error_ns"]) / (int(row["end_ticks"]) - first_ticks - 20 * MS) < 220e-6
        )
    window = spans("a.json", "--from", "400ms", "--to", "410ms")
    assert len(window) == 5 and all(row in rows for row in window)


def tasks_in_chunks():
    script = Script()
    for task in range(20):
        script.span(0, "task", task * 100 * MS + 10 * MS, task * 100 * MS + 60 * MS, task)
        script.step(task * 100 * MS + 70 * MS, "instant", lane=0, name="done")
    script.play()
    swimlane("export", "a.swl", "-f", "json", "-o", "a.json")
    chunks = json.loads(Path("a.json").read_text())["captures"][0]["chunks"]
    return [chunk for chunk in chunks if chunk["type"] == "markers" and chunk["markers"]]


def test_chunks_header_tells_its_first_and_last_stamp():
    chunks = tasks_in_chunks()
    assert len(chunks) > 3
    for chunk in chunks:
        ticks = [
            entry[key]
            for entry in chunk["entries"][chunk["carried"] :]
            for key in ("ticks", "end_ticks")
            if key in entry
        ]
        assert (chunk["first_ticks"], chunk["last_ticks"]) == (ticks[0], ticks[-1])


@pytest.mark.parametrize("which", [1, 2])
def test_missing_chunk_is_a_hole_of_as_many_markers_as_it_held(which):
    missing = tasks_in_chunks()[which]
    edit("a.json", lambda chunks: chunks.remove(missing))
    (hole,) = [
        event for event in chrome("a.json") if "damaged" in event["name"] and event["ph"] == "X"
    ]
    assert str(missing["markers"]) in hole["name"].split()


@pytest.mark.parametrize("numbered", [True, False])
def test_steps_after_a_loss_are_selected_only_by_their_own_numbers(numbered):
    steps = [
        span("step", number * MS + US, number * MS + 500 * US, number if numbered else None)
        for number in range(8)
    ]
    rank(None, [*steps[:3], loss(4 * MS, 2), *steps[4:]], path="a.json")
    assert [int(row["begin_ticks"]) // MS for row in spans("a.json", "--steps", "1:6")] == [
        1,
        2,
        *[4, 5] * numbered,
    ]


@pytest.mark.parametrize("way", ["", "keyed"])
@pytest.mark.parametrize("to_ns, shown", [(SECOND, False), (SECOND + 1, True)])
def test_span_that_begins_in_a_windows_last_nanosecond_is_read_to_its_end(way, to_ns, shown):
    script = Script()
    script.span(0, "first", 0, MS)
    script.span(0, "long", SECOND, 5 * SECOND, 1, way)
    for ms in range(1100, 6000, 200):
        script.step(ms * MS, "instant", lane=0, name="tick")
    script.play()
    first, long = (int(named(spans("a.swl"), name)[0]["begin_ns"]) for name in ("first", "long"))
    rows = named(spans("a.swl", "--to", f"{long - first - SECOND + to_ns}ns"), "long")
    assert [(row["state"], *stamps(row)) for row in rows] == [
        ("closed", SECOND, 5 * SECOND)
    ] * shown


def test_ends_whose_begins_were_never_seen_reach_back_to_the_first_stamp():
    def deepen(chunks):
        markers(chunks).update(carried=2, markers=3)
        markers(chunks)["entries"][0]["depth"] = 2

    edit(
        rank(
            None,
            [begin("inner", MS), end("inner", 2 * MS), end("middle", 3 * MS), end("outer", 4 * MS)],
        ),
        deepen,
    )
    assert [
        (row["name"], row["state"], row["begin_ticks"], round(length_ns(row), -2))
        for row in spans("run")
    ] == [
        ("inner", "closed", str(MS), MS),
        ("middle", "partial", "", 2 * MS),
        ("outer", "partial", "", 3 * MS),
    ]


def test_more_keyed_spans_than_a_chunk_restates_are_whole_after_skipped_chunks():
    script = Script()
    for key in range(300):
        script.keyed(0, "copy", key * US, 6 * SECOND + key * US, key)
    for ms in range(100, 6000, 200):
        script.step(ms * MS, "instant", lane=0, name="tick")
    script.play()
    for window in [], ["--from", "4s", "--to", "4.1s"], ["--to", "1ms"]:
        assert sorted(map(stamps, named(spans("a.swl", *window), "copy"))) == [
            (key * US, 6 * SECOND + key * US) for key in range(300)
        ]


@pytest.mark.parametrize("recorded, warned", [(None, True), ("work", True), ("other", False)])
def test_lone_keyed_end_is_no_slip_if_its_category_was_switched_off(recorded, warned):
    path = rank(
        None, [marker("keyed_end", "copy", MS, 1)], **({"categories": recorded} if recorded else {})
    )
    assert ("not seen to begin" in said("export", path, "-f", "csv", "-o", "-")) == warned


def test_doubt_names_the_lane_and_the_epoch_of_its_counter():
    def two_epochs(chunks):
        meta(chunks, "epoch").update(per_lane=True, declared_hz=800_000_000)
        chunks.insert(
            3,
            {
                "type": "meta",
                "record": {**meta(chunks, "epoch"), "epoch": 1, "clock_instance": "later"},
            },
        )

    assert "a counter on lane 0 in epoch 0 that runs at" in said(
        "check", edit(rank(None), two_epochs)
    )


def test_window_that_a_trigger_saved_is_left_out_beside_its_capture():
    rank(0, in_turn("whole", [US]))
    window = rank(0, in_turn("window", [US]), path="run/0.window.json", trigger="task>1ms")
    assert [row["name"] for row in spans("run", command="merge")] == ["whole"]
    assert f"is left out, such as {window}" in said("merge", "run", "-f", "csv", "-o", "-")
    assert [row["name"] for row in spans(window)] == ["window"]


def test_absences_are_drawn_from_each_switch_out_to_the_next_switch_in():
    """Thread 0 gives core 0 to thread 1 for 10 us; later it leaves for good, and goes on on core 1."""

    def turns(*stints):
        return [span("thread", first * US, last * US, thread) for thread, first, last in stints]

    lanes = [
        {"name": "low"},
        {"name": "high"},
        *({"role": "annotation", "tied": True, "core": core} for core in (0, 1)),
    ]
    edit(
        rank(
            None,
            [span("work", 2 * US, 70 * US)],
            [span("urgent", 11 * US, 12 * US)],
            turns((0, 1, 10), (1, 10, 20), (0, 20, 30), (1, 30, 90)),
            turns((0, 45, 80)),
        ),
        lambda chunks: chunks.__setitem__(
            slice(3, 3),
            [
                {"type": "meta", "record": {"kind": "lane", "device": 0, "lane": lane, **more}}
                for lane, more in enumerate(lanes)
            ],
        ),
    )
    events = chrome("run")
    origin = min(event["ts"] for event in events if event["ph"] == "X") - 1
    edges = [
        (event["ts"], event["ts"] + event["dur"]) if event["ph"] == "X" else (event["ts"],)
        for event in events
        if event["name"].startswith("preempted by")
    ]
    assert sorted(round(ts - origin) for edge in edges for ts in edge) == [10, 20, 30, 45]


@pytest.mark.parametrize(
    "begin_ms, end_ms, state",
    [(10, 500, "closed"), (10, 1500, "ambiguous"), (1500, 3500, "ambiguous")],
)
def test_shared_span_is_ambiguous_if_either_half_is(begin_ms, end_ms, state):
    """The counter wraps every 268 ms, and nobody drains for two seconds."""
    script = Script(lanes=2, bits=28)
    script.step(begin_ms * MS, "begin_shared", lane=0, name="dma", task=1)
    script.step(end_ms * MS, "end_shared", lane=1, name="dma", task=1)
    script.play(until=4 * SECOND, undrained=(SECOND, 3 * SECOND))
    assert [row["state"] for row in named(spans("a.swl"), "dma")] == [state]


def test_chrome_export_tells_a_spans_time_of_day():
    path = rank(None, [span("task", 5 * MS, 6 * MS)], wall_s=WALL_S)
    trace = json.loads(swimlane("export", path, "-f", "chrome", "-o", "-").stdout)
    (task,) = named(trace["traceEvents"], "task")
    assert (
        abs(trace["baseTimeNanoseconds"] + round(task["ts"] * US) - WALL_S * SECOND - 5 * MS) < US
    )


def test_links_beyond_the_limit_are_counted_and_a_window_keeps_those_just_before_it():
    script = Script(ring=1 << 18)
    script.span(0, "start", 0, US)
    script.link(0, (0, 7), (0, 8))
    idle_link = script.steps.pop()[1]
    script.steps += [(ms * MS, "\n".join([idle_link] * 2000)) for ms in range(1, 133)]
    script.link(99 * MS + US, (0, 1), (0, 2))
    script.span(0, "first", 140 * MS, 141 * MS, 1)
    script.span(0, "second", 142 * MS, 143 * MS, 2)
    assert script.play() == []
    whole = said("export", "a.swl", "-f", "chrome", "-o", "-").replace(",", "")
    assert (
        "first 262144 links are followed" in whole
        and f" {132 * 2000 + 1 - 262144} more are left out" in whole
    )
    window = swimlane("export", "a.swl", "--from", "100ms", "-f", "chrome", "-o", "-")
    assert (
        not window.stderr
        and [event["ph"] for event in json.loads(window.stdout)["traceEvents"]].count("f") == 1
    )


def test_loss_is_as_long_through_a_window_that_skips_its_start():
    script = Script(ring=512)
    for ns in [0, *range(SECOND, SECOND + 200), 4 * SECOND, 5 * SECOND]:
        script.step(ns, "instant", lane=0, name="tick")
    assert script.play()
    for window in [], ["--from", "3.9s"]:
        events = json.loads(swimlane("export", "a.swl", *window, "-f", "chrome", "-o", "-").stdout)[
            "traceEvents"
        ]
        assert [
            round(event["dur"] / 1000)
            for event in events
            if event["ph"] == "X" and "lost" in event["name"]
        ] == [3000]


def test_device_is_called_as_its_user_named_it():
    Path("region").write_bytes((ROOT / "tests/golden/v1/dropping.region").read_bytes())
    assert [
        row["path"]
        for row in report("status", "-d", "shm:region", "--stuck-after", "1ms", status=None)[
            "ranks"
        ]
    ] == ["shm:region"]


def test_idle_lane_adds_nothing_to_a_capture():
    def chunks_after(seconds):
        script = Script()
        script.span(0, "task", 0, MS)
        script.play(f"{seconds}.swl", until=seconds * SECOND)
        form = json.loads(swimlane("export", f"{seconds}.swl", "-f", "json", "-o", "-").stdout)
        return [chunk["type"] for chunk in form["captures"][0]["chunks"]].count("markers")

    assert chunks_after(2) == chunks_after(10)


def test_keyed_spans_that_a_chunk_has_no_room_to_restate_outlast_a_missing_chunk():
    script = Script()
    for key in range(300):
        script.keyed(0, "copy", key * US, 3 * SECOND + key * US, key)
    for ms in range(100, 3000, 200):
        script.step(ms * MS, "instant", lane=0, name="tick")
    script.play()
    swimlane("export", "a.swl", "-f", "json", "-o", "a.json")
    edit(
        "a.json",
        lambda chunks: chunks.remove([chunk for chunk in chunks if chunk.get("markers")][2]),
    )
    assert sorted(map(stamps, named(spans("a.json"), "copy")), key=lambda ends: ends[0] or 0) == [
        (key * US, 3 * SECOND + key * US) for key in range(300)
    ]


def test_relaunch_parts_spans_of_one_key_and_keeps_later_ones_across_chunks():
    script = Script()
    script.keyed(0, "copy", 0, None, 1)
    script.relaunch(MS, 0)
    script.keyed(0, "copy", 2 * MS, 3 * SECOND, 2)
    script.step(3 * MS, "end_keyed", lane=0, name="copy", task=1)
    for ms in range(100, 3000, 200):
        script.step(ms * MS, "instant", lane=0, name="tick")
    script.play()
    swimlane("export", "a.swl", "-f", "json", "-o", "a.json")
    chunks = [
        chunk
        for chunk in json.loads(Path("a.json").read_text())["captures"][0]["chunks"]
        if chunk.get("markers")
    ]
    assert [stamps(row) for row in named(spans("a.swl"), "copy")] == [
        (0, None),
        (None, 3 * MS),
        (2 * MS, 3 * SECOND),
    ]
    first, second = (
        entry["task"]
        for entry in chunks[0]["entries"]
        if entry["kind"] == "context" and "task" in entry
    )
    assert chunks[-1]["entries"][0]["task"] == second != first


def ticking(until_ms, **setup):
    """Its instants make the runner write a chunk about every 0.4 s."""
    script = Script(**setup)
    for ms in range(100, until_ms, 200):
        script.step(ms * MS, "instant", lane=0, name="tick")
    return script


def damage_chunk(which):
    data = bytearray(Path("a.swl").read_bytes())
    at = [found.start() for found in re.finditer(b"\xf7\x43\x6e\x6b\x02\x00", data)][which]
    data[at + 32 + 104] ^= 1
    Path("a.swl").write_bytes(data)


def holes(*arguments):
    events = json.loads(swimlane("export", *arguments, "-f", "chrome", "-o", "-").stdout)
    return [
        event
        for event in events["traceEvents"]
        if "damaged" in event["name"] and event["ph"] == "X"
    ]


def test_damaged_last_chunk_is_a_hole_and_leaves_no_span_open():
    script = ticking(2000)
    script.span(0, "outer", 0, None)
    script.play()
    assert [row["state"] for row in named(spans("a.swl"), "outer")] == ["open"]
    damage_chunk(-1)
    assert [row["state"] for row in named(spans("a.swl"), "outer")] == ["partial"]
    assert len(holes("a.swl")) == 1


def test_window_reads_no_chunk_before_it_or_on_the_way_to_a_long_spans_end():
    script = Script()
    for ms in range(100, 4000, 200):
        script.span(0, "task", ms * MS, ms * MS + US)
    script.span(0, "outer", 0, 4 * SECOND)
    script.play()
    damage_chunk(4)
    assert "damaged chunk" in said("export", "a.swl", "-f", "csv", "-o", "-")
    assert said("export", "a.swl", "--to", "10ms", "-f", "csv", "-o", "-") == ""
    assert list(map(stamps, spans("a.swl", "--to", "10ms"))) == [(0, 4 * SECOND)]
    damage_chunk(0)
    assert said("export", "a.swl", "--from", "-10ms", "-f", "csv", "-o", "-") == ""


def json_chunks():
    swimlane("export", "a.swl", "-f", "json", "-o", "a.json")
    chunks = json.loads(Path("a.json").read_text())["captures"][0]["chunks"]
    return [chunk for chunk in chunks if chunk["type"] == "markers"]


def test_hole_counts_the_markers_that_were_dropped_in_it():
    script = ticking(3000, ring=512)
    for ns in range(SECOND + 50 * MS, SECOND + 50 * MS + 200):
        script.step(ns, "instant", lane=0, name="burst")
    dropped = script.play()
    gone = [
        chunk
        for chunk in json_chunks()
        if any(entry["kind"] == "loss" for entry in chunk["entries"][chunk["carried"] :])
    ]
    edit("a.json", lambda chunks: chunks.remove(*gone))
    (hole,) = holes("a.json")
    assert dropped and str(gone[0]["markers"] + len(dropped)) in hole["name"].split()


def test_hole_ends_at_the_stamp_that_a_chunk_without_entries_restates():
    script = ticking(1400)
    script.span(0, "outer", 0, None)
    script.step(3 * SECOND, "close", lane=0)
    script.play(until=4 * SECOND)
    *_, gone, last = json_chunks()
    assert gone["markers"] and len(last["entries"]) == last["carried"]
    edit("a.json", lambda chunks: chunks.remove(gone))
    (outer,) = named(spans("a.json"), "outer")
    assert (outer["state"], round(length_ns(outer), -6)) == ("partial", 1300 * MS)


def test_open_span_with_many_arguments_is_restated_whole():
    script = Script()
    names = [f"n{number}" for number in range(25)]
    script.span(0, "outer", 0, 2 * SECOND, **dict.fromkeys(names, -(2**63)))
    script.step(SECOND, "instant", lane=0, name="tick")
    script.play()
    (outer,) = named(spans("a.swl", "--from", "1.9s"), "outer")
    assert json.loads(outer["args"]).keys() == set(names)


def test_keyed_spans_pile_up_over_many_chunks_and_lanes():
    script = Script(lanes=2)
    for lane in 0, 1:
        for key in range(400):
            script.keyed(lane, "copy", key * 5 * MS, 3 * SECOND + key * US, key)
    script.play()
    assert [row["state"] for row in spans("a.swl")] == ["closed"] * 800


def deepened(*entries):
    """Each None is a context which says that one more span is open than was seen to begin."""
    path = rank(None, [entry for entry in entries if entry])
    place = 1 + entries.index(None)
    context = {"kind": "context", "table": 0, "depth": 1}
    return spans(edit(path, lambda chunks: markers(chunks)["entries"].insert(place, context)))


def test_begin_that_was_never_seen_takes_the_next_stamp_or_else_the_last():
    before = span("before", MS, 2 * MS)
    first, inner, outer = deepened(
        before, None, span("inner", 5 * MS, 6 * MS), end("outer", 7 * MS)
    )
    assert (outer["name"], outer["begin_ns"]) == ("outer", inner["begin_ns"])
    first, unseen = deepened(before, None)
    assert (unseen["name"], unseen["state"]) == ("(begin not seen)", "open")
    assert unseen["begin_ns"] == first["end_ns"]


def test_stamp_that_steps_back_is_levelled_and_its_bound_grows_by_as_much():
    first, second = spans(rank(None, [span("a", MS, 5 * MS), span("b", 2 * MS, 6 * MS)]))
    assert second["begin_ns"] == first["end_ns"]
    assert int(second["error_ns"]) == pytest.approx(3 * MS, abs=10 * US)


@pytest.mark.parametrize("hides", [False, True])
def test_open_shared_span_runs_on_unless_its_lane_may_hide_its_end(hides):
    script = Script(modes={0: BATCHED})
    script.span(0, "dma", 0, None, 1, "shared")
    script.step(MS, "flush", lane=0)
    if hides:
        script.step(2 * MS, "instant", lane=0, name="unpublished")
    script.play(until=SECOND)
    (row,) = named(spans("a.swl"), "dma")
    assert (row["state"], round(length_ns(row), -7)) == ("open", 0 if hides else SECOND)


@pytest.mark.parametrize("walled", [0, 1])
def test_rank_without_a_wall_clock_disagrees_with_none(walled):
    rank(walled, wall_s=WALL_S)
    rank(1 - walled)
    assert said("merge", "run", "-f", "csv", "-o", "-") == ""


@pytest.mark.parametrize("pauses, named_each", [(4, True), (5, False)])
def test_up_to_four_pauses_of_a_counter_are_told_one_by_one(pauses, named_each):
    facts = exact_facts(0, 20 * MS)[:-1]
    for pause in range(1, pauses + 1):
        facts += exact_facts(20 * pause * MS, 20 * (pause + 1) * MS, ORIGIN + pause * 500 * US)[:-1]
    capture("a.json", in_turn("task", [MS] * 100), facts=facts)
    text = said("check", "a.json", status=None)
    assert text.count("changed rate between") == pauses * named_each
    assert (f"at least {pauses} times" in text) != named_each


def test_only_a_host_span_with_the_argument_launches():
    made = Rank()
    core, host = made.lane("core 0"), made.lane("main", "host_thread")
    host.span("launch", MS, 2 * MS, launch=1)
    host.span("other", 3 * MS, 4 * MS, size=2)
    host.span("elsewhere", 4 * MS, 5 * MS, launch=2, device=7)
    core.span("first", 6 * MS, 7 * MS, 1, launch=2)
    core.span("second", 8 * MS, 9 * MS, 2)
    done = swimlane("export", save("a.json", made), "-f", "chrome", "-o", "-")
    events = json.loads(done.stdout)["traceEvents"]
    (start,) = [event["ts"] for event in events if event["ph"] == "s"]
    (launch,) = [event["ts"] for event in named(events, "launch") if event["ph"] == "X"]
    assert 0 <= start - launch <= 1000 and not done.stderr


def test_run_on_a_narrow_counter_ends_at_its_last_stamp_though_the_last_chunk_has_none():
    script = Script(bits=28)
    script.span(0, "first", 0, MS)
    script.span(0, "second", SECOND, SECOND + US)
    script.step(2 * SECOND, "instant", lane=0, name="last")
    script.step(4 * SECOND, "close", lane=0)
    script.play(until=5 * SECOND)
    assert [row["name"] for row in spans("a.swl", "--to", "-990ms")] == ["first", "second"]
    assert [row["name"] for row in spans("a.swl", "--to", "-1010ms")] == ["first"]


def test_dropped_begin_on_a_narrow_counter_gets_its_wrap_from_the_last_stamp():
    script = Script(ring=512, bits=28)
    script.span(0, "first", 0, MS)
    for depth in range(40):
        script.span(0, "deeper", 2 * SECOND + depth, None, depth)
    assert script.play(until=3 * SECOND)
    rows = spans("a.swl")
    (dropped,) = [row for row in rows if row["task"] == "39"]
    begin_ns = int(dropped["begin_ns"]) - int(named(rows, "first")[0]["begin_ns"])
    assert round(begin_ns, -5) == 2 * SECOND and int(dropped["error_ns"]) < 100 * US


@pytest.mark.parametrize(
    "first, last, refused",
    [("2ms", "1ms", True), ("-1ms", "-2ms", True), ("1ms", "0ns", True), ("1ms", "-2ms", False)],
)
def test_window_is_refused_if_it_runs_backwards_whatever_the_runs_length(first, last, refused):
    path = rank(None, in_turn("task", [MS] * 9))
    text = said("export", path, "--from", first, "--to", last, "-f", "csv", "-o", "-", status=None)
    assert ("--from lies after --to" in text) == refused


@pytest.mark.parametrize("ends_last", [False, True])
def test_status_counts_the_dropped_begins_that_it_cannot_name(ends_last):
    script = Script(ring=512)
    for depth in range(40):
        script.span(0, "deeper", depth, 40 if ends_last and depth == 39 else None, depth)
    dropped = sum(step.startswith("begin") for step in script.play(until=SECOND))
    (lane,) = report("status", "a.swl", status=None)["lanes"]
    assert lane["unknown_open"] == dropped - 1


def test_unplaced_narrow_counter_ends_as_many_wraps_on_as_its_stamps_show():
    script = Script(bits=28)
    for ms in range(0, 2001, 20):
        script.span(0, "task", ms * MS, ms * MS + US, ms)
    script.play()
    json_chunks()

    def drop_facts(chunks):
        chunks[:] = [chunk for chunk in chunks if chunk["type"] != "facts"]

    edit("a.json", drop_facts)
    assert [row["task"] for row in spans("a.json", "--from", "-30ms")] == ["1980", "2000"]


def test_unplaced_lanes_count_from_the_first_stamp_of_any():
    def drop_facts(chunks):
        chunks.pop(-2)

    path = edit(
        rank(None, [span("late", 7 * MS, 8 * MS)], [span("early", 5 * MS, 6 * MS)]), drop_facts
    )
    assert {row["name"]: int(row["begin_ns"]) for row in spans(path)} == {
        "early": 0,
        "late": 2 * MS,
    }


def test_imported_chunks_header_tells_its_markers_and_its_last_stamp():
    events = [{"ph": "X", "name": "op", "pid": 1, "tid": 1, "ts": ts, "dur": 5} for ts in (10, 20)]
    events.append({"ph": "i", "name": "done", "pid": 1, "tid": 1, "ts": 40})
    Path("t.json").write_text(json.dumps({"traceEvents": events}))
    form = json.loads(swimlane("export", "t.json", "-f", "json", "-o", "-").stdout)
    (chunk,) = [chunk for chunk in form["captures"][0]["chunks"] if chunk["type"] == "markers"]
    assert chunk["markers"] == 5
    assert int(chunk["last_ticks"]) - int(chunk["first_ticks"]) == 30 * US
