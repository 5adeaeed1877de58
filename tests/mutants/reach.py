"""Which lines of the library each block of build/mutants/traced.o holds, from the compiler's line table."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from mutations import ROOT

TRACED = ROOT / "build/mutants/traced.o"
HOOK = "__sanitizer_cov_trace_pc"
Line = tuple[str, int]


@dataclass
class Reach:
    """A block is known by the address that its call of the hook returns to."""

    blocks: defaultdict[Line, set[int]] = field(default_factory=lambda: defaultdict(set))
    sources: defaultdict[Line, set[str]] = field(default_factory=lambda: defaultdict(set))
    numbers: dict[int, int] = field(default_factory=dict)

    def bits(self, blocks: Iterable[int]) -> int:
        """A set in little memory, since this process forks for every test."""
        digits = bytearray(b"0" * len(self.numbers))
        for block in blocks:
            digits[self.numbers.get(block, 0)] = ord("1")
        return int(digits, 2)

    def blocks_of(self, path: str) -> int:
        return self.bits(
            block for line, blocks in self.blocks.items() if line[0] == path for block in blocks
        )

    def lines_at(self, path: str, number: int) -> list[Line]:
        """The compiler may put a statement's code on any of its lines, so those beside it count."""
        text = (ROOT / path).read_text().split("\n")
        first = last = number
        while not re.search(r"[;{}](\s*/\*.*)?$", text[first - 2]):
            first -= 1
        while not re.search(r"[;{}](\s*/\*.*)?$", text[last - 1]):
            last += 1
        return [(path, line) for line in range(first, last + 1) if (path, line) in self.blocks]


def read_reach() -> Reach:
    placed = re.findall(
        r"^ \.text +0x(\w+) +0x\w+ build/\w+/(\S+)\.o$",
        TRACED.with_suffix(".map").read_text(),
        re.M,
    )
    starts = [int(start, 16) for start, _ in placed]
    listing = TRACED.with_suffix(".txt").read_text()
    reach, line, block, called = Reach(), ("", 0), 0, False
    for found in re.finditer(
        rf"^(?:{re.escape(str(ROOT))}/(\S+):(\d+)| +(\w+):\t|\t+\w+: \w+\t({HOOK}))", listing, re.M
    ):
        if found[1]:
            line = found[1], int(found[2])
        elif found[4]:
            called = True
        else:
            address = int(found[3], 16)
            block, called = address if called else block, False
            reach.numbers.setdefault(block, len(reach.numbers))
            reach.blocks[line].add(block)
            reach.sources[line].add(placed[bisect.bisect(starts, address) - 1][1] + ".c")
    return reach
