"""Where a local variable may be changed."""

import re
from typing import NamedTuple

from tree_sitter import Node

from ..edits import Span
from .calls import Call, as_call, is_member
from .declarations import (
    FUNCTIONS,
    Variable,
    declared_at,
    function_around,
    functions_named,
    specifiers_of,
    variables_of,
)
from .kinds import (
    CASTS,
    OPTIONS,
    TENSOR,
    UNWRAPPERS,
    is_torch_call,
    named_type,
    receiver_type,
    type_of,
)
from .kinds import FUNCTIONS as TORCH_GETTERS
from .namespaces import is_torch
from .program import is_macro, macros_named, words_behind
from .purity import OBSERVERS, STD_OBSERVERS, is_conversion, only_reads
from .unit import WORD, Unit, ancestors, covers, field, remembered

# The members of a tensor that can give it another dtype, layout or device.
_REBINDERS = re.compile(r"set_data|reset|swap|operator.*|unsafe.*")
_CHECK = re.compile(r"CHECK|ASSERT|GUARD|ERROR|WARN")
ACTION = re.compile(r"[\w>\])]\s*(\()|(?<![=!<>])(=)(?!=)|(\+\+|--|>>=?|<<=)")


class Changes(NamedTuple):
    # The expressions that may change a variable, in order.
    places: list[Node]
    # Whether it may also change elsewhere, through a reference, a pointer or a lambda.
    escapes: bool


def occurrences(variable: Variable) -> list[int]:
    """Where a local's name stands after its declaration, other than as a member's."""
    unit, scope = variable.unit, variable.scope or Span(0, 0)
    offsets = unit.uses(variable.name, Span(variable.token.end_byte, scope.end))
    return [
        each for each in offsets if not is_member(unit, each) and unit.code[each - 2 : each] != "::"
    ]


def changes(variable: Variable) -> Changes:
    return _changes(variable.unit, variable)


@remembered(Changes([], True))
def _changes(unit: Unit, variable: Variable) -> Changes:
    if variable.is_const:
        return Changes([], False)
    places = []
    escapes = bool(unit.macro_at(variable.token.start_byte)) or is_hidden_in_macro(variable)
    for offset in occurrences(variable):
        token = unit.node_at(offset)
        if place := change_by(unit, token):
            places.append(place)
            is_direct = place.type in (
                "assignment_expression",
                "update_expression",
                "call_expression",
            )
            escapes |= not is_direct or bool(deferring_lambdas(unit, token, variable))
    return Changes(sorted(places, key=lambda place: place.start_byte), escapes)


def is_hidden_in_macro(variable: Variable) -> bool:
    """Whether a macro that its function uses has its name."""
    unit = variable.unit
    return variable.name in _hidden_words(unit, function_around(unit, variable.token.start_byte))


@remembered()
def _hidden_words(unit: Unit, function: Span) -> frozenset[str]:
    own = {macro.name for macro in unit.macros}
    words = set(WORD.findall(unit.code, *function))
    return frozenset().union(
        *(words_behind(unit, each) for each in words if is_macro(each) or each in own)
    )


def change_by(unit: Unit, token: Node) -> Node | None:
    """The node through which this mention of a variable may change it."""
    node, parent = _whole_access(unit, token)
    if not parent or token.type != "identifier":
        return token
    match parent.type:
        case "assignment_expression":
            return parent if node == field(parent, "left") else None
        case "update_expression" | "pointer_expression" | "ERROR":
            return parent
        case "binary_expression":
            return (
                parent
                if field(parent, "operator").type == ">>"
                and type_of(unit, field(parent, "left")) is None
                and node == field(parent, "right")
                else None
            )
        case "call_expression":
            call = as_call(unit, parent)
            return parent if call and call.receiver and not _keeps_receiver(unit, call) else None
        case "argument_list" | "initializer_list" if (
            parent.parent and parent.parent.type == "init_declarator"
        ):
            return _bound_by(unit, parent.parent, parent.parent.parent)
        case "argument_list":
            call = parent.parent and as_call(unit, parent.parent)
            if call and _keeps_argument(unit, call, call.arguments.index(node)):
                return None
            keeps_reference = (
                not call
                or call.name in ("ref", "tie")
                or call.name[:1].isupper()
                and not is_macro(call.name)
            )
            return parent if keeps_reference else parent.parent
        case "init_declarator" if node == field(parent, "value"):
            return _bound_by(unit, parent, parent.parent)
        case "for_range_loop" | "lambda_capture_initializer" if node == field(parent, "right"):
            return _bound_by(unit, parent, parent)
    # A declaration of the same name may be an assignment that follows a macro.
    redeclared = declared_at(unit, token.start_byte)
    is_misread = (
        isinstance(redeclared, Variable)
        and _CHECK.search(redeclared.specifiers)
        or (
            isinstance(redeclared, Variable)
            and is_macro(redeclared.specifiers.split("(")[0].strip())
        )
    )
    return token if is_misread else None


