"""Builds each mutant, and runs the tests that reach it until one fails. Exits 1 if under 90% are caught."""

import argparse
import contextlib
import gc
import hashlib
import json
import math
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pytest
from judges import (
    COMPILE,
    SYSTEM_FILES,
    WORK,
    WORKERS,
    Judge,
    cost_s,
    empty_own_folder,
    every_judge,
    link,
    own_folder,
    start_worker,
)
from mutations import ROOT, Mutation, pinned, shuffled
from reach import TRACED, Reach, read_reach

TRACES, RESULTS = WORK / "traces", WORK / "results"
TRACING_CPU_S, TRACING_WALL_S, WALL_S = 2, 60, 120
JOB: list[Callable[[int], Any]] = []
Result = TypeVar("Result")


@dataclass(frozen=True)
class Trace:
    judge: Judge
    key: str
    cpu_s: float
    wall_s: float
    blocks: int


def trace_path(judge: Judge, library: bytes) -> Path:
    """A trace is kept until its test or the library changes."""
    return TRACES / hashlib.sha256(library + (judge.name + judge.text).encode()).hexdigest()


def trace(judge: Judge, library: bytes) -> None:
    if trace_path(judge, library).exists():
        return
    for program in judge.programs:
        link(program, [str(TRACED)])
    reached = Path(os.environ["REACHED"])
    reached.write_bytes(bytes(TRACED.stat().st_size))
    start_s = time.monotonic()
    cpu_s = cost_s(judge, TRACING_CPU_S, TRACING_WALL_S)
    blocks = [found.start() for found in re.finditer(b"\1", reached.read_bytes())]
    trace_path(judge, library).write_text(json.dumps([cpu_s, time.monotonic() - start_s, blocks]))


def traced(judge: Judge, library: bytes, reach: Reach) -> Trace | None:
    """None for a test that is slow, skips or fails with no mutation."""
    cpu_s, wall_s, blocks = json.loads(trace_path(judge, library).read_text())
    if cpu_s is None:
        print(f"left out  {judge.name}", flush=True)
        return None
    return Trace(judge, trace_path(judge, library).name[:16], cpu_s, wall_s, reach.bits(blocks))


def compiled(mutation: Mutation, sources: set[str], flags: list[str]) -> list[str]:
    """What to link ahead of the library."""
    folder = own_folder()
    (folder / mutation.path).parent.mkdir(parents=True, exist_ok=True)
    (folder / mutation.path).write_text(mutation.source())
    objects = {
        source: folder / f"{number}{''.join(flags)}.o"
        for number, source in enumerate(sorted(sources))
    }
    for source, path in objects.items():
        if not path.exists():
            subprocess.run(
                [
                    COMPILE[0],
                    f"-I{folder}/host",
                    *COMPILE[1:],
                    *flags,
                    "-Dalways_inline=unused",
                    "-pipe",
                    "-w",
                    "-c",
                    "-o",
                    path,
                    folder / source if source == mutation.path else source,
                ],
                cwd=ROOT,
                capture_output=True,
            ).check_returncode()
    return [*flags, *map(str, objects.values())]


def fails(test: Trace, mutation: Mutation, sources: set[str]) -> bool:
    """Twice, so that a busy machine catches no mutant by accident."""
    for program in test.judge.programs:
        link(program, compiled(mutation, sources, test.judge.sanitizers()))
    return all(cost_s(test.judge, math.ceil(2 * test.cpu_s + 1), WALL_S) is None for _ in range(2))


def in_order(tests: list[Trace], near: int) -> Iterator[Trace]:
    """Next comes the one that, for its cost, adds most to what those before it reached of `near`."""
    left = {test.key: (test, test.blocks & near) for test in tests}
    lacking = near
    while left:
        if not any(blocks & lacking for _, blocks in left.values()):
            lacking = near
        test, blocks = max(
            left.values(),
            key=lambda one: (one[1] & lacking).bit_count() / (one[0].cpu_s + one[0].wall_s / 50),
        )
        lacking &= ~blocks
        yield left.pop(test.key)[0]


def judged(
    mutation: Mutation, reach: Reach, tests: list[Trace], results: dict[str, bool], most_s: float
) -> bool:
    """Adds to `results` whether each test fails, up to the first that does. False if it does not compile."""
    users = {
        source
        for line in reach.lines_at(mutation.path, mutation.line())
        for source in reach.sources[line]
    }
    sources = {mutation.path} if mutation.path.endswith(".c") else users
    empty_own_folder()
    try:
        for test in in_order(tests, reach.blocks_of(mutation.path)):
            results[test.key] = fails(test, mutation, sources)
            if results[test.key] or (most_s := most_s - test.cpu_s) <= 0:
                break
        if not tests:
            compiled(mutation, sources, [])
    except subprocess.CalledProcessError:
        return False
    return True


