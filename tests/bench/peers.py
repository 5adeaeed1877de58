"""Both workloads through Swimlane, barectf and LTTng-UST, each with its events counted."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from markers import extra_instructions, timed
from measure import BUILD, ROOT, SWIMLANE, best_seconds, figure, report, run, scratch

ROUNDS = 100
Figures = dict[str, float]


def text_bytes(*files: Path) -> int:
    return int(run("size", "-t", *files).output.splitlines()[-1].split()[0])


def compiled_bytes(folder: Path, *arguments: object) -> int:
    run("gcc", "-Os", "-DNDEBUG", "-r", *arguments, "-o", folder / "code.o")
    return text_bytes(folder / "code.o")


def disk_bytes(trace: Path) -> int:
    return sum(file.stat().st_size for file in [trace, *trace.rglob("*")] if file.is_file())


def count_seconds(trace: Path, markers: float) -> float:
    counting = run("babeltrace2", trace, "-c", "sink.utils.counter", "-p", "step=+0")
    if int(counting.output.split()[0]) != markers:
        sys.exit(f"{trace} does not hold {markers} events:\n{counting.output}")
    return counting.seconds


def figures_of(times: Figures, trace: Path, read_seconds: float, code_bytes: int) -> Figures:
    """A ring that cannot be measured holds what reaches the disk."""
    markers = times["markers"]
    return {"time over the bare loop's": times["ratio"],
            "ring bytes a marker": (times["ring_bytes"] or disk_bytes(trace)) / markers,
            "disk bytes a marker": disk_bytes(trace) / markers, "code bytes": code_bytes,
            "drain ns a marker": times["consume_ns"], "read ns a marker": read_seconds * 1e9 / markers}


def measure_swimlane(folder: Path, suffix: str) -> Figures:
    capture = folder / "a.swl"
    times = timed("gcc" + suffix, "batched", ROUNDS, capture)
    if report("check", capture)["markers"]["kept"] != times["markers"]:
        sys.exit("Swimlane lost markers")
    code = compiled_bytes(folder, '-DSWL_PORT="swl_port_x86_64.h"',
                          *(f"-I{ROOT / part}" for part in ("shared", "firmware/include", "firmware/ports")),
                          *(ROOT / f"firmware/swl_{part}.c" for part in ("device", "lane", "names")))
    return {"extra instructions": extra_instructions("gcc" + suffix, "batched"),
            **figures_of(times, capture, best_seconds(SWIMLANE, "check", capture), code)}


def measure_barectf(folder: Path, suffix: str) -> Figures:
    trace, generated = folder / "barectf", BUILD / f"bench/barectf{suffix}"
    trace.mkdir()
    shutil.copy(generated / "metadata", trace)
    times = timed("barectf" + suffix, "", ROUNDS, trace / "stream")
    return {"extra instructions": extra_instructions("barectf" + suffix, ""),
            **figures_of(times, trace, count_seconds(trace, times["markers"]),
                         compiled_bytes(folder, generated / "barectf.c"))}


@contextmanager
def lttng_daemon(folder: Path) -> Iterator[int]:
    os.environ.update(LTTNG_HOME=str(folder), LTTNG_UST_CLOCK_PLUGIN=str(BUILD / "bench/lttng_clock.so"))
    if run("lttng", "--no-sessiond", "list", statuses=(0, 1, 4)).status == 0:
        sys.exit("an LTTng session daemon is running already; stop it, or run as another user")
    with subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"]) as daemon:
        try:
            while daemon.poll() is None and run("lttng", "--no-sessiond", "list", statuses=(0, 1, 4)).status:
                time.sleep(0.05)
            yield daemon.pid
        finally:
            daemon.terminate()


@contextmanager
def lttng_session(trace: Path) -> Iterator[None]:
    for command in (f"create peer --output={trace}", "enable-channel -u lane --subbuf-size=4M --num-subbuf=8",
                    "enable-event -u -c lane peer:*", "start"):
        run("lttng", "--no-sessiond", *command.split())
    yield
    run("lttng", "--no-sessiond", "destroy")


def children_cpu_ns(pid: int) -> int:
    children = [child for threads in Path(f"/proc/{pid}/task").glob("*/children")
                for child in threads.read_text().split()]
    return sum(int(thread.read_text().split()[0])
               for child in children for thread in Path(f"/proc/{child}/task").glob("*/schedstat"))


def measure_lttng(folder: Path, suffix: str) -> Figures:
    trace = folder / "lttng"
    with lttng_daemon(folder) as daemon:
        with lttng_session(folder / "counted"):
            instructions = extra_instructions("lttng" + suffix, "")
        with lttng_session(trace):
            before_ns = children_cpu_ns(daemon)
            times = timed("lttng" + suffix, "", ROUNDS)
            times["consume_ns"] = (children_cpu_ns(daemon) - before_ns) / times["markers"]
    library = Path(run("gcc", "-print-file-name=liblttng-ust.so").output.strip())
    return {"extra instructions": instructions,
            **figures_of(times, trace, count_seconds(trace, times["markers"]), text_bytes(library))}


def main(folder: Path, suffix: str) -> None:
    """`suffix` ends the names of a workload's programs."""
    ours, barectf, lttng = (measure(folder, suffix) for measure in (measure_swimlane, measure_barectf, measure_lttng))
    tag = suffix.replace("-", "_")
    print(f"| {suffix[1:] or 'flat':26} | Swimlane | {'barectf':>17} | {'LTTng-UST':>17} |")
    for key, own in ours.items():
        cells = [f"{peer[key]:.5g}" if key == "code bytes" else f"{peer[key]:.2f}" for peer in (ours, barectf, lttng)]
        print(f"| {key:26} | {cells[0]:>8} | {cells[1]:>8} ({barectf[key] / own:5.1f}x) | "
              f"{cells[2]:>8} ({lttng[key] / own:5.1f}x) |")
    figure(f"barectf_extra_instructions{tag}", barectf["extra instructions"], "target: five times ours or more")
    figure(f"lttng_time_ratio{tag}", lttng["time over the bare loop's"], "times the bare loop's")
    count_ns = min(barectf["read ns a marker"], lttng["read ns a marker"])
    markers = timed("none", "", ROUNDS)["markers"]
    for name, target, options in ("summary", 20, ""), ("export", 5, "-f perfetto -o /dev/null"):
        seconds = best_seconds(SWIMLANE, name, folder / "a.swl", *options.split())
        figure(f"{name}_vs_babeltrace2{tag}", count_ns * markers / 1e9 / seconds,
               f"times as fast as it counts the quicker peer's events; target at least {target}")


if __name__ == "__main__":
    for workload in "", "-mixed":
        with scratch() as work:
            main(work, workload)
