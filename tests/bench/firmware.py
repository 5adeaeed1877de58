"""What the collector costs on small cores: bytes of code and of state, and instructions."""

import struct
from pathlib import Path

from measure import BUILD, ROOT, figure, run, scratch

TARGETS = {
    "thumbv7m": ["--target=thumbv7m-none-eabi"],
    "rv32imac": ["--target=riscv32-unknown-elf", "-march=rv32imac", "-mabi=ilp32", "-mno-relax"],
    "thumbv6m": ["--target=thumbv6m-none-eabi"],
}
FLAGS = ["-std=c11", "-Os", "-ffreestanding", "-fno-unwind-tables",
         *(f"-I{ROOT / folder}" for folder in ("shared", "firmware/include", "firmware/ports"))]
APART = {"format": ROOT / "firmware/swl_format.c", "selftest": ROOT / "firmware/swl_selftest.c",
         "freeze": ROOT / "firmware/swl_freeze.c",
         "open_list": ROOT / "firmware/swl_open_list.c", "unwind": ROOT / "firmware/swl_unwind.c"}
COLLECTOR = [source for source in sorted(ROOT.glob("firmware/*.c")) if source not in APART.values()]
EVERY_CALL = ROOT / "tests/firmware/every_call.c"


def compile_all(target: str, sources: list[Path], folder: Path) -> Path:
    """One relocatable object, from which no linker has dropped anything."""
    objects = [folder / f"{source.stem}.o" for source in sources]
    for source, built in zip(sources, objects):
        run("clang", *TARGETS[target], *FLAGS, "-c", source, "-o", built)
    run("ld.lld", "-r", *objects, "-o", folder / "all.o")
    return folder / "all.o"


def section_bytes(built: Path, *prefixes: str) -> int:
    rows = [line.split() for line in run("size", "-A", built).output.splitlines()]
    return sum(int(row[1]) for row in rows if row and row[0].startswith(prefixes))


def text_bytes(target: str, sources: list[Path], folder: Path) -> int:
    return section_bytes(compile_all(target, sources, folder), ".text", ".rodata")


def relaxed_bytes(sources: list[Path], folder: Path) -> int:
    """RISC-V calls take 8 bytes until a linker relaxes them, which lld 14 cannot. GNU ld does."""
    objects = [folder / f"{source.stem}.o" for source in sources]
    for source, built in zip(sources, objects):
        run("clang", *TARGETS["rv32imac"], *FLAGS, "-fno-addrsig", "-S", source, "-o", folder / "a.s")
        run("riscv64-unknown-elf-as", "-march=rv32imac", "-mabi=ilp32", folder / "a.s", "-o", built)
    run("riscv64-unknown-elf-ld", "-m", "elf32lriscv", "-e", "0", *objects, "-o", folder / "a.elf")
    return section_bytes(folder / "a.elf", ".text", ".rodata")


def snippet(code: str, folder: Path) -> list[Path]:
    source = folder / "snippet.c"
    source.write_text(f'#include "swl_collector.h"\n{code}\n')
    return [source]


def span_bytes(target: str, folder: Path) -> float:
    """What a begin and an end add around a call."""
    def around_calls(marked: bool) -> int:
        body = "".join(f"swl_begin(lane, {name}); work(); swl_end(lane, {name});" if marked
                       else "work();" for name in range(16))
        code = f"void work(void); void f(struct swl_lane *lane) {{ {body} }}"
        return text_bytes(target, snippet(code, folder), folder)
    return (around_calls(True) - around_calls(False)) / 16


def print_sizes(folder: Path) -> None:
    collector = {}
    for target in TARGETS:
        collector[target] = text_bytes(target, [*COLLECTOR, EVERY_CALL], folder)
        if target == "rv32imac":
            figure("collector_text_bytes_rv32imac_unrelaxed", collector[target], "as lld 14 links it")
            collector[target] = relaxed_bytes([*COLLECTOR, EVERY_CALL], folder)
        figure(f"collector_text_bytes_{target}", collector[target], "with one call of everything")
        everything = compile_all(target, [*COLLECTOR, EVERY_CALL, *APART.values()], folder)
        undefined = run("nm", "-u", everything).output.splitlines()
        figure(f"undefined_symbols_{target}", len(undefined), "target 0")
    counted = ("thumbv7m", "rv32imac")
    figure("collector_text_bytes", max(collector[target] for target in counted), "target 3472")
    for name, source in APART.items():
        figure(f"{name}_text_bytes", max(text_bytes(t, [source], folder) for t in counted), "apart")
    for target in counted:
        figure(f"span_code_bytes_{target}", span_bytes(target, folder), "a begin and an end")


def print_state(folder: Path) -> None:
    lane = snippet("struct swl_lane lane;", folder)[0]
    for bits, target in ((32, "thumbv7m"), (64, "aarch64")):
        run("clang", f"--target={target}-none-eabi", *FLAGS, "-c", lane, "-o", folder / "lane.o")
        figure(f"lane_state_bytes_{bits}_bit", section_bytes(folder / "lane.o", ".bss"), "target 64")
    for port in ("aarch64", "riscv", "cortex_m", "x86_64"):
        lines = (ROOT / f"firmware/ports/swl_port_{port}.h").read_text().splitlines()
        figure(f"port_lines_{port}", len(lines), "with blank lines and comments; target about 60")


def print_instructions(board: str, folder: Path) -> None:
    memory = folder / f"{board}.mem"
    run(ROOT / "firmware/boards/boot.sh", board, BUILD / f"firmware/{board}/cost.elf", memory,
        "-icount", "0")
    hz, markers, *ticks = struct.unpack_from("<7I", memory.read_bytes(), 8 << 20)
    bare, *traced = (count * 1e9 / hz / markers for count in ticks)
    for kind, batched, eager in ("marker", *traced[:2]), ("leaf", *traced[2:]):
        figure(f"{kind}_extra_instructions_{board}", batched - bare,
               f"a marker, over a bare loop of {bare:.1f}")
        figure(f"{kind}_extra_instructions_{board}_eager", eager - bare, "likewise")


with scratch() as work:
    print_sizes(work)
    print_state(work)
    for each in ("aarch64", "riscv32"):
        print_instructions(each, work)
