"""simpler's files, in and out. Its merger has never been run on these."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, SWIMLANE, length_ns, named, record, report, spans, swimlane, validate
from truth import read_truth

sys.path.append(str(ROOT / "tests" / "bench"))
from scenario import Rank  # noqa: E402
from scenario import save as save_ranks  # noqa: E402

BIG = 2**63 + 5
METADATA = {"clock_freq_hz": 50_000_000, "num_cores": 2, "core_types": ["aic", "aiv"]}
KERNELS = [[1, BIG, 2, 2000, 2100, 0], [0, 7, 1, 1000, 1500, 10], [1, 7, 1, 1100, 1200, 10]]
DISPATCHES = [[0, 1, 950, 1550], [1, 1, 960, 1250], [1, 2, 1240, 2150]]
PHASES = [{"kind": "dispatch", "start_cycles": 900, "end_cycles": 990, "loop_iter": 1, "tasks_processed": 2},
          {"kind": "resolve", "start_cycles": 910, "end_cycles": 910, "loop_iter": 1, "tasks_processed": 0}]
SUBMITS = [[{"submit_idx": 0, "task_id": 7, "start_cycles": 800, "end_cycles": 850}]]
DIALECT_B = {"l2_swimlane_level": 4, "metadata": {**METADATA, "core_to_thread": [0, 0]},
             "aicore_tasks": KERNELS, "aicpu_tasks": DISPATCHES, "aicpu_scheduler_phases": [PHASES],
             "aicpu_orchestrator_phases": SUBMITS}
DIALECT_C = {"chip_swimlane_level": 4, "metadata": {**METADATA, "runtime": "host_build_graph"},
             "aicore_tasks": [[*row, 1] for row in KERNELS],
             "scheduler_tasks": {"producer": "aicpu", "records": [[*row, 1] for row in DISPATCHES]},
             "scheduler_records": {"streams": [{
                 "scheduler_id": 0, "capture": {"committed": 2, "dropped": 0, "truncated": False},
                 "records": [{**phase, "run_epoch": 1, "task_id": None} for phase in PHASES]}]},
             "aicpu_orchestrator_phases": SUBMITS}
EXPECTED = {("0", "task", "7", 4000, 10000), ("1", "task", "7", 6000, 2000),
            ("1", "task", str(BIG), 24000, 2000), ("2", "in flight", "7", 3000, 12000),
            ("2", "in flight", "7", 3200, 5800), ("2", "in flight", str(BIG), 8800, 18200),
            ("2", "dispatch", "", 2000, 1800), ("2", "resolve", "", 2200, 0), ("3", "submit", "7", 0, 1000)}


def save(document, path="r.json"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(document))
    return path


def load(path):
    document = json.loads(Path(path).read_text())
    validate(document, "simpler")
    return document


def read(path):
    return {(row["lane"], row["name"], row["task"], int(row["begin_ns"]), length_ns(row))
            for row in spans(path)}


def save_side_files():
    save({"tasks": [{"task_id": "7", "kernel_ids": [0, 1, -1]},
                    {"task_id": str(BIG), "kernel_ids": [-1, 1, 2]}],
          "edges": [{"pred": "7", "succ": str(BIG)}] * 2 + [{"pred": "99", "succ": "7"}]}, "deps.json")
    save({"level": 2, "callable_id_to_name": {"0": "gemm", "1": "blur"}}, "name_map_x.json")


@pytest.mark.parametrize("document", [DIALECT_B, DIALECT_C])
def test_each_dialect_reads_however_it_was_saved(document):
    assert read(save(document)) == EXPECTED
    text = json.dumps({"zz": {"new": [1]}, **document}, indent=1, sort_keys=True)
    Path("r.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert read("r.json") == EXPECTED
    assert not report("info", "r.json")["devices"][0]["epochs"][0]["placed"]
    assert {row["name"]: row["wait_ns"] for row in report("summary", "r.json")["waits"]} == {
        "task": 20 * (50 + 140 + 760)}
    for command in ["check"], ["status"], ["diff", "r.json"], ["export", "-o", "r.svg"]:
        swimlane(*command, "r.json")


def test_level_one_with_five_columns_reads():
    rows = spans(save({"chip_swimlane_level": 1, "metadata": METADATA, "aicpu_tasks": [],
                       "aicore_tasks": [row[:5] for row in KERNELS]}))
    assert sorted(map(length_ns, rows)) == [2000, 2000, 10000]


def test_side_files_give_names_and_dependencies():
    save_side_files()
    assert {row[:3] for row in read(save(DIALECT_C)) if row[0] in "01"} == {
        ("0", "gemm", "7"), ("1", "blur", "7"), ("1", "blur or kernel 2", str(BIG))}
    path = report("summary", "r.json", "--critical-path")["critical_path"]
    assert [step["name"] for step in path] == ["gemm", "blur or kernel 2"]
    save({}, "name_map_y.json")
    assert "one of 2 name maps" in swimlane("info", "r.json").stderr
    assert named(spans("r.json"), "kernel 0")


def test_bounded_alignment_places_it():
    alignment = {"status": "bounded", "device_anchor_cycles": 1000, "host_anchor_ns": 7 * 10**9,
                 "host_anchor_min_ns": 7 * 10**9, "host_anchor_max_ns": 7 * 10**9 + 38_000}
    (row,) = spans(save({**DIALECT_C, "metadata": {**METADATA, "clock_alignment": alignment}}), "--lane", 0)
    assert 19_000 <= int(row["error_ns"]) < 21_000 and length_ns(row) == pytest.approx(10_000, abs=3)
    assert int(row["begin_ns"]) == pytest.approx(7 * 10**9 + 19_000, abs=1000)


@pytest.mark.parametrize("document, words", [
    ({"l2_perf_level": 2, "tasks": [{"task_id": 5}]}, "dialect A"),
    ({"l2_swimlane_level": 2, "tasks": []}, "dialect A"),
    ({**DIALECT_B, "metadata": {}}, "clock_freq_hz"),
    ({**DIALECT_B, "aicore_tasks": [[0, 1, 2]]}, "3 columns"),
    ({**DIALECT_B, "aicore_tasks": [[2**40, 1, 1, 1, 2]]}, "limit of 8192 cores"),
    ({**DIALECT_B, "aicore_tasks": [[0, 1, 1, 1.5, 2]]}, "whole number")])
def test_what_cannot_be_read_is_refused_by_name(document, words):
    said = swimlane("info", save(document), status=1).stderr
    assert words in said and "r.json" in said


def test_rows_that_it_dropped_or_that_run_backwards_are_doubts():
    save({**DIALECT_B, "aicore_tasks": [*KERNELS, [0, 1, 9, 5000, 0]]})
    assert "end before they start" in swimlane("check", "r.json", status=3).stderr
    save({**DIALECT_C, "scheduler_records": {"streams": [{"capture": {"dropped": 3}}]}})
    assert "dropped 3" in swimlane("check", "r.json", status=3).stderr


def test_round_trip_keeps_kernels_dispatches_names_and_links():
    save_side_files()
    assert "left out: 3 other spans" in swimlane("export", save(DIALECT_C), "-f", "simpler", "-o", "out").stderr
    records = load("out/chip_swimlane_records.json")
    assert sorted(records["aicore_tasks"]) == sorted(DIALECT_C["aicore_tasks"])
    assert sorted(records["scheduler_tasks"]["records"]) == DIALECT_C["scheduler_tasks"]["records"]
    assert (records["chip_swimlane_level"], records["metadata"]["core_types"]) == (2, ["aic", "aiv"])
    assert [(edge["pred"], edge["succ"]) for edge in load("out/deps.json")["edges"]] == [("7", str(BIG))]
    assert set(load("out/name_map.json")["callable_id_to_name"].values()) == {"gemm", "blur", "blur or kernel 2"}
    assert {row[:3] for row in read("out")} < {row[:3] for row in read("r.json")}
    assert "--force" in swimlane("export", "r.json", "-f", "simpler", "-o", "out", status=1).stderr


@pytest.mark.parametrize("keys", ["ppm=0", "ppm=30000", "bits=28,start=266000000", "lane_offset=999999"])
def test_host_logs_carry_a_bound_that_holds(keys):
    for rank in 0, 1:
        record(f"sim:lanes=2,tasks=100,task_ns=1000000,{keys},truth={rank}.csv", "--rank", rank, to="%r.swl")
    swimlane("merge", "0.swl", "1.swl", "-f", "simpler", "-o", "out")
    clocks = [chunk["record"] for chunk in json.loads(
        swimlane("export", "0.swl", "-f", "json", "-o", "-").stdout)["captures"][0]["chunks"]
        if chunk.get("record", {}).get("kind") == "clocks"][-1]
    shift = int(clocks["monotonic_ns"]) - int(clocks["raw_ns"])
    for rank in 0, 1:
        log = {name: (int(start), int(length)) for name, start, length in re.findall(
            r"name=(\S+) ts=(\d+) dur=(\d+)", Path(f"out/host.{1000 + rank}.log").read_text())}
        earliest, window = log["chip.run.runner_run"]
        slack = window - log["chip.run.runner_run.device_wall"][1]
        records = load(f"out/rank{rank}/d0/chip_swimlane_records.json")
        starts = {(row[0], row[1]): row[3] for row in records["aicore_tasks"]}
        for truth in read_truth(f"{rank}.csv"):
            cycles = starts[truth["lane"], truth["task"]] - min(starts.values())
            drawn = earliest + cycles * 10**9 // records["metadata"]["clock_freq_hz"]
            assert -1 <= truth["begin_ns"] + shift - drawn <= slack + 1
    assert [rank["rank"] for rank in report("check", "out")["ranks"]] == [0, 1]
    assert len(spans("out", command="merge")) == 400


def test_each_epoch_is_a_capture_of_its_own():
    record("sim:lanes=1,tasks=40,task_ns=1000000,reset_at=20")
    assert "a folder" in swimlane("export", "a.swl", "-f", "simpler", "-o", "a.json", status=2).stderr
    swimlane("export", "a.swl", "-f", "simpler", "-o", "out")
    assert [len(spans(f"out/rank0/d{epoch}")) for epoch in (0, 1)] == [20, 19]


def test_critical_path_passes_through_tasks_that_ran_no_kernel():
    save({"chip_swimlane_level": 1, "metadata": METADATA,
          "aicore_tasks": [[0, 1, 1, 1000, 1500, 0, 1], [1, 2, 1, 1600, 1700, 0, 1]]})
    save({"tasks": [{"task_id": 1, "kernel_ids": [0, -1, -1]}, {"task_id": 2, "kernel_ids": [-1, 1, -1]}],
          "edges": [{"pred": pred, "succ": succ} for pred, succ in ((1, 8), (8, 9), (9, 8), (9, 2))]},
         "deps.json")
    path = report("summary", "r.json", "--critical-path")["critical_path"]
    assert [step["name"] for step in path] == ["kernel 0", "kernel 1"]


def test_folders_of_one_rank_are_its_launches():
    for rank in 0, 1:
        save(DIALECT_C, f"run/rank{rank}/d2/chip_swimlane_records.json")
    save({"chip_swimlane_level": 1, "metadata": {**METADATA, "core_types": ["aic", "aiv", "aiv"]},
          "aicore_tasks": [[2, 9, 1, 1000, 1100, 0, 1]]}, "run/rank0/d10/chip_swimlane_records.json")
    rows = spans("run", command="merge")
    assert len(rows) == 2 * len(EXPECTED) + 1
    assert [(row["rank"], row["lane_name"], row["task"], length_ns(row))
            for row in rows if row["epoch"] == "1"] == [("0", "aiv 2", "9", 2000)]
    assert {row["lane_name"] for row in named(rows, "in flight")} == {"scheduler 0"}
    assert spans("run/rank0") == [row for row in rows if row["rank"] == "0"]
    assert "reset" not in swimlane("merge", "run", "-f", "chrome", "-o", "-").stdout
    swimlane("check", "run")


def test_own_export_of_several_launches_reads_back():
    for rank in 0, 1:
        swimlane("record", "-d", "sim:tasks=20", "-d", "sim:lanes=2,tasks=30", "--rank", rank, "-o", "%r.swl")
    swimlane("merge", "0.swl", "1.swl", "-f", "simpler", "-o", "out")
    tasks = [row for row in spans("0.swl", "1.swl", command="merge") if row["depth"] == "0"]
    assert sorted((row["rank"], row["epoch"], row["lane"]) for row in spans("out", command="merge")) == sorted(
        (row["rank"], row["device"], row["lane"]) for row in tasks)


def test_new_ids_are_given_in_order_and_are_no_tasks_own():
    ring = 255 << 32
    made = Rank()
    lane = made.lane("aiv 0")
    runs = [("a", 9), ("b", 9), ("a", None), ("b", 9), ("a", 3), ("a", None), ("c", ring + 1), ("c", 9)]
    for index, (name, task) in enumerate(runs):
        lane.span(name, 100 + 10 * index, 105 + 10 * index, task)
    swimlane("export", save_ranks("a.json", made), "-f", "simpler", "-o", "out")
    tokens = [row[1] for row in load("out/chip_swimlane_records.json")["aicore_tasks"]]
    assert tokens == [9, ring, ring + 2, ring, 3, ring + 2, ring + 1, ring + 3]
    assert [int(task["task_id"]) for task in load("out/deps.json")["tasks"]] == list(dict.fromkeys(tokens))
    assert [row["name"] for row in spans("out")] == [name for name, _ in runs]


def test_export_of_more_rows_than_fit_in_memory_is_whole_and_in_order():
    lanes, tasks = 3, 200_000
    record(f"sim:lanes={lanes},tasks={tasks},task_ns=0,ring=1M", "--block")
    done = subprocess.run(["/usr/bin/time", "-f", "%M", SWIMLANE, "export", "a.swl", "-f", "simpler", "-o", "out"],
                          capture_output=True, text=True, check=True)
    assert int(done.stderr.split()[-1]) < 48 * 1024
    rows = json.loads(Path("out/chip_swimlane_records.json").read_text())["aicore_tasks"]
    assert [row[:3] for row in rows] == [[lane, task, task + 1] for lane in range(lanes) for task in range(tasks)]
    said = swimlane("export", "a.swl", "-f", "simpler", "-o", "more", status=1, env={"TMPDIR": "absent"}).stderr
    assert "set TMPDIR" in said
