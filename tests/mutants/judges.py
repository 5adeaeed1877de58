"""The tests that judge a mutant, each of which can be run alone in a child of this process."""

import contextlib
import inspect
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

import pytest
from _pytest.runner import runtestprotocol
from mutations import ROOT

WORK = ROOT / "build/mutants"
WORKERS = WORK / "workers"
COMPILE, LIBRARIES = (shlex.split(os.environ[key]) for key in ("COMPILE", "LIBRARIES"))
OBJECTS = {
    program: os.environ[program.upper()].split()
    for program in ("programs", "play", "unit", "swimlane")
}
MEMORY_BYTES = 4 << 30
SEEDS, SEEDS_AT_ONCE = 300, 5

# Those that read captures, and need no compiler, server or installed package.
SYSTEM_FILES = [
    f"tests/system/test_{name}.py"
    for name in """
    spans timeline timeline_edges summary causes diff verdict status merge time clock_faults export folded golden
    chrome_input simpler launchers processes typing terminal limits preemption cycles cores leaves""".split()
]


@dataclass(frozen=True)
class Judge:
    name: str
    programs: tuple[str, ...]
    run: Callable[[], NoReturn]
    text: str = ""  # a change to it calls for a new trace

    def sanitizers(self) -> list[str]:
        """As in `make test`, though only the mutated code is checked."""
        return (
            []
            if "swimlane" in self.programs
            else ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
        )


def own_folder() -> Path:
    return Path(os.environ["WORKER"])


def start_worker() -> None:
    """Points this process's tests at programs and files of its own."""
    folder = WORKERS / str(os.getpid())
    os.environ.update(
        WORKER=str(folder),
        TMPDIR=str(folder),
        REACHED=str(folder / "reached"),
        SWIMLANE=str(folder / "swimlane"),
    )
    sys.modules["script"].BUILD = folder
    for module in list(sys.modules.values()):
        if "SWIMLANE" in vars(module):
            module.SWIMLANE = os.environ["SWIMLANE"]
    empty_own_folder()


def empty_own_folder() -> None:
    shutil.rmtree(own_folder(), ignore_errors=True)
    (own_folder() / "script").mkdir(parents=True)


def link(program: str, objects: list[str]) -> None:
    """`objects` come first, so the library's own are left out."""
    path = own_folder() / ("script/play" if program == "play" else program)
    if not path.exists():
        wrap = ["-Wl,--wrap=clock_gettime"] * (program in ("programs", "play"))
        wrap += os.environ["RATIONED"].split() * (program == "programs")
        if subprocess.run(
            [
                COMPILE[0],
                "-s",
                "-fuse-ld=lld",
                "-Wl,--threads=1",
                *wrap,
                *objects,
                *OBJECTS[program],
                *LIBRARIES,
                "-o",
                str(path),
            ],
            cwd=ROOT,
        ).returncode:
            raise RuntimeError(f"{program} does not link")


def execute(program: str, *arguments: str) -> NoReturn:
    os.execv(own_folder() / program, [program, *arguments])


def run_system_test(item: pytest.Item) -> NoReturn:
    item.config.option.tbstyle = "native"
    item.config._tmp_path_factory._given_basetemp = own_folder() / "test"
    os._exit(not all(report.passed for report in runtestprotocol(item, log=False)))


def every_judge(items: list[pytest.Item]) -> Iterator[Judge]:
    for path in (
        ROOT / name.removeprefix("build/obj/").replace(".o", ".c") for name in OBJECTS["unit"]
    ):
        for suite, name in re.findall(
            r"^(?:Parameterized)?Test\((?:[^,]*\*[^,]*,\s*)?(\w+),\s*(\w+)", path.read_text(), re.M
        ):
            yield Judge(
                f"{suite}/{name}",
                ("unit",),
                partial(execute, "unit", "-j1", "--filter", f"{suite}/{name}"),
                path.read_text(),
            )
    model = "".join(path.read_text() for path in sorted(ROOT.glob("tests/script/*.[ch]")))
    runs = {str(first): SEEDS_AT_ONCE for first in range(0, SEEDS, SEEDS_AT_ONCE)}
    for first, count in (runs | dict.fromkeys(os.environ["REGRESSION_SEEDS"].split(), 1)).items():
        yield Judge(
            f"programs check {first}",
            ("programs",),
            partial(execute, "programs", "check", first, str(count)),
            model,
        )
    for seed in os.environ["STARVED_SEEDS"].split():
        yield Judge(
            f"programs starve {seed}",
            ("programs",),
            partial(execute, "programs", "starve", seed),
            model,
        )
    yield Judge("programs damage", ("programs",), partial(execute, "programs", "damage"), model)
    for item in items:
        assert isinstance(item, pytest.Function)
        yield Judge(
            item.nodeid.split("/", 2)[-1],
            ("swimlane", "play"),
            partial(run_system_test, item),
            inspect.getsource(item.function),
        )


def enter_child(judge: Judge, cpu_s: int, wall_s: int) -> None:
    os.setpgid(0, 0)
    os.environ["ASAN_OPTIONS"] = (
        f"abort_on_error=1:detect_leaks=0:symbolize=0:hard_rss_limit_mb={MEMORY_BYTES >> 20}"
    )
    limits = {
        resource.RLIMIT_CPU: cpu_s,
        resource.RLIMIT_FSIZE: MEMORY_BYTES // 16,
        resource.RLIMIT_CORE: 0,
    }
    if not judge.sanitizers():
        limits[resource.RLIMIT_AS] = MEMORY_BYTES
    for kind, most in limits.items():
        resource.setrlimit(kind, (most, most))
    for stream in 0, 1, 2:
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    signal.alarm(wall_s)


def cost_s(judge: Judge, cpu_s: int, wall_s: int) -> float | None:
    """Its processor time, or None if it fails. The limits catch a mutant that loops or grows for ever."""
    if not (child := os.fork()):
        try:
            enter_child(judge, cpu_s, wall_s)
            judge.run()
        finally:
            traceback.print_exc()
            os._exit(1)
    _, status, usage = os.wait4(child, 0)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    return None if status else usage.ru_utime + usage.ru_stime
