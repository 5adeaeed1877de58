"""Seeded workloads with noise. Each has one planted cause, or none.

Every workload is simulated twice with the same noise, with and without its cause, so the true price
is known without asking the product.
"""

import heapq
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field

from scenario import Lane, Rank

START_NS = 10_000.0


@dataclass
class Workload:
    ranks: list[Rank]
    run_ns: float
    code: str | None = None
    expected: dict[str, object] = field(default_factory=dict)  # of rank, lane, name and since_step
    cost_ns: float = 0
    words: str = ""


class Dice:
    """The shape, the noise and the plant are drawn apart, so that the plant changes nothing else."""

    def __init__(self, seed: int, code: str | None, planted: bool):
        self.seed, self.code = seed, code
        self.shape = random.Random(f"shape {seed}")
        self.strength: float = 1.2 * (10 / 1.2) ** self.shape.random() ** 1.5
        self.width = round(2 * 32 ** self.shape.random() ** 1.5)
        self.culprit = self.shape.randrange(self.width)
        self.spread = self.shape.choice([0, 0.01, 0.02, 0.05, 0.1])
        self.spikes = self.shape.choice([0, 0, 0.005])
        self.lossy = self.shape.random() < 0.2
        self.unit_ns: float = 10 ** self.shape.uniform(4, 6.5)
        self.planted = planted
        self.streams: dict[object, random.Random] = {}

    def times(self, code: str, applies: bool = True) -> float:
        return self.strength if self.planted and applies and self.code == code else 1

    def noisy(self, stream: object, units: float) -> float:
        if stream not in self.streams:
            self.streams[stream] = random.Random(f"{self.seed} {stream}")
        chance = self.streams[stream]
        spike = 1.3 if chance.random() < self.spikes else 1
        return units * self.unit_ns * math.exp(chance.gauss(0, self.spread)) * spike


