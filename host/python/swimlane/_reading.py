"""Reading: tables through Arrow's C stream, and reports from the command."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from . import _command, _core
from ._core import Error, UsageError

Path = str | os.PathLike[str]
Report = dict[str, Any]

_GLOBS = ("name", "category")
_TIMES = ("from", "to", "stuck-after", "floor")


def _value(option: str, value: object) -> str:
    """As one would type it."""
    if isinstance(value, slice) or (isinstance(value, range) and option == "steps"):
        if value.step not in (None, 1):
            raise UsageError(f"{option}: {value!r} has a stride; select all, and filter the table")
        return ":".join("" if edge is None else str(edge) for edge in (value.start, value.stop))
    if option in _TIMES and hasattr(value, "total_seconds"):
        return f"{value.total_seconds():.6f}s"
    if isinstance(value, Iterable) and not isinstance(value, str):
        items = list(map(str, value))
        if option in _GLOBS and len(items) != 1:
            raise UsageError(f"{option} takes one glob, as 'mat*'; for several, filter the table")
        return ",".join(items)
    return str(value)


def _options(keywords: dict[str, object]) -> dict[str, object]:
    named = {key.rstrip("_").replace("_", "-"): value for key, value in keywords.items()}
    return {key: value for key, value in named.items() if value is not None and value is not False}


def _words(keywords: dict[str, object]) -> list[str]:
    options = _options(keywords).items()
    return [
        f"--{key}" if value is True else f"--{key}={_value(key, value)}" for key, value in options
    ]


def _paths(inputs: Iterable["Path | Iterable[Path]"]) -> list[str]:
    """Absolute, so that they mean the same after a change of directory, and in another process."""
    lists = [[each] if isinstance(each, str | bytes | os.PathLike) else each for each in inputs]
    return [os.path.abspath(os.fsdecode(path)) for each in lists for path in each]


def _report(command: str, inputs: list[str], keywords: dict[str, object]) -> Report:
    import json  # here, since a job that only marks should start quickly

    report: Report = json.loads(_command.run([command, "--json", *_words(keywords), "--", *inputs]))
    return report


def _interruptibly(work: Callable[[], list[str]]) -> list[str]:
    """Python sees Ctrl-C only between its own steps, so long work in C runs beside it."""
    import threading

    outcome: list[list[str] | Exception] = []

    def run() -> None:
        try:
            outcome.append(work())
        except Exception as failure:
            outcome.append(failure)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join()
    if isinstance(outcome[0], Exception):
        raise outcome[0].with_traceback(None)
    return outcome[0]


class Table:
    """Rows that are read anew each time that pyarrow, Polars, DuckDB or pandas asks for them."""

    __module__ = "swimlane"

    def __init__(self, capture: "Capture", name: str) -> None:
        self._capture, self._name = capture, name
        self._failure: Exception | None = None

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _core.stream(self._capture._reading, self._name, self._finish)

    def _finish(self, said: list[str] | str) -> None:
        try:
            if isinstance(said, str):
                self._failure = Error(said)
            else:
                self._capture._warn(said)
        except Exception as failure:
            self._failure = failure
            raise

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`. Where a consumer raises its own kind of error, this raises ours."""
        import pyarrow

        self._failure = None
        try:
            return pyarrow.table(self)
        except OSError:
            if self._failure:
                raise self._failure from None
            raise

    def to_pandas(self) -> Any:
        """A `DataFrame`. Integers stay exact where some are missing; pandas would make floats."""
        import pandas
        import pyarrow

        exact = {
            pyarrow.int32(): pandas.Int32Dtype(),
            pyarrow.int64(): pandas.Int64Dtype(),
            pyarrow.uint64(): pandas.UInt64Dtype(),
        }
        return self.to_arrow().to_pandas(types_mapper=exact.get)

    def __repr__(self) -> str:
        return f"{self._capture!r}.{self._name}()"


