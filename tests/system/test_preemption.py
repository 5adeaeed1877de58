"""Time on the core, against the counts of the scheduler in tests/firmware/threads.c."""

import json
import random
import struct
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from boards import CONTROL_OFFSET, MEMORY, boot_command
from handmade import begin, capture, end
from harness import length_ns, named, record, report, spans, swimlane

CONTEXTS = ["control", "filter", "logger", "idle", "tick", "urgent"]
JOBS = {"control": "steer", "filter": "fir", "logger": "flush"}
JOB_COUNT, TICK_NS, DROP, OVERWRITE = 40, 40, 1, 2
EDGE_NS = (
    2000  # the scheduler reads the counter some instructions, of 64 ns each, before a marker does
)


def run(ring_bytes=65536, full=DROP):
    """Counting instructions, QEMU runs the same way every time, however busy the host is."""
    with open(MEMORY, "wb") as file:
        file.seek(CONTROL_OFFSET)
        file.write(struct.pack("<II", ring_bytes, full))
    subprocess.run(boot_command("cortex_m", "threads", "-icount", "shift=6,sleep=off"), check=True)
    words = iter(struct.unpack_from("<200I", Path(MEMORY).read_bytes(), CONTROL_OFFSET + 8))
    return SimpleNamespace(
        switches=next(words),
        ns={who: next(words) * TICK_NS for who in CONTEXTS},
        taken={
            (victim, by): count for victim in CONTEXTS for by in CONTEXTS if (count := next(words))
        },
        job_ns={
            (JOBS[who], str(job)): next(words) * TICK_NS for who in JOBS for job in range(JOB_COUNT)
        },
    )


def on_core_ns(row):
    return json.loads(row["args"] or "{}").get("on_core_ns")


def jobs(rows):
    return [row for row in rows if row["name"] in JOBS.values()]


def assert_true_where_known(rows, truth):
    known = [row for row in jobs(rows) if on_core_ns(row) is not None]
    assert [on_core_ns(row) for row in known] == pytest.approx(
        [truth.job_ns[row["name"], row["task"]] for row in known], rel=0.02
    )
    return known


def test_spans_shares_and_preemptions_are_the_schedulers_own():
    truth = run()
    rows = spans(MEMORY)
    assert len(assert_true_where_known(rows, truth)) == 3 * JOB_COUNT
    assert all(length_ns(row) > 1.5 * on_core_ns(row) for row in named(rows, "flush")[1:-1])

    found = report("summary", MEMORY)["preemption"]
    shares = {share["holder"]["name"]: share for share in found["shares"]}
    assert sum(shares[who]["turns"] for who in CONTEXTS[:4]) == truth.switches + 1
    shares["idle"]["on_core_ns"] += shares[None]["on_core_ns"]
    shares["idle"]["turns"] += truth.switches
    for who in CONTEXTS:
        assert shares[who]["on_core_ns"] == pytest.approx(
            truth.ns[who], rel=0.01, abs=shares[who]["turns"] * EDGE_NS
        ), who
    assert sum(share["share"] for share in found["shares"]) == pytest.approx(1)
    assert {
        (CONTEXTS[row["lane"]], row["by"]["name"]): row["count"]
        for row in found["preempted"]
        if row["count"]
    } == truth.taken
    assert truth.taken["tick", "urgent"] and truth.taken["filter", "control"]

    for who, job in JOBS.items():
        (total,) = (name for name in found["names"] if name["name"] == job)
        assert total["on_core_ns"] == sum(map(on_core_ns, named(rows, job)))
        assert total["length_ns"] - total["on_core_ns"] == sum(
            row["taken_ns"] for row in found["preempted"] if row["lane_name"] == who
        )
    text = swimlane("summary", MEMORY).stdout
    assert "Core 0: filter " in text and len(text.splitlines()) <= 23
    assert "preempted in a span" in swimlane("summary", MEMORY, "--all").stdout


def test_selection_hides_no_preemptor_and_a_window_clips():
    run()
    assert spans(MEMORY, "--lane", "1", "--name", "fir") == named(spans(MEMORY), "fir")
    found = report("summary", MEMORY, "--from", "10ms", "--to", "30ms")["preemption"]
    assert sum(share["on_core_ns"] for share in found["shares"]) == 20_000_000
    assert all(name["length_ns"] <= 20_000_000 for name in found["names"])