def lock_step(dice: Dice) -> Workload:
    """Ranks, or a device's cores, compute and then meet, step after step."""
    shape, width = dice.shape, dice.width
    as_ranks = dice.code == "slow_rank" or (dice.code != "slow_lane" and shape.random() < 0.8)
    hosts = shape.choice([1, 2, width]) if as_ranks else 1
    ranks = [Rank(rank, f"host{rank % hosts}") for rank in range(width)] if as_ranks else [Rank()]
    lanes = [ranks[unit * as_ranks].lane(f"core {unit * (not as_ranks)}") for unit in range(width)]
    meeting = shape.choice(["comm/all_reduce", "work/exchange", "wait/barrier", "runtime/xchg_7"])
    steps, tiles = shape.randint(30, 60 if width > 16 else 150), shape.choice([1, 1, 5])
    has_steps = dice.code in ("slow_steps", "slowdown") or shape.random() < 0.7
    tiles = 5 if dice.code == "uneven_work" else tiles
    steps = min(steps, max(30, 6000 // (width * tiles)))
    since = shape.randrange(steps // 4, 2 * steps // 3)
    since = since if dice.code == "slowdown" or (has_steps and shape.random() < 0.3) else 0
    slow = set(shape.sample(range(steps), max(1, steps // shape.choice([6, 10, 30]))))
    nested, wire = shape.random() < 0.5, shape.uniform(0.02, 0.3)
    now = [START_NS + dice.noisy(("start", unit), 0.3) * shape.random() for unit in range(width)]
    now[dice.culprit] += (dice.times("late_start") - 1) * steps * dice.unit_ns
    for step in range(steps):
        begins, plans = list(now), []
        for unit in range(width):
            own, plan = unit == dice.culprit, list[tuple[str, float, float]]()
            factor = (
                dice.times("slow_rank", own and step >= since)
                * dice.times("slow_lane", own and step >= since)
                * dice.times("slow_steps", step in slow)
                * dice.times("slowdown", step >= since)
            )
            plan.append(("load", now[unit], now[unit] + dice.noisy((unit, "load"), 0.15)))
            at = plan[-1][2]
            for _ in range(round(tiles * dice.times("uneven_work", own))):
                length = dice.noisy((unit, step), 1 / tiles) * factor
                plan += [("layer", at, at + length + 200)] * nested + [
                    ("gemm", at + 100, at + 100 + length)
                ]
                at += length + 200
            plans.append(plan)
            now[unit] = at
        met = max(now) + dice.noisy("wire", wire)
        for unit, lane in enumerate(lanes):
            left = met + abs(dice.noisy((unit, "leave"), 0.1) - 0.1 * dice.unit_ns)
            if has_steps:
                lane.span("step", begins[unit], left + 20, step)
            for name, begin, end in plans[unit]:
                lane.span(name, begin, end)
            now[unit] = lane.span(meeting, now[unit], left) + 50
    expected: dict[str, object] = {"name": "gemm"} if dice.code != "late_start" else {}
    if dice.code not in ("slow_steps", "slowdown"):
        expected["rank" if as_ranks else "lane"] = dice.culprit
    if dice.code in ("slow_rank", "slow_lane", "slowdown"):
        expected["since_step"] = since or None
    return Workload(ranks, max(now) - START_NS, expected=expected)


def pool(dice: Dice) -> Workload:
    """Cores work through tasks, from lists of their own or from one queue, beside cores of another kind."""
    shape, width, rank = dice.shape, dice.width, Rank()
    lanes = [rank.lane(f"aic {unit}") for unit in range(width)]
    shared = dice.code in (None, "slow_lane") and shape.random() < 0.4
    each = shape.randint(30, 80)
    sizes: list[float] = shape.choice([[1.0], [1.0], [0.5, 1.0, 1.5]])
    names, nested = shape.choice([["gemm"], ["gemm", "gemm", "norm"]]), shape.random() < 0.5
    free = [
        (
            START_NS + (dice.times("late_start", unit == dice.culprit) - 1) * each * dice.unit_ns,
            unit,
        )
        for unit in range(width)
    ]
    heapq.heapify(free)
    done, task, end = [0] * width, 0, 0.0
    while free and not (shared and task == each * width):
        at, unit = heapq.heappop(free)
        own, turn = unit == dice.culprit, task if shared else done[unit]
        name = names[turn % len(names)]
        length = dice.noisy(
            task if shared else unit,
            sizes[turn // len(names) % len(sizes)] if name == "gemm" else 0.3,
        )
        length *= dice.times("slow_lane", own and name == "gemm")
        if nested:
            lanes[unit].span("tile", at, at + length + 200, task)
        end = max(
            end, lanes[unit].span(name, at + 100, at + 100 + length, None if nested else task)
        )
        done[unit], task = done[unit] + 1, task + 1
        if shared or done[unit] < round(each * dice.times("uneven_work", own)):
            heapq.heappush(free, (at + length + 300, unit))
    for unit in range(shape.choice([0, 2, 4])):
        other, at = rank.lane(f"aiv {unit}"), START_NS
        for _ in range(5):
            at, task = (
                other.span("gemm", at, at + dice.noisy(("aiv", unit), each / 12), task),
                task + 1,
            )
    return Workload(
        [rank],
        end - START_NS,
        expected={"lane": dice.culprit, **({"name": "gemm"} if dice.code == "slow_lane" else {})},
    )


def fed(dice: Dice) -> Workload:
    """Each task needs its launch, its data and its dispatch, as far as those are traced."""
    shape, rank = dice.shape, Rank()
    width = shape.choice([1, 1, 2, 4]) if dice.code == "host_bound" else dice.width
    lanes = [rank.lane(f"core {unit}") for unit in range(width)]
    traced = {
        code: dice.code == code or shape.random() < 0.4
        for code in ("host_bound", "transfer_bound", "scheduler_bound")
    }
    feeders = {
        code: rank.lane(name, role)
        for code, name, role in (
            ("host_bound", "python 41", "host_thread"),
            ("transfer_bound", "dma 0", "transfer"),
            ("scheduler_bound", "scheduler", "scheduler"),
        )
        if traced[code]
    }
    linked, keyed = shape.random() < 0.5, shape.random() < 0.5
    ease = shape.uniform(0.3, 0.7)
    clocks, free = dict.fromkeys(feeders, START_NS), [(START_NS, unit) for unit in range(width)]
    for task in range(max(120, 40 * width)):
        at, unit = heapq.heappop(free)
        ready, dispatched = START_NS, None
        for code, feeder in feeders.items():
            pace = dice.times(code) if dice.times(code) > 1 else ease
            begin = max(clocks[code], ready)
            ready = clocks[code] = begin + dice.noisy(code, pace / width)
            if code == "host_bound":
                feeder.span("prepare", begin, begin + (ready - begin) * 0.8)
                feeder.span("launch", begin + (ready - begin) * 0.8, ready, launch=task)
            elif code == "transfer_bound":
                feeder.span("copy", begin, ready, task, keyed=keyed, bytes=4096)
                if linked:
                    feeder.link(ready, (feeder.number, task), (unit, task))
            else:
                feeder.span("choose", begin, ready)
                dispatched = ready
        begin = max(at, ready) + 30
        end = lanes[unit].span("kernel", begin, begin + dice.noisy(("kernel", task % 7), 1), task)
        if dispatched:
            feeders["scheduler_bound"].span("dispatch", dispatched, end + 20, task, keyed=True)
        heapq.heappush(free, (end, unit))
    return Workload([rank], max(free)[0] - START_NS)


def graph(dice: Dice) -> Workload:
    """Chains of linked tasks on whichever core is free. Too few chains, or one long tail, starve the cores."""
    shape, width, rank = dice.shape, dice.width, Rank()
    lanes = [rank.lane(f"core {unit}") for unit in range(width)]
    scheduler = rank.lane("scheduler", "scheduler") if shape.random() < 0.5 else None
    tasks, strength = 40 * width, dice.times("serial_chain")
    has_tail = shape.random() < 0.5 or width / dice.strength < 1
    chains = 2 * width if strength == 1 or has_tail else int(width / strength)
    tail = min(tasks, round((strength - 1) * 40 * width / (width - 1))) * has_tail
    ready: list[tuple[float, int, tuple[int, int] | None]] = [
        (START_NS, -chain, None) for chain in range(chains)
    ]
    heapq.heapify(ready)
    free, end = [START_NS] * width, 0.0
    for task in range(tasks):
        at, _, source = max(ready) if task == tasks - tail else heapq.heappop(ready)
        ready = [] if task >= tasks - tail else ready
        unit = min(range(width), key=free.__getitem__)
        begin = max(at, free[unit]) + 60
        free[unit] = lanes[unit].span("stage", begin, begin + dice.noisy("stage", 1), task)
        if scheduler:
            scheduler.span("dispatch", begin - 30, free[unit] + 10, task, keyed=True)
        if source:
            lanes[source[0]].link(at, source, (unit, task))
        heapq.heappush(ready, (free[unit], task, (unit, task)))
        end = max(end, free[unit])
    return Workload([rank], end - START_NS)


SHAPES: dict[str | None, list[Callable[[Dice], Workload]]] = {
    "slow_rank": [lock_step],
    "slow_lane": [pool, pool, lock_step],
    "uneven_work": [pool, lock_step],
    "late_start": [pool, lock_step],
    "host_bound": [fed],
    "scheduler_bound": [fed],
    "transfer_bound": [fed],
    "serial_chain": [graph],
    "slow_steps": [lock_step],
    "slowdown": [lock_step],
    None: [lock_step, lock_step, pool, fed, graph],
}
CODES = [*SHAPES, None]


def lose_markers(workload: Workload, chance: random.Random) -> None:
    lanes: list[Lane] = [
        lane
        for rank in workload.ranks
        for lanes in rank.lanes.values()
        for lane in lanes
        if len(lane.events) > 40
    ]
    for lane in chance.sample(lanes, min(len(lanes), chance.randint(1, 3))):
        stamps = sorted(key[0] for key, _ in lane.events)
        first = int(len(stamps) * chance.uniform(0.1, 0.6))
        # A workload without a cause loses more, since loss must never make one up.
        lane.lost = (
            stamps[first],
            stamps[first + int(len(stamps) * chance.uniform(0.01, 0.06 if workload.code else 0.3))],
        )


def generate(seed: int) -> Workload:
    """A cause that would cost under 8% of its run is too near the 5% limit to score, and is drawn again."""
    code, chance = CODES[seed % len(CODES)], random.Random(seed)
    while True:
        draw, build = chance.getrandbits(48), chance.choice(SHAPES[code])
        dice = Dice(draw, code, True)
        workload = build(dice)
        workload.code = code
        workload.cost_ns = workload.run_ns - build(Dice(draw, code, False)).run_ns if code else 0
        if not code or workload.cost_ns >= 0.08 * workload.run_ns:
            break
    if dice.lossy:
        lose_markers(workload, chance)
    workload.words = (
        f"{build.__name__}, {dice.width} wide, {dice.strength:.2f} times, noise {dice.spread}"
        + ", with loss" * dice.lossy
    )
    return workload
