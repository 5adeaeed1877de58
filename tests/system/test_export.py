"""Every format holds what was recorded, as strict parsers and Perfetto's importer read it."""

import gzip
import json
import os
import re
import subprocess
from collections import Counter
from decimal import Decimal
import time
from pathlib import Path
from xml.etree import ElementTree

import perfetto
import pytest
from handmade import capture, exact_facts, marker, span
from harness import (PROGRAMS, SWIMLANE, length_ns, named, record, report, spans, swimlane,
                     validate)

TRACES = ["a.pftrace", "a.json"]
SLICES = ("ts dur name category task state track", """
    SELECT ts, dur, slice.name, category,
        COALESCE(EXTRACT_ARG(slice.arg_set_id, 'debug.task'), EXTRACT_ARG(slice.arg_set_id, 'args.task')) AS task,
        COALESCE(EXTRACT_ARG(slice.arg_set_id, 'debug.state'), EXTRACT_ARG(slice.arg_set_id, 'args.state')) AS state,
        COALESCE(thread.name, track.name) AS track
    FROM slice JOIN track ON track.id = slice.track_id
    LEFT JOIN thread_track ON thread_track.id = track.id LEFT JOIN thread USING (utid)""")


def record_markers(way, names="256K"):
    record(f"shm:region,lanes=2,ring=1M,names={names}", "--", PROGRAMS / "every_marker", way)


def exported(format, source="a.swl", *options):
    return swimlane("export", source, "-f", format, "-o", "-", *options).stdout


def assert_slices_are_the_rows(slices, rows):
    names = {row["name"] for row in rows}
    slices = [found for found in slices if found["name"] in names]
    shift = min(int(row["begin_ns"]) for row in rows) - min(found["ts"] for found in slices)
    theirs = Counter((found["ts"] + shift, found["dur"], found["name"], found["category"],
                    "" if found["task"] is None else str(int(found["task"]) % 2**64),
                    found["state"] or "closed", found["track"].split(":")[0])
                   for found in slices)
    ours = Counter(
        (int(row["begin_ns"]), length_ns(row), row["name"], row["category"], row["task"],
         row["state"], f"lane {row['lane']}") for row in rows)
    assert (list(theirs - ours)[:3], list(ours - theirs)[:3]) == ([], [])


@pytest.mark.parametrize("trace", TRACES)
def test_every_kind_of_marker_reaches_the_importer(trace):
    record_markers("kinds")
    swimlane("export", "a.swl", "-o", trace)
    found = perfetto.query(
        trace, slices=SLICES,
        values=("value", "SELECT value FROM counter JOIN counter_track ON counter_track.id = "
                         "track_id WHERE name GLOB '*queued*'"),
        flows=("source target", "SELECT a.name AS source, b.name AS target FROM flow "
                                "JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in"),
        arguments=("name key value", "SELECT name, key, display_value AS value FROM slice JOIN args "
                                     "USING (arg_set_id) WHERE key GLOB '*.pc' OR key GLOB '*.flops'"))
    rows = spans("a.swl")
    assert_slices_are_the_rows(found["slices"], rows)
    assert {row["task"] for row in named(rows, "matmul")} == {str(2**53 + 1), str(2**64 - 1)}
    assert [(row["name"], row["task"]) for row in rows if row["state"] == "open"] == [("stuck", "8")]
    assert [one["dur"] for one in named(found["slices"], "ready")] == [0]
    assert sorted(one["value"] for one in found["values"]) == [-1, 2]
    assert sorted((flow["source"], flow["target"]) for flow in found["flows"]) == [
        ("dma", "layer"), ("dma", "layer"), ("layer", "matmul")]
    assert sorted((one["name"], one["key"].split(".")[1], one["value"])
                  for one in found["arguments"]) == [
        ("matmul", "flops", str(2**63 - 1)), ("matmul", "pc", "4096"), ("ready", "pc", "-5")]


@pytest.mark.parametrize("trace", TRACES)
def test_loss_is_drawn_where_it_happened_and_totals_equal_the_importers(trace):
    record("sim:lanes=2,tasks=20000,task_ns=0,gap_ns=0,ring=1024")
    swimlane("export", "a.swl", "-o", trace)
    found = perfetto.query(trace, slices=SLICES)["slices"]
    assert_slices_are_the_rows(found, spans("a.swl"))
    holes = [one for one in found if "lost" in one["name"]]
    tasks = named(found, "task")
    assert holes and not any(task["track"] == hole["track"]
                             and hole["ts"] < task["ts"] < hole["ts"] + hole["dur"]
                             for hole in holes[:20] for task in tasks)
    (total,) = report("summary", "a.swl")["names"]
    assert (total["count"], total["total_ns"], total["max_ns"]) == (
        len(tasks), sum(task["dur"] for task in tasks), max(task["dur"] for task in tasks))


