"""What a release stored, and what its firmware left in memory, reads the same in every later one."""

import json
import lzma
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import reader
import test_gpu_slots
from black_box import assert_newest, whole_tasks
from harness import ROOT, named, record, report, spans, swimlane, validate
from script import stamps

sys.path.append(str(ROOT / "tests" / "bench"))
from scenario import Rank, save  # noqa: E402

GOLDEN = ROOT / "tests/golden"
NEWER = GOLDEN / "release-1.1"  # what that release added to version 1 of the formats
CAPTURES = [(path.parent, path.name.split(".")[0]) for path in sorted(GOLDEN.glob("v1/*.json*"))]


def fetch(folder, name):
    for path in folder.glob(f"{name}.*"):
        data = path.read_bytes()
        Path(path.name.removesuffix(".xz")).write_bytes(lzma.decompress(data) if path.suffix == ".xz" else data)


def holds(whole, stored):
    """A later release may add keys."""
    if isinstance(stored, dict):
        return all(key in whole and holds(whole[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(whole) == len(stored) and all(map(holds, whole, stored))
    return whole == stored


@pytest.mark.parametrize("folder, name", CAPTURES, ids=lambda value: getattr(value, "name", value))
def test_capture_opens_whole(folder, name):
    fetch(folder, name)
    assert holds(json.loads(swimlane("export", f"{name}.swl", "-f", "json", "-o", "-").stdout),
                 json.loads(Path(f"{name}.json").read_text()))
    rows = spans(f"{name}.swl")
    assert rows == spans(f"{name}.json")
    assert {(int(row["device"]), int(row["epoch"]), int(row["lane"]), row["name"],
             int(row["task"]) if row["task"] else None, int(row["begin_ticks"]), int(row["end_ticks"]))
            for row in rows if row["state"] == "closed" and row["kind"] != "wait"} == {
        span for part in Path().glob("*.swl") for span in reader.closed_spans(part.read_bytes())} != set()
    swimlane("check", f"{name}.swl", status=3 if name == "lossy" else 0)


def drain(name):
    fetch(GOLDEN / "v1", name)
    record(f"shm:{name}.region", "--duration", "0.1")
    return spans("a.swl"), report("info", "a.swl")


def test_region_with_every_marker_drains():
    rows, info = drain("kinds")
    assert sorted((row["lane_name"], row["name"], int(row["task"]), row["state"], row["args"]) for row in rows) == [
        ("first", "dma", 1, "closed", ""), ("first", "dma", 2, "closed", ""),
        ("first", "matmul", 2**64 - 1, "closed", ""), ("second", "layer", 7, "closed", ""),
        ("second", "matmul", 2**53 + 1, "closed", f'{{"pc":4096,"flops":{2**63 - 1}}}'),
        ("second", "stuck", 8, "open", "")]
    assert (info["markers"]["kept"], info["devices"][0]["clock"]["declared_hz"]) == (17, 10**9)
    image = (GOLDEN / "v1/kinds.region").read_bytes()
    for row in rows:
        stamp = struct.pack("<IQ", int(row["begin_ticks"]) % 2**32, int(row["task"]))
        assert stamp in image and int(row["begin_ticks"]) >> 32 == 145


def test_region_that_is_dropping_tells_its_loss_and_the_span_that_hangs():
    rows, info = drain("dropping")
    assert [(int(row["task"]), row["state"]) for row in rows] == [
        *((task, "closed") for task in range(14)), (1000, "open")]
    assert (info["markers"]["emitted"], info["markers"]["kept"], info["markers"]["exact"]) == (2001, 28, True)


def newer(name):
    Path(name).write_bytes(lzma.decompress((NEWER / f"{name}.xz").read_bytes()))
    return name


@pytest.mark.parametrize("name, words, status", [
    ("bundles", ["block"], 0), ("shared", ["shares"], 0), ("lost_end", ["lost_end"], 3),
    ("evicted", ["evicted", "frozen"], 0), ("lapped", ["lapped", "attempt", "agent"], 3),
    ("handover", ["handover"], 0), ("tied", ["tied"], 3), ("window", ["trigger"], 0),
    ("leaves", [], 0), ("gpu", ["gpu"], 3)])
def test_newer_capture_opens_whole(name, words, status):
    capture, stored = newer(f"{name}.swl"), Path(newer(f"{name}.json")).read_text()
    assert all(f'"{word}"' in stored for word in words)
    assert holds(json.loads(swimlane("export", capture, "-f", "json", "-o", "-").stdout), json.loads(stored))
    validate(json.loads(stored), "capture")
    assert spans(capture) == spans(f"{name}.json")
    swimlane("check", capture, status=status)


def test_bundles_and_a_deflated_checkpoint():
    data = Path(newer("bundles.swl")).read_bytes()
    assert {struct.pack("<IHH", reader.SYNC, *header) in data for header in [(16, 1), (4, 2)]} == {True}
    rows = spans("bundles.swl")
    assert sorted((int(row["lane"]), int(row["task"]), row["state"]) for row in rows) == [
        (lane, task, "closed") for lane in range(300) for task in range(2)]
    assert {(row["lane"], row["name"], int(row["task"]), int(row["begin_ticks"]), int(row["end_ticks"]))
            for row in rows} == {(str(lane), *rest) for _, _, lane, *rest in reader.closed_spans(data)}


def test_shared_span_and_a_key_that_a_new_launch_uses_again():
    assert sorted((row["name"], row["task"], row["state"], *stamps(row)) for row in spans(newer("shared.swl"))) == [
        ("left", "9", "closed", 6000, 7000), ("left", "9", "partial", 4000, None),
        ("message", "5", "closed", 1000, 3000)]


def test_loss_that_may_hide_an_end_is_doubted_in_any_window():
    for window in [], ["--from", "1.5ms"]:
        assert [row["state"] for row in named(spans(newer("lost_end.swl"), *window), "outer")] == ["uncertain"]


def test_leaf_with_a_marker_inside_is_uncertain():
    assert [(row["task"], row["state"], *stamps(row)) for row in spans(newer("leaves.swl"))] == [
        ("0", "closed", 100, 150), ("1", "uncertain", 250, 250), ("2", "closed", 300, 350)]


def test_window_around_a_trigger():
    assert [(row["task"], row["state"]) for row in spans(newer("window.swl"))] == [
        *((str(task), "closed") for task in range(10)), ("", "partial")]


@pytest.mark.parametrize("name, lanes, bits", [
    ("frozen.region", 2, 64), ("drained.region", 2, 64), ("far.core", 1, 32), ("evicted.swl", 2, 64)])
def test_overwriting_ring_keeps_the_tasks_before_the_crash(name, lanes, bits):
    """Of tests/programs/black_box.c, which crashed in task 1000."""
    for lane in range(lanes):
        assert_newest(whole_tasks(spans(newer(name)), lane, bits), 999)
    assert swimlane("status", name).stdout.count("task #1000") >= lanes


def test_overwriting_region_drains():
    record(f"shm:{newer('frozen.region')}", "--duration", "0.1")
    assert_newest(whole_tasks(spans("a.swl"), 1), 999)


def test_region_with_lanes_tied_to_a_core():
    """The figures are those that the scheduler of tests/firmware/threads.c counted itself."""
    shares = {share["holder"]["name"]: share
              for share in report("summary", newer("tied.region"))["preemption"]["shares"]}
    assert sum(shares[who]["turns"] for who in ("control", "filter", "logger", "idle")) == 201 + 1
    assert [shares[who]["on_core_ns"] for who in ("filter", "logger")] == pytest.approx(
        [48_394_000, 27_214_280], rel=0.01)


def test_gpu_slots_that_are_whole_have_dropped_and_have_wrapped():
    """Their blocks opened at tick 1,000,000. A program keeps its kernels when the library is renewed."""
    test_gpu_slots.record(lambda _: Path(newer("three_blocks.slots")).read_bytes(), blocks=3)
    assert [(row["lane_name"], row["name"], row["task"], *stamps(row)) for row in spans("a.swl", "--name", "[ab]")] == [
        ("SM 5", "a", "7", 10, 20), ("SM 6", "a", "", 10, 20), ("SM 6", "b", "", 30, 40),
        ("SM 7", "a", "2", 30, 40), ("SM 7", "a", "3", 50, 60)]
    info = report("info", "a.swl")["markers"]
    assert info["lost"] + info["evicted"] == 2 + 2


def two_ranks(factor=1.0):
    """On rank 1, the larger of two sizes takes `factor` times as long."""
    ranks = [Rank(rank) for rank in range(2)]
    for rank in ranks:
        lane, now = rank.lane("core 0"), 10**6
        for task in range(200):
            size = 1 + task % 2
            now = lane.span("gemm", now, now + size * 10**5 * (factor if rank.number and size == 2 else 1),
                            task, size=size)
    return save("run.json", *ranks)


def test_saved_summary_is_a_baseline_by_rank_and_by_argument():
    gate = ["--by", "size", "--fail-above", 5]
    swimlane("diff", newer("baseline.summary"), two_ranks(), *gate)
    worst = report("diff", "baseline.summary", two_ranks(1.08), *gate, status=4)["names"][0]
    assert (worst["name"], worst["by"], worst["rank"]) == ("gemm", "2", 1)
    assert worst["change_percent"] == pytest.approx(8, abs=0.5)


LAYOUTS = {
    "swl_region_options": "size 0 full 4",
    "swl_leaf": "task 0 began 8 ended 16 lane 24 cursor 32 tag 40",
    "swl_gpu_options": "size 0 name 8 pool_bytes 16 clock_period_ns 24",
    "swl_gpu_kernel": "size 0 name 8 names 16 blocks 24 groups 32 markers 36 buffer_bytes 40 flags 48",
    "swl_gpu_driver": "size 0 context 8 side_stream 16 hz 24 allocate 32 release 40 clear 48 copy 56 mark 64 "
                      "passed 72 ask_clock 80 close 88",
    "swl_gpu_memory": "bytes 0 device 8 host 16 event 24",
    "swl_gpu_shape": "runs 0 shift 4 groups 8 records 12",
    "swl_gpu_buffer": "slots 0 watch 8 shape 16 launch 32",
    "swl_gpu_mailbox": "ping 0 ticks 64 done 112"}
FIXED_SIZES = {"swl_leaf": 48, "swl_gpu_shape": 16, "swl_gpu_buffer": 64}


def test_structs_of_release_1_1_keep_their_layout_and_the_headers_their_version():
    major, minor, patch = re.fullmatch(r"swimlane (\d+)\.(\d+)\.(\d+)\n", swimlane("--version").stdout).groups()
    assert f" VERSION {major}.{minor}.{patch} " in (ROOT / "firmware/CMakeLists.txt").read_text()
    claims = [f"SWL_VERSION_NUMBER == 10000 * {major} + 100 * {minor} + {patch}",
              *(f"sizeof(struct {name}) == {size}" for name, size in FIXED_SIZES.items()),
              *(f"offsetof(struct {name}, {field}) == {offset}"
                for name, fields in LAYOUTS.items() for field, offset in re.findall(r"(\w+) (\d+)", fields))]
    folders = [f"-I{ROOT / folder}" for folder in ("shared", "firmware/include", "firmware/ports", "host/include")]
    subprocess.run(["cc", "-fsyntax-only", *folders, "-xc", "-"], text=True, check=True,
                   input='#include "swimlane_gpu.h"\n' + "".join(f"SWL_STATIC_ASSERT({claim});" for claim in claims))
