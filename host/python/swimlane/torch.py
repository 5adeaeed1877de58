"""One call marks a PyTorch training loop: `swimlane.torch.instrument(model, optimizer)`.

It wraps functions of torch's own, and leaves nothing in the model. Hooks there would be copied and
pickled with it, and some layers take another path, with other results, when they have any.
"""

import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed
from torch.compiler import is_dynamo_compiling
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data.dataloader import _BaseDataLoaderIter

from ._core import Span, UsageError, is_recording, span
from ._marking import steps

__all__ = ["Instrumentation", "instrument"]

_Function = Callable[..., Any]
_HOST_TIME = " (host time)"

# For each collective, the place and the keyword of the tensors that this rank brings or awaits.
_COLLECTIVES: dict[str, tuple[int, str] | None] = {
    "all_reduce": (0, "tensor"),
    "reduce": (0, "tensor"),
    "broadcast": (0, "tensor"),
    "gather": (0, "tensor"),
    "scatter": (0, "tensor"),
    "send": (0, "tensor"),
    "recv": (0, "tensor"),
    "all_gather": (1, "tensor"),
    "all_gather_into_tensor": (1, "input_tensor"),
    "all_gather_single": (1, "input_tensor"),
    "reduce_scatter": (1, "input_list"),
    "reduce_scatter_tensor": (1, "input"),
    "reduce_scatter_single": (1, "input"),
    "all_to_all": (1, "input_tensor_list"),
    "all_to_all_single": (1, "input"),
    "barrier": None,
    "monitored_barrier": None,
    "all_gather_object": None,
    "gather_object": None,
    "broadcast_object_list": None,
    "scatter_object_list": None,
}

# P2POp knows isend and irecv by their identity, so the group's methods beneath them are wrapped.
_TRANSFERS = {"send": "isend", "recv": "irecv", "recv_anysource": "irecv"}

_installed: "Instrumentation | None" = None


def _wait(name: str, tensors: Any) -> Span:
    """On a GPU a collective only joins a queue, so its call is no wait."""
    listed = tensors if isinstance(tensors, list | tuple) else [tensors]
    listed = [tensor for tensor in listed if isinstance(tensor, torch.Tensor)]
    if not listed:
        return span(name, "wait")
    size = sum(tensor.numel() * tensor.element_size() for tensor in listed)
    return span(name, "wait" if listed[0].is_cpu else "collective" + _HOST_TIME, bytes=size)


def _modules(model: torch.nn.Module, depth: int) -> dict[torch.nn.Module, str]:
    """The names of their spans. A wrapper for parallelism or compilation counts as no level."""
    names = {model: "forward"}
    while True:
        parallel = isinstance(model, DistributedDataParallel | torch.nn.DataParallel)
        inner = model.module if parallel else getattr(model, "_orig_mod", None)
        if not isinstance(inner, torch.nn.Module):
            break
        model = inner
    level = [("", model)]
    for _ in range(depth):
        level = [child for path, module in level for child in _children(path, module)]
        for path, module in level:
            bare = path[0].isdigit()  # as in a Sequential
            names.setdefault(module, f"{path} ({type(module).__name__})" if bare else path)
    return names


def _children(path: str, module: torch.nn.Module) -> list[tuple[str, torch.nn.Module]]:
    """A list or a dictionary of modules is never called, so its members take its place."""
    found = []
    for name, child in module.named_children():
        name = f"{path}.{name}" if path else name
        holder = isinstance(child, torch.nn.ModuleList | torch.nn.ModuleDict)
        found += _children(name, child) if holder else [(name, child)]
    return found


def _own_parameter(module: torch.nn.Module) -> torch.Tensor | None:
    return next(iter(module._parameters.values()), None)


