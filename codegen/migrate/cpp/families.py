"""The program's own functions that take a TensorOptions, grouped by name.

A call cannot always be traced to one class or overload, so all of a name change together.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

from tree_sitter import Node

from ...schema.options import OPTION_NAMES
from .callees import is_of_library, own_members
from .calls import Call, is_member, parts_of
from .declarations import PARAMETERS, Function, Variable, declarations, declared_at
from .inference import receiver_type
from .kinds import DEVICE, DTYPE, LAYOUT, NUMBER, OPTIONS, Kind, wrapped
from .mutations import hidden_words
from .namespaces import expand, is_library
from .overloads import Overload, argument_type, viable
from .program import Program, visible
from .type_names import aliases, parameter_type
from .unit import WORD, Unit, ancestors, field, remembered, span_of

# The indexes of the parameters that are options.
type Places = tuple[int, ...]


class Group(NamedTuple):
    """The functions of one scope, among which C++ chooses by their parameters."""

    functions: list[Function]
    overloads: list[Overload[Places]]


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    # Every declaration and definition of that name: those that take options, and the others.
    members: tuple[Function, ...]
    bystanders: tuple[Function, ...]

    @cached_property
    def groups(self) -> list[Group]:
        by_place = defaultdict(list)
        for function in (*self.members, *self.bystanders):
            by_place[function.scope, function.unit if function.is_internal else None].append(
                function
            )
        return [Group(each, _distinct(each)) for each in by_place.values()]

    def meanings(self, unit: Unit, call: Call) -> set[Places]:
        """For each function that the call may mean, the options that it passes to this family."""
        groups, is_certain = self._reached(unit, call)
        if not any(form.meaning for group in groups for form in group.overloads):
            return {()}
        if any(each.type == "parameter_pack_expansion" for each in call.arguments):
            return {(), *(form.meaning for group in groups for form in group.overloads)}
        types = [argument_type(unit, each) for each in call.arguments]
        fitting = [each for group in groups for each in viable(group.overloads, types)]
        if not fitting:
            return {(), (types.index(OPTIONS),)} if OPTIONS in types else {()}
        meanings = {tuple(index for index in each if index < len(types)) for each in fitting}
        # A library's class may have a member of this name, but hardly one that takes options.
        is_plain = call.receiver and all(types[at] == OPTIONS for each in meanings for at in each)
        return meanings if is_certain or is_plain else meanings | {()}

    def _reached(self, unit: Unit, call: Call) -> tuple[list[Group], bool]:
        """Those that the call can name, and whether it is sure to name one of them."""
        groups = [each for each in self.groups if _is_in_reach(unit, each.functions[0])]
        if call.receiver:
            if receiver_type(unit, call) or is_of_library(unit, call.receiver):
                return [], True
            groups = [each for each in groups if any(one.may_be_member for one in each.functions)]
            own = [each for each in groups if own_members(unit, call, each.functions)]
            return own or groups, bool(own)
        qualifier = expand(unit, call.qualifier)
        named = [each for each in groups if _ends_alike(each.functions[0].scope, qualifier)]
        if not qualifier or named or is_library(unit, qualifier):
            return named if qualifier else groups, True
        # That of a derived class, perhaps.
        return groups, False

    @cached_property
    def new_names(self) -> dict[tuple[Places, int], tuple[str, ...]]:
        """For the options at each place: the same in all declarations, and hiding nothing."""
        twins = defaultdict(list)
        for function in sorted(self.members, key=lambda each: not each.body):
            twins[places_of(function)].append(function)
        names = {}
        for places, functions in twins.items():
            taken = set().union(*map(_bare_words, functions))
            for order, place in enumerate(places, 1):
                given = (parameter_name(each.unit, each.parameters[place]) for each in functions)
                stem = next(filter(None, given), f"options{order}")
                plain = ["{}", "{}_opt"] if len(places) == 1 else []
                patterns = chain(plain, (stem + "_{}" + "_" * each for each in count()))
                spellings = (tuple(map(each.format, OPTION_NAMES)) for each in patterns)
                names[places, place] = next(filter(taken.isdisjoint, spellings))
                taken.update(names[places, place])
        return names


def _distinct(functions: list[Function]) -> list[Overload[Places]]:
    """Only one of a function's declarations has its defaults."""
    distinct: dict[object, Overload[Places]] = {}
    for form in sorted(map(_overload, functions), key=lambda each: each.required):
        distinct.setdefault((form.parameters, form.is_variadic), form)
    return list(distinct.values())


def _is_in_reach(unit: Unit, function: Function) -> bool:
    """A header may be included after whatever it calls."""
    is_source = unit.source.path.suffix in (".cpp", ".cc", ".cxx", ".cu")
    is_elsewhere = function.is_internal and function.unit not in visible(unit)
    return not (
        is_source and is_elsewhere and function.unit.source.path.suffix == unit.source.path.suffix
    )


