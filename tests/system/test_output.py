"""Success means that the capture is there, and `record` ends with what `check` would say."""

import os
import re
import struct
import subprocess
from pathlib import Path

import pytest
from harness import (
    BUILD,
    PROGRAMS,
    SWIMLANE,
    open_spans,
    record,
    recording,
    report,
    running,
    scripted,
    spans,
    swimlane,
    wait_until,
)

HUNG = "sim:lanes=1,tasks=5,hang_at=3"


def warnings(said):
    return [line for line in said.splitlines() if line.startswith("swimlane: warning: ")]


def scribble(offset, data):
    with open("region", "r+b") as region:
        region.seek(offset)
        region.write(data)


def places():
    """Of the one lane's status line and ring."""
    slot, _, _, _, tables, _, _, device, _, _, rings = struct.unpack_from(
        "<11I", Path("region").read_bytes(), 20
    )
    return device + (1 + tables) * slot, rings


@pytest.mark.parametrize("keep", [[], ["--keep", "64K"]])
def test_live_capture_is_not_replaced(keep):
    record("sim:tasks=1", to="other.swl")
    with recording(HUNG, "--force", *keep) as first:
        wait_until(lambda: open_spans("a.swl"))
        said = record("sim", "--force", *keep, "--", "touch", "ran", status=1).stderr
        assert "another runner" in said and "%p" in said and not Path("ran").exists()
        assert (
            "a runner"
            in swimlane(
                "export", "other.swl", "-f", "csv", "-o", "a.swl", "--force", status=1
            ).stderr
        )
        record("sim:tasks=1", "--force", to="a.%p.swl")
        first.terminate()
        assert first.wait(60) == 0
    assert len(spans("a.swl")) == 4


