"""Swimlane, a tracer for accelerators: mark spans, record them, and read captures."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from ._command import CaptureWarning
from ._core import Error, Span, UsageError, instant, is_recording, resume, span, trigger
from ._core import version as __version__
from ._marking import count, launch, step
from ._reading import Capture, Table, diff, read
from ._recording import Device, Recording, record

if TYPE_CHECKING:
    from . import gpu as gpu
    from . import torch as torch
    from . import triton as triton

__all__ = [
    "Capture",
    "CaptureWarning",
    "Device",
    "Error",
    "Recording",
    "Span",
    "Table",
    "UsageError",
    "__version__",
    "count",
    "diff",
    "instant",
    "is_recording",
    "launch",
    "read",
    "record",
    "resume",
    "span",
    "step",
    "trigger",
]

# These import large packages, so they load on first use.
_LAZY = ("gpu", "torch", "triton")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> ModuleType:
        if name not in _LAZY:
            raise AttributeError(f"module 'swimlane' has no attribute {name!r}")
        return importlib.import_module(f".{name}", __name__)
