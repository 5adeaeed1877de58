"""Folded stacks hold each stack's self time, once."""

from handmade import begin, capture, end, exact_facts, marker, span
from harness import swimlane


def folded(*arguments, command="export"):
    lines = swimlane(command, *arguments, "-f", "folded", "-o", "-").stdout.splitlines()
    stacks = {stack: int(ns) for stack, ns in (line.rsplit(" ", 1) for line in lines)}
    assert len(stacks) == len(lines)
    return stacks


def step(at):
    return [
        begin("step", at),
        marker("keyed_begin", "dma", at + 5, 1),
        span("gemm", at + 10, at + 40),
        begin("step", at + 50),
        span("gemm", at + 55, at + 60),
        end("step", at + 70),
        marker("keyed_end", "dma", at + 80, 1),
        end("step", at + 100),
    ]


def test_stacks_add_up_over_lanes_and_keyed_spans_stand_apart():
    capture("a.json", step(1000) + step(2000), [*step(1000), span("a;b\nc", 1200, 1207)])
    assert folded("a.json") == {
        "step": 150,
        "step;gemm": 90,
        "step;step": 45,
        "step;step;gemm": 15,
        "[keyed];dma": 225,
        "a:b\\x0ac": 7,
    }


def test_window_clips_the_times():
    capture("a.json", step(1000))
    assert folded("a.json", "--to", "20ns") == {"step": 10, "step;gemm": 10, "[keyed];dma": 15}


def test_merge_starts_each_stack_with_its_rank():
    for rank in 0, 1:
        capture(
            f"{rank}.json",
            [span("gemm", 1000, 1100 + 100 * rank)],
            rank=rank,
            facts=exact_facts(0, 10**9),
            clock_instance="host",
        )
    assert folded("0.json", "1.json", command="merge") == {"rank 0;gemm": 100, "rank 1;gemm": 200}
