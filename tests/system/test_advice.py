"""Each remedy that `record` names is followed, and the trouble goes."""

import os
import resource
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAMS, record, spans, swimlane

JOB = ["--", PROGRAMS / "scripted_device", "job", "ready", "tasks", "3", "finish"]


@pytest.mark.parametrize(
    "wrong, words, right",
    [
        (["shm:region,lanes=1,ring=3000"], "try 4096", ["shm:region,lanes=1,ring=4096"]),
        (["shm:region,lanes=1"], "both lanes= and ring=", ["shm:region,lanes=1,ring=4K"]),
        (
            ["shm:region,lanes=1,ring=1K,block=512"],
            "change block=",
            ["shm:region,lanes=1,ring=1K,block=256"],
        ),
        (["shm:region"], "add lanes= and ring=", ["shm:region,lanes=1,ring=4K"]),
        (
            ["shm:region,lanes=1,ring=4K", "--keep", "1K"],
            "at least 64K",
            ["shm:region,lanes=1,ring=4K", "--keep", "64K"],
        ),
        (
            ["shm:region%r,lanes=1,ring=4K"],
            "give --rank",
            ["shm:region%r,lanes=1,ring=4K", "--rank", "0"],
        ),
        (
            ["shm:region%l,lanes=1,ring=4K", "--rank", "0"],
            "use %r",
            ["shm:region%r,lanes=1,ring=4K", "--rank", "0"],
        ),
        (["shm:50%,lanes=1,ring=4K"], "write %%", ["shm:50%%,lanes=1,ring=4K"]),
        (
            ["shm:region,lanes=1,ring=4K", "--categories", "wrok"],
            "spelling",
            ["shm:region,lanes=1,ring=4K", "--categories", "work"],
        ),
    ],
)
def test_advice_on_the_command_line_works(wrong, words, right):
    assert words in record(*wrong, *JOB, to="wrong.swl", status=None).stderr
    assert words not in record(*right, *JOB).stderr and len(spans("a.swl")) == 3


def test_folder_that_exists_takes_the_capture():
    assert "a folder that exists" in record("sim:tasks=1", to="run/a.swl", status=1).stderr
    os.mkdir("run")
    record("sim:tasks=1", to="run/a.swl")


def test_keep_stays_under_a_limit_on_the_size_of_files():
    def limited(*more, status):
        return record(
            "sim:lanes=1,tasks=100000,task_ns=0",
            "--block",
            "--force",
            *more,
            status=status,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (65536, 65536)),
        )

    assert "with --keep" in limited(status=1).stderr
    limited("--keep", "128K", status=0)


def test_offset_finds_a_region_behind_other_data():
    Path("region").write_bytes(b"boot" * 1024)
    subprocess.run(
        [PROGRAMS / "scripted_device", "format", "region", "4096", "4096", "tasks", "3", "finish"],
        check=True,
    )
    assert "offset=" in record("shm:region", status=1).stderr
    record("shm:region,offset=4096")
    assert len(spans("a.swl")) == 3


def test_larger_table_holds_the_names():
    said = record("host:names=8", "--", PROGRAMS / "host_job", "threads", to="small.swl").stderr
    assert "names=" in said
    assert "names=" not in record("host:names=4K", "--", PROGRAMS / "host_job", "threads").stderr


def test_more_lanes_hold_the_threads():
    said = record("host:lanes=1", "--", PROGRAMS / "host_job", "threads", to="few.swl").stderr
    assert "-d host:lanes=" in said
    assert "lanes=" not in record("host:lanes=8", "--", PROGRAMS / "host_job", "threads").stderr
    swimlane("check", "a.swl")


def test_declared_rate_lets_a_blocked_lane_give_up():
    assert "give `hz`" in record("sim:tasks=1,hz=0", "--block", to="none.swl").stderr
    assert "give `hz`" not in record("sim:tasks=1,hz=1000000", "--block").stderr
