"""Builds each mutant, and runs tests on it until one fails. Exits 1 if under 90% are caught."""

import argparse
import contextlib
import os
import re
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutations import ROOT, Mutation, pinned, shuffled

WORK = ROOT / "build/mutants"
SURVIVORS = WORK / "survivors"
COMPILE, LIBRARIES = (shlex.split(os.environ[key]) for key in ("COMPILE", "LIBRARIES"))
OBJECTS = {program: os.environ[program.upper()].split() for program in ("programs", "unit", "swimlane")}
PYTEST = [sys.executable, "-B", "-m", "pytest", "-q", "-x", "--tb=no", "-p", "no:cacheprovider", "-p", "no:xdist"]
CPU_SECONDS, WALL_SECONDS, MEMORY_BYTES = 10, 600, 4 << 30

Stage = tuple[str, list[str]]
MODEL: Stage = ("programs", ["check", "0", "40"])
MORE_MODEL: Stage = ("programs", ["check", "40", "260"])
UNIT: Stage = ("unit", ["--fail-fast", "-j1"])
DAMAGE: Stage = ("programs", ["damage"])
SPANS: Stage = ("swimlane", ["tests/system/test_spans.py"])
TIMELINE: Stage = ("swimlane", ["tests/system/test_timeline.py"])
# For each folder the tests that reach it, the likeliest for their cost first. All are deterministic.
STAGES = {"clock": [UNIT, MODEL, TIMELINE], "record": [TIMELINE],
          "spans": [MODEL, MORE_MODEL, SPANS, DAMAGE, TIMELINE],
          "timeline": [MODEL, TIMELINE, SPANS, MORE_MODEL, DAMAGE]}


def passes(command: list[str], folder: Path) -> bool:
    """A mutant that loops or grows for ever is caught by a limit."""
    limited = ["prlimit", f"--cpu={CPU_SECONDS}", f"--as={MEMORY_BYTES}", f"--fsize={MEMORY_BYTES // 16}", *command]
    with subprocess.Popen(limited, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          env={**os.environ, "TMPDIR": str(folder), "SWIMLANE": str(folder / "swimlane")},
                          start_new_session=True) as process:
        try:
            return process.wait(WALL_SECONDS) == 0
        except subprocess.TimeoutExpired:
            return False
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def users_of(path: str) -> list[str]:
    """The library's sources that a change to that file reaches."""
    if path.endswith(".c"):
        return [path]
    rules = (rule.read_text().split() for rule in (ROOT / "build/obj/host").rglob("*.d"))
    sources = (next(word for word in rule if word.endswith(".c")) for rule in rules if path in rule)
    return [source for source in sources if (ROOT / source).exists() and not re.match("host/(cli|runner)/", source)]


def compiled(mutation: Mutation, folder: Path) -> list[str] | None:
    (folder / mutation.path).parent.mkdir(parents=True)
    (folder / mutation.path).write_text(mutation.source())
    objects: list[str] = []
    for source in users_of(mutation.path):
        objects.append(str(folder / f"{len(objects)}.o"))
        command = [COMPILE[0], f"-I{folder}/host", *COMPILE[1:], "-w", "-c", "-o", objects[-1],
                   str(folder / source) if source == mutation.path else source]
        if subprocess.run(command, cwd=ROOT, capture_output=True).returncode:
            return None
    return objects


def survives(stage: Stage, objects: list[str], folder: Path) -> bool:
    """The mutant's objects come first, so the library's own are left out."""
    program, arguments = stage
    if not (folder / program).exists():
        wrap = ["-Wl,--wrap=clock_gettime"] * (program == "programs")
        subprocess.run([COMPILE[0], "-s", "-fuse-ld=lld", *wrap, *objects, *OBJECTS[program], *LIBRARIES,
                        "-o", str(folder / program)], cwd=ROOT, check=True)
    if program != "swimlane":
        return passes([str(folder / program), *arguments], folder)
    return passes([*PYTEST, *arguments], folder)


def catcher(mutation: Mutation) -> str | None:
    """The program that caught it; "" if none did; None if it does not compile."""
    with tempfile.TemporaryDirectory(dir=WORK) as name:
        objects = compiled(mutation, Path(name))
        if objects is None:
            return None
        caught_by = next((stage[0] for stage in STAGES[mutation.path.split("/")[1]]
                          if not survives(stage, objects, Path(name))), "")
    print(f"{caught_by or 'SURVIVED':9} {mutation}", flush=True)
    return caught_by


def check_unmutated() -> None:
    with tempfile.TemporaryDirectory(dir=WORK) as name:
        for stage in UNIT, MODEL, MORE_MODEL, DAMAGE, SPANS, TIMELINE:
            if not survives(stage, [], Path(name)):
                sys.exit(f"{stage} fails with no mutation, and so would seem to catch every one")


def judge(candidates: list[Mutation], count: int) -> dict[Mutation, str]:
    verdicts: dict[Mutation, str] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while candidates and (lacking := count - len(verdicts)):
            batch, candidates = candidates[:lacking], candidates[lacking:]
            verdicts |= {mutation: by for mutation, by in zip(batch, pool.map(catcher, batch)) if by is not None}
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--survivors", action="store_true", help="try only those of the last run again")
    parser.add_argument("--under", default="", help="try only those whose path starts so")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    WORK.mkdir(parents=True, exist_ok=True)
    candidates = [mutation for mutation in (*pinned(), *shuffled(options.seed)) if mutation.path.startswith(options.under)]
    if options.survivors:
        wanted = set(SURVIVORS.read_text().splitlines())
        candidates = [mutation for mutation in candidates if str(mutation) in wanted]
    check_unmutated()
    verdicts = judge(candidates, options.count)
    survivors = sorted(str(mutation) for mutation, by in verdicts.items() if not by)
    SURVIVORS.write_text("".join(f"{line}\n" for line in survivors))
    print(f"\n{len(verdicts) - len(survivors)} of {len(verdicts)} were caught. These survived:", *survivors, sep="\n")
    return not options.survivors and len(survivors) * 10 > len(verdicts)


if __name__ == "__main__":
    sys.exit(main())
