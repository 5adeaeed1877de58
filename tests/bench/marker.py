"""What a marker costs its lane, its runner and the disk."""

import json

from markers import counted, extra_instructions, timed
from measure import BUILD, STEADY, STEADY_TASKS, figure, run, scratch, swimlane


def measure_lane() -> None:
    figure("marker_extra_instructions", extra_instructions("gcc", "batched"),
           "over the bare loop; gcc, batched; target at most 12")
    figure("marker_extra_instructions_eager", extra_instructions("gcc", "eager"),
           "gcc; target at most 22")
    figure("marker_extra_instructions_clang", extra_instructions("clang", "batched"),
           "batched; target at most 14")
    figure("marker_extra_instructions_clang_eager", extra_instructions("clang", "eager"), "")
    figure("marker_instructions_compiled_out", counted("disabled", "batched") - counted("none", ""),
           "over an empty loop; target 0")
    for name, mode in [("marker_time_ratio", "batched"), ("marker_time_ratio_eager", "eager")]:
        times = timed("gcc", mode)
        figure(name, times["ratio"],
               f"times the bare loop's, at {times['marker_ns']:.1f} ns; target at most 1.03")


def measure_leaves() -> None:
    for suffix, program, mode, words in [
        ("", "gcc", "batched", "a marker, which is half a leaf; gcc, batched; target at most 8"),
        ("_eager", "gcc", "eager", "gcc"),
        ("_clang", "clang", "batched", "batched"),
        ("_mixed", "gcc-mixed", "batched", "gcc, batched; half of the markers are of leaves"),
    ]:
        figure(f"leaf_extra_instructions{suffix}", extra_instructions(f"{program}-leaves", mode),
               words)
    figure("marker_extra_instructions_mixed", extra_instructions("gcc-mixed", "batched"),
           "the same markers with no leaf")
    times = timed("gcc-leaves", "batched")
    figure("leaf_time_ratio", times["ratio"],
           f"times the bare loop's, at {times['marker_ns']:.1f} ns a marker")


def measure_drain() -> None:
    with scratch() as folder:
        for suffix, target in ("", 4), ("_mixed", 1.5):
            program = "drain" + suffix.replace("_", "-")
            turns = json.loads(run(BUILD / "bench" / program, "turns", folder / "a.swl").output)
            assert not turns["dropped"]
            figure(f"drain_ratio{suffix}", turns["emit_seconds"] / turns["drain_seconds"],
                   f"times a flat-out core, at {turns['markers'] / turns['drain_seconds'] / 1e6:.0f} M "
                   f"markers/s into a file; target at least {target}")
        live = json.loads(run(BUILD / "bench" / "drain", "live", folder / "a.swl").output)
        figure("flat_out_lost_markers", live["dropped"],
               f"of {live['markers'] / 1e6:.0f} M in 5 s through a 16 MiB ring; target 0")


def measure_threads() -> None:
    for workload, task_markers in ("flat", 2), ("scattered", 2), ("mixed", 8):
        for cores in 1, 2:
            with scratch() as folder:
                rate = float(run(BUILD / "bench/drain_lanes", workload, cores, folder / "a.swl").output)
            figure(f"drain_lanes_{workload}_{cores}", rate / task_markers / 1e6,
                   f"lanes of 1 us tasks can be followed on {cores} of the cores, at {rate / 1e6:.0f} M markers/s")


def measure_disk() -> None:
    with scratch() as folder:
        swimlane("record", "-d", STEADY, "--block", "-o", folder / "a.swl")
        figure("capture_bytes_per_marker", (folder / "a.swl").stat().st_size / (2 * STEADY_TASKS),
               "the whole file; target at most 2.3")


if __name__ == "__main__":
    measure_lane()
    measure_leaves()
    measure_drain()
    measure_threads()
    measure_disk()