@pytest.mark.parametrize("trace", TRACES)
def test_overlapping_spans_and_one_of_no_length_all_arrive(trace):
    capture("made.json", [marker("keyed_begin", "dma", 1000, 1), marker("keyed_begin", "dma", 6000, 2),
                          marker("keyed_end", "dma", 11000, 1), span("dot", 11000, 11000),
                          marker("keyed_end", "dma", 16000, 2)])
    swimlane("export", "made.json", "-o", trace)
    found = perfetto.query(trace, slices=SLICES)["slices"]
    start = min(one["ts"] for one in found)
    assert sorted((one["ts"] - start, one["dur"]) for one in found) == [
        (0, 10000), (5000, 10000), (10000, 0)]


def test_compressed_trace_loads_and_holds_the_same():
    record("sim:lanes=2,tasks=3000,task_ns=1000")
    for trace in "a.pftrace", "a.pftrace.gz":
        swimlane("export", "a.swl", "-o", trace)
    assert gzip.decompress(Path("a.pftrace.gz").read_bytes()) == Path("a.pftrace").read_bytes()
    assert_slices_are_the_rows(perfetto.query("a.pftrace.gz", slices=SLICES)["slices"], spans("a.swl"))


def test_all_outputs_agree_on_a_tasks_length():
    record("sim:lanes=1,tasks=10,task_ns=2000000,hz=50000000")
    rows = spans("a.swl")
    for row in rows:
        ticks = int(row["end_ticks"]) - int(row["begin_ticks"])
        assert ticks >= 99_999 and length_ns(row) == pytest.approx(20 * ticks, rel=0.002)
    events = json.loads(exported("chrome"), parse_float=Decimal)["traceEvents"]
    assert [event["dur"] * 1000 for event in named(events, "task")] == list(map(length_ns, rows))
    assert report("summary", "a.swl")["names"][0]["total_ns"] == sum(map(length_ns, rows))
    assert " ms" in swimlane("summary", "a.swl").stdout and " ms" in exported("svg")


def test_chrome_times_are_exact_after_200_days():
    capture("made.json", [span("first", 1001, 2002), span("task", 5003, 7008, 2**53 + 1)],
            facts=exact_facts(0, 10**6, origin_ns=200 * 86400 * 10**9 + 1))
    trace = json.loads(exported("chrome", "made.json"), parse_float=Decimal)
    (event,), (row,) = named(trace["traceEvents"], "task"), named(spans("made.json"), "task")
    assert int(trace["otherData"]["base_ns"]) + event["ts"] * 1000 == int(row["begin_ns"])
    assert abs(int(row["begin_ns"]) - (200 * 86400 * 10**9 + 5004)) <= int(row["error_ns"]) < 50
    for format in "chrome", "csv", "svg", "json", "simpler":
        assert str(2**53 + 1) in exported(format, "made.json")


def test_hostile_names_stay_text():
    record_markers("hostile")
    whole = ['f<a,b> "x" \\ &', "two\nlines", "行列 ×", "]]><svg>"]
    assert {*whole, "'=1+1", "'@sum"} <= {row["name"] for row in spans("a.swl")}
    assert {*whole, "=1+1", "\x1b[31mred"} <= {
        event["name"] for event in json.loads(exported("chrome"))["traceEvents"]}
    picture = ElementTree.fromstring(exported("svg"))
    assert whole[0] in "".join(picture.itertext()) and len(picture.findall(".//{*}svg")) == 0
    validate(json.loads(exported("json")), "capture")
    assert set(whole) <= {row["name"] for row in report("summary", "a.swl")["names"]}
    outputs = [exported(format) for format in ("csv", "chrome", "json", "svg", "simpler")]
    outputs += [swimlane(*command.split(), "a.swl").stdout
                for command in ("info", "summary --all", "status", "diff a.swl")]
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", "".join(outputs))
    swimlane("export", "a.swl", "-o", "a.pftrace")
    assert set(whole) <= {one["name"] for one in perfetto.query("a.pftrace", slices=SLICES)["slices"]}


def test_long_names_stay_distinct_and_equal_ones_are_summed():
    record_markers("many", names="2M")
    counts = {row["name"]: row["count"] for row in report("summary", "a.swl")["names"]}
    assert counts == {f"{number:0300}": 1 + (number == 0) for number in range(5000)}


def test_full_name_table_is_reported_and_keeps_its_spans():
    record_markers("many", names="64K")
    assert len({row["name"] for row in spans("a.swl")}) == 5001
    assert "table" in swimlane("info", "a.swl").stderr


@pytest.mark.parametrize("device", ["sim:lanes=3,tasks=3000,task_ns=0,ring=1024,hang_at=2500",
                                    "sim:tasks=60,task_ns=500000,bits=24,reset_at=30", None])
