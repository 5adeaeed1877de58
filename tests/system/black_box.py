"""Runs tests/programs/black_box.c, and knows what it writes."""

import subprocess

from harness import PROGRAMS, length_ns

TICK = 10007
PROGRAM = PROGRAMS / "black_box"


def firmware(*words, path="ram", lanes=1, ring=4096, bits=64, tasks=10_000, status=0):
    done = subprocess.run(
        list(map(str, [PROGRAM, path, lanes, ring, bits, tasks, *words])), timeout=120
    )
    assert done.returncode == status


def whole_tasks(rows, lane=0, bits=64):
    """The ids of a lane's closed tasks. Every closed span must be one that the firmware ran."""
    tasks = []
    for row in rows:
        if row["state"] != "closed" or int(row["lane"]) != lane or row["name"] == "life":
            continue
        ticks = int(row["end_ticks"]) - int(row["begin_ticks"])
        assert ticks == {"copy": 5, "task": 3, "step": 1}[row["name"]] * TICK, row
        assert row["error_ns"] or length_ns(row) == ticks, row
        if row["name"] == "task":
            tasks.append(int(row["task"]))
            assert (int(row["begin_ticks"]) - (6 * tasks[-1] + 2) * TICK - lane) % 2**bits == 0, row
            assert row["depth"] == "1", row
    return sorted(tasks)


def assert_newest(tasks, last, least=30):
    assert len(tasks) >= least and tasks == list(range(last + 1 - len(tasks), last + 1))
