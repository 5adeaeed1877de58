"""Tables, against the CSV and Chrome exports and through each library that takes them."""

import gc
import json
import sys
import warnings
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.dataset
import pytest
import swimlane
from handmade import capture, in_turn
from harness import ROOT, record, spans
from harness import swimlane as command
from python_harness import python, run


def as_csv(table):
    arrow = pyarrow.table(table)
    arrow.validate(full=True)
    rows = arrow.to_pylist()
    return [
        {key: "" if value is None else str(value) for key, value in row.items()} for row in rows
    ]


def flat_out(tasks, to="a.swl"):
    record(f"sim:lanes=2,tasks={tasks // 2},task_ns=0,ring=1M", "--block", to=to)


INPUTS = [ROOT / f"tests/golden/v1/{name}.swl" for name in ("kinds", "narrow", "lossy", "blocked")]


@pytest.mark.filterwarnings("ignore::swimlane.CaptureWarning")
@pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.name)
def test_golden_captures_have_the_csvs_rows(path):
    assert as_csv(swimlane.read(path).spans()) == spans(path)


def test_a_chrome_trace_has_the_csvs_rows():
    events = [{"ph": "X", "name": "é", "ts": 1, "dur": 2, "pid": 1, "tid": 1, "args": {"n": 4}}]
    Path("t.json").write_text(json.dumps({"traceEvents": events}))
    assert as_csv(swimlane.read("t.json").spans()) == spans("t.json") != []


def test_ranks_and_selections_have_the_csvs_rows():
    for rank in range(2):
        identity = ["--rank", rank, "--world-size", 2, "--run-id", "x"]
        record("sim:lanes=4,tasks=200", *identity, to="ranks/%r.swl")
    assert as_csv(swimlane.read("ranks").spans()) == spans("ranks", command="merge")
    chosen = swimlane.read("ranks", lane=[0, 2], rank=1).spans(from_="1ms", name="*a*")
    options = ["--lane", "0,2", "--rank", 1, "--from", "1ms", "--name", "*a*"]
    assert as_csv(chosen) == spans("ranks", *options, command="merge") != []


def test_rows_stay_right_across_batches_of_changing_names():
    with swimlane.record("a.swl", block=True):
        for i in range(160_000):
            arguments = {"n": i, 'a "b"': -i} if i % 5 == 0 else {}
            with swimlane.span(f"n{i // 50}", task=i if i % 3 else None, **arguments):
                if i % 70 == 0:
                    swimlane.instant("tick", n=i)
                    swimlane.count("level", -i)
    capture = swimlane.read("a.swl")
    table = pyarrow.table(capture.spans())
    table.validate(full=True)
    assert table["name"].num_chunks > 2 and pyarrow.types.is_dictionary(table["name"].type)
    assert table["name"].to_pylist() == [f"n{i // 50}" for i in range(160_000)]
    assert table["task"].to_pylist() == [i if i % 3 else None for i in range(160_000)]
    expected = [None if i % 5 else {"n": i, 'a "b"': -i} for i in range(160_000)]
    assert [text and json.loads(text) for text in table["args"].to_pylist()] == expected
    ticks = range(0, 160_000, 70)
    assert pyarrow.table(capture.counters())["value"].to_pylist() == [-i for i in ticks]
    assert pyarrow.table(capture.instants())["args"].to_pylist() == [f'{{"n":{i}}}' for i in ticks]


def test_links_join_the_spans_that_the_chrome_export_joins():
    path = INPUTS[0]
    links = pyarrow.table(swimlane.read(path).links()).to_pylist()
    events = json.loads(command("export", path, "-f", "chrome", "-o", "-").stdout)["traceEvents"]
    assert sorted(link["name"] for link in links) == sorted(
        e["name"] for e in events if e["ph"] == "s"
    )
    known = {(row["lane"], row["task"], row["begin_ns"], row["name"]) for row in spans(path)}
    for link in links:
        assert link["from_begin_ns"] <= link["to_begin_ns"]
        for side in "from", "to":
            assert (
                tuple(str(link[f"{side}_{c}"]) for c in ("lane", "task", "begin_ns", "name"))
                in known
            )
    assert links


def test_each_library_takes_a_table():
    flat_out(40_000)
    rows = spans("a.swl")
    total = sum(int(row["end_ns"]) - int(row["begin_ns"]) for row in rows)
    table = swimlane.read("a.swl").spans()
    for frame in polars.DataFrame(table), pandas.DataFrame.from_arrow(table), table.to_pandas():
        assert (len(frame), (frame["end_ns"] - frame["begin_ns"]).sum()) == (len(rows), total)
        assert set(frame["name"]) == {row["name"] for row in rows}
    query = "select count(*), sum(end_ns - begin_ns) from rows_of_run where state = 'closed'"
    rows_of_run = table  # noqa: F841
    assert duckdb.sql(query).fetchall() == [(len(rows), total)]


