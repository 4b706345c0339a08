"""Gives fake tensors an operator's shape, without fixing any size that is symbolic."""

import dataclasses
import types
from collections.abc import Callable

import torch

_SYMBOLS = {torch.SymBool: bool, torch.SymInt: int, torch.SymFloat: float}


@dataclasses.dataclass(frozen=True)
class Definition:
    # From the dtype's limits and the kernel's arguments.
    sizes: Callable
    dtypes: list
    # Names of arguments, and Python values.
    dtype_from: tuple = ()
    strides: str | None = None


class Fakes(torch.library.Library):
    def impl(self, *args, **kwargs):
        """Registering a fake would also replace the Meta kernel, which checks more and is faster."""

    def add(self, name, definition, bind, default_dtype=None):
        """`bind` maps the operator's arguments to those of its definition."""

        def fake(*args, **kwargs):
            packet, _, overload = name.partition(".")
            op = getattr(getattr(getattr(torch.ops, self.ns), packet), overload or "default")
            given = {each.name: each.default_value for each in op._schema.arguments}
            given.update(zip(list(given), args, strict=False))
            given.update(kwargs, dtype=kwargs.get("dtype") or default_dtype)
            return _allocate(f"{self.ns}::{packet}", definition, given, bind(given), op._schema)

        torch.library.register_fake(f"{self.ns}::{name}", fake, lib=self, allow_override=True)


def _allocate(name, definition, given, passed, schema):
    tensors = {each.name: given[each.name] for each in schema.arguments if str(each.type) == "Tensor"}
    out, self = tensors.get("out"), tensors.get("self")
    source = self if out is None else out
    inferred = [passed[each] if type(each) is str else each for each in definition.dtype_from]
    dtype = given["dtype"] or (_infer(inferred) if source is None else source.dtype)
    if dtype not in definition.dtypes:
        raise NotImplementedError(f"{name}: dtype {dtype} is not supported")
    layout = _layout(given, source)
    if layout != torch.strided:
        raise NotImplementedError(f"{name}: layout {layout} is not supported")
    sizes = _sizes(name, definition, dtype, passed)
    memory_format = given.get("memory_format")
    preserve = memory_format in (None, torch.preserve_format) and "memory_format" in given
    if out is not None:
        if not _is_same_shape(out.shape, sizes):
            out.resize_(sizes, memory_format=None if preserve else memory_format)
        return out
    device = given["device"] or next((each.device for each in tensors.values()), "cpu")
    options = {"dtype": dtype, "device": device, "pin_memory": bool(given["pin_memory"])}
    if definition.strides:
        return torch.empty_strided(sizes, passed[definition.strides], **options)
    if preserve and self is not None:
        if self.layout == torch.strided and _is_same_shape(self.shape, sizes):
            return torch.empty_like(self, **options)
        memory_format = None
    return torch.empty(sizes, memory_format=memory_format, **options)


def _layout(given, source):
    layout = given.get("layout")
    if isinstance(layout, torch.layout):
        return layout
    return torch.strided if source is None or layout is not None else source.layout


def _is_same_shape(a, b):
    return len(a) == len(b) and all(x == y for x, y in zip(a, b, strict=True))


def _infer(values):
    kinds = {_SYMBOLS.get(type(value), type(value)) for value in values}
    if complex in kinds:
        return torch.get_default_dtype().to_complex()
    if float in kinds or not kinds:
        return torch.get_default_dtype()
    return torch.int64 if int in kinds else torch.bool


def _limits(dtype):
    if dtype.is_floating_point or dtype.is_complex:
        return torch.finfo(dtype)
    low, high = (0, 1) if dtype == torch.bool else (torch.iinfo(dtype).min, torch.iinfo(dtype).max)
    return types.SimpleNamespace(min=low, max=high, eps=1)


def _fixed(value):
    if isinstance(value, list | tuple):
        return [_fixed(item) for item in value]
    return _SYMBOLS[type(value)](value) if type(value) in _SYMBOLS else value


def _sizes(name, definition, dtype, passed):
    try:
        try:
            sizes = definition.sizes(_limits(dtype), *passed.values())
        except (AttributeError, TypeError):
            # Symbolic numbers lack some operations, such as bit_length.
            sizes = definition.sizes(_limits(dtype), *map(_fixed, passed.values()))
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise RuntimeError(f"{name}: {error}") from error
    return [int(size) if type(size) is bool else size for size in sizes]
