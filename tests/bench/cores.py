"""How much sooner readers end on two cores than on one."""

import math
import os
import sys
from pathlib import Path

from measure import BUILD, SWIMLANE, figure, flat_out, run, scratch, swimlane

MARKERS, RANKS, STEPS = 16_000_000, 32, 20_000
TRIES = 3


def seconds_on(cores: object, *arguments: object) -> float:
    """What it wrote is removed outside the time."""
    seconds = run("taskset", "-c", cores, SWIMLANE, *arguments).seconds
    if isinstance(written := arguments[-1], Path) and written.suffix == ".pftrace":
        written.unlink()
    return seconds


def gain(name: str, what: str, *arguments: object) -> None:
    """A neighbour only ever adds time, so the best of a few tries counts."""
    first, second = sorted(os.sched_getaffinity(0))[:2]
    one = two = math.inf
    for _ in range(TRIES):
        one = min(one, seconds_on(first, *arguments))
        two = min(two, seconds_on(f"{first},{second}", *arguments))
    figure(f"two_cores_{name}", one / two, f"times one core's speed, {what}; {one:.2f} s on one")


def record_mixed(capture: Path, markers: int, folder: Path, *options: object) -> None:
    device = f"shm:{folder}/region,lanes=4,ring=4M"
    job = BUILD / "bench/job"
    swimlane(
        "record", "-d", device, "--block", "-o", capture, *options, "--", job, "mixed", markers
    )


def measure(name: str, what: str, capture: Path, folder: Path, window: str = "40ms") -> None:
    command = "merge" if capture.is_dir() else "export"
    gain(f"summary_{name}", what, "summary", capture)
    gain(f"check_{name}", what, "check", capture)
    gain(f"perfetto_{name}", what, command, capture, "-o", folder / "a.pftrace")
    gain(f"csv_{name}", what, command, capture, "-f", "csv", "-o", "/dev/null", "--to", window)


if len(os.sched_getaffinity(0)) < 2:
    sys.exit("bench-cores needs two cores")
with scratch() as work:
    flat_out(work / "flat.swl", 8, MARKERS // 2)
    flat_out(work / "lane.swl", 1, MARKERS // 2)
    record_mixed(work / "mixed.swl", MARKERS, work)
    for rank in range(RANKS):
        record_mixed(work / "ranks/%r.swl", MARKERS // RANKS, work, "--rank", rank)
    (work / "steps").mkdir()
    run(BUILD / "bench/lock_step", work / "steps", RANKS, STEPS, 3)
    measure("flat", "on 8 flat lanes", work / "flat.swl", work)
    measure("mixed", "on the mixed workload", work / "mixed.swl", work)
    measure("ranks", f"on {RANKS} ranks of it", work / "ranks", work, "1s")
    measure("steps", f"on {RANKS} ranks of steps with two spans each", work / "steps", work, "20s")
    measure("one_lane", "on one flat lane", work / "lane.swl", work)
