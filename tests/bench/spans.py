"""What a marker costs the command to drain, summarise and export, on both workloads.

Usage: spans.py [--swimlane COMMAND] [--profiles FOLDER] [--only WORD...]
"""

import argparse
import json
import re
from pathlib import Path

from measure import BUILD, SWIMLANE, figure, run, scratch

FEW, MANY = 880_000, 2_880_000  # both fill every buffer, and are read in shares
MEMORY_MILLIONS = 2, 16
TARGETS = {"drain_mixed": 80, "summary_mixed": 120, "export_mixed": 240, "disk_mixed": 4.5}
STEPS = "drain", "summary", "export"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--swimlane", type=Path, default=SWIMLANE, help="the build to measure")
parser.add_argument("--profiles", type=Path, help="keep callgrind's files there")
parser.add_argument("--only", nargs="+", default=[], choices=["flat", "mixed", *STEPS, "memory"])
options = parser.parse_args()


def chosen(*words: str) -> list[str]:
    return [word for word in words if word in options.only] or list(words)


def command(step: str, workload: str, markers: int, folder: Path) -> list[object]:
    capture = folder / f"{workload}-{markers}.swl"
    device = f"shm:{folder}/region,lanes={4 if workload == 'mixed' else 1},ring=4M"
    steps: dict[str, list[object]] = {
        "drain": [
            "record",
            "-d",
            device,
            "--block",
            "--force",
            "-o",
            capture,
            "--",
            BUILD / "bench/job",
            workload,
            markers,
        ],
        "summary": ["summary", capture],
        "export": ["export", capture, "-f", "perfetto", "-o", "/dev/null"],
        "check": ["check", capture, "--json"],
    }
    return [options.swimlane, *steps[step]]


def counted(step: str, workload: str, markers: int, folder: Path) -> int:
    """Callgrind leaves the job alone, so the stamps are as close as on the bare machine."""
    (folder / "region").unlink(missing_ok=True)  # else the runner reads the last run's rings too
    counts = (options.profiles or folder) / f"{step}-{workload}-{markers}.callgrind"
    run(
        "valgrind",
        "--tool=callgrind",
        f"--callgrind-out-file={counts}",
        *command(step, workload, markers, folder),
    )
    return int(re.findall(r"^totals: (\d+)", counts.read_text(), re.M)[0])


def target(key: str) -> str:
    return f"; target at most {TARGETS[key]}" if key in TARGETS else ""


def record(workload: str, markers: int, folder: Path) -> float:
    peak_mib = run(*command("drain", workload, markers, folder)).peak_mib
    kept = json.loads(run(*command("check", workload, markers, folder)).output)["markers"]["kept"]
    assert kept == markers, f"{kept} of {markers} markers were kept"
    return peak_mib


def measure_instructions(step: str, workload: str, folder: Path) -> None:
    """The difference between two sizes leaves out what starting up costs."""
    for markers in FEW, MANY:
        record(workload, markers, folder)
    extra = counted(step, workload, MANY, folder) - counted(step, workload, FEW, folder)
    figure(
        f"{step}_instructions_{workload}",
        extra / (MANY - FEW),
        "a marker" + target(f"{step}_{workload}"),
    )


def measure_memory(workload: str, millions: int, folder: Path) -> None:
    markers = millions * 1_000_000
    peaks = {"drain": record(workload, markers, folder)}
    peaks |= {step: run(*command(step, workload, markers, folder)).peak_mib for step in STEPS[1:]}
    for step, peak_mib in peaks.items():
        figure(
            f"{step}_peak_mib_{workload}_{millions}m",
            peak_mib,
            "target: flat in the number of markers",
        )


def measure(workload: str, folder: Path) -> None:
    record(workload, MANY, folder)
    figure(
        f"disk_bytes_{workload}",
        (folder / f"{workload}-{MANY}.swl").stat().st_size / MANY,
        "a marker" + target(f"disk_{workload}"),
    )
    for step in chosen(*STEPS, "memory"):
        if step != "memory":
            measure_instructions(step, workload, folder)
            continue
        for millions in MEMORY_MILLIONS:
            measure_memory(workload, millions, folder)


if options.profiles:
    options.profiles.mkdir(parents=True, exist_ok=True)
with scratch() as work:
    for name in chosen("flat", "mixed"):
        measure(name, work)
