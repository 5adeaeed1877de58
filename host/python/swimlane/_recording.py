"""Recording from inside a script or a notebook."""

import atexit
import contextlib
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _core
from ._command import in_our_words, warn
from ._core import Error, UsageError
from ._marking import steps

_active: "Recording | None" = None


class Device:
    """A device's region, in any writable buffer: an `mmap`, a NumPy array, a `memoryview`.

    With `lanes` and `ring_bytes` the recorder formats it; otherwise the device does. `bar` says
    that the memory takes only aligned 32-bit accesses.
    """

    __module__ = "swimlane"

    def __init__(
        self,
        memory: Any,
        name: str = "device",
        *,
        lanes: int = 0,
        ring_bytes: int = 0,
        bar: bool = False,
    ) -> None:
        self.memory, self.name, self.bar = memory, name, bar
        self.lanes, self.ring_bytes = lanes, ring_bytes

    def _add_to(self, recorder: object) -> object:
        """Returns what keeps the memory from moving or closing."""
        import ctypes  # since the stable ABI of Python 3.10 has no buffers

        try:
            size = memoryview(self.memory).nbytes
            pin = (ctypes.c_char * size).from_buffer(self.memory)
        except TypeError as cause:
            raise UsageError(f"{self.name}: give a writable, contiguous buffer: {cause}") from None
        address = ctypes.addressof(pin)
        _core.recorder_add(
            recorder, self.name, address, size, self.bar, self.lanes, self.ring_bytes
        )
        return pin


def _announce(region: str | None) -> None:
    """Makes this process, and the children that it starts from now on, mark in that region."""
    steps.restart()
    if region is None:
        os.environ.pop(_core.REGION_VARIABLE, None)
    else:
        os.environ[_core.REGION_VARIABLE] = region
    _core.follow_environment()


class Recording:
    """A recording under way. Leaving its `with`, `stop()` or the program's end completes it."""

    __module__ = "swimlane"

    def __init__(
        self, recorder: object, pins: list[object], start: Callable[[], tuple[bytes, str]]
    ):
        global _active
        self._outer = os.environ.get(_core.REGION_VARIABLE)
        path, region = start()
        self.path = os.path.abspath(os.fsdecode(path))
        self._recorder: object | None = recorder
        self._pins, self._owner = pins, os.getpid()
        _announce(region)
        _active = self
        atexit.register(self.stop)

    def stop(self) -> None:
        """Completes the capture, and issues its warnings. Calling it again does nothing."""
        global _active
        recorder, self._recorder = self._recorder, None
        if recorder is None or self._owner != os.getpid():
            return
        _active = None
        atexit.unregister(self.stop)
        _announce(self._outer)
        try:
            with contextlib.ExitStack() as last_words:
                last_words.callback(_core.recorder_stop, recorder)
                for pin in self._pins:
                    if hasattr(pin, "finish"):
                        last_words.callback(pin.finish)
        finally:
            self._pins.clear()
            warn(map(in_our_words, _core.recorder_warnings(recorder)))

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *failure: object) -> None:
        self.stop()

    def __fspath__(self) -> str:
        return self.path


def record(
    path: str | os.PathLike[str],
    devices: Iterable[Any] = (),
    *,
    force: bool = False,
    block: bool = False,
    keep: int | str | None = None,
    categories: Iterable[str] | None = None,
    labels: Mapping[str, object] | None = None,
    rank: int = 0,
    world_size: int = 0,
    run_id: str | None = None,
    lanes: int = 0,
    ring_bytes: int = 0,
) -> Recording:
    """Starts to record this process, the children that it starts meanwhile, and `devices`.

    A device is a `Device` or a bare buffer. `lanes` and `ring_bytes` size the threads' own rings.
    All else is as in `swimlane record`, also the `%r` in `path`.
    """
    if _active and _active._owner == os.getpid():
        raise UsageError(f"{_active.path} is still being recorded; stop that recording first")
    wanted = (
        categories if categories is None or isinstance(categories, str) else ",".join(categories)
    )
    pairs = tuple(os.fsencode(f"{key}={value}") for key, value in (labels or {}).items())
    size = None if keep is None else str(keep)
    try:
        recorder = _core.recorder_open(
            os.fsencode(path), force, block, size, wanted, pairs, run_id, rank, world_size
        )
        pins = [device._add_to(recorder) for device in _as_devices(devices)]
        return Recording(
            recorder, pins, lambda: _core.recorder_start(recorder, wanted, lanes, ring_bytes)
        )
    except Error as failure:
        raise type(failure)(in_our_words(str(failure))) from None


def _is_buffer(thing: Any) -> bool:
    try:
        memoryview(thing).release()
    except TypeError:
        return False
    return True


def _as_devices(given: Any) -> list[Any]:
    """Anything with an `_add_to` method is a device."""
    several = isinstance(given, Iterable) and not _is_buffer(given)
    return [d if hasattr(d, "_add_to") else Device(d) for d in (given if several else [given])]
