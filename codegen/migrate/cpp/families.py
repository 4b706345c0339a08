"""The program's own functions that take a TensorOptions, grouped by name.

A call cannot always be traced to one class or overload, so all of a name change together.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from ...schema.options import OPTION_NAMES
from ..edits import Span
from .calls import Call, is_member, parts_of
from .declarations import PARAMETERS, Function, Variable, declarations, declared_at
from .kinds import OPTIONS, TENSOR, Kind, Type, aliases, parameter_type, receiver_type
from .namespaces import expand, is_torch
from .overloads import Overload, argument_type, viable
from .program import Program, is_macro, words_behind
from .unit import WORD, Unit, ancestors, field, span_of

# The indexes of the parameters that are options.
Places = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    # Every declaration and definition of that name: those that take options, and the others.
    members: tuple[Function, ...]
    bystanders: tuple[Function, ...]

    @cached_property
    def overloads(self) -> list[Overload[Places]]:
        """Only one of a function's declarations has its defaults."""
        by_types: dict[tuple[object, ...], Overload[Places]] = {}
        for function in (*self.members, *self.bystanders):
            new = _overload(function)
            old = by_types.setdefault((new.parameters, new.is_variadic), new)
            by_types[new.parameters, new.is_variadic] = min(
                old, new, key=lambda each: each.required
            )
        return list(by_types.values())

    def meanings(self, unit: Unit, call: Call) -> set[Places]:
        """For each function that the call may mean, the options that it passes to this family."""
        types = [argument_type(unit, each) for each in call.arguments]
        qualifier = expand(unit, call.qualifier)
        named = [
            each
            for each in self.members
            if each.scope[len(each.scope) - len(qualifier) :] == qualifier
        ]
        is_foreign = receiver_type(unit, call) == TENSOR or (
            qualifier and not named and (is_torch(unit, qualifier) or qualifier[0] == "std")
        )
        if is_foreign:
            return {()}
        if any(each.type == "parameter_pack_expansion" for each in call.arguments):
            return {(), *(each.meaning for each in self.overloads)}
        meanings = {
            tuple(index for index in places if index < len(types))
            for places in viable(self.overloads, types)
        }
        is_blind = call.receiver and any(
            types[index] is None for places in meanings for index in places
        )
        is_stray = (
            qualifier
            and not named
            and not any(each.scope[-1:] == qualifier[-1:] for each in self.bystanders)
        )
        if is_blind or is_stray or not meanings:
            meanings.add(())
        if not any(meanings) and OPTIONS in types and not viable(self.overloads, types):
            meanings.add((types.index(OPTIONS),))
        return meanings

    def new_names(self, function: Function, place: int) -> tuple[str, ...]:
        """The same in all its declarations, and used for nothing else in any of them."""
        places = places_of(function)
        order = places.index(place)
        twins = [each for each in self.members if places_of(each) == places]
        taken = frozenset().union(*map(self._words.__getitem__, twins))
        named = (
            parameter_name(each.unit, each.parameters[place])
            for each in sorted(twins, key=lambda each: not each.body)
        )
        stem = next(filter(None, named), f"options{order + 1}")
        patterns = ["{}", "{}_opt"] * (len(places) == 1) + [
            stem + "_{}" + "_" * count for count in range(len(taken) + 1)
        ][:50]
        spellings = (tuple(each.format(name) for name in OPTION_NAMES) for each in patterns)
        return next(each for each in spellings if taken.isdisjoint(each))

    @cached_property
    def _words(self) -> dict[Function, frozenset[str]]:
        return {each: _bare_words(each.unit, span_of(each.declaration)) for each in self.members}


def _bare_words(unit: Unit, span: Span) -> frozenset[str]:
    """Those that a parameter of the same name would hide."""
    words = {
        match[0]
        for match in WORD.finditer(unit.code, *span)
        if not is_member(unit, match.start())
        and unit.code[match.start() - 2 : match.start()] != "::"
    }
    return frozenset(words.union(*(words_behind(unit, each) for each in words if is_macro(each))))


