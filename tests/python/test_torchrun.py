"""Planted faults under real torchrun, with gloo on the loopback interface."""

import json
import sys
from collections import Counter
from pathlib import Path

import pytest
import swimlane
from harness import named, open_spans, running, spans, wait_until
from python_harness import ENVIRONMENT, in_order, pick, run

LOCAL = {**ENVIRONMENT, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}


def torchrun(fault, ranks, *options):
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    launcher = [Path(sys.executable).with_name("torchrun"), *meeting, f"--nproc-per-node={ranks}"]
    job = [sys.executable, Path(__file__).with_name("train.py"), fault]
    return [*launcher, *options, "-m", "swimlane", "record", "-o", "ranks/%r.swl", "--", *job]


def assert_rank_1_loads_slowly(summary):
    cause = summary["causes"][0]
    assert (cause["code"], cause["where"]["rank"], cause["name"]) == ("slow_rank", 1, "data")
    assert summary["steps"]["count"] == 20


def test_a_slow_data_loader_is_named():
    run(*torchrun("slow loader", 3), env=LOCAL)
    assert_rank_1_loads_slowly(swimlane.read("ranks").summary())
    waits = [row for row in in_order(spans("ranks/0.swl")) if row["category"] == "wait"]
    assert Counter(pick(waits, "name", "args", "depth")) == {
        ("all_reduce", f'{{"bytes":{4 * (65 * 32 + 33)}}}', "1"): 20,
        ("all_reduce", '{"bytes":40}', "0"): 1,
        ("all_gather", '{"bytes":12}', "0"): 1,
        **{
            (name, f'{{"bytes":{size}}}', "0"): 1
            for name in ("isend", "irecv")
            for size in (20, 24)
        },
        ("send", '{"bytes":28}', "0"): 1,
        ("barrier", "", "0"): 1,
    }


@pytest.mark.filterwarnings("ignore::swimlane.CaptureWarning")
def test_the_rank_that_hangs_before_a_collective_is_the_culprit():
    def others_wait_in_step_3():
        text = [json.dumps(open_spans(f"ranks/{rank}.swl")) for rank in range(3)]
        return (
            all('"3"' in each for each in text)
            and "all_reduce" in text[0]
            and "all_reduce" in text[2]
        )

    def verdict():
        return swimlane.read("ranks").status()["verdict"]

    with running(*torchrun("hang", 3), env=LOCAL):
        wait_until(others_wait_in_step_3, 200)
        # Each rank counts as waiting only once its own silence is long enough.
        wait_until(lambda: len(verdict()["waiting"]) == 2)
        found = verdict()
    assert found["state"] == "stuck"
    assert [where["rank"] for where in found["culprits"]] == [1]
    assert sorted(where["rank"] for where in found["waiting"]) == [0, 2]


def test_after_an_elastic_restart_the_verdict_is_on_the_latest_attempt():
    run(*torchrun("restart", 2, "--max-restarts=1"), env=LOCAL)
    with pytest.warns(swimlane.CaptureWarning, match="attempt"):
        capture = swimlane.read("ranks")
        assert_rank_1_loads_slowly(capture.summary())
        assert capture.status()["verdict"]["state"] == "ended"
    assert len(named(spans("ranks/0.swl"), "step")) == 4
