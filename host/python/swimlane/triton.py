"""Markers for `@triton.jit` kernels on NVIDIA GPUs. They write swl_gpu.h's slots into a tensor.

    NAMES = {"load": "memory", "mma": "compute"}
    LOAD, MMA = swl.constants(NAMES)

    @triton.jit
    def kernel(a, trace):
        lane = swl.open(trace)
        lane = swl.begin(lane, LOAD, task=3)
        lane = swl.end(lane, LOAD)
        swl.close(lane)

    gpu = swl.Gpu()
    with swimlane.record("run.swl", gpu), gpu.launch("kernel", NAMES, grid) as trace:
        kernel[grid](a, trace)

Triton has no mutable values, so each marker returns the lane that the next one takes.
"""

# Triton has no types for its decorator.
# mypy: allow-untyped-decorators

from __future__ import annotations

import contextlib
import itertools
import math
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
import triton
import triton.language as tl

from . import gpu

__all__ = ["Gpu", "begin", "close", "constants", "count", "end", "instant", "open"]

_CLOCK_PERIOD_S = 0.05
_INTERPRETED = bool(triton.knobs.runtime.interpret)


def constants(names: Mapping[str, str]) -> tuple[Any, ...]:
    """The markers' constants for some names, each with its category, in their order."""
    return tuple(tl.constexpr(number) for number in range(len(names)))


if _INTERPRETED:
    # The interpreter runs kernels as Python, and no assembly. The host's clock stands in.
    def _ticks() -> tl.tensor:
        return tl.full((), time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW), tl.int64)

    def _sm() -> tl.tensor:
        return tl.full((), 0, tl.int32)

else:

    @triton.jit
    def _ticks() -> tl.tensor:
        return tl.inline_asm_elementwise("mov.u64 $0, %globaltimer;", "=l", [], tl.int64, False, 1)

    @triton.jit
    def _sm() -> tl.tensor:
        return tl.inline_asm_elementwise("mov.u32 $0, %smid;", "=r", [], tl.int32, False, 1)


@triton.jit
def open(trace: tl.tuple) -> tl.tuple:
    """Opens the program's lane, with what `Gpu.launch()` gave."""
    slots, runs, shift, records = trace
    runs, shift, records = (
        tl.cast(runs, tl.int32),
        tl.cast(shift, tl.int64),
        tl.cast(records, tl.int32),
    )
    block = (tl.program_id(2) * tl.num_programs(1) + tl.program_id(1)) * tl.num_programs(
        0
    ) + tl.program_id(0)
    blocks = tl.num_programs(0) * tl.num_programs(1) * tl.num_programs(2)
    run = block.to(tl.int64) >> shift
    traced = (run < runs) & (
        block == run << shift | (run * 0x9E3779B1 & 0xFFFFFFFF) >> (32 - shift)
    )
    header = slots + run * (2 * records + 8) + 2 * records
    tl.store(header + 1, _sm().to(tl.int64) << 32 | 0x53570001, traced)
    tl.store(header + 2, blocks.to(tl.int64) << 32 | block, traced)
    tl.store(header + 3, 1, traced)
    tl.store(header, _ticks(), traced)
    return header, tl.where(traced, -records, 0), traced


@triton.jit
def _mark(lane: tl.tuple, kind: tl.constexpr, name: tl.constexpr, value: tl.tensor) -> tl.tuple:
    header, at, traced = lane
    record = header + 2 * at.to(tl.int64)
    tl.store(record, _ticks() + (tl.full((), name * 16 + kind, tl.int64) << 44), at < 0)
    if value is not None:
        tl.store(record + 1, tl.cast(value, tl.int64), at < 0)
    return header, tl.minimum(at + 1, 0x7FFFFFF0), traced


@triton.jit
def begin(lane: tl.tuple, name: tl.constexpr, task: tl.tensor = None) -> tl.tuple:
    """Begins a nested span."""
    return _mark(lane, 1 if task is None else 2, name, task)


@triton.jit
def end(lane: tl.tuple, name: tl.constexpr) -> tl.tuple:
    """Ends the innermost open span, and repeats its name."""
    return _mark(lane, 3, name, None)