def test_json_form_is_lossless(device):
    record(device, "--duration", "0.3") if device else record_markers("kinds")
    text = exported("json")
    validate(json.loads(text), "capture")
    Path("copy.json").write_text(text)
    assert exported("json", "copy.json") == text and spans("copy.json") == spans("a.swl")
    resaved = json.dumps({"comment": [1], **json.loads(text)}, indent=2, sort_keys=True)
    Path("copy.json").write_bytes(b"\xef\xbb\xbf" + resaved.replace("\n", "\r\n").encode())
    assert spans("copy.json") == spans("a.swl")
    assert report("info", "copy.json")["devices"] == report("info", "a.swl")["devices"]


def test_window_has_the_spans_that_cross_its_edges():
    record("sim:lanes=3,tasks=200000,task_ns=1000,hang_at=100000", "--block", "--duration", "1.5")
    whole = spans("a.swl")
    start = min(int(row["begin_ns"]) for row in whole)
    end = max(int(row["end_ns"]) for row in whole)
    def key(row):
        return row["lane"], int(row["begin_ns"]), row["task"]
    for first, last in ((0, 10**6), (50 * 10**6, 60 * 10**6), (130 * 10**6, 131 * 10**6),
                        (-2 * 10**6, -10**6)):
        low, high = (edge + (end if first < 0 else start) for edge in (first, last))
        found = spans("a.swl", "--from", f"{first}ns", "--to", f"{last}ns", "--lane", 0, "--lane", 2)
        inside = [row for row in found if int(row["begin_ns"]) < high and int(row["end_ns"]) > low]
        assert len(found) - len(inside) <= 4
        assert sorted(inside, key=key) == sorted(
            (row for row in whole if row["lane"] != "1"
             and int(row["begin_ns"]) < high and int(row["end_ns"]) > low), key=key)


def test_names_are_selected_by_glob():
    record_markers("kinds")
    assert {row["name"] for row in spans("a.swl", "--name", "*ma*")} == {"dma", "matmul"}
    assert "no name" in swimlane("summary", "a.swl", "--name", "absent").stderr


def test_picture_marks_loss_open_spans_resets_and_links():
    record("sim:lanes=2,tasks=100000,task_ns=0,ring=1024,reset_at=500,hang_at=90000", "--duration", "0.5")
    words = "".join(ElementTree.fromstring(exported("svg")).itertext())
    assert all(word in words for word in ("lost", "open", "reset", "task", "ms", "core 1"))
    os.remove("a.swl")
    record_markers("kinds")
    assert "feeds" in exported("svg")


def test_picture_stays_small_for_any_capture():
    record("sim:lanes=4096,tasks=200,task_ns=0,ring=8192")
    assert report("info", "a.swl")["markers"]["emitted"] == 4096 * 400
    assert 10_000 < len(exported("svg").encode()) < 5_000_000


def test_output_that_exists_or_cannot_be_written_loses_nothing():
    record("sim:tasks=5")
    Path("a.csv").write_text("mine")
    recorded = Path("a.swl").read_bytes()
    for arguments, status, words in ((["-o", "a.csv"], 1, "--force"),
                                     (["-f", "csv", "-o", "a.swl", "--force"], 1, "a.swl"),
                                     (["-o", "no/b.csv"], 1, "create its folder"),
                                     (["-f", "csv", "-o", "/dev/full"], 1, "No space"),
                                     (["-o", "a.txt"], 2, "implies no format"),
                                     (["-o", "b.csv", "--from", "soon"], 2, "--from")):
        assert words in swimlane("export", "a.swl", *arguments, status=status).stderr
    assert sorted(os.listdir()) == ["a.csv", "a.swl"]
    assert (Path("a.csv").read_text(), Path("a.swl").read_bytes()) == ("mine", recorded)


@pytest.mark.parametrize("content, words", [(b"", "empty"), (b"hello", "not a capture"),
                                            (b'{"events":[]}', "nor a Chrome trace"),
                                            ("{}".encode("utf-16"), "UTF-16")])
def test_file_that_is_no_capture_is_named(content, words):
    Path("x.swl").write_bytes(content)
    for command in "info", "check", "summary", "status":
        said = swimlane(command, "x.swl", status=1).stderr
        assert "x.swl" in said and words in said


def test_capture_travels_through_a_pipe():
    done = subprocess.run(f"{SWIMLANE} record -d sim:tasks=7 -o - | {SWIMLANE} check /dev/stdin",
                          shell=True, capture_output=True, text=True, check=True)
    assert "56 markers kept" in done.stdout


def test_exports_tell_the_wall_clock_of_their_events():
    before_ns = time.time_ns()
    record("sim")
    after_ns = time.time_ns()
    swimlane("export", "a.swl", "-o", "a.json")
    chrome = json.loads(Path("a.json").read_text())
    first_us = min(event["ts"] for event in chrome["traceEvents"] if event["ph"] == "X")
    first_ns = chrome["baseTimeNanoseconds"] + round(first_us * 1000)
    assert before_ns < first_ns < after_ns

    swimlane("export", "a.swl", "-o", "a.pftrace")
    answers = perfetto.query("a.pftrace", first=("ns", "SELECT to_realtime(min(ts)) AS ns FROM slice"))
    assert answers["first"] == [{"ns": first_ns}]