class Instrumentation:
    """What `instrument()` has done. `undo()`, or leaving its `with`, puts everything back."""

    def __init__(self, model: torch.nn.Module, optimizers: list[Any], depth: int) -> None:
        self._undoing: list[Callable[[], object]] = []
        self._model = model
        self._modules = _modules(model, depth)
        self._spans: dict[int, Span] = {}
        self._suffix: str | None = None
        self._last_optimizer = optimizers[-1] if optimizers else None
        self._optimizing: Span | None = None
        self._gradient_wait: Span | None = None
        self._gradient_waits: weakref.WeakKeyDictionary[Any, Span] = weakref.WeakKeyDictionary()
        self._pending: weakref.WeakKeyDictionary[Any, Span] = weakref.WeakKeyDictionary()
        self._thread = threading.local()
        self._holder = next(
            (each for each in model.modules() if _own_parameter(each) is not None), model
        )
        self._follow_device()

        for kind in {type(module) for module in self._modules}:
            self._wrap_calls(kind)
        self._wrap(torch.autograd, "backward", self._backward)
        self._wrap(_BaseDataLoaderIter, "__next__", self._load)
        for optimizer in optimizers:
            self._undoing.append(optimizer.register_step_pre_hook(self._before_update).remove)
            self._undoing.append(optimizer.register_step_post_hook(self._after_update).remove)
        if torch.distributed.is_available():
            self._wrap_collectives()

    def undo(self) -> None:
        global _installed
        while self._undoing:
            self._undoing.pop()()
        if _installed is self:
            _installed = None
            self._end_step()
        self._spans.clear()
        self._modules.clear()

    def __enter__(self) -> "Instrumentation":
        return self

    def __exit__(self, *failure: object) -> None:
        self.undo()

    def _replace(self, owner: Any, name: str, original: _Function, wrapper: _Function) -> None:
        """If something else has wrapped the wrapper meanwhile, it stays, and marks no more."""
        own = vars(owner).get(name)

        def put_back() -> None:
            if vars(owner).get(name) is wrapper and own is None:
                delattr(owner, name)
            elif vars(owner).get(name) is wrapper:
                setattr(owner, name, own)

        setattr(owner, name, functools.wraps(original)(wrapper))
        self._undoing.append(put_back)

    def _wrap(self, owner: Any, name: str, marked: _Function) -> None:
        original = getattr(owner, name, None)
        if original is None:
            return

        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            if is_dynamo_compiling() or _installed is not self or not is_recording():
                return original(*arguments, **keywords)
            return marked(original, *arguments, **keywords)

        self._replace(owner, name, original, wrapper)

    def _wrap_calls(self, kind: type[torch.nn.Module]) -> None:
        """Only in the classes of marked modules, so that the many others cost nothing."""
        original, spans, model = kind.__call__, self._spans, self._model

        def wrapper(module: torch.nn.Module, /, *arguments: Any, **keywords: Any) -> Any:
            if is_dynamo_compiling() or id(module) not in spans or type(module) is not kind:
                return original(module, *arguments, **keywords)
            if module is model:
                self._begin_step()
            with spans[id(module)]:
                return original(module, *arguments, **keywords)

        self._replace(kind, "__call__", original, wrapper)

    def _follow_device(self) -> None:
        parameter = _own_parameter(self._holder)
        suffix = "" if parameter is None or parameter.is_cpu else _HOST_TIME
        if suffix != self._suffix:
            self._suffix = suffix
            for module, name in self._modules.items():
                self._spans[id(module)] = span(name, "forward" + suffix)
            self._backward_span = span("backward", "backward" + suffix)
            self._optimizer_span = span("optimizer", "optimizer" + suffix)

    def _begin_step(self) -> None:
        self._follow_device()
        self._end_update()
        if steps.open or steps.by_user or not is_recording():
            return
        if self._model.training and torch.is_grad_enabled():
            steps.begin()

    def _end_step(self) -> None:
        if not steps.by_user:
            steps.end()

    def _load(self, original: _Function, iterator: Any) -> Any:
        """The call that finds the loader empty is no step."""
        try:
            spent = iterator._num_yielded >= len(iterator)
        except (TypeError, NotImplementedError):
            spent = False
        if not spent:
            self._begin_step()
        with span("data", "data"):
            return original(iterator)

    def _before_update(self, *unused: object) -> None:
        if not is_dynamo_compiling():
            self._end_update()
            self._optimizing = self._optimizer_span.__enter__()

    def _after_update(self, optimizer: object, *unused: object) -> None:
        if not is_dynamo_compiling():
            self._end_update()
            if optimizer is self._last_optimizer:
                self._end_step()

    def _end_update(self) -> None:
        """Also called later, since an optimizer that raises runs no hook after its step."""
        marker, self._optimizing = self._optimizing, None
        if marker:
            marker.__exit__(None, None, None)

    def _backward(self, original: _Function, tensors: Any, *arguments: Any, **keywords: Any) -> Any:
        wait, self._gradient_wait = self._gradient_wait, None
        root = tensors[0] if isinstance(tensors, list | tuple) and tensors else tensors
        with self._backward_span:
            if wait is None or not isinstance(root, torch.Tensor) or not root.requires_grad:
                result = original(tensors, *arguments, **keywords)
            else:
                result = _with_final_wait(
                    wait, root, lambda: original(tensors, *arguments, **keywords)
                )
        if self._last_optimizer is None:
            self._end_step()
        return result

    def _wrap_collectives(self) -> None:
        for name, place in _COLLECTIVES.items():
            self._wrap(torch.distributed, name, functools.partial(self._collective, name, place))
        for method, name in _TRANSFERS.items():
            self._wrap(
                torch.distributed.ProcessGroup, method, functools.partial(self._transfer, name)
            )
        self._wrap(torch.distributed.Work, "wait", self._await)
        self._wrap(DistributedDataParallel, "_post_forward", self._after_parallel_forward)
        self._wrap(DistributedDataParallel, "_distributed_broadcast_coalesced", self._share_buffers)

    def _collective(
        self,
        name: str,
        place: tuple[int, str] | None,
        original: _Function,
        /,
        *arguments: Any,
        **keywords: Any,
    ) -> Any:
        tensors = None
        if place:
            tensors = arguments[place[0]] if place[0] < len(arguments) else keywords.get(place[1])
        wait = _wait(name, tensors)
        outer, self._thread.in_collective = getattr(self._thread, "in_collective", False), True
        try:
            with span(f"{name} (start)", "collective") if keywords.get("async_op") else wait:
                return self._expect(original(*arguments, **keywords), wait)
        finally:
            self._thread.in_collective = outer

    def _transfer(
        self, name: str, original: _Function, group: Any, /, *arguments: Any, **keywords: Any
    ) -> Any:
        """send and recv come this way too, within spans of their own."""
        if getattr(self._thread, "in_collective", False):
            return original(group, *arguments, **keywords)
        wait = _wait(name, arguments[0] if arguments else keywords.get("tensors"))
        with span(f"{name} (start)", "collective"):
            return self._expect(original(group, *arguments, **keywords), wait)

    def _expect(self, work: Any, wait: Span) -> Any:
        if isinstance(work, torch.distributed.Work):
            self._pending[work] = wait
        return work

    def _await(self, original: _Function, work: Any, *arguments: Any, **keywords: Any) -> Any:
        wait = self._pending.pop(work, None) if self._pending else None
        if wait is None:
            return original(work, *arguments, **keywords)
        with wait:
            return original(work, *arguments, **keywords)

    def _after_parallel_forward(self, original: _Function, model: Any, output: Any) -> Any:
        if torch.is_grad_enabled() and model.require_backward_grad_sync:
            if model not in self._gradient_waits:
                trained = [each for each in model.parameters() if each.requires_grad]
                self._gradient_waits[model] = _wait("all_reduce", trained)
            self._gradient_wait = self._gradient_waits[model]
        return original(model, output)

    def _share_buffers(
        self, original: _Function, model: Any, tensors: Any, *rest: Any, **keywords: Any
    ) -> Any:
        with _wait("broadcast", tensors):
            return original(model, tensors, *rest, **keywords)


