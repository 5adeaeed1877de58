"""Decorators, steps, launches and counters, on top of the extension's spans."""

import atexit
import functools
import os
import sys
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any, SupportsIndex

from . import _core
from ._core import Span, span

_Function = Callable[..., Any]


def thread_name() -> str:
    """What the extension calls the caller's lane; empty for the kernel's name."""
    threading = sys.modules.get("threading")
    if threading and threading.current_thread() is not threading.main_thread():
        name = str(threading.current_thread().name)
        return "" if name.startswith("Dummy-") else name
    processes = sys.modules.get("multiprocessing.process")
    return str(processes.current_process().name) if processes and processes.parent_process() else ""


# Calls that suspend get a copy each, so that ending one is no search among thousands.
def _around_coroutine(marker: Span, function: _Function) -> _Function:
    async def marked(*arguments: Any, **keywords: Any) -> Any:
        with marker.__copy__():
            return await function(*arguments, **keywords)

    return marked


def _around_generator(marker: Span, function: _Function) -> _Function:
    def marked(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        with marker.__copy__():
            return (yield from function(*arguments, **keywords))

    return marked


def _around_async_generator(marker: Span, function: _Function) -> _Function:
    async def marked(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        with marker.__copy__():
            inner = function(*arguments, **keywords)
            resume, value = inner.asend, None
            while True:
                try:
                    item = await resume(value)
                except StopAsyncIteration:
                    return
                try:
                    resume, value = inner.asend, (yield item)
                except GeneratorExit:
                    await inner.aclose()
                    raise
                except BaseException as thrown:
                    resume, value = inner.athrow, thrown

    return marked


def _around_call(marker: Span, function: _Function) -> _Function:
    def marked(*arguments: Any, **keywords: Any) -> Any:
        with marker:
            return function(*arguments, **keywords)

    return marked


def decorate(marker: Span | None, function: Any) -> Any:
    """The function, of the same kind, inside the span; by default in one of its own name."""
    import inspect  # here, since a job that only marks should start quickly

    if marker is None:
        marker = span(str(getattr(function, "__qualname__", type(function).__name__)))
    if isinstance(function, staticmethod | classmethod):
        return type(function)(decorate(marker, function.__func__))
    if inspect.isclass(function) or not callable(function):
        raise TypeError(f"a span decorates a function or a method, and {function!r} is neither")
    around = _around_call
    if inspect.iscoroutinefunction(function):
        around = _around_coroutine
    elif inspect.isgeneratorfunction(function):
        around = _around_generator
    elif inspect.isasyncgenfunction(function):
        around = _around_async_generator
    return functools.wraps(function)(around(marker, function))


def reduce(marker: Span, description: tuple[str, dict[str, Any]]) -> tuple[Any, ...]:
    name, keywords = description
    return functools.partial(span, **keywords), (name,)


def count(name: str, value: SupportsIndex | float, category: str = "python") -> None:
    """A sample of the counter `name`. The value is a whole number."""
    _core.count(name, value, category)


def launch(task: int, name: str = "launch", device: int = 0, category: str = "python") -> Span:
    """A span in which the host launches the task with that id on that device."""
    return span(name, category, launch=task, device=device)


class Steps:
    """The process's one series of steps. They are keyed, so they need not nest with other spans."""

    def __init__(self) -> None:
        self.open: Span | None = None
        self.next = 0
        self.by_user = False

    def begin(self, number: int | None = None) -> None:
        marker = _core.overlapping_span(
            "step", "step", task=self.next if number is None else number
        )
        self.end()
        self.next = 1 + (self.next if number is None else number)
        self.open = marker.__enter__()

    def end(self) -> None:
        marker, self.open = self.open, None
        if marker:
            marker.__exit__(None, None, None)

    def restart(self) -> None:
        self.end()
        self.next, self.by_user = 0, False

    def __enter__(self) -> None:
        pass

    def __exit__(self, *failure: object) -> None:
        self.end()


steps = Steps()
atexit.register(steps.end)
os.register_at_fork(after_in_child=steps.restart)


def step(number: int | None = None) -> AbstractContextManager[None]:
    """Ends the step that is open, if any, and begins the next. `with step():` also ends that."""
    steps.by_user = True
    steps.begin(number)
    return steps
