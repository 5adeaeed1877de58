"""The collector for GPU kernels: executed on OpenCL, and compiled for CUDA and for AMD's GPUs."""

import ctypes
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, SWIMLANE, report

sys.path.append(str(ROOT / "tests" / "gpu"))
import checks  # noqa: E402
import machine_code  # noqa: E402

needs_nvcc = pytest.mark.skipif(not shutil.which(machine_code.NVCC), reason="nvcc is not on PATH")
OPTIONS = ["-DSWL_GPU_NEWEST", "-DSWL_GPU_WATCH"]


@pytest.fixture
def rig(monkeypatch):
    # A block that hangs keeps a thread, and others must be left for the copies and the clock.
    monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", "4")
    monkeypatch.setenv("POCL_PTHREAD_MIN_THREADS", "4")
    monkeypatch.setenv("POCL_DEVICES", "pthread")
    monkeypatch.setenv("POCL_CACHE_DIR", str(BUILD / "gpu" / "pocl"))
    return checks.Rig(str(BUILD / "gpu" / "opencl"), SWIMLANE)


@pytest.mark.parametrize("name", checks.CHECKS)
def test_on_opencl(name, rig):
    checks.CHECKS[name](rig)


def test_the_check_that_needs_no_library_passes_on_opencl(rig):
    done = subprocess.run([rig.program + "-alone"], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and done.stdout.count("passed") == 16, done.stdout + done.stderr


def test_summary_names_a_planted_imbalance(rig):
    rig.run("blocks=4 tasks=20 odd=2 odd_tasks=200 markers=400 ticks=2000000 spin")
    (odd,) = (span for span in checks.blocks_of(rig.rows()) if span.arguments["block"] == 2)
    cause = report("summary", "a.swl")["causes"][0]
    assert (cause["code"], cause["where"]["lane"], cause["name"]) == (
        "uneven_work",
        odd["lane"],
        "item",
    )


@pytest.mark.parametrize("options", [[], OPTIONS], ids=["plain", "options"])
def test_it_compiles_for_gfx90a(options):
    code = subprocess.check_output(
        [
            "clang",
            "-x",
            "cl",
            "-cl-std=CL1.2",
            "--target=amdgcn-amd-amdhsa",
            "-mcpu=gfx90a",
            "-nogpulib",
            "-O2",
            "-Wall",
            "-Wextra",
            "-Werror",
            *machine_code.INCLUDES,
            *options,
            "-S",
            "-o",
            "-",
            ROOT / "tests/gpu/kernels.h",
        ],
        text=True,
    )
    assert "s_memrealtime" in code and "global_store_dwordx4" in code


@needs_nvcc
def test_its_cost_on_hopper_is_within_the_targets():
    plain, marked, disabled = (
        machine_code.build(*flags, architecture="sm_90a")
        for flags in (["-DUNMARKED"], [], ["-DSWL_DISABLE"])
    )
    assert 0 < machine_code.extra_registers(marked, plain) <= 12
    assert machine_code.stack_bytes(marked) == marked.fences_and_atomics == 0
    assert all(
        3 <= count <= 14 for count in machine_code.marker_instructions(marked, plain).values()
    )
    assert machine_code.changed_kernels(disabled, plain) == []
    assert machine_code.changed_kernels(marked, plain) == list(plain.kernels)
    # ptxas says so where it ignores setmaxnreg, or has to wait for each wgmma.
    assert (
        "specialised" in marked.kernels
        and "setmaxnreg" not in marked.said
        and "wgmma" not in marked.said
    )


BOTH_COLLECTORS = """
#include "swimlane_cuda.h"
#include "swl_cuda.h"
#include "names.h"
__device__ void THEIRS(swl_gpu_lane *lane);
__device__ void OURS(swl_gpu_lane *lane) { swl_gpu_instant(lane, LOAD); }
__global__ void KERNEL(swl_cuda_lanes lanes, SWL_GPU_BUFFER(trace))
{
    swl_cuda_lane old(lanes, SWL_CUDA_BLOCK);
    SWL_SCOPE(&old, TILE);
    swl_gpu_lane lane;
    swl_gpu_open_block(&lane, trace);
    THEIRS(&lane);
}
"""


@needs_nvcc
def test_both_collectors_link_as_relocatable_code():
    for ours, theirs in "ab", "ba":
        Path(f"{ours}.cu").write_text(
            BOTH_COLLECTORS.replace("OURS", ours)
            .replace("THEIRS", theirs)
            .replace("KERNEL", f"kernel_{ours}")
        )
    nvcc = [machine_code.NVCC, "-arch=sm_90", "-rdc=true", "-cubin", "-Werror", "all-warnings"]
    subprocess.run([*nvcc, *machine_code.INCLUDES, "a.cu", "b.cu"], check=True)
    subprocess.run([*nvcc, "-dlink", "a.cubin", "b.cubin", "-o", "linked.cubin"], check=True)
    assert {"kernel_a", "kernel_b"} <= set(
        re.findall(r"kernel_.", " ".join(machine_code.sections(Path("linked.cubin").read_bytes())))
    )


@needs_nvcc
def test_the_older_collector_is_compiled_out_too():
    Path("old.cu").write_text("""
        #include "swl_cuda.h"
        #include "names.h"
        extern "C" __global__ void plain(float *y, swl_cuda_lanes) { y[threadIdx.x] *= 2; }
        extern "C" __global__ void marked(float *y, swl_cuda_lanes lanes)
        {
            swl_cuda_lane lane(lanes, SWL_CUDA_BLOCK);
            SWL_SCOPE(&lane, TILE);
            y[threadIdx.x] *= 2;
        }""")
    kernels = machine_code.build("-DSWL_DISABLE", source=Path("old.cu").resolve()).kernels
    assert kernels["marked"] == kernels["plain"]


@needs_nvcc
def test_it_compiles_under_nvrtc_as_one_file():
    libraries = sorted(
        Path(shutil.which(machine_code.NVCC)).resolve().parents[1].glob("lib64/libnvrtc.so*")
    )
    if not libraries:
        pytest.skip("libnvrtc is not beside nvcc")
    for builtins in libraries[0].parent.glob("libnvrtc-builtins.so*"):
        ctypes.CDLL(builtins)
    nvrtc, program, log = (
        ctypes.CDLL(libraries[0]),
        ctypes.c_void_p(),
        ctypes.create_string_buffer(1 << 20),
    )
    headers = [ROOT / "firmware/include/swl_gpu.h", ROOT / "tests/gpu/names.h"]
    strings = ctypes.c_char_p * 2
    assert not nvrtc.nvrtcCreateProgram(
        ctypes.byref(program),
        (ROOT / "tests/gpu/kernels.h").read_bytes(),
        b"k.cu",
        2,
        strings(*(path.read_bytes() for path in headers)),
        strings(*(path.name.encode() for path in headers)),
    )
    failed = nvrtc.nvrtcCompileProgram(program, 2, strings(b"-arch=sm_90", b"-std=c++11"))
    nvrtc.nvrtcGetProgramLog(program, log)
    assert not failed and b"error" not in log.value and b"swl_gpu.h" not in log.value, (
        log.value.decode()
    )
