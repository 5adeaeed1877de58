"""What reading a trace in the shape of PyTorch's costs, as it grows."""

import sys
from pathlib import Path

from measure import figure, run, scratch, swimlane

LAUNCHES = 300_000


def write_trace(path: Path, launches: int) -> None:
    """Each launch is an operator, a call inside it, and a kernel."""
    with path.open("w") as file:
        file.write('{"traceEvents":[')
        for index in range(launches):
            ts, ids = (
                1682725898000000 + 30 * index,
                f'"External id":{index},"correlation":{7 * index}',
            )
            file.write(
                f'{{"ph":"X","cat":"cpu_op","name":"aten::op{index % 40}","pid":40,"tid":40,"ts":{ts}.123,'
                f'"dur":20.5,"args":{{"External id":{index},"Input Dims":[[128,64]]}}}},\n'
                f'{{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":40,"tid":40,'
                f'"ts":{ts + 2}.5,"dur":5.25,"args":{{{ids},"cbid":211}}}},\n'
                f'{{"ph":"X","cat":"kernel","name":"void kernel<{index % 200}>(float*)","pid":0,"tid":7,'
                f'"ts":{ts + 10}.75,"dur":12.001,"args":{{{ids},"stream":7,"grid":[1,1,1]}}}},\n'
            )
        file.write("{}]}")


with scratch() as work:
    write_trace(work / "small.json", LAUNCHES // 10)
    write_trace(work / "large.json", LAUNCHES)
    small, large = (
        swimlane("export", work / name, "-f", "perfetto", "-o", "/dev/null")
        for name in ("small.json", "large.json")
    )
    loaded = run(
        sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", work / "large.json"
    )
    figure(
        "chrome_peak_mib",
        large.peak_mib,
        f"to export {3 * LAUNCHES} events; {small.peak_mib:.0f} for a tenth; {loaded.peak_mib:.0f} for json.load",
    )
    figure(
        "chrome_growth",
        large.cpu_seconds / small.cpu_seconds,
        "times the CPU time for ten times the events",
    )
    figure(
        "chrome_time_ratio",
        large.cpu_seconds / loaded.cpu_seconds,
        "times the CPU time of Python's json.load alone",
    )
