"""Small changes to C source, each of which should make some test fail."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = "host/spans", "host/timeline", "host/clock"

SWAPS = [
    (" < ", " <= "),
    (" <= ", " < "),
    (" > ", " >= "),
    (" >= ", " > "),
    (" < ", " >= "),
    (" <= ", " > "),
    (" > ", " <= "),
    (" >= ", " < "),
    (" == ", " != "),
    (" != ", " == "),
    (" && ", " || "),
    (" || ", " && "),
    (" + ", " - "),
    (" - ", " + "),
    (" += ", " -= "),
    (" -= ", " += "),
    (" |= ", " &= "),
    ("SWL_MIN(", "SWL_MAX("),
    ("SWL_MAX(", "SWL_MIN("),
]
RULES = [
    *((re.escape(old), new) for old, new in SWAPS),
    (r"\btrue\b", "false"),
    (r"\bfalse\b", "true"),
    (r"!(?=[\w(])", ""),
    (r"(?<=    )[a-z]\w*(?:->|\.)[\w.>\[\]-]+(?: [-+|]?= [^;]+|\+\+|--);$", ";"),
]

# What only a failed allocation or system call reaches, and what only sizes memory.
PLUMBING = re.compile(
    r"\brc\b|swl_fail|alloc\(|swl_array_(reserve|push)|free\(|_Static_assert|^\s*#"
)
NO_CODE = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\])*"', re.S)


@dataclass(frozen=True)
class Mutation:
    path: str
    start: int
    end: int
    new: str

    def source(self) -> str:
        text = (ROOT / self.path).read_text()
        return text[: self.start] + self.new + text[self.end :]

    def line(self) -> int:
        return (ROOT / self.path).read_text().count("\n", 0, self.start) + 1

    def __str__(self) -> str:
        text = (ROOT / self.path).read_text()
        first, last = text.rfind("\n", 0, self.start) + 1, text.find("\n", self.end)
        change = f"{text[first : self.start]}[{text[self.start : self.end].strip()} => {self.new.strip()}]{text[self.end : last]}"
        return f"{self.path}:{self.line()}: {' '.join(change.split())}"


def mutations_of(path: Path) -> Iterator[Mutation]:
    code = NO_CODE.sub(lambda found: re.sub(r"[^\n]", "`", found[0]), path.read_text())
    start, before = 0, ""
    for line in code.split("\n"):
        plumbing = PLUMBING.search(before + line if line.strip() == "return false;" else line)
        for pattern, new in RULES if line.startswith("    ") and not plumbing else ():
            for found in re.finditer(pattern, line):
                yield Mutation(
                    str(path.relative_to(ROOT)), start + found.start(), start + found.end(), new
                )
        start, before = start + len(line) + 1, line


def shuffled(seed: int) -> list[Mutation]:
    every = [
        mutation
        for folder in FOLDERS
        for path in sorted((ROOT / folder).rglob("*.[ch]"))
        for mutation in mutations_of(path)
    ]
    random.Random(seed).shuffle(every)
    return every


def pinned() -> Iterator[Mutation]:
    """Those in pinned.txt, which are in every run."""
    for entry in Path(__file__).with_name("pinned.txt").read_text().split("\n\n")[1:]:
        path, old, new = entry.strip().split("\n")
        text = (ROOT / path).read_text()
        if text.count(old) != 1:
            raise SystemExit(
                f"{path} holds `{old}` {text.count(old)} times; mend tests/mutants/pinned.txt"
            )
        yield Mutation(path, text.index(old), text.index(old) + len(old), new)
