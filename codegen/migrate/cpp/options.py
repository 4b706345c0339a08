"""What a TensorOptions expression holds, setting by setting."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from ...schema.options import MEMORY_FORMAT, OPTIONS
from ..edits import Parts
from .calls import NAMES
from .program import Program
from .unit import span_of

REQUIRES_GRAD, FORMAT = FLAGS = ("requires_grad", MEMORY_FORMAT.name)
# Stands for an explicit `requires_grad(false)`. Only `merge_in` and a few getters can tell.
NO_GRAD = "no_grad"
UNSET = "std::nullopt"

_ACCESSORS = {
    **{option.name: option.of_packed for option in OPTIONS},
    FORMAT: "{}.memory_format_opt()",
    REQUIRES_GRAD: "{}.requires_grad()",
    NO_GRAD: "{}.requires_grad_opt()",
}
SETTINGS = tuple(_ACCESSORS)


class Parameter(str):
    """The name of a parameter that the migration adds."""


# C++ in pieces. A node stands for its own text.
type Text = tuple[str | Node, ...]


class Value(NamedTuple):
    # Converts to the setting's optional. For `requires_grad`, a bool.
    text: Text
    # False if it may turn out to be unset.
    is_certain: bool = True
    # True if it is only read back from options that could hold anything.
    is_opaque: bool = False
    # Whether its strings would mean the same anywhere.
    is_movable: bool = True

    @property
    def is_optional(self) -> bool:
        """Whether it is known to be a `std::optional`. A node by itself could be of any type."""
        return not self.is_certain and not (len(self.text) == 1 and isinstance(self.text[0], Node))

    @property
    def has_parameter(self) -> bool:
        return any(isinstance(each, Parameter) for each in self.text)

    @property
    def nodes(self) -> Iterator[Node]:
        return (each for each in self.text if isinstance(each, Node))


@dataclass(frozen=True)
class Options:
    # A setting that is missing here is unset.
    values: Mapping[str, Value] = field(default_factory=dict)
    # The operands that the expression evaluates, whether or not a value still has them.
    operands: tuple[Node, ...] = ()

    def text(self, setting: str) -> Text:
        return self.values[setting].text if setting in self.values else (UNSET,)

    def may_have(self, flag: str, program: Program) -> bool:
        value = self.values.get(flag)
        return bool(value and (not value.is_opaque or program.may_set(flag)))

    def set(self, setting: str, value: Value | None, *operands: Node) -> Options:
        values = {name: each for name, each in self.values.items() if name != setting}
        return Options(values | ({setting: value} if value else {}), (*self.operands, *operands))


def fill(template: str, *texts: Text) -> Text:
    """Puts the texts in the places of the template's `{}`."""
    first, *rest = template.split("{}")
    pieces: list[str | Node] = [first]
    for text, after in zip(texts, rest, strict=True):
        pieces += [*text, after]
    return tuple(each for each in pieces if each)


def spans(text: Text) -> Parts:
    return tuple(str(each) if isinstance(each, str) else span_of(each) for each in text)


def listed(texts: list[Text]) -> Text:
    return fill(", ".join(["{}"] * len(texts)), *texts)


def as_receiver(node: Node) -> Text:
    is_postfix = node.type in NAMES or node.type.startswith(
        ("call_", "field_", "subscript_", "parenthesized_", "compound_literal_")
    )
    return (node,) if is_postfix else ("(", node, ")")


def read_back(packed: Text, setting: str, known: Value | None = None) -> Value:
    """A setting by way of its accessor. `known` is what the options were given."""
    text = fill(_ACCESSORS[setting], packed)
    return Value(text, is_certain=False, is_opaque=known.is_opaque if known else True)


def opaque(packed: Text, *operands: Node) -> Options:
    return Options({setting: read_back(packed, setting) for setting in SETTINGS}, operands)
