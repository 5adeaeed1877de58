"""What nvcc makes of costs.cu, read from the cubin, from ptxas's report and from the PTX."""

import os
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
NVCC = os.environ.get("NVCC", "nvcc")
INCLUDES = [
    f"-I{HERE.parents[1] / folder}"
    for folder in (
        "shared",
        "firmware",
        "firmware/include",
        "firmware/ports",
        "host/include",
        "tests/gpu",
    )
]
KINDS = ("begin", "begin_task", "end", "instant", "count")
INSTRUCTION_BYTES = 16
NOP = 0x918  # the low 12 bits of an instruction are its operation


@dataclass
class Kernel:
    code: bytes
    registers: int
    stack_bytes: int

    @property
    def instructions(self) -> int:
        """Less the padding."""
        words = struct.iter_unpack("<H14x", self.code)
        return sum(first & 0xFFF != NOP for (first,) in words)


@dataclass
class Build:
    kernels: dict[str, Kernel]
    ptx: str
    said: str

    @property
    def fences_and_atomics(self) -> int:
        return len(
            re.findall(
                r"^\s*(?:@\S+\s+)?(?:membar|fence|atom|red)\.|\.(?:acquire|release)\.",
                self.ptx,
                re.M,
            )
        )


def sections(elf: bytes) -> dict[str, bytes]:
    (table,) = struct.unpack_from("<Q", elf, 40)
    stride, count, names = struct.unpack_from("<HHH", elf, 58)
    entries = [struct.unpack_from("<I20xQQ", elf, table + i * stride) for i in range(count)]
    return {
        elf[entries[names][1] + name :].split(b"\0", 1)[0].decode(): elf[at : at + size]
        for name, at, size in entries
    }


def build(*flags: str, source: Path = HERE / "costs.cu", architecture: str = "sm_90") -> Build:
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [
                NVCC,
                f"-arch={architecture}",
                "-cubin",
                "-Xptxas",
                "-v",
                "-Werror",
                "all-warnings",
                "--keep",
                *INCLUDES,
                *flags,
                str(source),
                "-o",
                "out.cubin",
            ],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        code = sections(Path(folder, "out.cubin").read_bytes())
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    found = re.findall(
        r"entry function '(\w+)'.*?(\d+) bytes stack frame.*?Used (\d+) registers",
        done.stderr,
        re.S,
    )
    return Build(
        {
            name: Kernel(code[f".text.{name}"], int(registers), int(stack))
            for name, stack, registers in found
        },
        ptx,
        done.stderr,
    )


def extra_registers(marked: Build, plain: Build) -> int:
    return max(
        kernel.registers - plain.kernels[name].registers for name, kernel in marked.kernels.items()
    )


def stack_bytes(marked: Build) -> int:
    return max(kernel.stack_bytes for kernel in marked.kernels.values())


def marker_instructions(marked: Build, plain: Build) -> dict[str, float]:
    def growth(of: Build, kind: str) -> int:
        return of.kernels[f"{kind}_80"].instructions - of.kernels[f"{kind}_16"].instructions

    return {kind: (growth(marked, kind) - growth(plain, kind)) / 64 for kind in KINDS}


def changed_kernels(one: Build, other: Build) -> list[str]:
    return [name for name, kernel in other.kernels.items() if one.kernels[name] != kernel]
