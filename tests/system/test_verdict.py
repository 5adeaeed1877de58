"""`status` gives one verdict over all ranks. Each script plants a culprit, or none."""

import json
from pathlib import Path

import pytest
from harness import open_spans, record, recording, report, swimlane, wait_until
from script import MS, SECOND, Script

END = 5 * SECOND
EXITS = {"stuck": 4, "unknown": 3, "working": 0, "ended": 0}


def play(script, rank, world_size=None, hosts=(), job_status=None, evicted=0):
    """Into run/, as that rank. `hosts` are the lanes that are host threads."""
    script.play("played.swl", until=END)
    form = json.loads(swimlane("export", "played.swl", "-f", "json", "-o", "-").stdout)
    Path("played.swl").unlink()
    for chunk in form["captures"][0]["chunks"]:
        meta = chunk.get("record", {})
        if meta.get("kind") == "capture":
            meta.update(
                id=f"rank {rank}", rank=rank, **({"world_size": world_size} if world_size else {})
            )
        if meta.get("kind") == "lane" and meta["lane"] in hosts:
            meta["role"] = "host_thread"
        if meta.get("kind") == "end" and job_status is not None:
            meta.update(reason="job", job_status=job_status)
        if chunk["type"] == "markers":
            chunk["kept"] += evicted
    Path("run").mkdir(exist_ok=True)
    Path(f"run/{rank}.json").write_text(json.dumps(form))


def lock_step(script, lane, stop, meet="comm/exchange", ids=True, logs=False):
    """Five whole steps, and a sixth that gets as far as `stop`."""
    for step in range(6):
        at, task, last = step * 10 * MS, step if ids else None, step == 5
        if logs and not last:
            script.span(lane, "log", at + 9 * MS, at + 9 * MS + 10)
        if last and stop == "before":
            break
        script.span(lane, "compute", at, None if last and stop == "compute" else at + 4 * MS, task)
        if not last or stop == "meet":
            script.span(lane, meet, at + 5 * MS, None if last else at + 8 * MS, task)
    return script


def keep_busy(script, lane):
    for at in range(100 * MS, END, 100 * MS):
        script.span(lane, "tile", at, at + 90 * MS)
    return script


def verdict(*options, key="rank"):
    found = report("status", "run", *options)["verdict"]
    said = swimlane("status", "run", "--check", *options, status=EXITS[found["state"]]).stdout
    assert found["sentence"] in " ".join(said.split())
    return found["state"], *(
        [place[key] for place in found[part]] for part in ("culprits", "waiting")
    )


@pytest.mark.parametrize("stop", ["before", "compute", "between"])
@pytest.mark.parametrize(
    "ranks, meet, ids, evicted",
    [
        (4, "comm/exchange", True, 0),
        (2, "comm/exchange", False, 0),
        (2, "wait/exchange", False, 0),
        (2, "comm/exchange", True, 5000),
        (3, "comm/exchange", False, 5000),
    ],
)
def test_rank_that_hangs_before_the_collective_is_the_culprit(stop, ranks, meet, ids, evicted):
    for rank in range(ranks):
        script = lock_step(
            Script(), 0, stop if rank == 1 else "meet", meet, ids, logs=rank == 1 and not evicted
        )
        play(script, rank, evicted=evicted)
    assert verdict() == ("stuck", [1], [rank for rank in range(ranks) if rank != 1])


def test_sentence_names_the_culprit_its_span_and_those_that_wait():
    for rank in range(4):
        play(lock_step(Script(), 0, "between" if rank == 2 else "meet"), rank)
    said = " ".join(swimlane("status", "run").stdout.split())
    assert (
        said.startswith("rank 2")
        and "Stuck: lane 0 of rank 2, in no span after compute #5, silent" in said
    )
    assert said.endswith("Ranks 0-1, 3 wait for it in exchange #5.")


def test_most_ranks_may_be_the_culprits():
    for rank in range(4):
        play(lock_step(Script(), 0, "compute" if rank else "meet"), rank)
    assert verdict() == ("stuck", [1, 2, 3], [0])


def test_rank_that_crashed_is_the_culprit():
    play(lock_step(Script(), 0, "meet"), 0)
    play(keep_busy(lock_step(Script(), 0, "between"), 0), 1, job_status=134)
    assert verdict() == ("stuck", [1], [0])
    assert "exited with 134" in report("status", "run")["verdict"]["sentence"]


