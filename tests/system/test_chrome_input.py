"""Chrome traces read as captures: exactly, in any order, and up to where they are cut."""

import gzip
import json
import random
import time
from collections import Counter
from pathlib import Path

import perfetto
import pytest
from harness import length_ns, named, record, report, spans, swimlane, validate

BASE_NS = 1735632360 * 10**9


def event(phase, name, ts, tid=1, **more):
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": tid, **more}


def complete(name, ts, dur, tid=1, **more):
    return event("X", name, ts, tid, dur=dur, **more)


def save(events, path="t.json", **members):
    Path(path).write_text(json.dumps({"traceEvents": events, **members}))
    return path


def table(path):
    return sorted(
        (
            row["name"],
            int(row["begin_ns"]),
            int(row["end_ns"]),
            row["kind"],
            int(row["depth"]),
            row["state"],
        )
        for row in spans(path)
    )


def exported(path, *phases):
    text = swimlane("export", path, "-f", "chrome", "-o", "-").stdout
    return [each for each in json.loads(text)["traceEvents"] if each["ph"] in phases]


def wall_ns(path):
    return int(report("info", path)["host"]["clock"]["wall_offset_ns"])


EVENTS = [
    event("M", "thread_name", 0, args={"name": "main"}),
    complete("inner", 2, 1.001, cat="math", args={"n": 3, "text": "no", "ratio": 0.5}),
    complete("outer", 2, 10),
    complete("astride", 11, 5),
    event("B", "paired", 20),
    event("B", "child", 21),
    event("E", "child", 22),
    {"ph": "E", "ts": 25, "pid": 1, "tid": 1, "args": {"result": -4}},
    event("b", "copy", 3, cat="io", id="0x10"),
    event("e", "copy", 30, tid=2, cat="io", id="0x10"),
    event("B", "hangs", 26, tid=2),
    event("i", "tick", 40),
]
EXPECTED = sorted(
    [
        ("inner", 2000, 3001, "nested", 1, "closed"),
        ("outer", 2000, 12000, "nested", 0, "closed"),
        ("astride", 11000, 16000, "keyed", 0, "closed"),
        ("paired", 20000, 25000, "nested", 0, "closed"),
        ("child", 21000, 22000, "nested", 1, "closed"),
        ("copy", 3000, 30000, "keyed", 0, "closed"),
        ("hangs", 26000, 40000, "nested", 0, "open"),
    ]
)


def test_each_kind_of_span_keeps_its_times_names_and_numbers():
    assert table(save(EVENTS)) == EXPECTED
    rows = {row["name"]: row for row in spans("t.json")}
    assert (rows["inner"]["category"], rows["inner"]["lane_name"]) == ("math", "main")
    assert [json.loads(rows[name]["args"]) for name in ("inner", "paired")] == [
        {"n": 3},
        {"result": -4},
    ]
    assert rows["copy"]["task"] == "16"
    assert {row["error_ns"] for row in rows.values()} == {""}
    assert report("info", "t.json")["devices"][0]["epochs"][0]["error_ns"] is None
    assert [each["name"] for each in exported("t.json", "i")] == ["tick"]


def test_every_reader_takes_a_trace_and_its_json_form_reads_alike():
    save(EVENTS[:-2])
    for command in "info", "check", "summary", "status":
        assert swimlane(command, "t.json").stderr == ""
        report(command, "t.json")
    assert swimlane("diff", "t.json", "t.json", status=None).returncode in (0, 3)
    for form in "perfetto", "chrome", "svg", "folded", "json":
        swimlane("export", "t.json", "-f", form, "-o", f"out.{form}")
    validate(json.loads(Path("out.json").read_text()), "capture")
    assert spans("out.json") == spans("t.json")


