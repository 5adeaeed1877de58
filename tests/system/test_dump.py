"""Raw dumps and ELF cores as inputs."""

import random
import struct
import subprocess
from pathlib import Path

import pytest
from black_box import TICK, assert_newest, firmware, whole_tasks
from harness import ROOT, SWIMLANE, named, record, report, spans, swimlane

NOISE = random.Random(1).randbytes(300_001)


def region(*words, **options):
    Path("ram").unlink(missing_ok=True)
    firmware(*words, **options)
    return Path("ram").read_bytes()


def dump(*parts):
    Path("dump").write_bytes(b"".join(parts))
    return "dump"


def core(*segments):
    """A 32-bit ELF core of (address, bytes)."""
    offset, table = 52 + 32 * len(segments), b""
    for address, data in segments:
        table += struct.pack("<8I", 1, offset, 0, address, len(data), len(data), 6, 0)
        offset += len(data) + 3
    header = b"\x7fELF\1\1\1" + struct.pack(
        "<9x2H5I6H", 4, 40, 1, 0, 52, 0, 0, 52, 32, len(segments), 0, 0, 0
    )
    return dump(header, table, *(data + b"pad" for _, data in segments))


def test_every_reader_takes_a_dump_and_leaves_it_alone():
    memory = region("overwrite")
    first = spans(dump(memory))
    assert_newest(whole_tasks(first), 9_999)
    for command in "info", "check", "summary", "status":
        report(command, "dump")
    report("diff", "dump", "dump", status=None)
    assert spans("dump") == first and Path("dump").read_bytes() == memory
    assert "in task #10000" in swimlane("status", "dump").stdout
    assert [row["depth"] for row in named(first, "(begin not seen)")] == ["0"]


@pytest.mark.parametrize("ending", ["close", "crash"])
def test_what_a_runner_has_drained_is_still_in_the_dump(ending):
    firmware(ending, tasks=20)
    record("shm:ram", "--duration", "10ms")
    again = record("shm:ram", "--force", "--duration", "10ms").stderr
    assert "recorded 0 markers" in again and "name that file to a reader" in again
    assert whole_tasks(spans("ram")) == list(range(20))


@pytest.mark.parametrize("lead", [0, 1, 131_072 - 2, 131_072 - 30])
def test_regions_are_found_among_stray_magic_words(lead):
    one, other = region("overwrite"), region("overwrite", tasks=500)
    strays = (
        b"SWLN" * 99 + b"SWLN\1\0\0\0" + NOISE[:99] + one[:64] + NOISE[:999] + one[:64] + bytes(999)
    )
    rows = spans(dump(NOISE[:lead], one, strays, other, NOISE, one[:64]))
    assert_newest(whole_tasks([row for row in rows if row["device"] == "0"]), 9_999)
    assert_newest(whole_tasks([row for row in rows if row["device"] == "1"]), 499)
    assert len(report("info", "dump")["devices"]) == 2
    swimlane("check", "dump")


def test_region_may_span_a_cores_segments_and_counts_once_despite_aliases():
    memory = region("overwrite")
    core(
        (0x1000, NOISE),
        (0x20000000, memory[:6000]),
        (0x20000000 + 6000, memory[6000:]),
        (0x20400000, memory),
    )
    assert [device["name"] for device in report("info", "dump")["devices"]] == [
        "the region at 0x20000000"
    ]
    assert_newest(whole_tasks(spans("dump")), 9_999)


@pytest.mark.parametrize("bits, tasks", [(16, 3_000), (24, 10_000), (32, 71_550), (24, 20)])
def test_narrow_counter_is_unwrapped_on_a_stated_assumption(bits, tasks):
    dump(region("overwrite", bits=bits, tasks=tasks, lanes=2, ring=16384))
    rows = spans("dump")
    begins = {
        (row["lane"], int(row["task"])): int(row["begin_ns"])
        for row in named(rows, "task")
        if row["task"]
    }
    assert_newest(whole_tasks(rows, 1, bits), tasks - 1, least=20)
    assert len({ns - 6 * TICK * task - int(lane) for (lane, task), ns in begins.items()}) == 1
    assert "assume" in swimlane("summary", "dump").stderr


