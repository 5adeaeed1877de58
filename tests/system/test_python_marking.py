"""Marking and recording from Python."""

import json
from pathlib import Path

import pytest
from harness import PROGRAMS, SWIMLANE, named, report, spans, swimlane
from python_harness import in_order, pick, python, recorded, story


def chrome_events(phase):
    trace = json.loads(swimlane("export", "a.swl", "-f", "chrome", "-o", "-").stdout)
    return [event for event in trace["traceEvents"] if event["ph"] in phase]


def test_every_marker_arrives():
    rows = recorded("""
        with swimlane.span("forward", category="model", task=7, flops=1e9, bytes=-3):
            with swimlane.span('a "b", é\\udcff', "other", task=-1):
                swimlane.instant("checkpoint", shard=2)
                swimlane.count("queue", 3)
        with swimlane.launch(41, device=2):
            pass
    """)
    assert pick(rows, "name", "category", "task", "depth", "args") == [
        ("forward", "model", "7", "0", '{"flops":1000000000,"bytes":-3}'),
        ('a "b", é\\udcff', "other", str(2**64 - 1), "1", ""),
        ("launch", "python", "", "0", '{"launch":41,"device":2}'),
    ]
    (instant,), (sample,) = chrome_events("iI"), chrome_events("C")
    assert (instant["name"], instant["args"]["shard"]) == ("checkpoint", 2)
    assert "queue" in sample["name"] and list(sample["args"].values()) == [3]


def test_mistakes_are_told_alike_and_nothing_else_happens_without_a_recording():
    source = """
        for mistake in ["span(3)", "span('a', loss=0.5)", "span('a', n=2**63)", "span('a', 4)",
                        "span('a', task=2**64)", "count('a', 'b')", "instant('a', task=1)"]:
            try:
                eval("swimlane." + mistake)
            except (TypeError, OverflowError) as failure:
                print(failure)
        with swimlane.span("a"), swimlane.step():
            swimlane.instant("b")
            swimlane.count("c", 1)
    """
    alone = python(source + "    assert not swimlane.is_recording()").stdout
    assert [path.name for path in Path().iterdir()] == ["job.py"]
    assert len(alone.splitlines()) == 7 and "loss: a capture holds whole numbers" in alone
    assert python(source, SWIMLANE, "record", "-o", "a.swl", "--").stdout == alone


def test_exceptions_pass_and_end_their_spans():
    rows = recorded("""
        @swimlane.span
        def walk(n):
            "Its own words."
            return walk(n - 1) if n else 1 / 0
        try:
            with swimlane.span("try"):
                walk(2)
        except ZeroDivisionError:
            with swimlane.span("after"):
                assert walk.__doc__ == "Its own words."
    """)
    assert story(rows) == "+try +walk +walk +walk -walk -walk -walk -try +after -after"


INTERLEAVED = {
    "with": """
        def work(name):
            with swimlane.span(name):
                yield
    """,
    "decorator": """
        def work(name):
            @swimlane.span(name)
            def inner():
                yield
            return inner()
    """,
    "contextmanager": """
        @contextlib.contextmanager
        def marked(name):
            with swimlane.span(name):
                yield
        def work(name):
            with marked(name):
                yield
    """,
    "stack": """
        def work(name):
            with contextlib.ExitStack() as stack:
                stack.enter_context(swimlane.span(name))
                yield
    """,
}


@pytest.mark.parametrize("way", INTERLEAVED)
def test_generators_interleave(way):
    rows = recorded(f"""
        import contextlib, threading
        {INTERLEAVED[way]}
        a, b = work("a"), work("b")
        with swimlane.span("first"):
            next(a)
        next(b)
        thread = threading.Thread(target=next, args=(a, None))
        thread.start(), thread.join()
        b.close()
    """)
    assert story(rows) == "+first +a -first +b -a -b"


def test_a_context_manager_of_the_users_own_still_nests():
    rows = recorded(f"""
        import contextlib
        {INTERLEAVED["contextmanager"]}
        with marked("outer"), marked("inner"):
            pass
    """)
    assert pick(rows, "name", "kind", "depth") == [
        ("outer", "nested", "0"),
        ("inner", "nested", "1"),
    ]


