"""What marking and reading cost from Python. Usage: benchmark.py [span] [torch] [read]

Each figure is processor time, or a ratio of two from this run.
"""

import itertools
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import swimlane
from measure import BUILD, SWIMLANE, figure, run, scratch

SPANS = 10_000_000
# pandas needs gigabytes for the whole CSV. Its time for a row does not fall with size.
CSV_SHARE = 5


def loop_ns(statement: str, times: int = 2000, **names: object) -> float:
    timer = timeit.Timer(statement, globals=names, timer=time.thread_time)
    return min(timer.repeat(30, times)) / times * 1e9


def measure_span(folder: Path) -> None:
    import torch

    plain = 'with span("forward"): pass'
    full = 'with span("forward", category="model", task=7, flops=1000): pass'
    idle_ns = loop_ns(plain, span=swimlane.span)
    with swimlane.record(folder / "span.swl", block=True):
        plain_ns, full_ns = (loop_ns(each, span=swimlane.span) for each in (plain, full))
        empty_ns = loop_ns("with nullcontext(): pass", nullcontext=nullcontext)
    assert swimlane.read(folder / "span.swl").check()["markers"]["kept"] == 4 * 30 * 2000
    with torch.profiler.profile():
        profiler_ns = loop_ns(plain, 200, span=torch.profiler.record_function)
    figure("python_span_ns", plain_ns, f"recorded; {idle_ns:.0f} with nothing recording")
    figure("python_span_over_nullcontext", plain_ns / empty_ns, "target at most 1")
    figure("python_full_span_over_nullcontext", full_ns / empty_ns, "with a task and an argument")
    figure("python_span_over_record_function", plain_ns / profiler_ns, "target at most 0.1")


def measure_torch(folder: Path) -> None:
    """The cost is the same for any size of tensor, and noise would hide it in a long step."""
    import torch

    torch.set_num_threads(1)
    nn = torch.nn
    model = nn.Sequential(*(nn.Sequential(nn.Linear(2, 2), nn.ReLU()) for _ in range(12)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.0)
    loader = torch.utils.data.DataLoader(torch.ones(20, 2))

    def step_ns() -> int:
        """The quickest, since Python optimises its calls anew after each change."""
        times = []
        for batch in loader:
            model(batch).sum().backward()
            optimizer.step()
            times.append(time.thread_time_ns())
        return min(later - earlier for earlier, later in itertools.pairwise(times))

    plain, marked = [], []
    with swimlane.record(folder / "torch.swl"):
        for _ in range(60):
            plain.append(step_ns())
            with swimlane.torch.instrument(model, optimizer):
                marked.append(step_ns())
    extra_ns = statistics.median(
        with_ - without for with_, without in zip(marked, plain, strict=True)
    )
    words = f"of a 10 ms step: {extra_ns / 1000:.0f} us, 12 of 37 modules marked; target under 1"
    figure("torch_step_percent", extra_ns / 1e5, words)


def timed(work: Callable[[], int]) -> tuple[float, float, int]:
    wall, processor = time.perf_counter(), time.process_time()
    rows = work()
    return time.perf_counter() - wall, time.process_time() - processor, rows


def record_mixed(path: Path, spans: int) -> Path:
    device = f"shm:{path}.region,lanes=4,ring=4M"
    job = BUILD / "bench/job", "mixed", 2 * spans
    run(SWIMLANE, "record", "-d", device, "--block", "-o", path, "--", *job)
    return path


def streaming_peak_mib(path: Path) -> float:
    source = (
        "import pyarrow, swimlane, sys\n"
        "for _ in pyarrow.RecordBatchReader.from_stream(swimlane.read(sys.argv[1]).spans()): pass"
    )
    return run(sys.executable, "-c", source, path).peak_mib


def measure_read(folder: Path) -> None:
    import pandas
    import pyarrow

    large = record_mixed(folder / "large.swl", SPANS)
    small = record_mixed(folder / "small.swl", SPANS // CSV_SHARE)
    subprocess.run([SWIMLANE, "export", small, "-o", folder / "small.csv"], check=True)
    csv_wall, csv_processor, csv_rows = timed(lambda: len(pandas.read_csv(folder / "small.csv")))
    wall, processor, rows = min(
        timed(lambda: len(pyarrow.table(swimlane.read(large).spans()))) for _ in range(3)
    )
    scale = rows / csv_rows
    figure("arrow_seconds", wall, f"for {rows:,} spans; {processor:.2f} of processor time")
    figure("csv_over_arrow", csv_wall * scale / wall, "pandas' time over ours; target over 20")
    figure("csv_over_arrow_processor", csv_processor * scale / processor, "in processor time")
    growth = streaming_peak_mib(large) - streaming_peak_mib(small)
    figure("arrow_growth_mib", growth, f"of the peak, streaming {CSV_SHARE} times as many")


parts = {"span": measure_span, "torch": measure_torch, "read": measure_read}
for part in sys.argv[1:] or parts:
    with scratch() as place:
        parts[part](place)
