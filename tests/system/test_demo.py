"""`make demo`: real firmware, drained live, with the host's spans on the same axis."""

import html
import json
import subprocess
from collections import Counter

from harness import ROOT, report, spans

BATCHES, TILES, LAYERS = 300, 5, 3
TASKS = BATCHES * TILES * LAYERS


def assert_in_order(earlier, its_end, later, its_begin):
    slack = int(earlier["error_ns"]) + int(later["error_ns"])
    assert int(earlier[its_end]) <= int(later[its_begin]) + slack, (earlier, later)


def test_demo_records_the_whole_pipeline(tmp_path):
    for leftover in ("demo.swl", "demo.pftrace", "demo.html", "demo.mem"):
        (tmp_path / leftover).write_text("of an earlier run")
    done = subprocess.run(["firmware/demo/run.sh", tmp_path], cwd=ROOT, capture_output=True,
                          text=True, timeout=240)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "all results are right" in done.stdout and len(done.stdout.splitlines()) < 10
    finding = report("summary", "demo.swl")["finding"]
    assert " ".join(done.stdout.split()).count(finding) == 1
    assert str(tmp_path / "demo.html") in done.stdout.splitlines()[-1]
    assert finding in html.unescape((tmp_path / "demo.html").read_text())
    assert (tmp_path / "demo.pftrace").stat().st_size > TASKS
    assert report("info", "demo.swl")["markers"]["lost"] == 0

    rows = [row for row in spans("demo.swl") if row["kind"] != "wait"]
    assert {row["state"] for row in rows} == {"closed"}
    assert Counter(row["name"] for row in rows) == {
        "boot": 1, "await batch": BATCHES + 1, "fill": BATCHES, "verify": BATCHES,
        **dict.fromkeys(["expand", "mix", "reduce"], BATCHES * TILES),
        **dict.fromkeys(["dispatch", "load", "matmul", "store"], TASKS)}
    flops = sum(int(json.loads(row["args"])["flops"]) for row in rows if row["name"] == "matmul")
    assert flops == BATCHES * TILES * 2 * 6 * (80 * 128 + 128 * 128 + 128 * 48)

    dispatches = {row["task"]: row for row in rows if row["name"] == "dispatch"}
    for task in (row for row in rows if row["category"] == "layer"):
        dispatch = dispatches.pop(task["task"])
        assert int(dispatch["begin_ticks"]) <= int(task["begin_ticks"])
        assert int(task["end_ticks"]) <= int(dispatch["end_ticks"])

    # The host hears of a batch only after the device has verified it.
    verifies, awaits = (sorted((row for row in rows if row["name"] == name),
                               key=lambda row: int(row["begin_ns"]))
                        for name in ("verify", "await batch"))
    assert verifies[0]["clock"] == awaits[0]["clock"]
    for verify, awaited in zip(verifies, awaits):
        assert_in_order(verify, "end_ns", awaited, "end_ns")
