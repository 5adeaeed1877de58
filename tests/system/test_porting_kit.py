"""What a port starts from: strict compilers, other counters, the amalgamation and CMake."""

import subprocess
from collections import Counter
from pathlib import Path

import pytest
from black_box import assert_newest
from harness import BUILD, ROOT, named, report, spans

INCLUDES = [f"-I{ROOT / folder}" for folder in ("shared", "firmware/include", "firmware/ports")]
AMALGAMATION = BUILD / "amalgamation"
SOURCES = [AMALGAMATION / "swimlane_collector.c", ROOT / "tests/firmware/every_call.c"]
STRICT = "-Wall -Wextra -Wconversion -Wcast-align=strict -Wcast-qual -Werror".split()
USER = """#include "swimlane_collector.h"
#define NAMES(CATEGORY, NAME) CATEGORY(WORK, "work") NAME(TASK, WORK, "task")
SWL_NAMES(names, NAMES);
static char region[SWL_REGION_BYTES(2, 4096)] __attribute__((aligned(64)));
static struct swl_lane lane;
int main(void) {
    struct swl_layout layout = { 2, 4096, 0, 0, 0, 0 }, wide = { 3, 2048, 0, 128, 5, 1000 };
    struct swl_counter counter = { 1000000000, 0, 0, 0 };
    struct swl_region_header header;
    if (swl_region_format(region, sizeof region - 1, &layout) != SWL_TOO_SMALL ||
        swl_region_format(region, sizeof region, &layout) || swl_device_start(region, &counter) ||
        swl_names_publish(region, 0, names) || swl_lane_open(&lane, region, 1, 0, SWL_WORKER, "a"))
        return 1;
    { SWL_SCOPE_TASK(&lane, TASK, 1); }
    swl_layout_plan(&wide, &header);
    return !lane.status->head || swl_region_bytes(&header) != SWL_REGION_BYTES_WITH(3, 2048, 128, 5, 1000);
}
"""


def run(*command, status=0):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("compiler", ["gcc -x c", "g++ -x c++ -Wold-style-cast"])
def test_two_files_are_the_whole_collector_and_draw_no_warning(compiler):
    Path("user.c").write_text(USER)
    run(*compiler.split(), *STRICT, f"-I{AMALGAMATION}", "user.c", SOURCES[0], "-o", "user")
    run("./user")


def test_cmake_target_brings_sources_and_headers():
    Path("user.c").write_text(
        USER.replace("swimlane_collector.h", "swl_collector.h") + "int chosen = CHOSEN;"
    )
    Path("CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.13)
        project(user C)
        set(SWIMLANE_DEFINES CHOSEN=1)
        add_subdirectory({ROOT}/firmware swimlane)
        add_executable(user user.c)
        target_link_libraries(user swimlane::collector)""")
    run("cmake", "-B", "out")
    run("cmake", "--build", "out")
    run("out/user")


@pytest.mark.parametrize("options", ["-mcpu=cortex-m0 -O0", "-mcpu=cortex-m4 -O0 -DSWL_PORT_DWT"])
def test_unoptimised_gcc_build_needs_no_library(options):
    run(
        "arm-none-eabi-gcc",
        "-mthumb",
        "-ffreestanding",
        *options.split(),
        *STRICT,
        *INCLUDES,
        "-nostdlib",
        "-r",
        *SOURCES,
        "-o",
        "all",
    )
    assert run("arm-none-eabi-nm", "-u", "all") == ""


@pytest.mark.parametrize(
    "compiler, words",
    [
        ("tcc", "cleanup attribute"),
        ("clang --target=msp430 -ffreestanding", "16-bit int"),
        ("clang --target=powerpc -ffreestanding", "big-endian"),
        ("clang --target=thumbv6m-none-eabi -ffreestanding -DSWL_PORT_DWT", "no cycle counter"),
    ],
)
def test_unfit_compiler_or_target_is_told_why(compiler, words):
    said = run(*compiler.split(), *INCLUDES, "-c", SOURCES[1], status=1)
    assert words in next(line for line in said.splitlines() if "error" in line)


@pytest.mark.parametrize(
    "board, counter",
    [
        ("riscv32", "MTIME=0x200bff8"),
        ("riscv64", "MTIME=0x200bff8"),
        ("riscv32", "MCYCLE"),
        ("cortex_m", "TIMER=0x40028018"),
    ],
)
def test_other_counter_stamps_the_markers(board, counter):
    target = {
        "riscv32": "--target=riscv32-unknown-elf -march=rv32imac -mno-relax",
        "riscv64": "--target=riscv64-unknown-elf -march=rv64imac -mcmodel=medany -mno-relax",
        "cortex_m": "--target=thumbv7m-none-eabi",
    }[board]
    start, base = ("cortex_m", 0) if board == "cortex_m" else ("riscv", 0x80000000)
    run(
        "clang",
        *target.split(),
        f"-DSWL_PORT_{counter}",
        "-O1",
        "-ffreestanding",
        "-nostdlib",
        "-fuse-ld=lld",
        *INCLUDES,
        f"-I{ROOT}/firmware/boards",
        SOURCES[0],
        ROOT / "tests/firmware/counter.c",
        ROOT / f"firmware/boards/{start}.c",
        "-T",
        ROOT / "firmware/boards/image.ld",
        f"-Wl,--defsym=image_base={base},--entry=board_entry",
        "-o",
        "counter.elf",
    )
    run(ROOT / "firmware/boards/boot.sh", board, "counter.elf", "ram", "-icount", "shift=7")
    tasks = named(spans("ram"), "task")
    assert_newest([int(row["task"]) for row in tasks], 49, least=50)
    # An instruction takes 128 ns, and task N has 1,000 N turns of a loop.
    lengths = [int(row["end_ticks"]) - int(row["begin_ticks"]) for row in tasks]
    assert lengths[40] / lengths[20] == pytest.approx(2, rel=0.02) and report("check", "ram")


@pytest.mark.parametrize(
    "compiler",
    ["clang --target=thumbv7m-none-eabi -fuse-ld=lld", "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb"],
)
def test_functions_are_traced_and_named_from_the_image(compiler):
    run(
        *compiler.split(),
        "-O1",
        "-finstrument-functions",
        "-ffreestanding",
        "-nostdlib",
        *INCLUDES,
        f"-I{ROOT}/firmware/boards",
        SOURCES[0],
        ROOT / "tests/firmware/functions.c",
        ROOT / "firmware/boards/cortex_m.c",
        "-T",
        ROOT / "firmware/boards/image.ld",
        "-Wl,--defsym=image_base=0,--entry=board_entry",
        "-o",
        "image.elf",
    )
    run(ROOT / "firmware/boards/boot.sh", "cortex_m", "image.elf", "ram")
    rows = spans("ram", "--elf", "image.elf")
    assert Counter((row["name"], row["state"]) for row in rows) == {
        ("compute", "closed"): 1,
        ("fibonacci", "closed"): 177,
    }
    assert max(int(row["depth"]) for row in rows) == 10
    assert all(row["name"].startswith("0x") for row in spans("ram"))
    assert (
        report("status", "ram", "--elf", "image.elf")["lanes"][0]["last_finished"]["name"]
        == "compute"
    )
