"""Made-up runs whose truth is known, and quantities as the manual says that they are shown."""

from scenario import Rank, save


def shown(ns):
    unit = max(power for power in range(4) if not power or ns >= 1000**power)
    value = ns / 1000**unit
    decimals = 0 if not unit or value >= 99.95 else 1 if value >= 9.995 else 2
    return f"{value:.{decimals}f} {['ns', 'us', 'ms', 's'][unit]}"


def straggler(path="run.json", hosts=1, slow_ns=1_600_000):
    """Four ranks take 40 steps of 2 ms. Rank 2 computes for `slow_ns`, the others for 1 ms."""
    ranks = [Rank(number, f"host{number % hosts}", bound_ns=500) for number in range(4)]
    for rank in ranks:
        lane = rank.lane("core")
        for step in range(40):
            begin = 10_000 + step * 2_000_000
            computed = begin + (slow_ns if rank.number == 2 else 1_000_000) + step * 101
            lane.span("step", begin, begin + 1_999_000, step)
            lane.span(
                "compute",
                begin,
                computed,
                1000 * rank.number + step + 100,
                flops=2**60 + 1,
                skew=-3,
            )
            lane.span("wait/reduce", computed, begin + 1_999_000)
    return save(path, *ranks)


def everything():
    """One device with each thing that a timeline draws. It starts with `load`, and lasts 100 us."""
    rank = Rank()
    first, second, lossy = (rank.lane(name) for name in ("first", "second", "lossy"))
    first.span("load", 1_000, 41_000, 1)
    first.span("inner", 11_000, 21_000)
    first.span("copy", 1_000, 61_000, 7, keyed=True)
    first.span("copy", 31_000, 81_000, 8, keyed=True)
    first.mark("counter", "depth", 2_000, value=-5)
    first.mark("counter", "depth", 51_000, value=9)
    first.link(41_000, (0, 1), (1, 2))
    second.span("use", 61_000, 101_000, 2)
    for tile in range(10):
        lossy.span("tile", 1_000 + tile * 9_000, 6_000 + tile * 9_000, 10 + tile)
    lossy.lost = (25_000, 70_000)
    return save("run.json", rank)
