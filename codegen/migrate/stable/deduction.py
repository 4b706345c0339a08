"""Each type that an expression may have, through containers, `auto`, templates and macros.

`type_of` gives up on these, which leaves a split call as it is. A stable tensor that goes unseen
would not compile.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from tree_sitter import Node

from ..cpp.callees import callees
from ..cpp.calls import NAMES, Call, arguments_at, as_call, bare
from ..cpp.declarations import (
    FUNCTIONS,
    PARAMETERS,
    Function,
    Variable,
    declared_at,
    non_locals,
    variables_of,
)
from ..cpp.inference import type_of
from ..cpp.kinds import TENSOR, UNWRAPPERS, Type
from ..cpp.program import visible
from ..cpp.type_names import alias_targets, named_type, plain, template_parameters
from ..cpp.unit import Unit, ancestors, field, remembered, span_of
from ..edits import Span
from ..sites import Manual
from .vocabulary import GIVE_TENSORS


@dataclass(frozen=True)
class Sequence:
    """A list, an optional or an iterator."""

    element: Types


@dataclass(frozen=True)
class Tuple:
    parts: tuple[Types, ...]


@dataclass(frozen=True)
class Map:
    key: Types
    value: Types


# A string is the name of a type that is not torch's. None is a type that cannot be told.
type Types = frozenset[Type | Sequence | Tuple | Map | str | None]

_UNKNOWN: Types = frozenset([None])
_TEMPLATE = re.compile(r"[\w\s:]*?(\w+)\s*<(.*)>", re.DOTALL)
_SEQUENCES = re.compile(r"vector|array|deque|list|\w*set|optional|\w*ArrayRef|SmallVector|span")
_ITERATORS = re.compile(r"c?r?(?:begin|end)|find")
_DEDUCED = re.compile(r"\bauto\b")
_DECLTYPE = re.compile(r"\bdecltype\s*\((.*)\)", re.DOTALL)


def _one(type_: Type | Sequence | Tuple | Map | str | None) -> Types:
    return frozenset([type_])


def _any_of(types: Iterable[Types]) -> Types:
    return frozenset().union(*types)


@remembered(frozenset())
def types_of(unit: Unit, node: Node) -> Types:
    found = _deduced(unit, bare(node))
    if found - _UNKNOWN:
        return found
    return _one(type_of(unit, node))


def receiver_types(unit: Unit, receiver: Node, access: str) -> Types:
    types = types_of(unit, receiver)
    return _elements(types) if access == "->" else types


def _deduced(unit: Unit, node: Node) -> Types:
    if node.type in NAMES:
        macro, name = unit.macro_at(node.start_byte), unit.text(node)
        if macro and macro.parameters and name in macro.parameters:
            return _passed(unit, macro.name, macro.parameters.index(name), name == "__VA_ARGS__")
        return _any_of(_of_variable(each.unit, each) for each in variables_of(unit, node))
    if call := as_call(unit, node):
        return _of_call(unit, call)
    match node.type:
        case "field_expression":
            name, access = unit.text(field(node, "field")), field(node, "operator").type
            if name in ("first", "second"):
                owners = receiver_types(unit, field(node, "argument"), access)
                return _part(owners, name == "second")
            return _any_of(_of_variable(each.unit, each) for each in non_locals(unit, name))
        case "subscript_expression":
            return _elements(types_of(unit, field(node, "argument")), by_key=True)
        case "pointer_expression" if field(node, "operator").type == "*":
            return _elements(types_of(unit, field(node, "argument")))
        case "conditional_expression":
            sides = (field(node, each) for each in ("consequence", "alternative"))
            return _any_of(types_of(unit, each) for each in sides)
        case "initializer_list":
            return _one(Sequence(_any_of(types_of(unit, each) for each in node.named_children)))
    return _UNKNOWN


def _elements(types: Types, by_key: bool = False) -> Types:
    def element(type_: object) -> Types:
        match type_:
            case Sequence(held):
                return held
            case Map(key, value):
                return value if by_key else _one(Tuple((key, value)))
            case Type(kind, is_wrapped) if is_wrapped or type_ == TENSOR:
                return _one(Type(kind))
        return _UNKNOWN

    return _any_of(map(element, types))


def _part(types: Types, index: int) -> Types:
    return _any_of(
        each.parts[index]
        if isinstance(each, Tuple) and index < len(each.parts)
        else _elements(_one(each))
        for each in types
    )


def _of_call(unit: Unit, call: Call) -> Types:
    if call.receiver:
        owners = receiver_types(unit, call.receiver, call.access)
        lists = frozenset(
            each
            for each in owners
            if isinstance(each, Sequence | Map) or (isinstance(each, Type) and each.wrapped)
        )
        if lists and call.name in ("slice", "vec"):
            return lists
        if lists and call.name in UNWRAPPERS:
            return _elements(lists, by_key=True)
        if lists and _ITERATORS.fullmatch(call.name):
            return _one(Sequence(_elements(lists)))
        if call.name in GIVE_TENSORS and TENSOR in owners:
            return _one(TENSOR)
    elif call.qualifier == ("std",) and call.arguments:
        index = call.template_arguments[1:-1].strip()
        if call.name == "get" and index.isdigit():
            return _part(types_of(unit, call.arguments[0]), int(index))
        if call.name in ("make_tuple", "make_pair", "tie", "tuple", "pair"):
            return _one(Tuple(tuple(types_of(unit, each) for each in call.arguments)))
        if call.name in ("move", "forward"):
            return types_of(unit, call.arguments[0])
    lambdas = (
        (each.unit, value)
        for each in variables_of(unit, call.callee)
        for value in each.initializer
        if value.type == "lambda_expression"
    )
    results = _any_of(_returned(home, each) for home, each in lambdas)
    # The same name may be a member of torch's, which `type_of` weighs.
    declared = [] if type_of(unit, call.node) else callees(unit, call)
    return results | _any_of(map(_result, declared))


def _result(function: Function) -> Types:
    if _DEDUCED.search(function.returns):
        return _returned(function.unit, function.declaration)
    return _spelled(function.unit, function.returns)


@remembered()
def _returned(unit: Unit, function: Node) -> Types:
    statements = (unit.node_at(each).parent for each in unit.uses("return", span_of(function)))
    return _any_of(
        types_of(unit, value)
        for each in statements
        if each and _function_around(each) == span_of(function)
        for value in each.named_children
    )


def _function_around(node: Node) -> Span | None:
    return next((span_of(each) for each in ancestors(node) if each.type in FUNCTIONS), None)


@remembered(frozenset())
def _of_variable(unit: Unit, variable: Variable) -> Types:
    specifiers, declaration = variable.specifiers, variable.declaration
    if not variable.shape.isdisjoint(("pointer_declarator", "array_declarator")):
        return _UNKNOWN
    if (named := _DECLTYPE.search(unit.code, *variable.span)) and "decltype" in specifiers:
        with suppress(Manual):
            return _in_spans(unit, arguments_at(unit, named.start() + len("decltype"))[0])
    is_deduced = not specifiers or _DEDUCED.search(specifiers)
    if declaration.type in PARAMETERS:
        is_generic = is_deduced or plain(specifiers) in template_parameters(unit)
        return _of_parameter(unit, variable) if is_generic else _spelled(unit, specifiers)
    if not is_deduced:
        return _spelled(unit, specifiers)
    if len(variable.initializer) != 1:
        return _UNKNOWN
    (value,) = variable.initializer
    types = types_of(unit, value)
    if declaration.type == "for_range_loop" or value.type == "initializer_list":
        types = _elements(types)
    names = variable.token.parent
    if names and names.type == "structured_binding_declarator":
        return _part(types, names.named_children.index(variable.token))
    return types


def _of_parameter(unit: Unit, variable: Variable) -> Types:
    listed = variable.declaration.parent
    owner = listed and listed.parent
    if not listed or not owner:
        return _UNKNOWN
    # A lambda goes by the name of its variable.
    if owner.parent and owner.parent.type == "lambda_expression":
        owner = owner.parent.parent or owner
    named = owner.child_by_field_name("declarator")
    words = re.findall(r"\w+", unit.text(named)) if named else []
    index = listed.named_children.index(variable.declaration)
    is_pack = variable.declaration.type == "variadic_parameter_declaration"
    return _passed(unit, words[-1], index, is_pack) if words else _UNKNOWN


@remembered(frozenset())
def _passed(unit: Unit, name: str, index: int, with_rest: bool) -> Types:
    """What the calls of a function or macro of this unit give it at that place."""
    return _any_of(
        _in_spans(caller, arguments[index : None if with_rest else index + 1])
        for caller in unit.program.mentioning(name)
        if unit in visible(caller)
        for arguments in _calls_of(caller, name)
    )


def _calls_of(unit: Unit, name: str) -> Iterator[list[Span]]:
    for offset in unit.uses(name):
        is_code = not unit.is_directive(offset) or unit.macro_at(offset)
        if is_code and not declared_at(unit, offset):
            with suppress(Manual):
                yield arguments_at(unit, offset + len(name))[0]


def _in_spans(unit: Unit, spans: list[Span]) -> Types:
    return _any_of(types_in(unit, each) for each in spans)


def types_in(unit: Unit, argument: Span) -> Types:
    """For an argument of a macro, which the file's own tree may have misread."""
    text = unit.code[slice(*argument)].rstrip().removesuffix("...")
    start = argument.start + len(text) - len(text.lstrip("# "))
    is_quoted = text.startswith("#") and not text.startswith("##")
    node = None if is_quoted else unit.expression(Span(start, argument.start + len(text)))
    return types_of(unit, node) if node else _UNKNOWN


@remembered(_UNKNOWN)
def _spelled(unit: Unit, specifiers: str) -> Types:
    text = plain(specifiers)
    if template := _TEMPLATE.fullmatch(text):
        held = [_spelled(unit, each) for each in _split(template[2])]
        if template[1] in ("tuple", "pair"):
            return _one(Tuple(tuple(held)))
        if template[1].endswith("map") and len(held) > 1:
            return _one(Map(*held[:2]))
        if _SEQUENCES.fullmatch(template[1]):
            return _one(Sequence(held[0]))
    elif targets := [each for each in alias_targets(unit, text) if each]:
        return _any_of(_spelled(unit, each) for each in targets)
    is_open = text in template_parameters(unit) or re.search(r"\btypename\b|\*", specifiers)
    return _one(named_type(unit, text) or (None if is_open else text))


def _split(arguments: str) -> list[str]:
    """At the commas that no brackets hold."""
    found, depth = [""], 0
    for letter in arguments:
        depth += (letter in "<(") - (letter in ">)")
        if letter == "," and not depth:
            found.append("")
        else:
            found[-1] += letter
    return found
