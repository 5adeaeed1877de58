"""How often `diff --fail-above 5` passes equal runs, and fails slower ones. Usage: gate.py [TRIALS [SEED]]"""

import importlib
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "system"))
handmade = importlib.import_module("handmade")

Work = list[list[tuple[str, float]]]  # for each rank, its spans' names and true lengths
US = 1000


def size(chance: random.Random) -> float:
    return float(10 * US * 100 ** chance.random())


# Each with its spans' noise. All have an outlier in 50, and 0.5% between runs.
SHAPES: dict[str, tuple[Callable[[random.Random], Work], float]] = {
    "steady": (lambda _: [[(f"op{at % 4}", 100 * US) for at in range(200)]], 0.05),
    "warm_up": (lambda _: [[("op", 50_000 * US), *[("op", 100 * US)] * 7]], 0.02),
    "mixed": (lambda chance: [[("op", size(chance)) for _ in range(60)]], 0.05),
    "ranks": (lambda _: [[("op", 100 * US)] * 30] * 8, 0.05),
    "lock_step": (lambda _: [[("op", 1000 * US)] * 50] * 4, 0.02),
}


def write(folder: Path, shape: str, work: Work, chance: random.Random, scale: float) -> Path:
    """`scale` slows the last rank."""
    run, noise = chance.gauss(1, 0.005), SHAPES[shape][1]
    lengths = [
        [
            int(
                ns
                * run
                * (scale if rank == len(work) - 1 else 1)
                * chance.gauss(1, noise)
                * (4 if chance.random() < 0.02 else 1)
            )
            for _, ns in spans
        ]
        for rank, spans in enumerate(work)
    ]
    for rank, spans in enumerate(work):
        entries, at = [], 0
        for task, (name, _) in enumerate(spans):
            done = at + lengths[rank][task]
            entries.append(handmade.span(name, at, done, task))
            if shape == "lock_step":
                met = (
                    at + max(own[task] for own in lengths) + int(100 * US * chance.gauss(1, noise))
                )
                entries.append(handmade.span("exchange", done, met, task))
                done = met
            at = done + US
        handmade.capture(folder / f"{rank}.json", entries, rank=rank, world_size=len(work))
    return folder


def swimlane(*arguments: object) -> subprocess.CompletedProcess[bytes]:
    command = [str(word) for word in (ROOT / "build/swimlane", *arguments)]
    return subprocess.run(command, capture_output=True, check=False)


def trial(shape: str, seed: int) -> dict[str, int]:
    """The exit statuses for an equal run and a slower one, against captures and their summary."""
    chance = random.Random(f"{shape} {seed}")
    work = SHAPES[shape][0](chance)
    with tempfile.TemporaryDirectory() as folder:
        old, equal, slower = (
            write(Path(folder, str(side)), shape, work, chance, scale)
            for side, scale in enumerate((1, 1, 1.2))
        )
        saved = Path(folder, "saved.json")
        saved.write_bytes(swimlane("summary", "--json", old).stdout)
        return {
            baseline + case: swimlane("diff", one, other, "--fail-above", 5).returncode
            for baseline, one in (("diff", old), ("diff_saved", saved))
            for case, other in (("_equal", equal), ("_slower", slower))
        }


def main(trials: int = 200, first_seed: int = 9000) -> None:
    seeds = range(first_seed, first_seed + trials)
    with ProcessPoolExecutor() as pool:
        results = {shape: list(pool.map(partial(trial, shape), seeds)) for shape in SHAPES}
    for baseline in "diff", "diff_saved":
        same: Counter[int] = Counter()
        slow: Counter[int] = Counter()
        for shape, statuses in results.items():
            own_same = Counter(status[f"{baseline}_equal"] for status in statuses)
            own_slow = Counter(status[f"{baseline}_slower"] for status in statuses)
            print(
                f"{baseline}_equal_pass_percent_{shape} {100 * own_same[0] / trials:.1f} of "
                f"{trials}; exit statuses {dict(own_same)}, and a fifth slower {dict(own_slow)}"
            )
            same, slow = same + own_same, slow + own_slow
        print(f"{baseline}_equal_pass_percent {100 * same[0] / same.total():.1f} of {same.total()}")
        print(f"{baseline}_equal_called_slower {same[4]}")
        print(
            f"{baseline}_slower_caught_percent {100 * slow[4] / slow.total():.1f} a fifth slower, "
            "on one rank"
        )
        print(f"{baseline}_slower_passed {slow[0]}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
