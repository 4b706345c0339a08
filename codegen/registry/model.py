"""A registry that has passed every check."""

from dataclasses import dataclass

from ..diagnostics import Diagnostic, Position
from ..kernel.schedule import Schedule
from ..schema.enums import Dtype
from ..schema.model import Argument, Literal, Schema
from ..schema.options import SELF, tensor_inputs


@dataclass(frozen=True)
class ShapeOf:
    tensor: Argument


@dataclass(frozen=True)
class ItemOf:
    """The one element of a tensor of no dimensions."""

    tensor: Argument


# What an operator passes for one argument of its definition.
type Binding = Argument | ShapeOf | ItemOf | Literal
# A value for each input. A tensor is a number, or nested lists.
type Example = dict[str, object]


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
    strides: Argument | None = None
    dim_order: Argument | None = None
    is_random: bool = False
    # Whether its own entry's calls reach the kernels as they were made, as in PyTorch, with no
    # option resolved or checked.
    is_direct: bool = False

    @property
    def dtype_mask(self) -> int:
        """A `DtypeSet` of runtime/dtype.h."""
        return sum(1 << dtype.code for dtype in self.dtypes)

    @property
    def follows_seed(self) -> bool:
        """Whether every kernel is a pure function of a seed that is drawn for it."""
        return bool(self.kernel and self.kernel.kernel.draws and not self.dispatch)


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
    source: Operator | None = None
    is_derived: bool = False
    examples: tuple[Example, ...] = ()
    # The argument that holds the seed, for the one operator of a random definition that draws none.
    seed: Argument | None = None

    @property
    def items(self) -> list[Argument]:
        """The tensors that stand for a Scalar."""
        found = {each.tensor for each in self.bindings.values() if isinstance(each, ItemOf)}
        return [each for each in self.schema.arguments if each in found]

    @property
    def reads(self) -> list[Argument]:
        """The tensors whose values it uses. A hand-written kernel may use any but `self`."""
        definition, found = self.definition, {*self.items, self.seed}
        for name, binding in self.bindings.items():
            if isinstance(binding, Argument) and binding.type.base == "Tensor":
                by_hand = definition.dispatch and name != SELF.name
                if by_hand or (definition.kernel and name in definition.kernel.kernel.reads):
                    found.add(binding)
        return [each for each in self.schema.arguments if each in found]

    @property
    def places(self) -> list[Argument]:
        """The tensors of which the first that is present gives a missing device."""
        required = [each for each in tensor_inputs(self.schema) if each not in self.items]
        return required[:1] or [
            each for each in self.reads if each.type.optional and not self.definition.dispatch
        ]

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
