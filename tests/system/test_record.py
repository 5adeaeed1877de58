"""`record`: devices, jobs, and what it refuses."""

import os
import signal
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import (BUILD, PROGRAMS, named, record, recording, report, scripted, spans,
                     swimlane, wait_until)

SCRIPTED = PROGRAMS / "scripted_device"
FLOOD = "sim:lanes=2,tasks=200000,task_ns=0,gap_ns=0,ring=1024"


def tasks_of(capture="a.swl"):
    return [int(row["task"]) for row in spans(capture)]


def make_region(offset=0, tasks=5):
    subprocess.run([SCRIPTED, "format", "region", str(offset), "4096", "tasks", str(tasks), "finish"],
                   check=True)


def test_capture_says_which_clocks_stamped_it():
    record("sim", "-d", "sim:lanes=1,hz=1000000", "--rank", 0, "--label", "commit=a=b")
    info = report("info", "a.swl")
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    assert info["complete"] and info["rank"] == 0 and info["labels"] == {"commit": "a=b"}
    assert info["host"]["clock"]["kind"] == "host_monotonic_raw_ns"
    assert info["host"]["clock"]["instance"] == f"linux-boot-id:{boot_id}"
    assert [(device["clock"]["kind"], device["clock"]["declared_hz"]) for device in info["devices"]] == [
        ("device_syscnt_cycles", 50_000_000), ("device_syscnt_cycles", 1_000_000)]
    assert len({device["epochs"][0]["instance"] for device in info["devices"]}) == 2
    assert info["markers"]["emitted"] == info["markers"]["kept"] == 10_000


