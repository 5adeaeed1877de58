"""How often the summary names a planted cause rightly, and its memory for many ranks and steps.

`causes.py FIRST COUNT` scores other seeds and lists each miss. Tune on seeds below FINAL_SEEDS alone.
"""

import json
import statistics
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from measure import BUILD, SWIMLANE, figure, run, scratch, swimlane
from planted import Workload, generate
from scenario import save

FINAL_SEEDS = range(3_000_000, 3_000_360)
RANKS, STEPS = 1024, 10_000


def is_planted(workload: Workload, cause: Any) -> bool:
    """Whether it has the right code, and blames no other place or span."""
    said = {**cause["where"], "name": cause["name"]}
    return cause["code"] == workload.code and all(
        said[key] in (value, None) for key, value in workload.expected.items() if key in said
    )


def is_whole(workload: Workload, cause: Any) -> bool:
    """Noise may hide a change's very first step, so two steps off is right."""
    said = {**cause["where"], "name": cause["name"]}
    since, true_since = cause["since_step"], workload.expected.get("since_step")
    on_time = (
        abs(int(since) - true_since) <= 2
        if since and isinstance(true_since, int)
        else since == true_since
    )
    return on_time and all(
        said[key] == value for key, value in workload.expected.items() if key in said
    )


def judge(folder: Path, seed: int) -> tuple[str, float | None, str]:
    """The verdict, the stated price over the true one, and words for a miss."""
    workload, path = generate(seed), folder / f"{seed}.json"
    done = subprocess.run(
        [SWIMLANE, "summary", "--json", save(path, *workload.ranks)],
        capture_output=True,
        check=True,
    )
    path.unlink()
    summary = json.loads(done.stdout)
    causes = summary["causes"]
    words = (
        f"{seed}: {workload.code} {workload.expected}, {workload.cost_ns / workload.run_ns:.0%} of the run "
        f"({workload.words}): {[cause['sentence'] for cause in causes] or summary['finding']}"
    )
    if not all(is_planted(workload, cause) for cause in causes):
        return "wrong", None, words
    if workload.code and not (causes and is_whole(workload, causes[0])):
        return "missed", None, words
    return "named", causes[0]["cost_ns"] / workload.cost_ns if causes else None, words


def score(folder: Path, seeds: range, list_misses: bool) -> None:
    with ProcessPoolExecutor() as workers:
        results = list(workers.map(partial(judge, folder), seeds, chunksize=6))
    for verdict, price, words in results:
        if list_misses and (verdict != "named" or (price and not 0.6 < price < 1.5)):
            print(verdict, price or "", words)
    verdicts = [verdict for verdict, _, _ in results]
    figure(
        "causes_named_percent",
        100 * verdicts.count("named") / len(seeds),
        f"of {len(seeds)} workloads have the right code, place, span and first step; target at least 95",
    )
    figure(
        "causes_wrong",
        verdicts.count("wrong"),
        "workloads have any cause but the planted one; target 0",
    )
    errors = [abs(price - 1) for _, price, _ in results if price]
    figure(
        "causes_price_error_percent",
        100 * statistics.median(errors or [0.0]),
        "is the median distance of a stated price from the simulated one",
    )


def measure_memory(folder: Path) -> None:
    run(BUILD / "bench" / "lock_step", folder, RANKS, STEPS, RANKS // 3)
    done = swimlane("summary", "--json", folder)
    (cause,) = json.loads(done.output)["causes"]
    if (cause["code"], cause["where"]["rank"]) != ("slow_rank", RANKS // 3):
        sys.exit(f"the slow rank was not named: {cause}")
    figure(
        "causes_peak_mib",
        done.peak_mib,
        f"for {RANKS} ranks of {STEPS} steps, in {done.cpu_seconds:.1f} s of CPU; target at most 512",
    )


if __name__ == "__main__":
    with scratch() as work:
        if len(sys.argv) == 3:
            score(work, range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])), True)
        else:
            score(work, FINAL_SEEDS, False)
            measure_memory(work)