def _whole_access(unit: Unit, node: Node) -> tuple[Node, Node | None]:
    """Climbs from a variable to the largest expression that is still a part of it."""
    while parent := node.parent:
        call = as_call(unit, parent) if parent.type == "call_expression" else None
        if parent.type == "argument_list" and parent.parent:
            outer = as_call(unit, parent.parent)
            if outer and outer.name in ("get", *CASTS) and not outer.receiver:
                node = parent.parent
                continue
        is_part = (
            parent.type in ("parenthesized_expression", "field_expression")
            or (parent.type == "subscript_expression" and node == field(parent, "argument"))
            or (parent.type == "conditional_expression" and node != field(parent, "condition"))
            or (parent.type == "pointer_expression" and field(parent, "operator").type == "*")
            or (call and call.receiver and call.name in UNWRAPPERS)
        )
        if not is_part:
            break
        node = parent
    return node, node.parent


def _bound_by(unit: Unit, binder: Node, declaration: Node | None) -> Node | None:
    """The node, if it declares a reference through which its value can be changed."""
    value = binder.child_by_field_name("value") or field(binder, "right")
    head = unit.code[binder.start_byte : value.start_byte]
    specifiers = specifiers_of(unit, declaration) if declaration else ""
    is_constructed = value.type in ("argument_list", "initializer_list") and not (
        re.search(r"\bauto\b|Guard", specifiers) or named_type(unit, specifiers)
    )
    return (
        binder
        if is_constructed or ("&" in head and "const" not in specifiers.split("<")[0])
        else None
    )


def _keeps_receiver(unit: Unit, call: Call) -> bool:
    owner = receiver_type(unit, call)
    if owner == OPTIONS:
        return not call.template_arguments
    if owner is None and functions_named(unit, call.name):
        return only_reads(unit, call)
    is_tensor = owner == TENSOR or (not owner and call.name.startswith(("data_ptr", "is_")))
    return not _REBINDERS.fullmatch(call.name) if is_tensor else call.name in OBSERVERS


def _keeps_argument(unit: Unit, call: Call, index: int) -> bool:
    if is_harmless(unit, call):
        return True
    if call.receiver and (owner := receiver_type(unit, call)) and owner.wrapped:
        return call.name != "swap"
    functions = (
        []
        if not call.receiver and variables_of(unit, call.callee)
        else functions_named(unit, call.name)
    )
    is_unseen = not functions and not is_macro(call.name) and call.qualifier[:1] != ("std",)
    if is_unseen and type_of(unit, call.arguments[index]) == OPTIONS:
        # No library takes options in order to change them, but a lambda might.
        return bool(call.receiver or not variables_of(unit, call.callee))
    texts = [
        each.unit.text(parameter)
        for each in functions
        for parameter in each.parameters[index : index + 1]
    ]
    return bool(texts) and all("&" not in text or "const" in text.split("<")[0] for text in texts)


def is_harmless(unit: Unit, call: Call) -> bool:
    """Whether a call to a library is known to leave every variable as it is."""
    if call.receiver:
        owner = receiver_type(unit, call)
        if owner is None:
            return call.name in OBSERVERS and not functions_named(unit, call.name)
        return _keeps_receiver(unit, call)
    if call.qualifier[:1] == ("std",):
        return call.name in STD_OBSERVERS or is_conversion(unit, call)
    if is_macro(call.name):
        bodies = (home.code[slice(*each.body)] for home, each in macros_named(unit, call.name))
        is_plain = not any(match[2] for body in bodies for match in ACTION.finditer(body))
        return is_plain and bool(_CHECK.search(call.name) or "DISPATCH" in call.name)
    is_builder = call.name in TORCH_GETTERS and is_torch_call(unit, call)
    return (
        is_builder
        or is_conversion(unit, call)
        or (is_torch(unit, call.qualifier) and not call.name.startswith("set_default"))
    )


def deferring_lambdas(unit: Unit, use: Node, variable: Variable) -> list[Node]:
    """The lambdas between a variable and its use, but for `[&]` ones that a dispatch macro calls."""
    lambdas = []
    for node in ancestors(unit.node_at(use.start_byte)):
        if covers(node, variable.token):
            break
        if node.type in FUNCTIONS:
            holder = next(
                each for each in ancestors(node) if each.type != "parenthesized_expression"
            )
            call = holder.parent and as_call(unit, holder.parent)
            if not (call and "DISPATCH" in call.name and captures(unit, node) == "&"):
                lambdas.append(node)
    return lambdas


def captures(unit: Unit, function: Node) -> str:
    """What stands in a lambda's square brackets."""
    node = function.child_by_field_name("captures")
    return "".join(unit.text(node)[1:-1].split()) if node else ""
