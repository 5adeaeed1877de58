"""How tight each source of facts makes the bound, and what solving costs."""

from measure import BUILD, figure, median_error_ns, run, scratch, swimlane

DAY = 86_400

for sync, target in ("direct", 150), ("poll", 300), ("passive", 5000):
    with scratch() as folder:
        swimlane("record", "-d", f"sim:lanes=1,tasks=2000,task_ns=1000000,sync={sync}", "-o", folder / "a.swl")
        figure(f"{sync}_median_error_ns", median_error_ns(folder / "a.swl", "compute"), f"target at most {target}")

tenth, day = (run(BUILD / "bench/solver", seconds) for seconds in (DAY // 10, DAY))
figure("solve_day_seconds", float(day.output), f"for 17 million facts, in {day.peak_mib:.0f} MiB")
figure("solve_growth", float(day.output) / float(tenth.output), "times as long for ten times the facts")