def test_coroutines_that_share_one_span_each_end_their_own():
    rows = recorded("""
        import asyncio, inspect
        shared = swimlane.span("shared")
        @swimlane.span("stream")
        async def stream():
            yield (yield 1)
        @swimlane.span("call")
        async def call(turns):
            with shared:
                for _ in range(turns):
                    await asyncio.sleep(0)
            return turns
        async def main():
            assert await asyncio.gather(call(1), call(3), call(2)) == [1, 3, 2]
            items = stream()
            assert (await anext(items), await items.asend(5)) == (1, 5)
            await items.aclose()
        assert inspect.iscoroutinefunction(call) and inspect.isasyncgenfunction(stream)
        asyncio.run(main())
    """)
    for name in "shared", "call":
        first, second, third = (int(row["end_ns"]) for row in named(rows, name))
        assert first < third < second
    assert story(named(rows, "stream")) == "+stream -stream"


def test_a_span_that_outlives_its_parent_is_uncertain_and_spoils_no_other():
    rows = recorded("""
        inner = swimlane.span("inner")
        with swimlane.span("outer"):
            inner.__enter__()
        with swimlane.span("later"):
            inner.__exit__(None, None, None)
    """)
    assert pick(rows, "name", "state", "depth") == [
        ("outer", "closed", "0"),
        ("inner", "uncertain", "1"),
        ("later", "closed", "0"),
    ]


def test_threads_that_share_a_decorator_have_a_named_lane_each():
    rows = recorded("""
        import threading
        gate = threading.Barrier(4)
        @swimlane.span("work")
        def work():
            gate.wait()
        def loop():
            for _ in range(50):
                work()
        threads = [threading.Thread(target=loop, name=f"worker-{i}") for i in range(4)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
    """)
    found = [(row["lane_name"].split()[0], row["state"], row["depth"]) for row in rows]
    assert sorted(found) == [(f"worker-{i}", "closed", "0") for i in range(4) for _ in range(50)]


def test_steps_cross_other_spans_and_the_last_ends_with_the_program():
    rows = recorded("""
        for _ in range(2):
            with swimlane.span("work"):
                swimlane.step()
        with swimlane.step(10):
            pass
        swimlane.step()
    """)
    assert pick(named(rows, "step"), "task") == [("0",), ("1",), ("10",), ("11",)]
    assert story(rows).startswith("+work +step -work +work -step +step -work -step +step -step")


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("inside", [False, True])
def test_children_mark_lanes_of_their_own(method, inside):
    source = f"""
        import contextlib, multiprocessing
        @swimlane.span("child")
        def child():
            pass
        if __name__ == "__main__":
            with {'swimlane.record("a.swl")' if inside else "contextlib.nullcontext()"}:
                with swimlane.span("parent"):
                    for i in range(2):
                        process = multiprocessing.get_context("{method}").Process(target=child)
                        process.start(), process.join()
    """
    python(source, *([] if inside else [SWIMLANE, "record", "-o", "a.swl", "--"]))
    rows = in_order(spans("a.swl"))
    assert story(rows) == "+parent +child -child +child -child -parent"
    assert pick(rows, "lane", "depth") == [("0", "0"), ("1", "0"), ("2", "0")]


def test_a_forked_child_that_leaves_its_parents_blocks_ends_nothing_of_them():
    python("""
        import os, sys
        with swimlane.record("a.swl"), swimlane.span("parent"):
            if not os.fork():
                with swimlane.span("child"):
                    sys.exit()
            os.wait()
            with swimlane.span("after"):
                pass
    """)
    assert story(spans("a.swl")) == "+parent +child -child +after -after -parent"
    assert report("check", "a.swl")["markers"]["kept"] == 6


def test_a_notebook_records_again_and_again():
    said = python(
        """
        import concurrent.futures, os
        pool = concurrent.futures.ThreadPoolExecutor(1)
        @swimlane.span("old thread")
        def work():
            pass
        for turn in range(30):
            work()
            with swimlane.record("%q{SUFFIX}a.swl", force=True, labels={"turn": turn}):
                with swimlane.span(f"turn {turn}"):
                    pool.submit(work).result()
        assert not swimlane.is_recording() and "SWIMLANE_HOST_REGION" not in os.environ
        print(open("/proc/self/maps").read().count("SYSV"))
        swimlane.record("a.swl")
    """,
        "env",
        "SUFFIX=",
        status=1,
    )
    assert story(spans("a.swl")) == "+turn 29 +old thread -old thread -turn 29"
    assert said.stdout == "1\n", "only the idle thread's last region is still mapped"
    assert "swimlane.Error" in said.stderr and "force=True" in said.stderr