def test_of_ranks_that_start_at_once_on_one_name_one_records():
    Path("a.swl").write_text("old")
    job = ["--", "sh", "-c", "echo started; read line"]
    ranks = [
        subprocess.Popen(
            [
                SWIMLANE,
                "record",
                "-d",
                "sim:tasks=1",
                "-o",
                "a.swl",
                "--force",
                "--rank",
                str(rank),
                *job,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in range(6)
    ]
    started = [rank for rank, runner in enumerate(ranks) if runner.stdout.readline()]
    for runner in ranks:
        runner.communicate("\n" if runner.poll() is None else None)
    assert [rank for rank, runner in enumerate(ranks) if runner.returncode == 0] == started
    assert started == [report("info", "a.swl")["rank"]]


@pytest.mark.parametrize(
    "ruin, words",
    [
        ("rm a.swl", "deleted"),
        (": > a.swl", "truncated"),
        ("echo x > b; mv b a.swl", "replaced"),
        ("echo x >> a.swl", "written to"),
    ],
)
@pytest.mark.parametrize("keep", [[], ["--keep", "64K"]])
def test_capture_that_is_lost_under_the_runner_is_a_failure(ruin, words, keep):
    said = record("sim:tasks=100", *keep, "--", "sh", "-c", ruin, status=125).stderr
    assert words in said and "recorded 8" not in said and "can be read" not in said


def test_capture_that_is_moved_is_followed():
    said = record("sim:lanes=1,tasks=0", "--", "mv", "a.swl", "b.swl").stderr
    assert f"{Path('b.swl').resolve()} holds" in said and report("info", "b.swl")["complete"]


def test_file_system_without_locks_works_and_still_refuses_a_second_runner():
    def unlocked(device, capture, *more):
        return [PROGRAMS / "no_locks", SWIMLANE, "record", "-d", device, "-o", capture, *more]

    with (
        scripted("format region 0 4096", "tasks 3", "hang", "read"),
        running(*unlocked("shm:region", "a.swl")) as first,
    ):
        wait_until(lambda: open_spans("a.swl"))
        for second in unlocked("shm:region", "b.swl"), unlocked("sim", "a.swl", "--force"):
            done = subprocess.run(second, capture_output=True, text=True, timeout=60)
            assert done.returncode == 1 and "another runner" in done.stderr
        first.terminate()
        assert first.wait(60) == 0
    assert len(spans("a.swl")) == 4
    subprocess.run(unlocked("sim:tasks=1", "a.swl", "--force"), check=True)


@pytest.mark.parametrize(
    "device",
    [
        "sim:lanes=2,tasks=20000,task_ns=0,ring=1024",
        "sim:lanes=1,tasks=300,halve_at=150",
        "sim:lanes=1,tasks=3,hang_at=2,publish=batched",
        "sim:lanes=1,tasks=3,bits=16,hz=1000000000,task_ns=20000000,sync=passive",
    ],
)
def test_record_ends_with_the_findings_of_check(device):
    said = record(device, "--duration", "300ms").stderr
    assert warnings(said) == warnings(swimlane("check", "a.swl", status=None).stderr)


@pytest.mark.parametrize(
    "ruin",
    [
        lambda status, ring: (ring + 1024, b"\xa5" * 64),
        lambda status, ring: (status, b"\xa5" * 64),
        lambda status, ring: (status + 8, b"\xa4" * 8),
        lambda status, ring: (status + 32, b"\x39\x30\0\0"),
        lambda status, ring: (status, bytes(64)),
    ],
    ids=["ring", "status line", "context", "count of loss", "zeroed status line"],
)
def test_scribble_is_warned_of_and_totals_are_lower_bounds(ruin):
    subprocess.run(
        [PROGRAMS / "scripted_device", "format", "region", "0", "8192", "tasks", "200", "hang"],
        check=True,
    )
    scribble(*ruin(*places()))
    said = record("shm:region", "--duration", "100ms").stderr
    assert "lost at least" in said and "overwritten" in said
    assert warnings(said) == warnings(swimlane("check", "a.swl", status=3).stderr)
    assert not report("check", "a.swl", status=3)["markers"]["exact"]


def test_wipe_under_an_open_lane_makes_totals_lower_bounds():
    steps = [PROGRAMS / "scripted_device", "format", "region", "0", "4096", "tasks", "9"]
    subprocess.run([*steps, "hang"], check=True)
    with recording("shm:region", stderr=subprocess.PIPE) as runner:
        wait_until(lambda: open_spans("a.swl"))
        scribble(0, bytes(12288))
        subprocess.run([*steps, "finish"], check=True)
        said = runner.communicate(timeout=60)[1]
    assert "lost at least" in said and "wiped" in said
    assert not report("check", "a.swl", status=3)["markers"]["exact"]


def test_scribble_is_warned_of_where_the_capture_goes_down_a_pipe():
    subprocess.run(
        [PROGRAMS / "scripted_device", "format", "region", "0", "8192", "tasks", "200", "finish"],
        check=True,
    )
    scribble(places()[1] + 1024, b"\xa5" * 64)
    said = record("shm:region", to="-", errors="replace").stderr
    assert "lost at least" in said and "overwritten" in said


@pytest.mark.parametrize("killed", [True, False])
@pytest.mark.parametrize("rest", [["tasks 5", "finish"], []], ids=["working", "hung"])
def test_second_runner_says_that_it_joined_late(killed, rest):
    with scripted("format region 0 65536", "tasks 100", "hang", "read", *rest, "read") as go_on:
        with recording("shm:region") as first:
            wait_until(lambda: open_spans("a.swl"))
            first.kill() if killed else first.terminate()
        go_on()
        assert "joined late" in record("shm:region", "--duration", "100ms", to="b.swl").stderr
    assert report("check", "b.swl", status=3 * killed)["markers"]["exact"] != killed


def test_runner_of_the_next_job_on_a_region_has_not_joined_late():
    job = ["--", PROGRAMS / "scripted_device", "job", "tasks", "5", "hang"]
    with recording("shm:region,lanes=1,ring=4096", *job, "read", stdin=subprocess.PIPE) as first:
        wait_until(lambda: open_spans("a.swl"))
        first.kill()
    assert "late" not in record("shm:region,lanes=1,ring=4096", *job, to="b.swl").stderr
    assert report("check", "b.swl")["markers"]["exact"]


def in_namespaces(kinds, script):
    if subprocess.run(["unshare", kinds, "true"], capture_output=True).returncode:
        pytest.skip("user namespaces are not allowed here")
    return subprocess.run(
        ["unshare", kinds, "sh", "-c", script],
        capture_output=True,
        text=True,
        timeout=60,
        env={**os.environ, "PATH": f"{Path(SWIMLANE).parent}:{PROGRAMS}:{os.environ['PATH']}"},
    )


SMALL_SHM = "mkdir shm; mount -t tmpfs -o size=2M none shm; "
FILL = "cat /dev/zero > shm/filler 2> /dev/null; "
JOB = "scripted_device job tasks 30000 finish say finished"


@pytest.mark.parametrize(
    "before, device",
    [
        ("", "shm:shm/r,lanes=1,ring=4M"),
        (FILL, "shm:shm/r,lanes=1,ring=1M"),
        ("truncate -s 8M shm/r; " + FILL, "shm:shm/r,lanes=1,ring=1M"),
        ("scripted_device format r 0 1048576; cp --sparse=always r shm/r; " + FILL, "shm:shm/r"),
    ],
    ids=["too small", "full", "sparse file", "sparse region"],
)
def test_full_shared_memory_is_found_before_the_job_starts(before, device):
    done = in_namespaces(
        "-rm", f"{SMALL_SHM}{before}swimlane record -d {device} -o a.swl -- touch ran"
    )
    assert done.returncode == 1 and "no space" in done.stderr and not Path("ran").exists()


@pytest.mark.parametrize("advice", ["mount -o remount,size=16M shm; ring=4M", "ring=256K"])
def test_room_or_a_smaller_ring_is_enough_even_if_the_job_fills_the_rest(advice):
    done = in_namespaces(
        "-rm",
        f"{SMALL_SHM}{advice}; swimlane record -d shm:shm/r,lanes=1,ring=$ring --block -o a.swl"
        f" -- sh -c '{FILL}{JOB.replace('job', 'job ready')}'",
    )
    assert done.returncode == 0 and done.stdout == "finished\n", done.stderr
    assert report("check", "a.swl")["markers"]["kept"] == 60_000


def test_job_in_another_ipc_namespace_is_warned_of():
    job = BUILD / "examples/host_spans"
    said = in_namespaces("-r", f"swimlane record -o a.swl -- unshare -i {job}").stderr
    assert "IPC namespace" in said and spans("a.swl") == []
    said = in_namespaces("-ri", f"swimlane record -o b.swl -- {job}").stderr
    assert "IPC namespace" not in said and spans("b.swl")


def test_loss_goes_with_each_remedy_that_record_names():
    def lost(ring, *more, capture):
        device = ["format", capture + ".region", "0", str(ring)]
        subprocess.run([PROGRAMS / "scripted_device", *device], check=True)
        said = record(
            f"shm:{capture}.region",
            *more,
            "--",
            PROGRAMS / "scripted_device",
            "job",
            "ready",
            "tasks",
            "40000",
            "finish",
            to=capture,
        ).stderr
        return said, report("info", capture)["markers"]["lost"]

    said, count = lost(512, capture="a.swl")
    assert count and all(remedy in said for remedy in ["larger ring", "--categories", "--block"])
    assert (
        lost(2 << 20, capture="b.swl")[1]
        == lost(512, "--categories", "other", capture="c.swl")[1]
        == 0
    )
    assert lost(32768, "--block", capture="d.swl")[1] == 0


def test_loss_under_block_is_not_told_to_block():
    subprocess.run(
        [PROGRAMS / "scripted_device", "format", "region", "0", "4096", "tasks", "900", "finish"],
        check=True,
    )
    said = record("shm:region", "--block").stderr
    assert "start the runner before the device" in said and "with --block" not in said
    record(
        "shm:early,lanes=1,ring=4096",
        "--block",
        "--",
        PROGRAMS / "scripted_device",
        "job",
        "ready",
        "tasks",
        "900",
        "finish",
        to="b.swl",
    )
    assert report("check", "b.swl")["markers"]["kept"] == 1800


def test_undrained_markers_in_another_layout_are_drained_first():
    subprocess.run(
        [PROGRAMS / "scripted_device", "format", "region", "0", "4096", "tasks", "9", "finish"],
        check=True,
    )
    assert (
        "without lanes= first"
        in record("shm:region,lanes=2,ring=1K", "--", "true", status=1).stderr
    )
    record("shm:region")
    record("shm:region,lanes=2,ring=1K", "--", "true", to="b.swl")
    assert len(spans("a.swl")) == 9


def test_full_disk_is_avoided_by_keep():
    script = (
        SMALL_SHM + "swimlane record -d sim:lanes=1,tasks=1500000,task_ns=0 --block -o shm/a.swl"
    )
    done = in_namespaces("-rm", script)
    assert done.returncode == 1 and "bound it with --keep" in done.stderr
    assert in_namespaces("-rm", script + " --keep 1M").returncode == 0


@pytest.mark.parametrize("command", [["summary"], ["status"], ["merge", "-f", "csv", "-o", "-"]])
def test_strict_fails_where_an_input_is_missing_or_unreadable(command):
    os.mkdir("ranks")
    for rank in range(2):
        record("sim:tasks=20", "--rank", rank, "--world-size", 2, to="ranks/%r.swl")
    swimlane(*command, "--strict", "ranks")
    for inputs in ["ranks", "absent.swl"], ["ranks", "junk.swl"]:
        Path("junk.swl").write_text("no capture")
        assert "warning" in swimlane(*command, *inputs).stderr
        swimlane(*command, "--strict", *inputs, status=3)
    os.remove("ranks/1.swl")
    assert "missing" in swimlane(*command, "--strict", "ranks", status=3).stderr


def test_every_reader_takes_strict():
    record("sim:tasks=20")
    for command in ["check"], ["info"], ["export", "-o", "a.csv"], ["diff", "a.swl"]:
        swimlane(*command, "--strict", "a.swl")
        assert re.search(r"^  --strict ", swimlane(command[0], "--help").stdout, re.M)
