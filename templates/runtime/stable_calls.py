"""Under the stable ABI, Python registers the factories, and goes on from the parsed call."""

from collections.abc import Callable
from typing import Any

import torch

from .factories import Arguments, Factory, find
from .registration import Library
from .stable_kernels import compute, refuse_gradients

# If any of these holds, something is waiting to see the call in the dispatcher.
_has_function_mode = torch._C._is_torch_function_mode_enabled
_dispatch_modes = torch._C._len_torch_dispatch_stack
_has_transform = torch._C._are_functorch_transforms_active
_is_profiled = torch._C._autograd._profiler_enabled
_is_jit_traced = torch._C._is_tracing
_default_device = torch._C._get_default_device


class StableLibrary(Library):
    def __init__(self, namespace: str, kind: str) -> None:
        super().__init__(namespace, kind)  # type: ignore[no-untyped-call]
        # For the binding, by the operator's full name.
        self.entries: dict[str, Callable[[bool, Arguments], Any]] = {}
        self._hidden = torch.library.Library(f"{namespace}_kernels", "IMPL")  # type: ignore[no-untyped-call]
        self._known: set[Any] = set()

    def declare(self, schema: str, *tags: str) -> None:
        self.define(schema, tags=[getattr(torch.Tag, each) for each in tags])  # type: ignore[no-untyped-call]

    def add(self, factory: Factory) -> None:
        op = factory.op

        def kernel(*args: Any, **kwargs: Any) -> torch.Tensor:
            return compute(factory, factory.named(args, kwargs))

        def on_autograd(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
            refuse_gradients(factory, factory.named(args, kwargs))
            return op.redispatch(keys & torch._C._after_autograd_keyset, *args, **kwargs)

        self.impl(op, kernel, "CompositeExplicitAutograd")
        if factory.reads:
            self.impl(op, on_autograd, "Autograd", with_keyset=True)
        else:
            self.impl(op, torch.library.fallthrough_kernel, "Autograd")
        if factory.hidden not in self._known:
            self._known.add(factory.hidden)
            self._hidden.impl(factory.hidden, torch.library.fallthrough_kernel, "Autograd")  # type: ignore[no-untyped-call]
        super().add(factory)
        self.entries[factory.name.partition("::")[2]] = _entry(factory)

    def count_writes(self, name: str) -> None:
        """For an ordinary operator, so that autograd learns of what it writes."""
        op = find(f"{self.ns}::{name}")
        arguments = op._schema.arguments
        written = [each.name for each in arguments if each.alias_info and each.alias_info.is_write]

        def counting(keys: Any, /, *args: Any, **kwargs: Any) -> Any:
            given = dict(zip((each.name for each in arguments), args, strict=False)) | kwargs
            for value in (given.get(each) for each in written):
                torch.autograd.graph.increment_version([] if value is None else value)
            return op.redispatch(keys & torch._C._after_ADInplaceOrView_keyset, *args, **kwargs)

        self.impl(op, counting, "ADInplaceOrView", with_keyset=True)


def _entry(factory: Factory) -> Callable[[bool, Arguments], Any]:
    givers = (*factory.places, *["out"] * ("out" in factory.tensors))

    def entry(is_traced: bool, kwargs: Arguments) -> Any:
        requires_grad = kwargs.pop("requires_grad", None)
        if factory.tensors:
            _check_tensors(factory, kwargs, requires_grad)
        has_mode = _has_function_mode()
        if kwargs.get("device") is None and not (
            givers and any(kwargs.get(each) is not None for each in givers)
        ):
            default = _mode_device() if has_mode else _default_device()
            kwargs["device"] = None if default == "cpu" else default
        is_watched = is_traced or has_mode or _dispatch_modes() or _has_transform()
        if is_watched or _is_profiled() or _is_jit_traced():
            result = factory.op(**kwargs)
        else:
            result = compute(factory, factory.named((), kwargs))
        return result.requires_grad_() if requires_grad else result

    return entry


def _mode_device() -> Any:
    """That of `with torch.device(...)`, whose mode knows only torch's own functions."""
    for mode in reversed(torch.overrides._get_current_function_mode_stack()):  # type: ignore[no-untyped-call]
        if isinstance(mode, torch.utils._device.DeviceContext):
            return mode.device
    return _default_device()


def _check_tensors(factory: Factory, kwargs: Arguments, requires_grad: bool | None) -> None:
    name = factory.plain_name.partition("::")[2]
    for tensor in (kwargs.get(each) for each in factory.tensors):
        if tensor is not None and tensor.is_nested:
            problem = f"nested tensors are not supported, and this is one of layout {tensor.layout}"
            raise NotImplementedError(f"{name}: {problem}")
    if (out := kwargs.get("out")) is None:
        return
    # Beside `out`, an option can only confirm what `out` already is.
    for option in ("dtype", "layout", "device", "pin_memory"):
        given = kwargs.pop(option, None)
        if option == "pin_memory":
            given, actual = given or None, given and out.is_pinned()
        elif option == "device" and given and None in (given.index, out.device.index):
            given, actual = given.type, out.device.type
        else:
            actual = getattr(out, option)
        if given is not None and given != actual:
            raise RuntimeError(
                f"{name}(): {option} {given} does not match {option} of out ({actual})"
            )
    if requires_grad and not (out.is_floating_point() or out.is_complex()):
        raise RuntimeError("Only Tensors of floating point and complex dtype can require gradients")