@pytest.mark.parametrize("publish", ["eager", "batched"])
def test_loss_is_counted_exactly_and_named(publish):
    warning = record(f"{FLOOD},publish={publish}").stderr
    markers = report("check", "a.swl", status=3)["markers"]
    assert markers["exact"] and markers["lost"] and markers["kept"] + markers["lost"] == 800_000
    assert ": lane " in warning and "--block" in warning
    assert Counter(row["state"] for row in spans("a.swl")) == {"closed": markers["kept"] // 2}


@pytest.mark.parametrize("publish", ["eager", "batched"])
def test_block_loses_nothing_and_draws_its_waits(publish):
    record(f"{FLOOD},publish={publish}", "--block")
    assert report("check", "a.swl")["markers"]["kept"] == 800_000
    assert any(row["kind"] == "wait" for row in spans("a.swl", "--to", "20ms"))
    assert report("summary", "a.swl")["combined"]["blocked_ns"] > 0


def test_capture_takes_under_three_bytes_a_marker():
    record("sim:lanes=1,tasks=100000,task_ns=10000,gap_ns=1000,hz=50000000", "--block")
    assert os.path.getsize("a.swl") < 3 * 200_000


def test_producer_may_start_long_before_or_after():
    make_region(offset=4096)
    record("shm:region,offset=4096")
    with recording("shm:late", to="b.swl") as runner:
        wait_until(Path("b.swl").exists)
        subprocess.run([SCRIPTED, "format", "late", "0", "4096", "tasks", "5", "finish"], check=True)
        assert runner.wait(60) == 0
    for capture in "a.swl", "b.swl":
        assert [(row["name"], row["task"]) for row in spans(capture)] == [
            ("task", str(task)) for task in range(5)]
        assert report("info", capture)["devices"][0]["clock"]["declared_hz"] == 10**9


def test_second_runner_is_refused():
    with recording("shm:region,lanes=1,ring=4096"):
        wait_until(Path("a.swl").exists)
        assert "another runner" in record("shm:region", to="b.swl", status=1).stderr
    assert not Path("b.swl").exists()


@pytest.mark.parametrize("spoil, words", [
    (lambda region: b"ELF!" + region[4:], 'found 45 4c 46 21'),
    (lambda region: region[:4] + struct.pack("<I", 99) + region[8:], "ABI version 99"),
    (lambda region: region[:8] + struct.pack("<I", 4) + region[12:], "needs features"),
    (lambda region: region[:24] + struct.pack("<I", 2**31) + region[28:], "beyond the limits"),
    (lambda region: region[:1000], "too short")])
def test_bad_region_is_refused_and_left_alone(spoil, words):
    make_region()
    spoiled = spoil(Path("region").read_bytes())
    Path("region").write_bytes(spoiled)
    assert words in record("shm:region", "--", "touch", "ran", status=1).stderr
    assert os.listdir() == ["region"] and Path("region").read_bytes() == spoiled


def test_wrong_offset_says_what_lies_there():
    make_region()
    assert "offset=" in record("shm:region,offset=16", status=1).stderr
    assert "the file has only" in swimlane("status", "-d", "shm:region,offset=1M", status=1).stderr


@pytest.mark.parametrize("arguments, words", [
    (["sim:lnes=2"], "lnes"), (["sim:ring=1000"], "power of two"), (["usb:1"], "no device"),
    (["shm:region,ofset=8"], "ofset"), (["shm:region,lanes=2"], "ring="),
    (["sim", "--keep", "much"], "--keep"), (["sim", "--label", "alone"], "KEY=VALUE"),
    (["sim", "--rank", "4", "--world-size", "4"], "world size")])
def test_wrong_usage_is_named(arguments, words):
    assert words in record(*arguments, status=2).stderr
    assert os.listdir() == []


def test_existing_capture_is_kept_unless_forced():
    Path("a.swl").write_text("mine")
    assert "--force" in record("sim", "--", "touch", "ran", status=1).stderr
    assert Path("a.swl").read_text() == "mine" and not Path("ran").exists()
    record("sim:tasks=1", "--force")
    swimlane("check", "a.swl")


def test_region_that_nobody_wrote_is_a_warning():
    assert "region" in record("shm:region,lanes=1,ring=4096", "--", "true").stderr
    assert report("info", "a.swl")["markers"]["emitted"] == 0


@pytest.mark.parametrize("job, status", [(["sh", "-c", "exit 7"], 7), (["./absent"], 127), (["."], 126),
                                         (["sh", "-c", "kill -SEGV $$"], 128 + signal.SIGSEGV)])
def test_exits_as_the_job_did(job, status):
    said = record("sim", "--", *job, status=status).stderr
    assert report("info", "a.swl")["job_status"] == status
    assert (job[0] in said) or status not in (126, 127)


def test_duration_ends_the_recording_and_not_the_job():
    record("sim", "--duration", "50ms", "--", "sh", "-c",
           f"until {BUILD}/swimlane check a.swl; do sleep 0.05; done; exit 5", status=5)
    assert report("info", "a.swl")["end_reason"] == "duration"


def test_job_keeps_its_descriptors_and_its_children_hold_nothing_up():
    read, write = os.pipe()
    with recording("sim", "--", "sh", "-c", f"echo hello > /dev/fd/{write}; exec 3<&0; cat <&3 &",
                   pass_fds=[write], stdin=subprocess.PIPE) as runner:
        assert runner.wait(60) == 0
    assert os.read(read, 100) == b"hello\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_finishes_the_capture_without_a_job(number):
    with recording("sim:tasks=1000000") as runner:
        wait_until(Path("a.swl").exists)
        runner.send_signal(number)
        assert runner.wait(60) == 0
    assert report("info", "a.swl")["end_reason"] == "signal"


def test_signal_reaches_the_job_once_and_recording_outlasts_it():
    job = "trap 'echo heard' TERM; echo ready; until [ -e stop ]; do sleep 0.02; done; exit 3"
    with recording("sim", "--", "sh", "-c", job, stdout=subprocess.PIPE) as runner:
        runner.stdout.readline()
        runner.terminate()
        assert runner.stdout.readline() == "heard\n"
        Path("stop").touch()
        assert runner.wait(60) == 3 and runner.stdout.read() == ""
    assert report("info", "a.swl")["end_reason"] == "job"


def test_categories_are_switched_off_at_the_source():
    said = record("shm:region,lanes=1,ring=64K", "--categories", "memory,memroy", "--",
                  BUILD / "examples/hosted_device").stderr
    assert "memroy" in said and spans("a.swl") == []
    assert report("info", "a.swl")["markers"]["emitted"] == 100


def test_job_without_the_runner_does_nothing():
    for example in "hosted_device", "host_spans":
        subprocess.run([BUILD / "examples" / example], check=True)
    assert os.listdir() == []


def test_next_runner_goes_on_where_the_last_stopped():
    with scripted("format region 0 65536", "tasks 100", "hang", "read", "tasks 50", "finish") as go_on:
        record("shm:region", "--duration", "50ms")
        go_on()
        record("shm:region", to="b.swl")
    assert tasks_of() == list(range(101))
    assert sorted(tasks_of("b.swl")) == list(range(100, 151))
    assert [row["depth"] for row in named(spans("b.swl"), "task")].count("1") == 50


@pytest.mark.parametrize("formatter", ["firmware", "runner"])
def test_optional_feature_bit_is_no_other_layout(formatter):
    device = [PROGRAMS / "scripted_device", "format", "region", "0", "4096", "tasks", "3", "finish"]
    subprocess.run(device, check=True)
    with open("region", "r+b") as region:
        region.seek(12)
        region.write(b"\x80")
    if formatter == "firmware":
        subprocess.run(device, check=True)
    record("shm:region" + ",lanes=1,ring=4K,tables=1,names=4K" * (formatter == "runner"))
    assert len(spans("a.swl")) == (6 if formatter == "firmware" else 3)


def test_blocking_without_a_declared_rate_is_warned_of():
    assert "declares no rate" in record("sim:tasks=1,hz=0", "--block").stderr


def test_job_alone_has_its_own_spans_recorded():
    swimlane("record", "-o", "a.swl", "--", BUILD / "examples/host_spans")
    record("host", "--", BUILD / "examples/host_spans", to="b.swl")
    assert sorted(row["name"] for row in spans("a.swl")) == sorted(row["name"] for row in spans("b.swl")) != []
    assert "-d sim" in swimlane("record", "-o", "c.swl", status=2).stderr
