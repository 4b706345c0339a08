"""Lets `torch.compile` trace the functions of the binding, which are written in C."""

import importlib.util
import sys
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import torch

_COMPILER = "torch._dynamo"


def make_traceable(namespace: str, functions: Iterable[Callable[..., Any]]) -> None:
    """Importing the compiler takes seconds, so this waits until the program does it."""

    def register() -> None:
        for function in functions:
            _substitute(function, getattr(getattr(torch.ops, namespace), function.__name__))

    if _COMPILER in sys.modules:
        register()
    else:
        sys.meta_path.insert(0, _AfterImport(register))


def _number(value: Any) -> Any:
    """For a tensor that stands for a number. The compiler must see its element being read."""
    if isinstance(value, list | tuple):
        return [_number(each) for each in value]
    return value.item() if isinstance(value, torch.Tensor) else value


def _substitute(function: Callable[..., Any], packet: Any) -> None:
    # The positions and the names at which some overload takes a tensor.
    tensors = (
        "input",
        *{
            key
            for overload in packet.overloads()
            for place, each in enumerate(getattr(packet, overload)._schema.arguments)
            if "Tensor" in str(each.type)
            for key in (each.name, each.name if each.kwarg_only else place)
        },
    )

    # The compiler calls this with fake tensors, so the binding still chooses the overload.
    def in_graph(default: torch.device, /, *args: Any, **kwargs: Any) -> Any:
        if default.type == "cpu":
            return function(*args, **kwargs)
        with default:
            return function(*args, **kwargs)

    def traced(*args: Any, requires_grad: bool | None = False, **kwargs: Any) -> Any:
        listed = [each if place in tensors else _number(each) for place, each in enumerate(args)]
        named = {name: each if name in tensors else _number(each) for name, each in kwargs.items()}
        result = in_graph(torch.empty(0).device, *listed, **named)
        return result.requires_grad_() if requires_grad else result

    in_graph.__name__ = in_graph.__qualname__ = function.__name__
    torch.compiler.allow_in_graph(in_graph)  # type: ignore[no-untyped-call]
    torch.compiler.substitute_in_graph(function, skip_signature_check=True)(traced)


class _AfterImport:
    """A finder that leaves the finding to the others, and then follows the compiler's import."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action, self._is_asking = action, False

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != _COMPILER or self._is_asking:
            return None
        self._is_asking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_asking = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                self._action()

            spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec
