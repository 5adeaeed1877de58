"""Real traces of PyTorch's profiler, against figures worked out from their JSON in exact decimals.

They are from tests/data of facebookresearch/HolisticTraceAnalysis (copyright Meta Platforms, MIT),
and are not in this repository: $PYTORCH_TRACES names their folder.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import length_ns, report, spans


class Figures(NamedTuple):
    name: str
    rank: int | None
    kernels: int
    kernel_ns: int
    streams: int
    busy_ns: int
    extent_ns: int
    launches: int
    nccl_ns: int
    nccl_overlap_ns: int
    steps: dict


TRACES = [
    Figures(
        "mi250_minitoy_train_ROCm6_2_kineto",
        None,
        14,
        110_881,
        1,
        149_042,
        8_911_887,
        16,
        0,
        0,
        {"1": 9_288_291, "2": 49_073},
    ),
    Figures(
        "sampled_rank-0",
        0,
        1154,
        606_519_000,
        5,
        547_656_000,
        1_222_847_000,
        1204,
        396_199_000,
        59_216_000,
        {"551": 607_312_000, "552": 622_928_000},
    ),
    Figures(
        "sampled_rank-1",
        1,
        1104,
        651_026_000,
        5,
        580_050_000,
        1_231_186_000,
        1154,
        379_053_000,
        75_530_000,
        {"551": 607_904_000, "552": 630_639_000},
    ),
]
each_trace = pytest.mark.parametrize("figures", TRACES, ids=lambda figures: figures.name)


def path_of(figures):
    if "PYTORCH_TRACES" not in os.environ:  # a folder that is named and lacks them is a failure
        pytest.skip("$PYTORCH_TRACES names no folder of real traces")
    return Path(os.environ["PYTORCH_TRACES"]) / f"{figures.name}.json.gz"


def union_ns(rows):
    total = reached = 0
    for begin, end in sorted((int(row["begin_ns"]), int(row["end_ns"])) for row in rows):
        total += max(end, reached) - max(begin, reached)
        reached = max(end, reached)
    return total


def arguments(row):
    return json.loads(row["args"] or "{}")


@each_trace
def test_spans_give_the_known_figures(figures):
    rows = spans(path_of(figures))
    tasks = [row for row in rows if row["category"] in ("kernel", "gpu_memcpy", "gpu_memset")]
    kernels = [row for row in tasks if row["category"] == "kernel"]
    nccl = [row for row in kernels if "collective" in arguments(row)]
    others = [row for row in kernels if "collective" not in arguments(row)]
    launched = [str(arguments(row)["launch"]) for row in rows if "launch" in arguments(row)]
    assert {row["state"] for row in rows} == {"closed"}
    assert sorted(launched) == sorted(row["task"] for row in tasks)
    info = report("info", path_of(figures))
    assert info["findings"] == []
    assert figures == Figures(
        figures.name,
        info["rank"],
        len(kernels),
        sum(map(length_ns, kernels)),
        sum(lane["role"] == "worker" for device in info["devices"] for lane in device["lanes"]),
        union_ns(tasks),
        max(int(row["end_ns"]) for row in tasks) - min(int(row["begin_ns"]) for row in tasks),
        len(launched),
        union_ns(nccl),
        union_ns(nccl) + union_ns(others) - union_ns(kernels),
        {
            row["task"]: length_ns(row)
            for row in rows
            if row["name"].startswith("ProfilerStep#") and row["task"]
        },
    )
    assert info["world_size"] == (None if figures.rank is None else 128)


@each_trace
def test_summary_gives_the_known_figures(figures):
    summary = report("summary", path_of(figures))
    [gpu] = summary["device_time"]
    assert [
        gpu[key]
        for key in (
            "busy_ns",
            "extent_ns",
            "launches",
            "communication_ns",
            "communication_hidden_ns",
        )
    ] == [
        figures.busy_ns,
        figures.extent_ns,
        figures.launches,
        figures.nccl_ns,
        figures.nccl_overlap_ns,
    ]
    assert summary["steps"]["count"] == len(figures.steps)
    assert {
        step["step"]: step["duration_ns"] for step in summary["steps"]["slowest"]
    }.items() <= figures.steps.items()
    assert summary["steps"]["slowest"][0]["duration_ns"] == max(figures.steps.values())


def test_small_model_is_bound_by_its_host():
    assert report("summary", path_of(TRACES[0]))["causes"][0]["code"] == "host_bound"
