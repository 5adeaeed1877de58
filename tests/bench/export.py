"""The exports' size, speed and memory, and what a window saves."""

from pathlib import Path

from measure import (STEADY, STEADY_TASKS, SWIMLANE, best_seconds, figure, flat_out, report, scratch, swimlane)

MILLION = 1_000_000


def measure_sizes(folder: Path) -> None:
    swimlane("record", "-d", STEADY, "--block", "-o", folder / "steady.swl")
    for name, file, words in [("perfetto", "a.pftrace", "target at most 35"), ("perfetto_compressed", "a.pftrace.gz", ""),
                              ("chrome", "a.json", ""), ("csv", "a.csv", "")]:
        swimlane("export", folder / "steady.swl", "-o", folder / file)
        figure(f"{name}_bytes_per_task", (folder / file).stat().st_size / STEADY_TASKS, words)


def measure_memory(capture: Path, millions: int) -> None:
    recording = flat_out(capture, 4, millions * MILLION)
    figure(f"record_peak_mib_{millions}m", recording.peak_mib, "with the region's 4; target under 64")
    for form in "perfetto", "chrome", "csv", "svg", "json", "simpler":
        to = capture.with_suffix(".folder") if form == "simpler" else "/dev/null"
        done = swimlane("export", capture, "-f", form, "-o", to)
        figure(f"export_{form}_peak_mib_{millions}m", done.peak_mib,
               f"at {done.seconds * 1000 / millions:.0f} ns a task; target under 64")


def measure_window(capture: Path, tasks: int) -> None:
    length_ns = max(lane["elapsed_ns"] for lane in report("summary", capture)["lanes"])
    window = ["--from", f"{length_ns // 2}ns", "--to", f"{length_ns // 2 + length_ns // 100}ns"]
    rows = swimlane("export", capture, "-f", "csv", "-o", "-", *window).output.count("\n") - 1
    export = [SWIMLANE, "export", capture, "-f", "perfetto", "-o", "/dev/null"]
    figure("window_speedup", best_seconds(*export) / best_seconds(*export, *window),
           f"for 1% of the time, which holds {rows / tasks:.2%} of the tasks; target at least 20")


with scratch() as work:
    measure_sizes(work)
    measure_memory(work / "1.swl", 1)
    measure_memory(work / "10.swl", 10)
    measure_window(work / "10.swl", 10 * MILLION)