@pytest.mark.parametrize(
    "form", ["gzip", "bare", "unclosed", "comma", "sorted", "quoted", "reversed"]
)
def test_trace_reads_alike_however_it_was_saved(form):
    bare = json.dumps(EVENTS)
    quoted = [
        {key: str(value) if key in ("ts", "dur", "tid") else value for key, value in each.items()}
        for each in EVENTS
    ]
    Path("t").write_bytes(
        {
            "gzip": gzip.compress(bare.encode()),
            "bare": bare.encode(),
            "unclosed": (bare[:-1] + ",\n").encode(),
            "comma": (bare[:-1] + ",\n]\n").encode(),
            "sorted": b"\xef\xbb\xbf"
            + json.dumps({"a": [1], "traceEvents": EVENTS}, indent=1, sort_keys=True).encode(),
            "quoted": json.dumps(quoted).encode(),
            "reversed": json.dumps(EVENTS[::-1]).encode(),
        }[form]
    )
    assert table("t") == EXPECTED
    assert swimlane("check", "t").stderr == ""


@pytest.mark.parametrize(
    "text, ns",
    [
        ("1682725898082228.001", 1682725898082228001),
        ("1.682725898082228001e15", 1682725898082228001),
        ("16827258980822280015E-4", 1682725898082228002),
        ("0.30000000000000004", 300),
        ("-2.5", -2500),
        ("4e-4", 0),
        ("5e-4", 1),
        ("1e-9", 0),
    ],
)
def test_times_are_exact_where_a_double_is_not(text, ns):
    Path("t.json").write_text(f'[{{"ph":"X","name":"a","ts":{text},"dur":0.007}}]')
    [row] = spans("t.json")
    assert int(row["begin_ns"]) + (wall_ns("t.json") if ns > 10**18 else 0) == ns
    assert length_ns(row) == 7


def random_events(seed, count, names=50, categories=3):
    """Overlapping spans of every kind, in no order, and what each should read as."""
    rng = random.Random(seed)
    events, truth = [], Counter()
    for index in range(count):
        name, category = f"n{index % names}", f"c{index % categories}"
        ts, dur, tid = rng.randrange(count * 3), rng.choice([0, 1, 5, 40, 200]), rng.randrange(4)
        if rng.random() < 0.8:
            events.append(
                complete(name, ts, dur, tid, cat=category, args={"i": index, "task": index % 5})
            )
        else:
            events += [
                event("b", name, ts, tid, cat=category, id=index, args={"i": index}),
                event("e", name, ts + dur + 1, 3 - tid, cat=category, id=index),
            ]
            dur += 1
        truth[
            category, name, f"thread {tid}", ts * 1000, dur * 1000, f'{{"i":{index}}}', "closed"
        ] += 1
    rng.shuffle(events)
    return events, truth


@pytest.mark.parametrize(
    "count, names, categories", [(3000, 2, 1), (3000, 50, 100), (90000, 90000, 1)]
)
def test_every_span_of_a_shuffled_trace_comes_out_once(count, names, categories):
    """The largest needs two runs on disk, several chunks, and two tables of names."""
    events, truth = random_events(count + categories, count, names, categories)
    assert truth == Counter(
        (
            row["category"],
            row["name"],
            row["lane_name"],
            int(row["begin_ns"]),
            length_ns(row),
            row["args"],
            row["state"],
        )
        for row in spans(save(events))
    )


def test_counters_keep_their_values():
    save(
        [
            event("C", "queue", 1, args={"value": 3}),
            event("C", "queue", 2, tid=2, args={"value": -1}),
            event("C", "memory", 2, args={"used": 7, "free": 2.5}),
        ]
    )
    assert sorted(
        (each["name"].split(": ")[-1], each["args"]["value"]) for each in exported("t.json", "C")
    ) == [("memory free", 3), ("memory used", 7), ("queue", -1), ("queue", 3)]
    assert "1 counter value is rounded" in swimlane("check", "t.json").stderr


