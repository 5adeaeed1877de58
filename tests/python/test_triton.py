"""swimlane.triton, in Triton's interpreter and through its compiler, and swimlane.gpu."""

import csv
import json
import os
import re
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy
import pytest
import swimlane
import swimlane.gpu
import torch

HERE = Path(__file__).resolve().parent
FIRST_LAUNCH = 10**12


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def kernels(**variables):
    done = subprocess.run(
        [sys.executable, HERE / "triton_kernels.py"],
        capture_output=True,
        text=True,
        timeout=600,
        env={**os.environ, "TRITON_CACHE_DIR": "cache", **variables},
    )
    assert done.returncode == 0, done.stderr
    return done


def exported(form):
    return subprocess.run(
        [sys.executable, "-m", "swimlane", "export", "a.swl", "-f", form, "-o", "-"],
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def launches():
    """For each kernel, each block's spans in the order of their ends."""
    found, spans = {}, []
    for row in csv.DictReader(exported("csv").splitlines()):
        if row["lane_name"].startswith("SM"):
            # The interpreter's clock is the host's, so the truth is known.
            assert abs(int(row["begin_ns"]) - int(row["begin_ticks"])) <= int(row["error_ns"])
            spans.append((row["name"], row["task"], int(row["depth"]), row["state"]))
            if row["depth"] == "0":
                found.setdefault(row["name"], {})[json.loads(row["args"])["block"]], spans = (
                    spans,
                    [],
                )
    return found


def whole(name, launch, block):
    steps = [
        span
        for k in (0, 16, 32, 48)
        for span in (("load", str(k), 2, "closed"), ("mma", "", 2, "closed"))
    ]
    return [
        *steps,
        ("tile", str(block), 1, "closed"),
        (name, str(FIRST_LAUNCH + launch), 0, "closed"),
    ]


def test_an_interpreted_kernel_is_traced_whole_full_and_sampled():
    assert "slots that were full: 16;" in kernels(TRITON_INTERPRET="1").stderr
    found = launches()
    assert found["whole"] == {block: whole("whole", 0, block) for block in range(16)}
    assert found["full"] == {
        block: [
            *whole("full", 1, block)[:2],
            ("tile", str(block), 1, "partial"),
            whole("full", 1, block)[-1],
        ]
        for block in range(16)
    }
    # As docs/gpu-slots.md chooses them, in runs of four.
    assert found["sampled"] == {block: whole("sampled", 2, block) for block in (0, 6, 8, 15)}
    assert ",script," in exported("csv") and "unrecorded" not in found
    form = exported("json")
    assert Counter(re.findall(r'"kind":"counter".*"value":(-?\d+)', form)) == {
        "-64": 36,
        "-48": 20,
        "-32": 20,
        "-16": 20,
    }
    assert form.count('"kind":"instant"') == 20 and '"untraced_blocks":12' in form


def test_it_compiles_for_hopper_with_no_fence_or_atomic():
    compiled = json.loads(kernels(TRITON_INTERPRET="0").stdout)
    for name, kernel in compiled.items():
        assert (
            ".target sm_90" in kernel["ptx"]
            and kernel["cubin_bytes"]
            and "%globaltimer" in kernel["ptx"]
        )
        assert not re.search(r"\b(membar|fence\.(sc|acq_rel)|atom|red)\.", kernel["ptx"])
        assert name == "clock" or (
            kernel["ptx"].count("%globaltimer") >= 10 and "%smid" in kernel["ptx"]
        )


def one_slot(now):
    return struct.pack("<4Q", now + 1 + (2 << 44), 7, now + 2 + (3 << 44), 0) + struct.pack(
        "<QIIIII4xQ24x", now, 0x53570001, 3, 0, 1, 1, now + 3
    )


@pytest.mark.parametrize(
    "wrap",
    [
        bytes,
        bytearray,
        lambda data: numpy.frombuffer(data, numpy.uint32),
        lambda data: torch.frombuffer(bytearray(data), dtype=torch.bfloat16),
        lambda data: torch.frombuffer(bytearray(data), dtype=torch.int64).repeat_interleave(2)[::2],
    ],
    ids=["bytes", "bytearray", "numpy", "bfloat16", "strided"],
)
def test_a_buffer_is_collected_from_any_tensor(wrap):
    gpu = swimlane.gpu.Gpu(hz=10**9)
    with swimlane.record("a.swl", gpu):
        launch = gpu.begin("kernel", {"load": "memory"}, blocks=1, markers=2)
        now = swimlane.gpu.now_ns()
        gpu.tell_clock(now, now, now, step_ticks=1)
        gpu.tell_clock(*[swimlane.gpu.now_ns()] * 3)
        launch.collect(wrap(one_slot(now)))
    assert launches() == {
        "kernel": {0: [("load", "7", 1, "closed"), ("kernel", str(FIRST_LAUNCH), 0, "closed")]}
    }


def test_misuse_is_refused_by_name():
    gpu = swimlane.gpu.Gpu()
    with (
        pytest.warns(swimlane.CaptureWarning, match="unfinished at the stop: 1"),
        swimlane.record("a.swl", gpu),
    ):
        first, second = (gpu.begin("kernel", {}, blocks=1, markers=2) for _ in range(2))
        with pytest.raises(ValueError, match="take 96 bytes, and 8 were given"):
            first.collect(bytes(8))
        first.collect(one_slot(1000))
        with pytest.raises(ValueError, match="collected once"):
            first.collect(one_slot(1000))
        with pytest.raises(ValueError, match="markers=-1"):
            gpu.begin("kernel", {}, blocks=1, markers=-1)
    with pytest.raises(ValueError, match="has ended"):
        second.collect(one_slot(1000))
    assert gpu.begin("kernel", {}, blocks=1).bytes == 0