def catcher(
    mutation: Mutation, reach: Reach, tests: list[Trace], options: argparse.Namespace
) -> str | None:
    """The test that caught it; "" if none did; None if it does not compile. Goes on where the last run stopped."""
    lines = reach.lines_at(mutation.path, mutation.line())
    blocks = reach.bits(block for line in lines for block in reach.blocks[line])
    reaching = [test for test in tests if not lines or test.blocks & blocks]
    kept = RESULTS / hashlib.sha256(str(mutation).encode()).hexdigest()
    results: dict[str, bool] = json.loads(kept.read_text()) if kept.exists() else {}
    chosen = [
        test
        for test in reaching
        if test.key not in results
        and re.search(options.only, f"{mutation.path}:{mutation.line()} {test.judge.name}")
    ]
    if not kept.exists() or (chosen and not any(results.get(test.key) for test in reaching)):
        if not judged(mutation, reach, chosen, results, options.seconds):
            return None
        kept.write_text(json.dumps(results))
    caught_by = next((test.judge.name for test in reaching if results.get(test.key)), "")
    tried = f"{sum(test.key in results for test in reaching)} of the {len(reaching)} tests that reach it"
    os.write(
        1,
        f"{'caught' if caught_by else 'SURVIVED':9} {mutation}  ({caught_by or tried})\n".encode(),
    )
    return caught_by


@contextlib.contextmanager
def workers(job: Callable[[int], Result]) -> Iterator[Callable[[range], Iterator[Result]]]:
    """More than there are cores, since many tests wait on a simulated device. They inherit the job."""
    JOB[:] = [job]
    count = 3 * len(os.sched_getaffinity(0))
    with multiprocessing.get_context("fork").Pool(count, start_worker) as pool:
        yield lambda numbers: pool.imap_unordered(do_job, numbers)


def do_job(number: int) -> Any:
    return JOB[0](number)


@dataclass(eq=False)
class Run:
    """A plugin of pytest, which thus imports and collects once for all mutants."""

    candidates: list[Mutation]
    options: argparse.Namespace
    verdicts: dict[Mutation, str] = field(default_factory=dict)

    def judge(self, reach: Reach, tests: list[Trace]) -> None:
        done = 0
        with workers(
            lambda i: (self.candidates[i], catcher(self.candidates[i], reach, tests, self.options))
        ) as do:
            while batch := range(
                done, min(done + self.options.count - len(self.verdicts), len(self.candidates))
            ):
                self.verdicts |= {mutation: by for mutation, by in do(batch) if by is not None}
                done = batch.stop

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            pytest.exit("a file of tests does not load", 2)
        for schema in ROOT.glob("schema/*.json"):
            sys.modules["harness"].validator(schema.stem)
        judges, library = (
            list(every_judge(session.items)),
            hashlib.sha256(TRACED.read_bytes()).digest(),
        )
        gc.freeze()  # a collection in a child would copy every page
        with workers(lambda i: trace(judges[i], library)) as do:
            list(do(range(len(judges))))
        reach = read_reach()
        tests = [test for judge in judges if (test := traced(judge, library, reach))]
        print(f"{len(tests)} tests judge", flush=True)
        self.judge(reach, tests)
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument(
        "--seconds", type=float, default=math.inf, help="of tests for each mutant, in this run"
    )
    parser.add_argument(
        "--only",
        default="",
        help="run a test on a mutant only if 'FILE:LINE TEST' holds this pattern",
    )
    options = parser.parse_args()
    shutil.rmtree(WORKERS, ignore_errors=True)
    TRACES.mkdir(exist_ok=True)
    RESULTS.mkdir(exist_ok=True)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    run = Run([*pinned(), *shuffled(options.seed)], options)
    if pytest.main(["-qqs", "-p", "no:cacheprovider", "--assert=plain", *SYSTEM_FILES], [run]):
        return 2
    survivors, tried = (
        sorted(str(mutation) for mutation, by in run.verdicts.items() if not by),
        len(run.verdicts),
    )
    print(
        f"\n{tried - len(survivors)} of {tried} were caught. These survived:", *survivors, sep="\n"
    )
    return len(survivors) * 10 > tried


if __name__ == "__main__":
    sys.exit(main())