def test_wait_for_a_rank_that_advances_is_no_hang():
    play(lock_step(Script(), 0, "meet"), 0)
    play(keep_busy(lock_step(Script(), 0, "between"), 0), 1)
    assert verdict() == ("working", [], [])
    assert [(lane["state"], lane["waits"]) for lane in report("status", "run")["lanes"]][0] == (
        "working",
        True,
    )


def test_rank_that_hangs_while_the_others_go_on_is_the_culprit():
    play(lock_step(Script(), 0, "compute"), 0)
    play(keep_busy(lock_step(Script(), 0, "between"), 0), 1)
    assert verdict() == ("stuck", [0], [])


def test_barrier_makes_a_span_a_wait_and_a_deadlock_has_no_culprit():
    for rank in range(2):
        play(lock_step(Script(), 0, "meet"), rank, world_size=3)
    assert verdict() == ("stuck", [0, 1], [])
    assert verdict("--barrier", "exchange") == ("stuck", [], [0, 1])
    assert (
        "rank 2 has no capture"
        in report("status", "run", "--barrier", "exchange")["verdict"]["sentence"]
    )


@pytest.mark.parametrize("stop", ["compute", "between"])
def test_cores_of_one_device_wait_for_each_other(stop):
    script = Script(lanes=4)
    for lane in range(4):
        lock_step(script, lane, stop if lane == 3 else "meet")
    play(script, 0)
    assert verdict(key="lane") == ("stuck", [3], [0, 1, 2])


def test_core_that_ran_out_of_tasks_is_not_blamed():
    script = Script(lanes=3)
    for task in range(8):
        script.span(task % 3, "task", task * MS, None if task > 5 else task * MS + 10, task)
    play(script, 0)
    assert verdict(key="lane") == ("stuck", [0, 1], [])


@pytest.mark.parametrize("name, hosts", [("wait/synchronize", []), ("api/synchronize", [0])])
@pytest.mark.parametrize(
    "works, expected", [(True, ("working", [], [])), (False, ("stuck", [1], [0]))]
)
def test_host_in_synchronize_is_as_its_device_is(name, hosts, works, expected):
    script = Script(lanes=2)
    script.span(0, name, MS, None)
    keep_busy(script, 1) if works else script.span(1, "tile", 2 * MS, None)
    play(script, 0, hosts=hosts)
    assert verdict(key="lane") == expected


def test_span_left_open_by_an_earlier_launch_is_no_hang():
    script = Script()
    script.span(0, "task", MS, None)
    script.relaunch(2 * MS, 0)
    play(script, 0)
    assert verdict() == ("ended", [], [])


def test_missing_rank_leaves_it_unknown():
    play(keep_busy(Script(), 0), 0, world_size=2)
    assert verdict() == ("unknown", [], [])


@pytest.mark.parametrize(
    "endings, named",
    [
        ([(0, 143), (2, 134), (1, 130)], "rank 2 failed, with status 134. 2 more"),
        ([(0, 0), (2, 139), (1, 1)], "rank 2 failed, with status 139. 1 more"),
    ],
)
def test_failure_that_ended_the_others_is_named(endings, named):
    for rank, status in endings:
        swimlane("record", "-o", "run/%r.swl", "--rank", rank, "--run-id", "one",
                 "--", "sh", "-c", f"exit {status}", status=status)  # fmt: skip
    assert named in report("status", "run")["verdict"]["sentence"]


def test_watchdog_follows_a_recording():
    record("sim:lanes=2,tasks=5", to="done.swl")
    assert "Ended" in swimlane("status", "done.swl", "--check").stdout
    with recording("sim:lanes=2,tasks=9,hang_at=7") as runner:
        wait_until(lambda: open_spans("a.swl"))
        assert (
            report("status", "a.swl", "--stuck-after", "1h", "--check")["verdict"]["state"]
            == "working"
        )
        wait_until(
            lambda: (
                swimlane(
                    "status", "a.swl", "--check", "--stuck-after", "1ms", status=None
                ).returncode
                == 4
            )
        )
        runner.kill()
        runner.wait(60)
    assert (
        "is dead" in swimlane("status", "a.swl", "--check", "--stuck-after", "1h", status=3).stdout
    )