def test_flows_join_the_spans_that_perfetto_joins():
    flow = {"cat": "c", "name": "f"}
    save(
        [
            complete("outer", 0, 30),
            complete("send", 1, 5),
            complete("relay", 10, 5, 2),
            complete("around", 18, 20, 3, pid=2),
            complete("next", 22, 2, 3, pid=2),
            complete("own_out", 40, 1, bind_id="0x5", flow_out=True),
            complete("own_in", 45, 1, 2, bind_id="0x5", flow_in=True),
            event("s", ts=2, id=1, **flow),
            event("t", ts=11, tid=2, id=1, **flow),
            event("f", ts=20, tid=3, pid=2, id=1, **flow),
            event("s", ts=0.5, id=2, **flow),
            event("f", ts=20, tid=3, pid=2, id=2, bp="e", **flow),
        ]
    )
    swimlane("export", "t.json", "-o", "t.pftrace")
    arrows = (
        "a b",
        """SELECT o.name AS a, i.name AS b FROM flow
                        JOIN slice o ON o.id = slice_out JOIN slice i ON i.id = slice_in""",
    )
    ours, theirs = (
        sorted((row["a"], row["b"]) for row in perfetto.query(path, arrows=arrows)["arrows"])
        for path in ("t.pftrace", "t.json")
    )
    assert (
        ours
        == theirs
        == [("outer", "around"), ("own_out", "own_in"), ("relay", "next"), ("send", "relay")]
    )


def test_what_cannot_be_read_is_counted():
    save(
        [
            complete("good", 1, 1),
            complete("back", 1, -5),
            complete("x", "soon", 1),
            {"ph": "X", "name": "y"},
            complete("n" * 40000, 1, 1),
            7,
            event("O", "object", 1),
            event("P", "sample", 1),
            event("E", "lone", 9),
            event("s", "flow", 1.5, id=1),
            complete("far", 9e18, 1),
        ]
    )
    assert [row["name"] for row in spans("t.json")] == ["good"]
    said = swimlane("check", "t.json", status=3).stderr
    for words in (
        "5 events are left out for want of",
        "2 events are left out: only",
        "1 end is",
        "1 flow event is",
    ):
        assert words in " ".join(said.split())


