"""What thousands of lanes cost: idle, sparse, and under --keep. And many open keyed spans."""

import os
import subprocess
import sys
import time
from pathlib import Path

from measure import BUILD, SWIMLANE, figure, report, scratch, swimlane

LANES = 16384
JOB = BUILD / "tests/programs/many_lanes"
KEEP_KIB = 256


def device(folder: Path) -> str:
    return f"shm:{folder}/region,lanes={LANES},ring=1K"


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure_idle(folder: Path) -> None:
    with subprocess.Popen(
        [
            SWIMLANE,
            "record",
            "-q",
            "-d",
            device(folder),
            "-o",
            folder / "a.swl",
            "--",
            JOB,
            str(LANES),
            "1",
            "10000",
            "100",
        ],
        stdout=subprocess.DEVNULL,
    ) as runner:
        time.sleep(1)
        before, began = cpu_seconds(runner.pid), time.monotonic()
        time.sleep(8)
        share = (cpu_seconds(runner.pid) - before) / (time.monotonic() - began)
    figure("idle_lanes_percent", 100 * share, f"of a core, on {LANES} open lanes; target under 10")


def measure_sparse(folder: Path, name: str, percent: int) -> None:
    capture = folder / "a.swl"
    run = swimlane(
        "record", "-d", device(folder), "-o", capture, "--", JOB, LANES, 16, 500, percent
    )
    if report("check", capture)["markers"]["kept"] != int(run.output):
        sys.exit("markers are missing")
    figure(
        f"{name}_bytes_per_marker",
        capture.stat().st_size / int(run.output),
        f"{percent}% of {LANES} lanes start a task each half second, for 8 s; target under 20",
    )
    figure(
        f"{name}_percent",
        100 * run.cpu_seconds / run.seconds,
        "of a core, job, start and end included",
    )


def measure_keep(folder: Path) -> None:
    most = 0
    with subprocess.Popen(
        [
            SWIMLANE,
            "record",
            "-q",
            "-d",
            "sim:lanes=1024,tasks=300,task_ns=10000000,ring=4096",
            "--keep",
            f"{KEEP_KIB}K",
            "-o",
            folder / "a.swl",
        ]
    ) as runner:
        while runner.poll() is None:
            listed = subprocess.run(
                ["du", "-b", *folder.iterdir(), "/dev/null", "-c"], capture_output=True, text=True
            )
            most = max(most, int(listed.stdout.split()[-2]))
    figure("keep_lanes_disk_kib", most / 1024, f"at most, under --keep {KEEP_KIB}K on 1024 lanes")


def measure_keyed(folder: Path) -> None:
    for at_once in 100, 100_000:
        swimlane(
            "record",
            "-d",
            f"shm:{folder}/region,lanes=1,ring=4M",
            "--block",
            "-o",
            folder / f"{at_once}.swl",
            "--",
            BUILD / "bench/job",
            "keyed",
            1_000_000,
            at_once,
        )
    for form in "perfetto", "chrome", "svg":
        few, many = (
            min(
                swimlane(
                    "export", folder / f"{at_once}.swl", "-f", form, "-o", "/dev/null"
                ).cpu_seconds
                for _ in range(3)
            )
            for at_once in (100, 100_000)
        )
        figure(
            f"open_keyed_ratio_{form}",
            many / few,
            f"CPU time for a million markers with 100,000 keyed spans open at once ({many:.2f} s), over 100",
        )


with scratch() as work:
    measure_keyed(work)
with scratch() as work:
    measure_idle(work)
with scratch() as work:
    measure_sparse(work, "sparse_lanes", 100)
with scratch() as work:
    measure_sparse(work, "scattered_lanes", 25)
with scratch() as work:
    measure_keep(work)