def test_a_task_id_stays_exact_in_pandas_and_an_empty_table_has_its_columns():
    with (
        swimlane.record("a.swl") as recording,
        swimlane.span("a"),
        swimlane.span("b", task=2**64 - 3),
    ):
        pass
    capture = swimlane.read(recording)
    assert capture.spans().to_pandas()["task"].tolist() == [2**64 - 3, pandas.NA]
    assert polars.DataFrame(capture.counters()).shape == (0, 11)


def test_streams_run_at_once_outlive_their_capture_and_may_be_left_early():
    flat_out(400_000)
    table = swimlane.read("a.swl").spans()
    readers = [pyarrow.RecordBatchReader.from_stream(table) for _ in range(3)]
    firsts = [reader.read_next_batch()["begin_ns"] for reader in readers]
    readers.pop().close()
    whole = len(pyarrow.table(table))
    del table
    gc.collect()
    assert [len(firsts[0]) + len(reader.read_all()) for reader in readers] == [whole, whole]
    assert firsts[0] == firsts[1] == firsts[2] and whole >= 400_000


def test_what_the_walk_finds_is_a_warning_or_if_wished_an_error():
    flat_out(100)
    with pytest.warns(swimlane.CaptureWarning, match="no name .* matches"):
        assert not polars.DataFrame(swimlane.read("a.swl", name="absent").spans()).height
    with warnings.catch_warnings(action="error"), pytest.raises(swimlane.CaptureWarning):
        swimlane.read("a.swl", name="absent").spans().to_arrow()


def test_ctrl_c_raises_from_the_consumers_own_call():
    """The signal is pending as the call starts: map() runs no Python between the two."""
    flat_out(100)
    python("""
        import ctypes, functools, operator, polars, pyarrow, signal
        interrupt = functools.partial(getattr(ctypes.CDLL(None), "raise"), int(signal.SIGINT))
        reader = pyarrow.RecordBatchReader.from_stream(swimlane.read("a.swl").spans())
        results = []
        try:
            results.extend(map(operator.call, [interrupt, reader.read_all]))
            raise SystemExit("nothing was raised")
        except KeyboardInterrupt:
            assert len(results[1]) == 0, "it read on"
        try:
            reader.read_all()
            raise SystemExit("the rest of the stream seems to be empty")
        except OSError as failure:
            assert "cut this stream short" in str(failure)
    """)


def test_ctrl_c_leaves_duckdb_no_part_of_a_table():
    """Without pyarrow it reads on the thread that gets signals. Each look raises in turn."""
    flat_out(400_000)
    python("""
        import contextlib, signal, sys
        sys.modules["pyarrow"] = None
        import duckdb
        spans, base = swimlane.read("a.swl").spans(), duckdb.connect(config={"threads": 1})
        whole = base.sql("select count(*) from spans").fetchall()
        def look(*unused):
            global left
            left -= 1
            if not left:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise KeyboardInterrupt
        for turn in range(1, 40):
            with contextlib.suppress(KeyboardInterrupt, RuntimeError, duckdb.Error):
                left = turn
                signal.signal(signal.SIGALRM, look)
                signal.setitimer(signal.ITIMER_REAL, 2e-4, 2e-4)
                base.execute(f"create table t{turn} as select count(*) from spans")
                left = 0
            signal.setitimer(signal.ITIMER_REAL, 0)
        for (name,) in base.sql("show tables").fetchall():
            assert base.table(name).fetchall() == whole
    """)


def test_dask_workers_write_parquet_by_rank():
    for rank in range(3):
        identity = ["--rank", rank, "--world-size", 3, "--run-id", "x"]
        record(f"sim:lanes=2,tasks={10 + rank}", *identity, to="ranks/%r.swl")
    run(sys.executable, ROOT / "docs/examples/to_parquet.py", "ranks", "spans")
    table = pyarrow.dataset.dataset("spans", partitioning="hive").to_table()
    found = sorted(zip(table["rank"].to_pylist(), table["begin_ns"].to_pylist(), strict=True))
    rows = spans("ranks", command="merge")
    assert found == sorted((int(row["rank"]), int(row["begin_ns"])) for row in rows)
    assert len(list(Path("spans").glob("rank=*"))) == 3


@pytest.mark.filterwarnings("ignore::swimlane.CaptureWarning")
def test_unit_reaches_reports_and_exports_and_leaves_tables():
    run = swimlane.read(capture("a.json", in_turn("task", [1234]), hz=1000), unit="cycles")
    assert run.summary()["names"][0]["total_ns"] == 1234 and run.diff(run)["unit"] == "cycles"
    (row,) = run.spans().to_arrow().to_pylist()
    assert (row["end_ticks"] - row["begin_ticks"], row["end_ns"] - row["begin_ns"]) == (
        1234,
        1234 * 10**6,
    )
    run.export("a.svg")
    assert "1,234 cycles" in Path("a.svg").read_text() and run.status()["open"] == []
    with pytest.raises(swimlane.UsageError, match="cycles and ns"):
        run.select(unit="parsecs")