def test_viewers_show_who_took_the_core():
    truth = run()
    events = json.loads(swimlane("export", MEMORY, "-f", "chrome", "-o", "-").stdout)["traceEvents"]
    assert (
        sum(
            event.get("name") == "fir" and "on_core_ns" in event.get("args", {}) for event in events
        )
        == JOB_COUNT
    )
    absences = [
        event["name"] for event in events if event.get("name", "").startswith("preempted by ")
    ]
    assert len(absences) == sum(truth.taken.values()) and "preempted by logger" in absences
    picture = swimlane("export", MEMORY, "-f", "svg", "-o", "-").stdout
    first = named(spans(MEMORY), "flush")[1]
    assert f"on_core_ns={on_core_ns(first)}<" in picture and "preempted by logger" in picture


@pytest.mark.parametrize("full", [DROP, OVERWRITE], ids=["drop", "overwrite"])
def test_missing_switches_are_unknown_time_and_spoil_no_figure(full):
    truth = run(2048, full)
    rows = spans(MEMORY)
    assert 0 < len(assert_true_where_known(rows, truth)) < len(jobs(rows))
    shares = report("summary", MEMORY)["preemption"]["shares"]
    assert sum(
        share["on_core_ns"] for share in shares if share["holder"]["kind"] != "unknown"
    ) < 0.6 * sum(truth.ns.values())


def test_ties_survive_the_json_form_and_a_capture_without_any_has_none():
    run()
    swimlane("export", MEMORY, "-f", "json", "-o", "form.json")
    assert report("summary", "form.json")["preemption"] == report("summary", MEMORY)["preemption"]
    record("sim:tasks=5")
    assert report("summary", "a.swl")["preemption"] is None


def invent(seed, cores, threads, ticks=3000):
    """A run, a nanosecond at a time. Returns its lanes' entries and records, and each span's time on the core."""
    choose = random.Random(seed)
    workers = threads or cores
    lanes = [[] for _ in range(workers + (3 if threads else 2) * cores)]
    records = [
        {"role": "worker", **({} if threads else {"tied": True, "core": lane})}
        for lane in range(workers)
    ]
    records += [
        {"role": role, "tied": True, "core": core}
        for role in ("interrupt", "interrupt", "annotation")
        for core in range(cores)
    ]
    stacks = [[core] for core in range(cores)]  # who has each core, above those whom it interrupted
    open_spans, truth = {}, {}

    def toggle(lane, now):
        if lane in open_spans:
            lanes[lane].append(end("work", now))
            task, ticks_on_core = open_spans.pop(lane)
            truth[str(lane), str(task)] = ticks_on_core
        else:
            lanes[lane].append(begin("work", now, now))
            open_spans[lane] = [now, 0]

    for core in range(cores if threads else 0):
        lanes[-cores + core].append(begin("thread", 1, core))
    for now in range(2, ticks):
        for core, stack in enumerate(stacks):
            dice, waiting = (
                choose.random(),
                sorted(set(range(threads)) - {other[0] for other in stacks}),
            )
            if dice < 0.05:
                toggle(stack[-1] if len(stack) == 1 else stack.pop(), now)
            elif dice < 0.07 and len(stack) < 3:
                stack.append(workers + (len(stack) - 1) * cores + core)
                toggle(stack[-1], now)
            elif dice < 0.12 and len(stack) == 1 and waiting:
                stack[0] = choose.choice(waiting)
                lanes[-cores + core] += [end("thread", now), begin("thread", now, stack[0])]
            if stack[-1] in open_spans:
                open_spans[stack[-1]][1] += 1
    return lanes, records, truth


@pytest.mark.parametrize(
    "cores, threads", [(1, 3), (2, 5), (2, 0)], ids=["one core", "migrating", "main loops"]
)
def test_time_on_the_core_is_that_of_a_tally_by_the_tick(cores, threads):
    lanes, records, truth = invent(cores + threads, cores, threads)
    form = json.loads(Path(capture("a.json", *lanes)).read_text())
    form["captures"][0]["chunks"][3:3] = [
        {"type": "meta", "record": {"kind": "lane", "device": 0, "lane": lane, **more}}
        for lane, more in enumerate(records[: len(lanes)])
    ]
    Path("a.json").write_text(json.dumps(form))
    rows = [row for row in named(spans("a.json"), "work") if row["state"] == "closed"]
    assert {(row["lane"], row["task"]): on_core_ns(row) for row in rows} == truth and len(
        truth
    ) > 50
