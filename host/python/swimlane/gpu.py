"""Records GPU kernels that write the slots of swl_gpu.h into a tensor of yours.

gpu = swimlane.gpu.Gpu(hz=10**9)
with swimlane.record("run.swl", gpu):
    launch = gpu.begin("kernel", {"load": "memory"}, blocks=128)
    slots = torch.zeros(launch.bytes, dtype=torch.uint8, device="cuda")
    kernel(..., launch.argument(slots.data_ptr()))
    launch.end()
    launch.collect(slots)
"""

import builtins
import ctypes
import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _core
from ._core import UsageError

__all__ = ["Gpu", "Launch", "now_ns"]

_NAMES_A_CATEGORY = 0x80
_MOST_CATEGORIES = 32
_MOST_NAMES = 65535


def now_ns() -> int:
    """The host's clock, as captures have it."""
    return _core.gpu_now_ns()


def _host_bytes(tensor: Any) -> bytes:
    if hasattr(tensor, "data_ptr"):  # PyTorch, whose tensors are no buffers
        tensor = tensor.detach().cpu().contiguous()
        return ctypes.string_at(tensor.data_ptr(), tensor.numel() * tensor.element_size())
    if hasattr(tensor, "tobytes"):  # NumPy, CuPy, JAX
        return bytes(tensor.tobytes())
    return memoryview(tensor).tobytes()


class Launch:
    """One launch of a kernel, whose buffer is `bytes` of zeroed memory."""

    def __init__(
        self, session: object, handle: object, runs: int, shift: int, groups: int, records: int
    ) -> None:
        self._session, self._handle = session, handle
        self.runs, self.shift, self.groups, self.records = runs, shift, groups, records
        self.bytes = runs * groups * (16 * records + 64)

    def argument(self, address: int) -> builtins.bytes:
        """The `struct swl_gpu_buffer` of a CUDA or HIP kernel, for slots at that address."""
        return struct.pack("<Q8x4I32x", address, self.runs, self.shift, self.groups, self.records)

    def end(self) -> None:
        """Ends the host span."""
        if self._session:
            _core.gpu_end(self._session, self._handle)

    def collect(self, tensor: Any) -> None:
        """Once the kernel is done, takes its buffer: a tensor of any type and device, or bytes."""
        self.end()
        if self._session:
            _core.gpu_collect(self._session, self._handle, _host_bytes(tensor))


class Gpu:
    """A device for `swimlane.record()`. `hz` is its clock's rate, or 0 to have it measured.

    While it is not being recorded, its launches have no slots and trace nothing.
    """

    def __init__(self, name: str = "gpu", *, hz: int = 0) -> None:
        self.name, self.hz = name, hz
        self._session: object | None = None
        self._lists: dict[tuple[tuple[str, str], ...], object] = {}

    def _add_to(self, recorder: object) -> object:
        self._session, self._lists = _core.gpu_add(recorder, self.name, self.hz), {}
        return _Pin(self, self._session)

    def _finish(self) -> None:
        self._session = None

    def _list(self, names: Mapping[str, str]) -> object:
        key = tuple(names.items())
        if key not in self._lists:
            numbers = {
                category: number for number, category in enumerate(dict.fromkeys(names.values()))
            }
            if len(numbers) > _MOST_CATEGORIES or len(key) > _MOST_NAMES:
                raise UsageError(
                    f"give at most {_MOST_NAMES} names, in {_MOST_CATEGORIES} categories"
                )
            entries = [
                (number | _NAMES_A_CATEGORY, category) for category, number in numbers.items()
            ]
            entries += [(numbers[category], text) for text, category in key]
            self._lists[key] = _core.gpu_list(self._session, tuple(entries))
        return self._lists[key]

    def begin(
        self,
        name: str,
        names: Mapping[str, str],
        blocks: int,
        *,
        groups: int = 1,
        markers: int = 0,
        buffer_bytes: int = 0,
    ) -> Launch:
        """Begins a launch's host span. `names` has the kernel's, in order, with categories."""
        for key, value in (
            ("groups", groups),
            ("markers", markers),
            ("buffer_bytes", buffer_bytes),
            ("blocks", blocks),
        ):
            if not 0 <= value < 2**32:
                raise UsageError(f"{name}: {key}={value} is out of range; give 0 to 2^32 - 1")
        if not self._session:
            return Launch(None, None, 0, 0, 0, 0)
        return Launch(
            self._session,
            *_core.gpu_begin(
                self._session, name, self._list(names), blocks, groups, markers, buffer_bytes
            ),
        )

    def tell_clock(self, ticks: int, after_ns: int, by_ns: int, *, step_ticks: int = 0) -> None:
        """The GPU's clock showed `ticks` between two readings of `now_ns()`, and has that step."""
        if self._session:
            _core.gpu_tell_clock(self._session, ticks, after_ns, by_ns, step_ticks)


class _Pin(NamedTuple):
    """What a recording holds until it has stopped."""

    gpu: Gpu
    session: object

    def finish(self) -> None:
        self.gpu._finish()
