"""A registry that has passed every check."""

from dataclasses import dataclass

from ..diagnostics import Diagnostic, Position
from ..kernel.schedule import Schedule
from ..schema.enums import Dtype
from ..schema.model import Argument, Literal, Schema


@dataclass(frozen=True)
class ShapeOf:
    tensor: Argument


# What an operator passes for one argument of its definition.
Binding = Argument | ShapeOf | Literal


@dataclass(frozen=True, eq=False)
class Definition:
    """How an entry computes its result. Forwarding and derived operators share their source's."""

    schema: Schema
    kernel: Schedule | None
    # The name of the hand-written kernel for each dispatch key.
    dispatch: dict[str, str]
    dtypes: tuple[Dtype, ...]
    # The Scalar arguments, and the Python values, whose kinds choose the dtype.
    dtype_from: tuple[Argument | bool | int | float, ...]
    strides: Argument | None
    # Whether its own entry's calls reach the kernels as they were made, as in PyTorch, with no
    # option resolved or checked.
    is_direct: bool = False


@dataclass(frozen=True)
class Traits:
    """From the keys that PyTorch's registry has."""

    tags: tuple[str, ...] = ()
    # The arguments that get no default in C++.
    required: tuple[str, ...] = ()
    guards_device: bool = True
    checks_device: bool = True


@dataclass(frozen=True, eq=False)
class Operator:
    schema: Schema
    doc: str
    definition: Definition
    bindings: dict[str, Binding]
    # What an option or the memory format is when the call leaves it out, where a schema says.
    defaults: dict[str, Literal]
    position: Position
    traits: Traits
    # False for an ordinary operator.
    is_factory: bool = True
    # The operator that it forwards to, or is derived from.
    source: "Operator | None" = None

    @property
    def has_out(self) -> bool:
        return bool(self.schema.outs)

    @property
    def is_direct(self) -> bool:
        return self.definition.is_direct and not self.source


@dataclass(frozen=True)
class Refusal:
    """An operator that is well formed, but that only PyTorch's own generator can make."""

    # Those that select it.
    names: tuple[str, ...]
    reason: Diagnostic


@dataclass(frozen=True)
class Registry:
    operators: tuple[Operator, ...]
    # From the `ns::` prefixes of the schemas, or empty.
    namespace: str
    refusals: tuple[Refusal, ...] = ()
    # How many the file has.
    entries: int = 0

    @property
    def definitions(self) -> tuple[Definition, ...]:
        return tuple(dict.fromkeys(operator.definition for operator in self.operators))