def test_cut_dump_gives_what_is_whole_and_says_so():
    memory = region("overwrite", lanes=2)
    whole = whole_tasks(spans(dump(memory)), 1)
    for cut in 1, 2000, 4096:
        rows = spans(dump(memory[:-cut]))
        assert_newest(whole_tasks(rows), 9_999)
        assert set(whole_tasks(rows, 1)) < set(whole) and bool(whole_tasks(rows, 1)) == (cut < 4096)
        checked = swimlane("check", "dump", status=3)
        assert "is cut" in checked.stdout + checked.stderr
    assert "cut off" in swimlane("info", dump(memory[:300]), status=1).stderr


@pytest.mark.parametrize(
    "filler", [bytes(1000), b"\xff" * 1000, NOISE[:1000]], ids=["zeros", "ones", "noise"]
)
def test_overwritten_parts_cost_only_themselves(filler):
    memory = region("overwrite", lanes=2)
    status_at = struct.unpack_from("<I", memory, 48)[0] + 3 * 64
    for at, count in (len(memory) - 3072, 1000), (status_at, 64):
        rows = spans(dump(memory[:at], filler[:count], memory[at + count :]))
        assert_newest(whole_tasks(rows), 9_999)
        assert bool(whole_tasks(rows, 1)) == (count == 1000)
        swimlane("check", "dump", status=3)


def test_file_without_a_region_is_refused_with_the_cause():
    memory = region("overwrite")
    assert "not a capture" in swimlane("info", dump(NOISE), status=1).stderr
    assert (
        "corrupt header"
        in swimlane("info", dump(memory[:28], b"oops", memory[32:]), status=1).stderr
    )
    assert "holds no Swimlane region" in swimlane("info", core((0, NOISE)), status=1).stderr
    assert "needs no recording" in record("shm:dump", status=1).stderr
    assert "is a program" in swimlane("info", SWIMLANE, status=1).stderr


def test_demo_names_the_task_that_faulted(tmp_path):
    said = subprocess.run(
        ["firmware/crash/run.sh", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
        text=True,
        timeout=300,
    ).stdout
    assert "Frozen:" in said and "in filter #1000000" in said
    tasks = sorted(
        int(row["task"]) for row in named(spans("crash.core"), "filter") if row["state"] == "closed"
    )
    assert_newest(tasks, 999_999, least=400)


@pytest.mark.parametrize("keys", [",offset=84", ",lanes=1,ring=4096"])
def test_recording_never_writes_to_a_core(keys):
    before = Path(core((0x20000000, region("close", tasks=20)))).read_bytes()
    assert "needs no recording" in record("shm:dump" + keys, "--duration", "1ms", status=1).stderr
    assert Path("dump").read_bytes() == before


def test_keyed_span_whose_begin_is_overwritten_is_not_blamed_on_another_lane():
    cut = 0
    for tasks in range(500, 512):
        dump(region("overwrite", tasks=tasks))
        cut += any(row["state"] == "partial" for row in named(spans("dump"), "copy"))
        assert "swl_begin_shared" not in swimlane("summary", "dump").stderr
    assert cut


def test_reset_is_told_and_the_task_that_it_cut_is_found():
    assert "reset" not in swimlane("status", dump(region("overwrite", tasks=50))).stderr
    firmware("overwrite", "close", tasks=5)
    assert "has been through a reset" in swimlane("status", "ram").stderr
    assert ("0", "50") in [
        (row["epoch"], row["task"])
        for row in named(spans("ram"), "task")
        if row["state"] == "partial"
    ]


def test_recording_a_dead_narrow_counter_points_to_the_dump_which_still_reads():
    firmware("overwrite", "freeze", bits=32)
    assert "read a dump of the memory" in record("shm:ram", "--duration", "10ms").stderr
    assert_newest(whole_tasks(spans("ram"), bits=32), 9_999)
