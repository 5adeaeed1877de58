"""Thousands of lanes: bundles, and --keep."""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from harness import PROGRAMS, record, recording, report, spans, swimlane, wait_until

LANES, TASKS = 1024, 4
BUNDLE = 16


def chunks(data):
    """Yields each chunk's offset, type and length."""
    at = 16
    while at < len(data):
        kind, length = struct.unpack_from("<4xH2xI", data, at)
        yield at, kind, length
        at += 32 + length


def tasks(*arguments):
    return sorted(
        (int(row["lane"]), int(row["task"]), row["state"])
        for row in spans(*arguments)
        if row["kind"] != "wait"
    )


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    """Each lane has a marker or two in each of several flushes."""
    path = tmp_path_factory.mktemp("sparse") / "a.swl"
    record(f"sim:lanes={LANES},tasks={TASKS},task_ns=400000000,ring=1024", to=path)
    return path


def test_sparse_lanes_take_under_twenty_bytes_a_marker(sparse):
    assert sparse.stat().st_size < 20 * 2 * LANES * TASKS
    assert tasks(sparse) == [
        (lane, task, "closed") for lane in range(LANES) for task in range(TASKS)
    ]
    assert report("check", sparse)["markers"]["kept"] == 2 * LANES * TASKS


def test_bundles_read_as_their_chunks_do_in_the_json_form(sparse):
    swimlane("export", sparse, "-o", "a.json", "-f", "json")
    for window in [], ["--from", "0.5s", "--to", "0.9s", "--lane", "700-703"]:
        assert spans(sparse, *window) == spans("a.json", *window) != []
    lanes = [report("status", capture, "--all")["lanes"] for capture in (sparse, "a.json")]
    for lane in lanes[0] + lanes[1]:
        lane.pop("path", None)
    assert lanes[0] == lanes[1] and len(lanes[0]) == LANES


def test_damage_costs_one_bundle_and_a_cut_only_the_rest(sparse):
    data = bytearray(sparse.read_bytes())
    at, _, length = [chunk for chunk in chunks(data) if chunk[1] == BUNDLE][-6]
    Path("cut.swl").write_bytes(data[: at + 40])
    assert "final chunk" in swimlane("check", "cut.swl", status=3).stderr
    assert LANES < len(spans("cut.swl"))
    data[at + 32 + length // 2] ^= 1
    Path("a.swl").write_bytes(data)
    assert "1 chunk is missing" in swimlane("check", "a.swl", status=3).stderr
    assert len([row for row in tasks("a.swl") if row[2] == "closed"]) >= LANES * TASKS - 2 * 256


def test_lanes_that_wake_at_random_among_many_lose_nothing():
    done = record(
        "shm:region,lanes=600,ring=1K", "--block", "--", PROGRAMS / "many_lanes", 600, 20, 5, 10
    )
    rows = spans("a.swl")
    assert 2 * len(rows) - len({row["lane"] for row in rows}) == int(done.stdout) > 1000
    assert report("check", "a.swl")["markers"]["kept"] == int(done.stdout)


def test_few_lanes_are_not_bundled():
    record("sim:lanes=256,tasks=2,ring=1024")
    assert BUNDLE not in [kind for _, kind, _ in chunks(Path("a.swl").read_bytes())]


def disk_bytes():
    return sum(part.stat().st_size for part in Path().glob("a*.swl"))


def test_keep_holds_on_many_lanes():
    said = record(
        f"sim:lanes={LANES},tasks=200,task_ns=0,ring=1024", "--keep", "256K", "--block"
    ).stderr
    markers = report("check", "a.swl")["markers"]
    assert disk_bytes() <= 256 << 10 and "warning" not in said
    assert markers["evicted"] and markers["kept"] > 2 * LANES and markers["emitted"] == 400 * LANES


def test_keep_that_cannot_hold_is_refused_with_one_that_does():
    device = "sim:lanes=4096,tasks=100,task_ns=0,ring=1024"
    said = record(device, "--keep", "64K", "--", "touch", "ran", status=1).stderr
    assert os.listdir() == []
    advised = int(re.search(r"--keep (\d+)K", said)[1])
    assert "warning" not in record(device, "--keep", f"{advised}K", "--block").stderr
    assert disk_bytes() <= advised << 10 and report("check", "a.swl")["markers"]["evicted"]


def test_keep_that_metadata_outgrows_is_warned_of_with_one_that_holds():
    def said(keep):
        job = ["--", PROGRAMS / "scripted_device", "job", "ready", "tasks", "200000", "finish"]
        labels = [word for number in range(30) for word in ("--label", f"{number}={'x' * 1000}")]
        return record(
            "shm:region,lanes=1,ring=1M", "--force", "--block", "--keep", keep, *labels, *job
        ).stderr

    advised = int(re.search(r"--keep (\d+)K", said("64K"))[1])
    assert "outgrow" not in said(f"{advised}K") and disk_bytes() <= advised << 10


@pytest.mark.parametrize("moment", ["linked", "started"])
def test_folder_reads_at_each_moment_of_a_turn(moment):
    record("sim:lanes=1,tasks=40000,task_ns=0", "--keep", "64K", "--block")
    before = report("check", ".")
    number = max(int(part.suffixes[0][1:]) for part in Path().glob("a.0*.swl")) + 1
    if moment == "linked":
        os.link("a.swl", f"a.{number:06}.swl")
    else:
        shutil.copy("a.swl", "a.swl.new")
    assert report("check", ".") == before and not swimlane("status", ".").stderr


def test_status_on_a_rotating_folder_warns_of_nothing_false():
    with recording("sim:lanes=2,tasks=1000000000,task_ns=1000", "--keep", "64K", "--block"):
        wait_until(lambda: list(Path().glob("a.0*.swl")))
        said = {line for _ in range(100) for line in swimlane("status", ".").stderr.splitlines()}
    assert not [line for line in said if re.search("same capture|are missing|damaged|cannot", line)]