class Capture:
    """Inputs on one axis, under a selection. `read()` makes one."""

    __module__ = "swimlane"

    def __init__(self, inputs: list[str], selection: dict[str, object]) -> None:
        if not inputs:
            raise UsageError("name a capture, or a folder of them")
        self.inputs, self.selection = inputs, selection
        self._warned: set[str] = set()
        options = _options(selection)
        unit = options.pop("unit", "ns")  # for reports alone: a table has both times and ticks
        if unit not in ("cycles", "ticks", "ns"):
            raise UsageError(f"unit takes one of cycles and ns, not {unit!r}")
        pairs = [(key, _value(key, value)) for key, value in options.items()]
        self._reading = _core.reading([os.fsencode(path) for path in inputs], pairs)
        self._warn(_interruptibly(lambda: _core.reading_open(self._reading)))

    def _warn(self, messages: list[str]) -> None:
        fresh = [message for message in messages if message not in self._warned]
        _command.warn(fresh)
        self._warned.update(fresh)

    def select(self, **selection: object) -> "Capture":
        """The same inputs, with these options added to the selection or replaced in it."""
        return Capture(self.inputs, {**self.selection, **selection}) if selection else self

    def spans(self, **selection: object) -> Table:
        """The rows and columns of the CSV export."""
        return Table(self.select(**selection), "spans")

    def instants(self, **selection: object) -> Table:
        """In the same columns as spans, with both ends equal."""
        return Table(self.select(**selection), "instants")

    def counters(self, **selection: object) -> Table:
        """One row for each sample."""
        return Table(self.select(**selection), "counters")

    def links(self, **selection: object) -> Table:
        """One row for each link whose two spans are selected."""
        return Table(self.select(**selection), "links")

    def summary(self, **options: object) -> Report:
        """As `swimlane summary --json`, with its options as keywords."""
        return _report("summary", self.inputs, {**self.selection, **options})

    def status(self, **options: object) -> Report:
        """As `swimlane status --json`. It tells the present state, whatever is selected."""
        shared = {key: self.selection.get(key) for key in ("barrier", "elf", "unit")}
        return _report("status", self.inputs, {**shared, **options})

    def check(self, **options: object) -> Report:
        """As `swimlane check --json`."""
        return _report("check", self.inputs, options)

    def diff(self, new: "Capture | Path", **options: object) -> Report:
        """As `swimlane.diff(self, new)`."""
        return diff(self, new, **options)

    def export(self, path: Path, format: str | None = None, **options: object) -> None:
        """As `swimlane merge`, or as `swimlane export` for one file."""
        self._export({"output": os.fspath(path), "format": format, **options})

    def _export(self, options: dict[str, object]) -> bytes:
        single = len(self.inputs) == 1 and not os.path.isdir(self.inputs[0])
        words = _words({**self.selection, **options})
        return _command.run(["export" if single else "merge", *words, "--", *self.inputs])

    def _repr_html_(self) -> str:
        """For notebooks: the page, in a frame that keeps its keys and styles to itself."""
        import html

        page = html.escape(self._export({"output": "-", "format": "html"}).decode())
        style = "width: 100%; height: 720px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def __reduce__(self) -> tuple[Any, ...]:
        return Capture, (self.inputs, self.selection)

    def __repr__(self) -> str:
        chosen = [f"{key}={value!r}" for key, value in self.selection.items()]
        return f"swimlane.read({', '.join([*map(repr, self.inputs), *chosen])})"


def read(*inputs: Path | Iterable[Path], **selection: object) -> Capture:
    """Opens captures, folders of them, or any other input of the command.

    The keywords are the command's options that select: `name="matmul*"`, `lane=[0, 2]`,
    `from_="1s"`, `to="-20ms"` and so on.
    """
    return Capture(_paths(inputs), selection)


def diff(old: Capture | Path, new: Capture | Path, **options: object) -> Report:
    """As `swimlane diff --json`. A slower run is no error: the report tells."""
    sides = [side.inputs if isinstance(side, Capture) else _paths([side]) for side in (old, new)]
    selections = [side.selection for side in (old, new) if isinstance(side, Capture)]
    selections = [selection for selection in selections if selection] or [{}]
    if len(sides[0]) > 1 or len(sides[1]) > 1:
        raise UsageError("a side of a diff is one file or one folder; put its files in a folder")
    if selections[0] != selections[-1]:
        raise UsageError("a diff selects alike on both sides; select on one only, or the same")
    return _report("diff", [*sides[0], *sides[1]], {**selections[0], **options})
