"""Units, lists and names as people type them, and as a terminal may be shown them."""

import re

import pytest
from harness import PROGRAMS, record, report, spans, swimlane

JOB = PROGRAMS / "processes"


def test_times_that_mean_the_same_select_the_same():
    record("sim:lanes=1,tasks=100,task_ns=10000", "--duration", "1h", "--stall", "1m30s")
    whole = spans("a.swl")
    part = spans("a.swl", "--to", "200000ns")
    assert 0 < len(part) < len(whole)
    for time in "200us", "200µs", "200 μs", "0.2ms", "0.1ms100us", "200,000 ns", "0.0002":
        assert spans("a.swl", "--to", time) == part
    assert spans("a.swl", "--to", "5m") == whole


@pytest.mark.parametrize("size", ["64K", "64KiB", "64kb", "64.0 KiB", "0.0625M", "0x10000"])
def test_sizes_that_mean_the_same_make_the_same_ring(size):
    record(f"shm:region,lanes=3,ring={size}", "--keep", "1GB", "--", JOB, "lists", "core")
    with open("region", "rb") as region:
        assert int.from_bytes(region.read(32)[28:], "little") == 65536


def test_times_in_a_report_can_be_typed_back():
    record("sim:lanes=2,tasks=100", "--keep", "1.5M")
    printed = set(re.findall(r"\d[\d.]* [num]?s\b", swimlane("summary", "a.swl").stdout))
    assert len(printed) > 2
    for time in printed:
        swimlane("summary", "a.swl", "--to", time)


@pytest.mark.parametrize(
    "option, text",
    [
        ("--duration", "1m30"),
        ("--duration", "1,5s"),
        ("--keep", "1.5"),
        ("--keep", "1Gbit"),
        ("--keep", "20000000T"),
    ],
)
def test_what_could_be_misread_is_refused(option, text):
    assert text in record("sim", option, text, status=2).stderr


def test_lanes_take_lists_and_ranges():
    record("sim:lanes=7,tasks=2")
    assert {row["lane"] for row in spans("a.swl", "--lane", "0-2,5")} == set("0125")
    assert {row["lane"] for row in spans("a.swl", "--lane", "6, 3 - 4", "--lane", "4")} == set(
        "346"
    )
    for wrong in "2-0", "1,", "", "1-", "0-16384", "1 2":
        assert "0-2,5" in swimlane("summary", "a.swl", "--lane", wrong, status=2).stderr


def test_categories_may_have_spaces_between_them():
    said = record(
        "host",
        "--categories",
        "a, b c ,",
        "--",
        JOB,
        "names",
        "job",
        "a",
        "one",
        "b c",
        "two",
        "b",
        "three",
    ).stderr
    assert {row["name"] for row in spans("a.swl")} == {"one", "two"} and "spelling" not in said


def test_names_cannot_reorder_the_terminals_line():
    name = "a\u202eb\u2066c\u2028d\u200f"
    record("host", "--", JOB, "names", "x\u202ey", "test", name)
    shown = "".join(swimlane(command, "a.swl").stdout for command in ("summary", "status", "info"))
    assert r"a\u202eb\u2066c\u2028d\u200f" in shown and r"x\u202ey" in shown
    assert not set(shown) & set("\u202e\u2066\u2028\u200f")
    assert report("summary", "a.swl")["names"][0]["name"] == name


@pytest.mark.parametrize(
    "name, kept",
    [
        ("x" + "я" * 40, "x" + "я" * 29),
        ("xx" + "核" * 30, "xx" + "核" * 19),
        ("x" + "🏊" * 20, "x" + "🏊" * 14),
        ("я" * 31, "я" * 30),
    ],
)
def test_long_lane_name_is_cut_between_characters(name, kept):
    record("shm:region,lanes=3,ring=4K", "--", JOB, "lists", name)
    assert report("info", "a.swl")["devices"][0]["lanes"][0]["name"] == kept


def test_thread_name_is_cut_between_characters():
    record("host", "--", JOB, "names", "я" * 10, "test", "span")
    assert re.fullmatch(r"я{7} \d+", report("info", "a.swl")["devices"][0]["lanes"][0]["name"])
