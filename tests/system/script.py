"""Plays markers with exact stamps through the real collector and runner: see tests/script/script.h."""

import subprocess

from harness import BUILD

US, MS, SECOND = 10**3, 10**6, 10**9
BATCHED = 0x100
START_TICKS = 1_000_000  # the counter runs at 1 GHz, and shows this at a script's time 0


class Script:
    """Each step names its time in nanoseconds, and they may be given in any order. A name is like
    "CATEGORY/TEXT", or of the category "work". Lanes are open from the start."""

    def __init__(self, lanes=1, ring=1 << 16, modes=None, keep=0, bits=64, block=False):
        self.setup = f"{lanes} {ring} 0 {SECOND} 0 {bits} 1 {block:d} {keep}"
        self.steps = []
        for lane in range(lanes):
            self.open(0, lane, (modes or {}).get(lane, 0))

    def step(self, ns, verb, **fields):
        for key in "name", "owner":
            if "/" not in fields.get(key, "/"):
                fields[key] = f"work/{fields[key]}"
        self.steps.append(
            (
                ns,
                " ".join(
                    [
                        verb,
                        *(f"{key}={value}" for key, value in fields.items() if value is not None),
                    ]
                ),
            )
        )

    def open(self, ns, lane, mode=0):
        self.step(ns, "open", lane=lane, value=mode)

    def relaunch(self, ns, lane):
        self.step(ns, "close", lane=lane)
        self.open(ns, lane)

    def span(self, lane, name, begin_ns, end_ns, task=None, way="", **arguments):
        """`way` is "", "keyed" or "shared". An end of None never comes."""
        suffix = way and f"_{way}"
        self.step(begin_ns, f"begin{suffix}", lane=lane, name=name, task=task)
        for key, value in arguments.items():
            self.step(begin_ns, "arg", lane=lane, owner=name, name=key, value=value)
        if end_ns is not None:
            self.step(end_ns, f"end{suffix}", lane=lane, name=name, task=task if way else None)

    def leaf(self, lane, name, begin_ns, end_ns, task=None):
        self.step(begin_ns, "begin", lane=lane, name=name, task=task, leaf=1)
        if end_ns is not None:
            self.step(end_ns, "end", lane=lane, name=name, leaf=1)

    def keyed(self, lane, name, begin_ns, end_ns, key, **arguments):
        self.span(lane, name, begin_ns, end_ns, key, "keyed", **arguments)

    def link(self, ns, source, target, lane=0):
        """Each end is a lane and a task."""
        self.step(
            ns,
            "link",
            lane=lane,
            name="feeds",
            task=source[1],
            to=target[0],
            target=target[1],
            **{"from": source[0]},
        )

    def play(self, path="a.swl", until=0, undrained=(0, 0)):
        """The runner drains in each pause of 100 us or more, except within `undrained`. Returns
        the steps that the collector dropped."""
        lines, now = [self.setup], 0
        for ns, text in sorted([*self.steps, (until, "")], key=lambda step: step[0]):
            while now < ns:
                pause = min(ns - now, 100 * MS)
                if pause >= 100 * US and not undrained[0] <= now < undrained[1]:
                    lines += ["wait value=1000", "drain"]
                    now, pause = now + 1000, pause - 1000
                lines.append(f"wait value={pause}")
                now += pause
            lines.append(text)
        done = subprocess.run(
            [BUILD / "script/play", path],
            input="\n".join([*lines, ""]),
            text=True,
            capture_output=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return [
            line.split(" #")[0] for line in done.stdout.splitlines() if line.endswith(" dropped")
        ]


def stamps(row):
    """A CSV row's begin and end in a script's time; None for one that is missing."""
    return tuple(
        int(row[key]) - START_TICKS if row[key] else None for key in ("begin_ticks", "end_ticks")
    )