def test_cut_file_reads_up_to_the_cut():
    text = json.dumps({"traceEvents": [complete("a", ts, 1) for ts in range(3)], "more": 1})
    for length in range(text.index("}") + 1, len(text), 3):
        Path("t.json").write_text(text[:length])
        assert len(spans("t.json")) == text[:length].count("}")
    assert "cut short" in swimlane("check", "t.json", status=3).stderr
    packed = gzip.compress(json.dumps(random_events(1, 5000)[0]).encode())
    Path("t.json.gz").write_bytes(packed[: len(packed) // 2])
    assert 1500 < len(spans("t.json.gz")) < 3500
    assert "cut short" in swimlane("check", "t.json.gz", status=3).stderr
    Path("t.json").write_text(text.replace('"ts": 2', '"ts": oops'))
    assert len(spans("t.json")) == 2
    assert "line 1, column" in " ".join(swimlane("check", "t.json", status=3).stderr.split())


def test_bytes_that_are_no_utf8_are_spelled_out():
    Path("t.json").write_bytes(b'[{"ph":"X","name":"caf\xe9 x","ts":1,"dur":1}]')
    assert [row["name"] for row in spans("t.json")] == ["caf\\xe9 x"]


def test_too_many_threads_are_refused_by_name():
    save([complete("a", 1, 1, tid) for tid in range(16385)])
    assert "limit of 16384 threads" in swimlane("summary", "t.json", status=1).stderr


def torch_events(ts=100):
    def kernel(name, at, gpu, correlation, cat="kernel"):
        return complete(
            name, ts + at, 10, 7, pid=gpu, cat=cat, args={"correlation": correlation, "stream": 7}
        )

    def call(name, at, correlation):
        return complete(
            name, ts + at, 2, cat="cuda_runtime", args={"correlation": correlation, "cbid": 1}
        )

    return [
        kernel("gemm", 5, 1, 11),
        kernel("ncclDevKernel_AllReduce", 20, 3, 12),
        kernel("Memcpy", 30, 1, 13, "gpu_memcpy"),
        call("cudaLaunchKernel", 1, 11),
        call("cuLaunchKernel", 4, 12),
        call("cudaDeviceSynchronize", 8, 14),
        complete("ProfilerStep#4", ts, 50, cat="user_annotation"),
        complete("ProfilerStep#4", ts + 5, 35, 7, cat="gpu_user_annotation"),
    ]


def test_pytorch_gpus_are_devices_even_where_a_pid_is_the_hosts():
    save(torch_events(), distributedInfo={"rank": 3, "world_size": 4})
    assert sorted(
        (row["name"], row["device"], row["lane_name"], row["task"], row["args"])
        for row in spans("t.json")
    ) == sorted(
        [
            ("gemm", "0", "stream 7", "11", ""),
            ("Memcpy", "0", "stream 7", "13", '{"transfer":1}'),
            ("ncclDevKernel_AllReduce", "1", "stream 7", "12", '{"collective":1}'),
            ("cudaLaunchKernel", "2", "thread 1", "", '{"launch":11}'),
            ("cuLaunchKernel", "2", "thread 1", "", '{"launch":12,"device":1}'),
            ("cudaDeviceSynchronize", "2", "thread 1", "", '{"wait":1}'),
            ("ProfilerStep#4", "2", "thread 1", "4", ""),
            ("ProfilerStep#4", "0", "stream 7 annotations", "", ""),
        ]
    )
    info = report("info", "t.json")
    assert (info["rank"], info["world_size"]) == (3, 4)


def test_merge_puts_a_trace_on_a_captures_axis_through_the_wall_clock():
    before_ns, raw_ns = time.time_ns(), time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)
    after_ns = time.time_ns()
    record("sim", "--rank", 0)
    save(
        torch_events(ts=0),
        distributedInfo={"rank": 0, "world_size": 1},
        baseTimeNanoseconds=before_ns,
    )
    rows = spans("t.json", "a.swl", command="merge")
    [step] = [row for row in named(rows, "ProfilerStep#4") if row["task"]]
    assert abs(int(step["begin_ns"]) - raw_ns) < after_ns - before_ns + 10**7
    assert (length_ns(step), step["error_ns"]) == (50000, "")
    assert len({row["clock"] for row in rows}) == 1
    assert [row for row in rows if row["error_ns"]] == spans("a.swl")

    save(torch_events(), "own_clock.json")
    said = swimlane("merge", "a.swl", "own_clock.json", "-o", "b.csv", status=1).stderr
    assert "own_clock.json" in said and "not Unix time" in said


def test_own_export_reads_back_at_the_same_times():
    record("sim:tasks=50")
    swimlane("export", "a.swl", "-o", "a.json")
    offset_ns = wall_ns("a.json") - wall_ns("a.swl")
    assert sorted(
        (row["name"], row["task"], int(row["begin_ns"]) + offset_ns, length_ns(row))
        for row in spans("a.json")
    ) == sorted(
        (row["name"], row["task"], int(row["begin_ns"]), length_ns(row)) for row in spans("a.swl")
    )


def test_folder_gives_its_traces_unless_they_lie_beside_captures():
    Path("run").mkdir()
    for rank in 0, 1:
        save(
            torch_events(),
            f"run/{rank}.pt.trace.json",
            baseTimeNanoseconds=BASE_NS + rank,
            distributedInfo={"rank": rank, "world_size": 2},
        )
    swimlane("merge", "run", "-o", "run/merged.json")
    begins = {
        row["rank"]: int(row["begin_ns"]) for row in named(spans("run", command="merge"), "gemm")
    }
    assert begins["1"] - begins["0"] == 1 and len(begins) == 2
    record("sim", to="run/a.swl")
    assert spans("run", command="merge") == spans("run/a.swl")