def is_options(unit: Unit, parameter: Node) -> bool:
    type_ = parameter_type(unit, parameter)
    return bool(type_ and type_.kind == Kind.OPTIONS)


def places_of(function: Function) -> Places:
    return tuple(
        index for index, each in enumerate(function.parameters) if is_options(function.unit, each)
    )


def _overload(function: Function) -> Overload[Places]:
    parameters = [each for each in function.parameters if "..." not in function.unit.text(each)]
    types = tuple(parameter_type(function.unit, each) for each in parameters)
    required = sum(each.type != "optional_parameter_declaration" for each in parameters)
    is_variadic = "..." in function.unit.text(field(function.declarator, "parameters"))
    return Overload(places_of(function), types, required, is_variadic)


def split_overload(overload: Overload[Places]) -> Overload[Places]:
    """As it is afterwards."""
    four = [Type(kind, True) for kind in (Kind.DTYPE, Kind.LAYOUT, Kind.DEVICE, Kind.NUMBER)]
    groups = [
        four if index in overload.meaning else [each]
        for index, each in enumerate(overload.parameters)
    ]
    return overload._replace(
        parameters=tuple(each for group in groups for each in group),
        required=sum(map(len, groups[: overload.required])),
    )


def parameter_name(unit: Unit, parameter: Node) -> str:
    declarator = parameter.child_by_field_name("declarator")
    words = WORD.findall(unit.text(declarator)) if declarator else []
    return str(words[0]) if words else ""


def variable_of(function: Function, place: int) -> Variable | None:
    """The parameter as its function's body knows it."""
    unit, parameter = function.unit, function.parameters[place]
    offsets = unit.uses(parameter_name(unit, parameter), span_of(parameter))
    found = (declared_at(unit, each) for each in offsets)
    return (
        next((each for each in found if isinstance(each, Variable)), None)
        if function.body
        else None
    )


def type_names(program: Program) -> set[str]:
    """`TensorOptions`, and its aliases."""
    names = {"TensorOptions"}
    for unit in program.mentioning("TensorOptions"):
        if re.search(r"TensorOptions[\s&]*(?:\w+\s*)?;", unit.source.text):
            names.update(
                name
                for name, texts in aliases(unit).items()
                if any("TensorOptions" in each for each in texts)
            )
    return names


def option_parameters(program: Program) -> Iterator[tuple[Unit, Node]]:
    """Each declarator that lists a parameter of options, a lambda's too."""
    for name in sorted(type_names(program)):
        # Not `TensorOptions()`, nor a local with an initializer in brackets.
        mention = re.compile(rf"{name}\b(?!\s*(?:[({{:]|\w+\s*[({{;]))")
        for unit in program.mentioning(name):
            if not mention.search(unit.source.text):
                continue
            for match in mention.finditer(unit.code):
                above = ancestors(unit.node_at(match.start()))
                parameter = next(
                    (each for each in above if each.type in (*PARAMETERS, "compound_statement")),
                    None,
                )
                declarator = (
                    parameter
                    and parameter.type in PARAMETERS
                    and parameter.parent
                    and parameter.parent.parent
                )
                if parameter and declarator and is_options(unit, parameter):
                    yield unit, declarator


def function_of(unit: Unit, declarator: Node) -> Function | None:
    """None for a lambda, an operator or the type of a function pointer."""
    named = declarator.child_by_field_name("declarator")
    name = parts_of(unit.text(named))[-1] if named else ""
    found = (declared_at(unit, each) for each in unit.uses(name, span_of(named or declarator)))
    return next(
        (each for each in found if isinstance(each, Function) and each.declarator == declarator),
        None,
    )


def family_named(program: Program, name: str) -> Family:
    found = (each for unit in program.mentioning(name) for each in declarations(unit, name))
    functions = [each for each in found if isinstance(each, Function)]
    members = tuple(each for each in functions if places_of(each))
    return Family(name, members, tuple(each for each in functions if each not in members))
