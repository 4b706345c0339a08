"""What the Python side knows of each factory."""

import dataclasses
import functools
import types
from collections.abc import Callable, Sequence
from typing import Any

import torch

Arguments = dict[str, Any]

_PLACEMENT = ("dtype", "layout", "device", "pin_memory", "memory_format")


def find(qualified: str) -> Any:
    namespace, _, name = qualified.partition("::")
    packet, _, overload = name.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), packet), overload or "default")


def limits(dtype: torch.dtype) -> object:
    """`dtype`, as a kernel sees it."""
    found: Any = types.SimpleNamespace(min=0, max=1)
    is_inexact = dtype.is_floating_point or dtype.is_complex
    if dtype != torch.bool:
        found = torch.finfo(dtype) if is_inexact else torch.iinfo(dtype)
    return types.SimpleNamespace(
        min=found.min,
        max=found.max,
        eps=found.eps if is_inexact else 1,
        is_floating_point=dtype.is_floating_point,
        is_complex=dtype.is_complex,
    )


@dataclasses.dataclass(frozen=True)
class Definition:
    """The entry that computes a result. Forwarding and derived factories share it."""

    name: str
    # From the dtype's limits and the kernel's arguments. None if all kernels are hand-written.
    sizes: Callable[..., list[Any]] | None
    dtypes: tuple[torch.dtype, ...]
    # Names of arguments, and Python values.
    dtype_from: tuple[str | float, ...] = ()
    strides: str | None = None
    dim_order: str | None = None
    only_allocates: bool = False
    is_random: bool = False
    # Under the stable ABI, its hidden operator, and from its arguments to those of that.
    hidden: str = ""
    send: Callable[..., Sequence[Any]] = tuple
    # Whether its values are a pure function of a seed that is drawn for it.
    follows_seed: bool = False


@dataclasses.dataclass(frozen=True)
class Factory:
    name: str
    definition: Definition
    # From its arguments, and a function that gives a tensor's one element, to the definition's.
    bind: Callable[[Arguments, Callable[[torch.Tensor], Any]], Arguments]
    defaults: Arguments = dataclasses.field(default_factory=dict)
    # For a random one, the operator that takes a seed first, or else whether it is that operator.
    seeded: str | None = None
    takes_seed: bool = False
    # The tensors whose values it uses; of those, the ones that stand for a Scalar; and the ones
    # that can give the device that a call leaves out.
    reads: tuple[str, ...] = ()
    items: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    # For a derived `out=` form, the factory that has the same arguments.
    functional: str | None = None

    @functools.cached_property
    def op(self) -> Any:
        return find(self.name)

    @functools.cached_property
    def hidden(self) -> Any:
        return find(self.definition.hidden)

    @functools.cached_property
    def dtypes(self) -> frozenset[torch.dtype]:
        return frozenset(self.definition.dtypes)

    @functools.cached_property
    def plain_name(self) -> str:
        return self.name.partition(".")[0]

    @functools.cached_property
    def tensors(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.op._schema.arguments if "Tensor" in str(each.type))

    @functools.cached_property
    def generators(self) -> tuple[str, ...]:
        """Those of its definition."""
        arguments = find(self.definition.name)._schema.arguments
        return tuple(each.name for each in arguments if "Generator" in str(each.type))

    @functools.cached_property
    def has_self(self) -> bool:
        """Whether a tensor supplies missing options."""
        arguments = self.op._schema.arguments
        return any(each.name == "self" and str(each.type) == "Tensor" for each in arguments)

    @functools.cached_property
    def _missing(self) -> Arguments:
        # A schema holds enums as numbers.
        values = {each.name: each.default_value for each in self.op._schema.arguments}
        return values | {key: None for key in _PLACEMENT if key in values}

    def inputs(self, given: Arguments) -> Arguments:
        """The arguments that say what to compute, as against where to put it."""
        return {key: each for key, each in given.items() if key not in (*_PLACEMENT, "out")}

    def named(self, args: Sequence[Any], kwargs: Arguments) -> Arguments:
        """Every argument of a call. For an option, None means the default too."""
        given = self._missing | kwargs
        if args:
            given.update(zip(self._missing, args, strict=False))
        for key, value in self.defaults.items():
            if given.get(key) is None:
                given[key] = value
        return given
