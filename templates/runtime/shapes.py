"""Gives fake tensors an operator's shape, without fixing any size that is symbolic."""

from collections.abc import Sequence
from typing import Any

import torch

from .factories import Arguments, Definition, Factory, find, limits

CPU = torch.device("cpu")
_SYMBOLS: dict[type, type] = {torch.SymBool: bool, torch.SymInt: int, torch.SymFloat: float}


def options_of(factory: Factory, given: Arguments) -> Arguments:
    """The dtype, device and pinning of the result."""
    definition, dtype, device = factory.definition, given.get("dtype"), given.get("device")
    layout, source = given.get("layout"), given.get("out")
    if source is None and factory.has_self:
        source = given["self"]
    if source is not None:
        dtype, layout, device = (
            dtype or source.dtype,
            layout or source.layout,
            device or source.device,
        )
    elif not dtype and definition.dtype_from:
        dtype = _infer(definition.dtype_from, factory.bind(given, _of_same_kind))
    dtype = dtype or torch.get_default_dtype()
    if dtype not in factory.dtypes:
        allowed = ", ".join(str(each).removeprefix("torch.") for each in definition.dtypes)
        problem = (
            f"dtype {str(dtype).removeprefix('torch.')} is not supported; use one of {allowed}"
        )
        raise NotImplementedError(f"{factory.plain_name}: {problem}")
    if layout:
        _check_layout(factory, layout)
    if not (device or factory.tensors):
        device = CPU
    elif not device:
        places = (given[each] for each in factory.places if given[each] is not None)
        on_meta = any(given[each].is_meta for each in factory.items)
        device = next((each.device for each in places), "meta" if on_meta else "cpu")
    if type(device) is not torch.device:
        device = torch.device(device)
    for key in factory.reads:
        if (tensor := given[key]) is not None:
            _check_layout(factory, tensor.layout)
            found = tensor.device
            is_same = None in (found.index, device.index) or found.index == device.index
            if not (is_same and found.type == device.type) and key not in factory.items:
                problem = f"'{key}' is on {found}, but the result is on {device}"
                raise RuntimeError(f"{factory.plain_name}: {problem}")
    return {"dtype": dtype, "device": device, "pin_memory": bool(given.get("pin_memory"))}


def _check_layout(factory: Factory, layout: torch.layout) -> None:
    if layout != torch.strided:
        raise NotImplementedError(f"{factory.plain_name}: layout {layout} is not supported")


def check_items(factory: Factory, given: Arguments) -> None:
    if any(given[key].dim() for key in factory.items):
        names = " and ".join(factory.items)
        raise RuntimeError(f"{factory.plain_name} only supports 0-dimensional {names} tensors")


def allocate(factory: Factory, given: Arguments, checks: bool = True) -> torch.Tensor:
    """A tensor that is like the result in all but its values."""
    name, definition = factory.op._schema.name, factory.definition
    options, passed = options_of(factory, given), factory.bind(given, _of_same_kind)
    check_items(factory, given)
    op = find(definition.name)
    can_run = checks and not (op._schema.is_mutable or factory.items)
    if not can_run or any(map(_is_symbolic, passed.values())):
        sizes = _symbolic_sizes(name, definition, options["dtype"], passed)
    else:
        sizes = _meta_sizes(op, options["dtype"], passed)
    if "out" not in given and definition.strides:
        return torch.empty_strided(sizes, passed[definition.strides], **options)
    if "out" not in given and definition.dim_order:
        return torch.empty_permuted(sizes, passed[definition.dim_order], **options)
    arranged = placed(factory, given, sizes, options)
    return torch.empty(sizes, **options) if arranged is None else arranged


def placed(
    factory: Factory, given: Arguments, sizes: Sequence[Any], options: Arguments
) -> torch.Tensor | None:
    """Where the result goes, if `out`, `self` or a memory format has a say in that."""
    memory_format, self = given.get("memory_format"), given["self"] if factory.has_self else None
    if memory_format == torch.preserve_format and (self is not None or "out" in given):
        memory_format = None
    out: torch.Tensor | None = given.get("out")
    if out is not None:
        is_ready = _is_same_shape(out.shape, sizes)
        return out if is_ready else out.resize_(sizes, memory_format=memory_format)
    if memory_format is not None:
        return torch.empty(sizes, memory_format=memory_format, **options)
    follows = "memory_format" in given and self is not None and self.layout == torch.strided
    if self is not None and follows and _is_same_shape(self.shape, sizes):
        return torch.empty_like(self, **options)
    return None


def _of_same_kind(tensor: torch.Tensor) -> complex:
    """Stands in for an element, on which no size may depend."""
    if tensor.is_complex() or tensor.is_floating_point():
        return 1j if tensor.is_complex() else 1.0
    return True if tensor.dtype == torch.bool else 1


def _is_same_shape(a: Sequence[Any], b: Sequence[Any]) -> bool:
    if all(type(each) is int for each in (*a, *b)):
        return tuple(a) == tuple(b)
    # Imported here, since it brings in SymPy.
    from torch.fx.experimental.symbolic_shapes import guard_or_false

    return len(a) == len(b) and all(guard_or_false(x == y) for x, y in zip(a, b, strict=True))


def _infer(sources: Sequence[Any], passed: Arguments) -> torch.dtype:
    # A source is an argument's name, or else a value.
    kinds = set(map(type, map(passed.get, sources, sources)))
    if complex in kinds:
        return torch.promote_types(torch.get_default_dtype(), torch.complex64)
    if float in kinds or torch.SymFloat in kinds:
        return torch.get_default_dtype()
    return torch.int64 if int in kinds or torch.SymInt in kinds else torch.bool


def _fixed(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_fixed(item) for item in value]
    return _SYMBOLS[type(value)](value) if type(value) in _SYMBOLS else value


def _is_symbolic(value: Any) -> bool:
    items = value.shape if isinstance(value, torch.Tensor) else value
    return (
        any(map(_is_symbolic, items))
        if isinstance(items, list | tuple)
        else type(value) in _SYMBOLS
    )


def _meta_sizes(op: Any, dtype: torch.dtype, passed: Arguments) -> list[Any]:
    """With no symbols about, the Meta kernel can run, and it makes every check."""
    tensors = {
        key: (each.shape, each.dtype) for key, each in passed.items() if torch.is_tensor(each)
    }
    with torch._C._DisableTorchDispatch():
        on_meta = {
            key: torch.empty(shape, dtype=kind, device="meta")
            for key, (shape, kind) in tensors.items()
        }
        return list(op(**(passed | on_meta), dtype=dtype, device="meta").shape)


def _symbolic_sizes(
    name: str, definition: Definition, dtype: torch.dtype, passed: Arguments
) -> list[Any]:
    assert definition.sizes
    try:
        try:
            sizes = definition.sizes(limits(dtype), *passed.values())
        except (AttributeError, TypeError):
            # Symbolic numbers lack some operations, such as bit_length.
            sizes = definition.sizes(limits(dtype), *map(_fixed, passed.values()))
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise RuntimeError(f"{name}: {error}") from error
    return [int(size) if type(size) is bool else size for size in sizes]
