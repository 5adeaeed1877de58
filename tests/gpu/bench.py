"""`make bench-gpu`: the collector's cost in nvcc's output for sm_90, and real kernels on OpenCL."""

import os
import shutil
import sys
import tempfile

import checks
import machine_code
from machine_code import build


def compiled() -> None:
    plain, marked = build("-DUNMARKED"), build()
    counts = machine_code.marker_instructions(marked, plain)
    print(
        "cuda_extra_registers",
        machine_code.extra_registers(marked, plain),
        "at most, over",
        len(marked.kernels),
        "kernels",
    )
    print("cuda_stack_bytes", machine_code.stack_bytes(marked))
    print("cuda_system_fences", marked.fences_and_atomics, "fences or atomics of any scope")
    print(
        f"cuda_marker_instructions {max(counts.values()):.1f} for the dearest kind:",
        ", ".join(f"{kind} {count:.1f}" for kind, count in counts.items()),
    )
    print(
        "cuda_disabled_kernels_changed",
        len(machine_code.changed_kernels(build("-DSWL_DISABLE"), plain)),
    )
    for option in "NEWEST", "WATCH":
        other = build(f"-DSWL_GPU_{option}")
        print(f"cuda_{option.lower()}_extra_registers", machine_code.extra_registers(other, plain))
        print(
            f"cuda_{option.lower()}_marker_instructions",
            f"{max(machine_code.marker_instructions(other, plain).values()):.1f}",
        )


def executed(rig: checks.Rig) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        spans, wrong = checks.measure_workloads(rig)
        bound_ns = max(span["error_ns"] for span in checks.blocks_of(rig.rows()))
    print("opencl_spans", spans)
    print("opencl_spans_wrong", wrong)
    print("opencl_bound_ns", bound_ns, "the widest of any block")


if shutil.which(machine_code.NVCC):
    compiled()
else:
    print(
        f"the CUDA figures are skipped: {machine_code.NVCC} is not on PATH; install the CUDA toolkit, or set NVCC"
    )
executed(checks.Rig(os.path.abspath(sys.argv[1]), os.path.abspath(sys.argv[2])))
