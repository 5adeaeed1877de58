"""Runs the command that the package carries, and turns what it says into Python's terms."""

import os
import re
import sys
import warnings
from collections.abc import Iterable, Sequence

from ._core import Error, UsageError

_FOLDER = os.path.dirname(__file__)
PROGRAM = os.path.join(_FOLDER, "swimlane")

_PREFIX = "swimlane: "
_WARNING = "warning: "
_FAILED, _USAGE = 1, 2


class CaptureWarning(UserWarning):
    """Something is missing from a capture, or in doubt: loss, damage, a rank, a clock."""

    __module__ = "swimlane"


def warn(messages: Iterable[str]) -> None:
    """Issues each as coming from the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == _FOLDER:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, CaptureWarning, stacklevel=level)


def in_our_words(message: str) -> str:
    return re.sub(r"(?<=\s)--(force|block)\b", r"\1=True", message)


def run(arguments: Sequence[str]) -> bytes:
    """Returns the command's output, unless its status says that it failed."""
    import subprocess  # here, since a job that only marks should start quickly

    done = subprocess.run([PROGRAM, *arguments], capture_output=True, stdin=subprocess.DEVNULL)
    lines = done.stderr.decode(errors="backslashreplace").splitlines()
    said = [line.removeprefix(_PREFIX) for line in lines if line.startswith(_PREFIX)]
    warn(line.removeprefix(_WARNING) for line in said if line.startswith(_WARNING))
    if done.returncode < 0 or done.returncode in (_FAILED, _USAGE):
        causes = [line for line in said if not line.startswith(_WARNING)] or lines
        kind = UsageError if done.returncode == _USAGE else Error
        said_why = in_our_words("\n".join(causes))
        raise kind(said_why or f"{arguments[0]} ended with status {done.returncode}")
    return done.stdout