def _ends_alike(scope: tuple[str, ...], qualifier: tuple[str, ...]) -> bool:
    """A definition after `using namespace` has only the end of its scope."""
    length = min(len(scope), len(qualifier))
    return length > 0 and scope[-length:] == qualifier[-length:]


def _bare_words(function: Function) -> set[str]:
    """Those that a parameter of the same name would hide."""
    unit, span = function.unit, span_of(function.declaration)
    words = WORD.finditer(unit.code, *span)
    bare = {each[0] for each in words if not is_member(unit, each.start(), or_qualified=True)}
    return bare | hidden_words(unit, span)


def _is_options(unit: Unit, parameter: Node) -> bool:
    type_ = parameter_type(unit, parameter)
    return bool(type_ and type_.kind == Kind.OPTIONS)


def places_of(function: Function) -> Places:
    return _places(function.unit, function)


@remembered()
def _places(unit: Unit, function: Function) -> Places:
    return tuple(index for index, each in enumerate(function.parameters) if _is_options(unit, each))


def _overload(function: Function) -> Overload[Places]:
    unit = function.unit
    parameters = [each for each in function.parameters if "..." not in unit.text(each)]
    types = tuple(parameter_type(unit, each) for each in parameters)
    required = sum(each.type != "optional_parameter_declaration" for each in parameters)
    is_variadic = "..." in unit.text(field(function.declarator, "parameters"))
    return Overload(places_of(function), types, required, is_variadic)


def split_overload(overload: Overload[Places]) -> Overload[Places]:
    """As it is afterwards."""
    four = list(map(wrapped, (DTYPE, LAYOUT, DEVICE, NUMBER)))
    numbered = enumerate(overload.parameters)
    groups = [four if index in overload.meaning else [each] for index, each in numbered]
    return overload._replace(
        parameters=tuple(chain(*groups)), required=sum(map(len, groups[: overload.required]))
    )


def parameter_name(unit: Unit, parameter: Node) -> str:
    declarator = parameter.child_by_field_name("declarator")
    name = WORD.search(unit.text(declarator)) if declarator else None
    return name[0] if name else ""


def variable_of(function: Function, place: int) -> Variable | None:
    """The parameter as its function's body knows it."""
    unit, parameter = function.unit, function.parameters[place]
    offsets = (
        unit.uses(parameter_name(unit, parameter), span_of(parameter)) if function.body else []
    )
    found = (declared_at(unit, each) for each in offsets)
    return next((each for each in found if isinstance(each, Variable)), None)


def _type_names(program: Program) -> list[str]:
    """`TensorOptions`, and its aliases."""
    names = ["TensorOptions"]
    for name in names:
        may_alias = re.compile(rf"{name}[\s&>]*(?:\w+\s*)?;")
        for unit in program.mentioning(name):
            if may_alias.search(unit.source.text):
                found = (alias for alias, text in aliases(unit) if name in WORD.findall(text))
                names += [each for each in dict.fromkeys(found) if each not in names]
    return names


def option_declarators(program: Program) -> Iterator[tuple[Unit, Node]]:
    """Each declarator that lists a parameter of options, a lambda's too."""
    for name in _type_names(program):
        # Not `TensorOptions()`, nor a local that is constructed.
        mention = re.compile(rf"{name}\b(?!\s*(?:[({{:]|\w+\s*[({{;]))")
        for unit in program.mentioning(name):
            for match in mention.finditer(unit.code) if mention.search(unit.source.text) else ():
                above = ancestors(unit.node_at(match.start()))
                nodes = (each for each in above if each.type in (*PARAMETERS, "compound_statement"))
                node = next(nodes, None)
                if node and node.type in PARAMETERS and node.parent and node.parent.parent:
                    yield from [(unit, node.parent.parent)] * _is_options(unit, node)


def function_of(unit: Unit, declarator: Node) -> Function | None:
    """None for a lambda, an operator or the type of a function pointer."""
    named = declarator.child_by_field_name("declarator")
    offsets = unit.uses(parts_of(unit.text(named))[-1], span_of(named)) if named else []
    found = (each for offset in offsets if isinstance(each := declared_at(unit, offset), Function))
    return next((each for each in found if each.declarator == declarator), None)


def family_named(program: Program, name: str) -> Family:
    found = (each for unit in program.mentioning(name) for each in declarations(unit, name))
    functions = [each for each in found if isinstance(each, Function)]
    members = tuple(each for each in functions if places_of(each))
    return Family(name, members, tuple(each for each in functions if not places_of(each)))
