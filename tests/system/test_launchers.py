"""Launchers that restart their workers, share a folder, or nest."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import SWIMLANE, record, report, spans, swimlane


@pytest.fixture(autouse=True)
def ranks_folder(own_folder):
    os.mkdir("ranks")


def worker(rank, *, agent="a", attempt=0, nodes=1, tasks=2, to="ranks/%r.swl", more=(), status=0):
    """With the variables that torchrun's agent gives a worker of an unnamed run of two."""
    variables = {
        "RANK": rank,
        "LOCAL_RANK": rank // nodes,
        "WORLD_SIZE": 2,
        "GROUP_RANK": rank * (nodes - 1),
        "GROUP_WORLD_SIZE": nodes,
        "MASTER_PORT": 29500,
        "TORCHELASTIC_RUN_ID": "none",
        "TORCHELASTIC_RESTART_COUNT": attempt,
        "TORCHELASTIC_ERROR_FILE": f"/tmp/torchelastic_{agent}/none_x/attempt_{attempt}/{rank}/error.json",
    }
    return record(
        f"sim:lanes=1,tasks={tasks}",
        *more,
        to=to,
        status=status,
        env=os.environ | {name: str(value) for name, value in variables.items()},
    )


def merged(*inputs):
    return [(row["rank"], row["task"]) for row in spans(*inputs, command="merge")]


@pytest.mark.parametrize("more", [[], ["--force"], ["--keep", "64K"]])
def test_each_attempt_has_a_capture_and_readers_take_the_latest(more):
    for attempt in range(3):
        for rank in range(2):
            worker(rank, attempt=attempt, tasks=3 - attempt, more=more)
    assert sorted(os.listdir("ranks")) == [
        f"{rank}{attempt}.swl" for rank in range(2) for attempt in (".attempt1", ".attempt2", "")
    ]
    assert merged("ranks") == [("0", "0"), ("1", "0")]
    for command in "summary", "status", "check":
        assert "latest attempt (2); 4 captures" in swimlane(command, "ranks").stderr
    assert len(merged("ranks/0.swl", "ranks/1.swl")) == 6
    assert "the latest is ranks/0.attempt2.swl" in swimlane("summary", "ranks/0.swl").stderr


def test_rank_that_the_latest_attempt_lacks_is_missing():
    worker(0), worker(1), worker(0, attempt=1)
    assert report("check", "ranks", status=3)["missing_ranks"] == [1]


def test_restart_that_only_another_node_counts_starts_the_job():
    worker(0, nodes=2), worker(1, nodes=2, agent="b")
    worker(0, nodes=2, attempt=1, tasks=1), worker(1, nodes=2, agent="b", tasks=1)
    assert merged("ranks") == [("0", "0"), ("1", "0")]


def test_new_run_still_does_not_replace_a_capture():
    worker(0)
    assert "--force" in worker(0, agent="b", status=1).stderr
    worker(0, agent="b", more=["--force"])
    assert os.listdir("ranks") == ["0.swl"]


@pytest.mark.parametrize("nodes", [1, 2])
def test_unnamed_runs_in_one_folder_are_told_apart(nodes):
    agents = "ab" if nodes == 2 else "aa"
    worker(0, nodes=nodes, agent=agents[0]), worker(1, nodes=nodes, agent=agents[1])
    swimlane("check", "ranks")
    worker(
        0,
        nodes=nodes,
        agent="c",
        more=["--force"],
        to="ranks/0.swl" if nodes == 1 else "ranks/new.swl",
    )
    assert "another run" in swimlane("merge", "ranks", "-o", "all.csv", status=1).stderr


def test_node_whose_capture_is_an_hour_older_is_of_another_run():
    worker(0, nodes=2), worker(1, nodes=2, agent="b", to="1.swl")
    text = swimlane("export", "1.swl", "-f", "json", "-o", "-").stdout
    wall = text.split('"wall_ns":"')[1][:6]
    Path("ranks/1.json").write_text(
        text.replace(f'"wall_ns":"{wall}', f'"wall_ns":"{int(wall) - 2}')
    )
    assert "ranks/1.json is from another run" in swimlane("check", "ranks", status=3).stderr


def test_runs_without_a_log_folder_are_told_apart_by_their_agents():
    one = f"TORCHELASTIC_RUN_ID=none WORLD_SIZE=2 RANK=$rank sh -c '{SWIMLANE} record -d sim:tasks=1 -o $0%r.swl; true'"
    for run in "ab":
        subprocess.run(["sh", "-c", f"for rank in 0 1; do {one} {run}; done; true"], check=True)
    ids = [report("info", f"{run}{rank}.swl")["run_id"] for run in "ab" for rank in range(2)]
    assert ids[0] == ids[1] != ids[2] == ids[3]


def mpirun(*command, **variables):
    return subprocess.run(
        ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", *command],
        check=True,
        text=True,
        capture_output=True,
        timeout=120,
        env=os.environ | variables,
    )


def places():
    return [
        (info["rank"], info["world_size"])
        for info in (report("info", path) for path in sorted(Path("ranks").iterdir()))
    ]


def test_mpirun_inside_a_pod_gives_the_ranks():
    done = mpirun(
        SWIMLANE,
        "record",
        "-d",
        "sim:tasks=1",
        "-o",
        "ranks/%r.swl",
        RANK="0",
        LOCAL_RANK="0",
        WORLD_SIZE="8",
    )
    assert places() == [(0, 2), (1, 2)] and "warning" not in done.stderr


def test_launcher_inside_mpirun_gives_the_ranks():
    Path("inner").write_text(f"""for local in 0 1; do
        WORLD_SIZE=4 RANK=$((OMPI_COMM_WORLD_RANK * 2 + local)) {SWIMLANE} record -d sim:tasks=1 -o ranks/%r.swl; done""")
    mpirun("sh", "inner")
    assert places() == [(rank, 4) for rank in range(4)]


def test_ranks_that_disagree_with_no_order_are_warned_of():
    variables = os.environ | {
        "RANK": "0",
        "WORLD_SIZE": "2",
        "OMPI_COMM_WORLD_RANK": "3",
        "OMPI_COMM_WORLD_SIZE": "4",
    }
    assert "--rank" in record("sim:tasks=1", env=variables, to="ranks/%r.swl").stderr
    said = record(
        "sim:tasks=1", "--rank", 0, "--world-size", 2, env=variables, to="ranks/%r.swl"
    ).stderr
    assert places() == [(0, 2), (3, 4)] and "warning" not in said
