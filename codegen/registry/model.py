"""A registry that has passed every check."""

from dataclasses import dataclass

from ..diagnostics import Position
from ..kernel.schedule import Schedule
from ..schema.enums import Dtype
from ..schema.model import Argument, Literal, Schema
from ..schema.options import OUT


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


@dataclass(frozen=True, eq=False)
class Operator:
    schema: Schema
    doc: str
    definition: Definition
    bindings: dict[str, Binding]
    # What an option or the memory format is when the call leaves it out, where a schema says.
    defaults: dict[str, Literal]
    position: Position

    @property
    def has_out(self) -> bool:
        return self.schema.argument(OUT.name) is not None


@dataclass(frozen=True)
class Registry:
    operators: tuple[Operator, ...]
    # From the `ns::` prefixes of the schemas, or empty.
    namespace: str

    @property
    def definitions(self) -> tuple[Definition, ...]:
        return tuple(dict.fromkeys(operator.definition for operator in self.operators))