@triton.jit
def instant(lane: tl.tuple, name: tl.constexpr) -> tl.tuple:
    """Marks a moment."""
    return _mark(lane, 4, name, None)


@triton.jit
def count(lane: tl.tuple, name: tl.constexpr, value: tl.tensor) -> tl.tuple:
    """Samples the counter track `name`."""
    return _mark(lane, 5, name, value)


@triton.jit
def close(lane: tl.tuple) -> None:
    """Closes the lane. Call it on every way out of the kernel."""
    header, at, traced = lane
    tl.store(header + 5, at.to(tl.int64) & 0xFFFFFFFF, traced)
    tl.store(header + 4, _ticks(), traced)


@triton.jit(do_not_specialize=["count"])
def _read_clock(readings: tl.tensor, count: tl.tensor) -> None:
    done = count * 0
    while done < count:
        tl.store(readings + done, _ticks())
        done += 1


class Gpu(gpu.Gpu):
    """A device for `swimlane.record()`, which brings each launch's tensor and reads the clock."""

    def __init__(self, device: Any = None) -> None:
        self._device = torch.device(
            device if device is not None else "cpu" if _INTERPRETED else "cuda"
        )
        self._side = (
            torch.cuda.Stream(self._device, priority=-1) if self._device.type == "cuda" else None
        )
        self._pending: deque[tuple[gpu.Launch, torch.Tensor, Any]] = deque()
        name = torch.cuda.get_device_name(self._device) if self._side else "Triton's interpreter"
        self._clock_read_s = 0.0
        super().__init__(name, hz=10**9)

    def _add_to(self, recorder: object) -> object:
        pin = super()._add_to(recorder)
        # The first reading measures the step and may have to compile, so it says little of when.
        self._read_clock(4 if _INTERPRETED else 4096)
        self._read_clock(1)
        return pin

    def _beside(self) -> Any:
        """The side stream, which waits for none of the program's kernels."""
        return torch.cuda.stream(self._side) if self._side else contextlib.nullcontext()

    def _read_clock(self, count: int) -> None:
        with self._beside():
            readings = torch.empty(count, dtype=torch.int64, device=self._device)
            after_ns = gpu.now_ns()
            _read_clock[(1,)](readings, count, num_warps=1)
            ticks = readings.tolist()
            by_ns = gpu.now_ns()
        steps = sorted(
            later - earlier for earlier, later in itertools.pairwise(ticks) if later > earlier
        )
        self.tell_clock(
            ticks[-1], after_ns, by_ns, step_ticks=steps[len(steps) * 9 // 10 - 1] if steps else 0
        )
        self._clock_read_s = time.monotonic()

    def _collect(self, wait: bool) -> None:
        while self._pending and (wait or not self._side or self._pending[0][2].query()):
            launch, slots, done = self._pending.popleft()
            if done:
                done.synchronize()
            with self._beside():
                launch.collect(slots)

    @contextlib.contextmanager
    def launch(
        self,
        name: str,
        names: Mapping[str, str],
        grid: int | Sequence[int],
        *,
        markers: int = 0,
        buffer_bytes: int = 0,
    ) -> Iterator[tuple[torch.Tensor, int, int, int]]:
        """The host span of one kernel on the current stream. Gives the argument for `open()`."""
        if not self._session:
            yield torch.empty(1, dtype=torch.int64, device=self._device), 0, 0, 0
            return
        self._collect(wait=False)
        if not self._pending and time.monotonic() - self._clock_read_s >= _CLOCK_PERIOD_S:
            self._read_clock(1)
        blocks = grid if isinstance(grid, int) else math.prod(grid)
        launch = self.begin(name, names, blocks, markers=markers, buffer_bytes=buffer_bytes)
        slots = torch.zeros(launch.bytes // 8, dtype=torch.int64, device=self._device)
        try:
            yield slots, launch.runs, launch.shift, launch.records
        finally:
            launch.end()
            done = torch.cuda.current_stream(self._device).record_event() if self._side else None
            self._pending.append((launch, slots, done))

    def _finish(self) -> None:
        try:
            self._collect(wait=True)
            self._read_clock(1)
        finally:
            self._pending.clear()
            super()._finish()
