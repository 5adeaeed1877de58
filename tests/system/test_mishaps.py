"""What could pass in silence is said, and the advice that comes with it works."""

import json
import sys
from pathlib import Path

import perfetto
import pytest
from handmade import capture, exact_facts, span
from harness import ROOT, report, spans, swimlane
from script import BATCHED, MS, US, Script

sys.path.append(str(ROOT / "tests" / "bench"))
from scenario import Rank, save  # noqa: E402


@pytest.mark.parametrize("kind", ["markers", "facts", "meta"])
def test_chunk_whose_type_is_mangled_is_damage(kind):
    path = Path(
        capture(
            "a.json",
            [span("task", 1000, 2000)],
            [span("task", 1000, 3000)],
            facts=exact_facts(0, 4000),
        )
    )
    swimlane("check", path)
    document = json.loads(path.read_text())
    [chunk for chunk in document["captures"][0]["chunks"] if chunk["type"] == kind][-1]["type"] = (
        "mangled"
    )
    path.write_text(json.dumps(document))
    assert 'unknown type "mangled"' in swimlane("check", path, status=3).stderr
    assert len(spans(path)) == (1 if kind == "markers" else 2)


def test_chunk_of_a_later_version_is_skipped():
    path = Path(capture("a.json", [span("task", 1000, 2000)], facts=exact_facts(0, 4000)))
    document = json.loads(path.read_text())
    document["captures"][0]["chunks"].insert(1, {"type": "weather", "degrees": 20})
    path.write_text(json.dumps(document))
    assert swimlane("check", path).stderr == ""


@pytest.mark.parametrize("remedy", [None, "flush", "close", "eager"])
def test_advice_on_a_batched_lane_shows_its_tail(remedy):
    script = Script(modes={} if remedy == "eager" else {0: BATCHED})
    script.span(0, "task", MS, 2 * MS)
    if remedy in ("flush", "close"):
        script.step(3 * MS, remedy, lane=0)
    script.play(until=5 * MS)
    said = swimlane("check", "a.swl", status=None).stderr
    assert ("flush or close a batched lane, or publish eagerly" in said) == (not remedy)
    markers = report("check", "a.swl", status=None)["markers"]
    assert (markers["kept"], markers["exact"]) == ((2, True) if remedy else (0, False))


def launched(latency_ns, bound_ns):
    """Three kernels, each with a span inside, whose estimates lie so long after their launches."""
    rank = Rank(bound_ns=bound_ns)
    core, host = rank.lane("core 0"), rank.lane("main", "host_thread")
    for task in range(3):
        ns = (task + 1) * MS
        host.span("launch", ns, ns + 2 * US, launch=task)
        core.span("kernel", ns + latency_ns, ns + 500 * US, task)
        core.span("load", ns + 100 * US, ns + 200 * US)
    return save("a.json", rank)


def test_task_that_is_drawn_before_its_launch_is_warned_of():
    said = swimlane("export", launched(-5 * US, 50 * US), "-o", "a.pftrace").stderr
    assert "lets 3 tasks be drawn before the launch" in said


@pytest.mark.parametrize("trace", ["a.pftrace", "trace.json"])
def test_arrows_lead_from_launches_under_a_tight_bound(trace):
    assert swimlane("export", launched(5 * US, 20), "-o", trace).stderr == ""
    found = perfetto.query(
        trace,
        arrows=(
            "a b",
            "SELECT o.name AS a, i.name AS b FROM flow "
            "JOIN slice o ON o.id = slice_out JOIN slice i ON i.id = slice_in",
        ),
    )
    assert found["arrows"] == [{"a": "launch", "b": "kernel"}] * 3
