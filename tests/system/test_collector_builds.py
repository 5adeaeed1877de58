"""The collector builds wherever firmware does: alone, freestanding, as C and as C++."""

import subprocess

import pytest
from harness import BUILD, ROOT, record, spans

FLAGS = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror",
         *(f"-I{ROOT / folder}" for folder in ("shared", "firmware/include", "firmware/ports"))]
HEADERS = sorted([*ROOT.glob("shared/*.h"), *ROOT.glob("firmware/include/*.h")])
HEADERS = [header for header in HEADERS if "cuda" not in header.name]  # see tests/cuda
SOURCES = [*sorted(ROOT.glob("firmware/*.c")), ROOT / "tests/firmware/every_call.c"]
RV32 = "--target=riscv32-unknown-elf -mabi=ilp32 -mno-relax"


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("compiler", ["gcc -x c -std=gnu11", "g++ -x c++ -std=c++11",
                                      "clang -x c -std=c11 -ffreestanding",
                                      "clang++ -x c++ -std=c++11 -ffreestanding"])
def test_every_public_header_compiles_alone(compiler, tmp_path):
    users = [tmp_path / f"{header.stem}.c" for header in HEADERS]
    for header, user in zip(HEADERS, users):
        user.write_text(f'#include "{header.name}"\n#include "{header.name}"\n')
    run(*compiler.split(), *FLAGS, "-fsyntax-only", *users)


@pytest.mark.parametrize("target", [
    "--target=thumbv6m-none-eabi -Os",
    "--target=thumbv6m-none-eabi -O2",
    "--target=thumbv7m-none-eabi -Os",
    "--target=thumbv7em-none-eabi -O2 -DSWL_PORT_CACHED",
    f"{RV32} -march=rv32imac -Os",
    f"{RV32} -march=rv32imac -O2 -DSWL_PORT_CACHED",
    "--target=aarch64-none-elf -O2 -DSWL_PORT_CACHED",
    "--target=x86_64-none-elf -O2",
])
def test_collector_needs_no_library_and_has_no_variable(target, tmp_path):
    run("clang", *target.split(), "-std=c11", "-ffreestanding", *FLAGS, "-c", *SOURCES)
    run("ld.lld", "-r", *tmp_path.glob("*.o"), "-o", "all")
    assert run("nm", "-u", "all") == ""
    _, data, bss, *_ = run("size", "all").splitlines()[1].split()
    assert (data, bss) == ("0", "0")


@pytest.mark.parametrize("compiler", ["gcc -x c -O2", "clang -x c -Os", "g++ -x c++ -Os",
                                      "clang++ -x c++ -O0"])
@pytest.mark.parametrize("innermost", ["-ULEAVES", "-DLEAVES"])
def test_scoped_span_ends_on_every_way_out(compiler, innermost):
    run(*compiler.split(), *FLAGS, innermost, ROOT / "tests/programs/scopes.c", "-x", "none",
        BUILD / "libswimlane.a", "-o", "scopes")
    run("./scopes", "region")
    record("shm:region")
    rows = sorted(spans("a.swl"), key=lambda row: (int(row["begin_ticks"]), row["depth"]))
    ways = ["return", "break", "continue", "goto"] + ["throw"] * ("++" in compiler)
    assert [(row["name"], row["depth"], row["state"]) for row in rows] == [
        ("end", "0", "closed"), ("inner", "1", "closed"), *((way, "0", "closed") for way in ways)]