def test_a_call_from_before_the_recording_does_not_end_a_later_one():
    python("""
        import pickle, threading
        entered, leave = threading.Event(), threading.Event()
        @pickle.loads(pickle.dumps(swimlane.span(name="call", category="c", task=1, n=2)))
        def call(work):
            work()
        def outlast():
            leave.set(), early.join()
            with swimlane.span("inside"):
                pass
        early = threading.Thread(target=call, args=[lambda: (entered.set(), leave.wait())])
        early.start(), entered.wait()
        with swimlane.record("a.swl"):
            call(outlast)
    """)
    rows = in_order(spans("a.swl"))
    assert story(rows) == "+call +inside -inside -call"
    assert pick(rows, "category", "task", "args")[0] == ("c", "1", '{"n":2}')


def test_categories_are_chosen_and_a_recording_left_running_is_completed():
    python("""
        swimlane.record("a.swl", categories=["kept"])
        with swimlane.span("a", "kept"), swimlane.span("b", "other"), swimlane.span("c", "kept"):
            pass
    """)
    assert story(spans("a.swl")) == "+a +c -c -a"
    swimlane("check", "a.swl")


def test_any_buffer_is_a_devices_memory():
    python(f"""
        import mmap, subprocess
        with open("region", "w+b") as file:
            file.truncate(4 << 20)
            memory = mmap.mmap(file.fileno(), 0)
        with swimlane.record("a.swl", swimlane.Device(memory, "npu", lanes=2, ring_bytes=65536)):
            with swimlane.span("host"):
                device = "{PROGRAMS / "every_marker"}", "kinds"
                subprocess.run(device, env={{"SWIMLANE_REGION_0": "region"}}, check=True)
            try:
                memory.close()
                raise SystemExit("it was closed under the recorder")
            except BufferError:
                pass
        memory.close()
        try:
            swimlane.record("b.swl", [b"constant"])
        except swimlane.UsageError as failure:
            assert "writable" in str(failure)
    """)
    rows = spans("a.swl")
    assert {row["device"] for row in rows} == {"0", "1"} and named(rows, "host")[0]["device"] == "1"
    assert not Path("b.swl").exists()


def test_resume_starts_the_capture_and_trigger_saves_a_window():
    job = """
        with swimlane.span("warm-up"): pass
        swimlane.resume()
        with swimlane.span("work"): pass
        swimlane.trigger()
    """
    assert story(recorded(job, "--paused", "--trigger", "call")) == "+work -work"
    assert named(spans("a.trigger1.swl"), "work")
    python(job)


@pytest.mark.parametrize("count", [1, 4, 5, 64])
def test_arguments_reach_a_span_and_its_copy(count):
    arguments = {f"a{i}": -i for i in range(count)}
    rows = recorded(f"""
        import copy
        marker = swimlane.span("a", **{arguments})
        twin = copy.copy(marker)
        with marker: pass
        del marker
        with swimlane.span("b", other=1, **{{"".join(["ta", "sk"]): 7}}), twin: pass
    """)
    assert [json.loads(row["args"]) for row in rows] == [arguments, {"other": 1}, arguments]
    assert rows[1]["task"] == "7"


def test_options_that_the_command_would_misread_are_refused_in_pythons_words():
    recorded("""
        for _ in range(4):
            with swimlane.step(), swimlane.span("a"), swimlane.span("b"): pass
    """)
    said = python("""
        capture = swimlane.read("a.swl")
        capture.export("a.csv", name=["a"], steps=range(1, 3))
        for options in {"name": ["a", "b"]}, {"steps": range(0, 4, 2)}, {}:
            try:
                capture.export("a.csv", **options)
            except swimlane.Error as failure:
                print(failure)
    """).stdout.splitlines()
    assert "one glob" in said[0] and "stride" in said[1] and "force=True" in said[2]
    assert len(Path("a.csv").read_text().splitlines()) == 3
