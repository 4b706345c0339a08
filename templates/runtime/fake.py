"""Gives fake tensors an operator's shape, without fixing any size that is symbolic."""

import dataclasses
import types
from collections.abc import Callable, Sequence
from typing import Any

import torch

Arguments = dict[str, Any]

_PLACEMENT = ("dtype", "layout", "device", "pin_memory", "memory_format")
_SYMBOLS: dict[type, type] = {torch.SymBool: bool, torch.SymInt: int, torch.SymFloat: float}


@dataclasses.dataclass(frozen=True)
class Definition:
    name: str
    # From the dtype's limits and the kernel's arguments. None if all kernels are hand-written.
    sizes: Callable[..., list[Any]] | None
    dtypes: list[torch.dtype]
    # Names of arguments, and Python values.
    dtype_from: tuple[str | float, ...] = ()
    strides: str | None = None


class Fakes(torch.library.Library):
    def impl(self, op_name: Any, fn: Any, dispatch_key: str = "", **options: Any) -> None:
        # Registering a fake would also replace the Meta kernel, which checks more and is faster.
        if dispatch_key != "Meta":
            super().impl(op_name, fn, dispatch_key, **options)  # type: ignore[no-untyped-call]

    def add(
        self,
        name: str,
        definition: Definition,
        bind: Callable[[Arguments], Arguments],
        defaults: Arguments | None = None,
    ) -> None:
        """`bind` maps the operator's arguments to those of its definition."""
        op, factory = self._find(name), self._find(definition.name)

        def named(args: Sequence[Any], kwargs: Arguments) -> Arguments:
            given = {each.name: each.default_value for each in op._schema.arguments}
            given.update(zip(list(given), args, strict=False), **kwargs)
            # A schema holds enums as numbers, and None means the default too.
            missing = (key for key in _PLACEMENT if key in given and kwargs.get(key) is None)
            given.update(dict.fromkeys(missing))
            return given | {
                key: value for key, value in (defaults or {}).items() if given.get(key) is None
            }

        def fake(*args: Any, **kwargs: Any) -> torch.Tensor:
            given = named(args, kwargs)
            return _allocate(op._schema, factory, definition, given, bind(given))

        def functionalized(*args: Any, **kwargs: Any) -> torch.Tensor:
            given, out = named(args, kwargs), kwargs["out"]
            result = factory(**bind(given), dtype=out.dtype, device=out.device)
            return _resized(out, result.shape, given).copy_(result)

        if definition.sizes:
            torch.library.register_fake(op, fake, lib=self, allow_override=True)
        if op._schema.is_mutable and not factory._schema.is_mutable:
            # Tracing takes `out=` as a call of the factory and a copy.
            self.impl(name, functionalized, "Functionalize")

    def _find(self, name: str) -> Any:
        packet, _, overload = name.partition(".")
        return getattr(getattr(getattr(torch.ops, self.ns), packet), overload or "default")


def _resized(out: torch.Tensor, sizes: Sequence[Any], given: Arguments) -> torch.Tensor:
    if _is_same_shape(out.shape, sizes):
        return out
    memory_format = given.get("memory_format")
    kept = memory_format == torch.preserve_format
    return out.resize_(sizes, memory_format=None if kept else memory_format)


def _allocate(
    schema: torch.FunctionSchema,
    factory: Any,
    definition: Definition,
    given: Arguments,
    passed: Arguments,
) -> torch.Tensor:
    name = schema.name
    tensors = {
        each.name: given[each.name] for each in schema.arguments if str(each.type) == "Tensor"
    }
    out, self = tensors.get("out"), tensors.get("self")
    source = self if out is None else out
    inferred = [passed[each] if type(each) is str else each for each in definition.dtype_from]
    dtype = given.get("dtype") or (_infer(inferred) if source is None else source.dtype)
    if dtype not in definition.dtypes:
        raise NotImplementedError(f"{name}: dtype {dtype} is not supported")
    layout = given.get("layout") or (torch.strided if source is None else source.layout)
    if layout != torch.strided:
        raise NotImplementedError(f"{name}: layout {layout} is not supported")
    if factory._schema.is_mutable or any(map(_is_symbolic, passed.values())):
        sizes = _symbolic_sizes(name, definition, dtype, passed)
    else:
        sizes = _meta_sizes(factory, dtype, passed)
    if out is not None:
        return _resized(out, sizes, given)
    memory_format = given.get("memory_format")
    preserve = memory_format in (None, torch.preserve_format) and any(
        each.name == "memory_format" for each in schema.arguments
    )
    device = given["device"] or next((each.device for each in tensors.values()), "cpu")
    options: Arguments = {"dtype": dtype, "device": device, "pin_memory": bool(given["pin_memory"])}
    if definition.strides:
        return torch.empty_strided(sizes, passed[definition.strides], **options)
    if preserve and self is not None:
        if self.layout == torch.strided and _is_same_shape(self.shape, sizes):
            return torch.empty_like(self, **options)
        memory_format = None
    return torch.empty(sizes, memory_format=memory_format, **options)


def _is_same_shape(a: Sequence[Any], b: Sequence[Any]) -> bool:
    return len(a) == len(b) and all(x == y for x, y in zip(a, b, strict=True))


def _infer(values: list[Any]) -> torch.dtype:
    kinds = {_SYMBOLS.get(type(value), type(value)) for value in values}
    if complex in kinds:
        return torch.promote_types(torch.get_default_dtype(), torch.complex64)
    if float in kinds or not kinds:
        return torch.get_default_dtype()
    return torch.int64 if int in kinds else torch.bool


def _limits(dtype: torch.dtype) -> object:
    if dtype.is_floating_point or dtype.is_complex:
        return torch.finfo(dtype)
    low, high = (0, 1) if dtype == torch.bool else (torch.iinfo(dtype).min, torch.iinfo(dtype).max)
    return types.SimpleNamespace(min=low, max=high, eps=1)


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


def _meta_sizes(factory: Any, dtype: torch.dtype, passed: Arguments) -> list[Any]:
    """With no symbols about, the Meta kernel can run, and it makes every check."""
    shapes = {key: each.shape for key, each in passed.items() if isinstance(each, torch.Tensor)}
    with torch._C._DisableTorchDispatch():
        on_meta = {key: torch.empty(shape, device="meta") for key, shape in shapes.items()}
        return list(factory(**(passed | on_meta), dtype=dtype, device="meta").shape)


def _symbolic_sizes(
    name: str, definition: Definition, dtype: torch.dtype, passed: Arguments
) -> list[Any]:
    assert definition.sizes
    try:
        try:
            sizes = definition.sizes(_limits(dtype), *passed.values())
        except (AttributeError, TypeError):
            # Symbolic numbers lack some operations, such as bit_length.
            sizes = definition.sizes(_limits(dtype), *map(_fixed, passed.values()))
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise RuntimeError(f"{name}: {error}") from error
    return [int(size) if type(size) is bool else size for size in sizes]