def _with_final_wait(wait: Span, root: torch.Tensor, backward: Callable[[], Any]) -> Any:
    """DistributedDataParallel awaits its gradients in a callback that the engine runs last of all.

    One that is queued as the pass starts runs just before that, and so begins the wait.
    """
    begun: list[Span] = []

    def begin() -> None:
        begun.append(wait.__enter__())

    def queue(gradient: object) -> None:
        torch.autograd.Variable._execution_engine.queue_callback(begin)

    hook = root.register_hook(queue)
    try:
        return backward()
    finally:
        hook.remove()
        for marker in begun:
            marker.__exit__(None, None, None)


def instrument(model: torch.nn.Module, optimizer: Any = None, *, depth: int = 1) -> Instrumentation:
    """Marks steps, data loading, forward, backward, the optimizer and collectives.

    Forward is marked for `model`, and for its modules down to `depth` levels. `optimizer` may be
    a list; a step ends with the last one's update. A second call undoes the first.
    """
    global _installed
    if not isinstance(model, torch.nn.Module):
        raise UsageError(
            f"instrument() takes a torch.nn.Module first, not a {type(model).__name__}"
        )
    optimizers = list(optimizer) if isinstance(optimizer, list | tuple) else [optimizer]
    optimizers = [each for each in optimizers if each is not None]
    for each in optimizers:
        if not isinstance(each, torch.optim.Optimizer):
            raise UsageError(
                f"a {type(each).__name__} is no torch.optim.Optimizer; give the one in it"
            )
    if _installed:
        _installed.undo()
    _installed = Instrumentation(model, optimizers, depth)
    return _installed
