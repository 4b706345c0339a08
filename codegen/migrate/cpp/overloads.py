"""Which of several functions of one name a call means, by the kinds of its arguments."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tree_sitter import Node

from .calls import bare
from .inference import type_of
from .kinds import BRACES, NUMBER, OPTION_LIKE, OPTIONS, STRING, Kind, Type, wrapped
from .unit import Unit


class Overload[Meaning](NamedTuple):
    meaning: Meaning
    # None for a parameter whose type cannot be told.
    parameters: tuple[Type | None, ...]
    required: int
    is_variadic: bool = False

    def takes(self, count: int) -> bool:
        return self.required <= count and (self.is_variadic or count <= len(self.parameters))


def argument_type(unit: Unit, node: Node) -> Type | None:
    """Braces are options only if they begin with one."""
    type_ = type_of(unit, node)
    if type_ != BRACES or not (items := bare(node).named_children):
        return type_
    first = type_of(unit, items[0])
    if first in OPTION_LIKE and first != STRING:
        return OPTIONS
    return wrapped(NUMBER if first == NUMBER else BRACES)


def accepts(parameter: Type | None, argument: Type | None) -> bool:
    if parameter is None or argument is None or argument == BRACES:
        return True
    if parameter == OPTIONS:
        return argument in OPTION_LIKE
    if argument.kind in (Kind.NULLOPT, Kind.BRACES):
        return parameter.wrapped or argument.kind == Kind.BRACES
    if argument.wrapped and not parameter.wrapped:
        return False
    return argument.kind == parameter.kind or (argument.kind, parameter.kind) == (
        Kind.STRING,
        Kind.DEVICE,
    )


def viable[Meaning](
    overloads: Iterable[Overload[Meaning]], arguments: Sequence[Type | None]
) -> list[Meaning]:
    """As in C++, an overload that needs no conversion to TensorOptions beats one that does."""
    fitting = [
        each
        for each in overloads
        if each.takes(len(arguments))
        and all(accepts(*pair) for pair in zip(each.parameters, arguments, strict=False))
    ]
    exact = [
        each
        for each in fitting
        if None not in arguments and each.parameters[: len(arguments)] == tuple(arguments)
    ]
    return [each.meaning for each in exact or fitting]
