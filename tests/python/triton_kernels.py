"""A tiled Triton product with every marker. It is interpreted, or else compiled for sm_90."""

import json
import sys

import swimlane
import swimlane.triton as swl
import torch
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

NAMES = {
    "tile": "compute",
    "load": "memory",
    "mma": "compute",
    "left": "compute",
    "stored": "memory",
}
TILE, LOAD, MMA, LEFT, STORED = swl.constants(NAMES)


@triton.jit
def product(a, b, c, trace, n: tl.constexpr):
    rows = tl.program_id(1) * 16 + tl.arange(0, 16)[:, None]
    columns = tl.program_id(0) * 16 + tl.arange(0, 16)[None, :]
    total = tl.zeros((16, 16), tl.float32)
    lane = swl.open(trace)
    lane = swl.begin(lane, TILE, task=tl.program_id(1) * tl.num_programs(0) + tl.program_id(0))
    for k in range(0, n, 16):
        lane = swl.begin(lane, LOAD, k)
        left = tl.load(a + rows * n + k + tl.arange(0, 16)[None, :])
        right = tl.load(b + (k + tl.arange(0, 16)[:, None]) * n + columns)
        lane = swl.end(lane, LOAD)
        lane = swl.begin(lane, MMA)
        total += tl.dot(left, right)
        lane = swl.end(lane, MMA)
        lane = swl.count(lane, LEFT, k - n)
    tl.store(c + rows * n + columns, total)
    lane = swl.instant(lane, STORED)
    lane = swl.end(lane, TILE)
    swl.close(lane)


def run():
    a, b = (
        torch.arange(64 * 64, dtype=torch.float32).reshape(64, 64) % period for period in (7, 5)
    )
    gpu = swl.Gpu()
    with gpu.launch("unrecorded", NAMES, (4, 4)) as trace:
        product[4, 4](a, b, torch.empty_like(a), trace, 64)
    with swimlane.record("a.swl", gpu), swimlane.span("script"):
        for name, options in (
            ("whole", {}),
            ("full", {"markers": 6}),
            ("sampled", {"markers": 28, "buffer_bytes": 2048}),
        ):
            c = torch.empty_like(a)
            with gpu.launch(name, NAMES, (4, 4), **options) as trace:
                product[4, 4](a, b, c, trace, 64)
            assert torch.equal(c, a @ b)


def compile_for_hopper():
    signature = {
        "a": "*fp32",
        "b": "*fp32",
        "c": "*fp32",
        "trace": ("*i64", "i32", "i32", "i32"),
        "n": "constexpr",
    }
    sources = {
        "product": triton.compiler.ASTSource(product, signature, {"n": 64}),
        # Triton makes a constant of each argument that is 1.
        "constants": triton.compiler.ASTSource(
            product,
            {**signature, "trace": ("*i64", *["constexpr"] * 3)},
            {(4,): 64, (3, 1): 1, (3, 2): 1, (3, 3): 1},
        ),
        "clock": triton.compiler.ASTSource(swl._read_clock, {"readings": "*i64", "count": "i32"}),
    }
    kernels = {
        name: triton.compile(source, target=GPUTarget("cuda", 90, 32))
        for name, source in sources.items()
    }
    json.dump(
        {
            name: {"ptx": kernel.asm["ptx"], "cubin_bytes": len(kernel.asm["cubin"])}
            for name, kernel in kernels.items()
        },
        sys.stdout,
    )


run() if triton.knobs.runtime.interpret else compile_for_hopper()
