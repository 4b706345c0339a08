"""Where a local variable may be changed."""

import re
from typing import NamedTuple

from tree_sitter import Node

from ..edits import Span
from .callees import callees, is_torch_call
from .calls import Call, as_call, is_member
from .declarations import (
    FUNCTIONS,
    Variable,
    declared_at,
    function_around,
    specifiers_of,
    variables_of,
)
from .inference import receiver_type, type_of
from .kinds import CASTS, OPTIONS, READERS, TENSOR, UNWRAPPERS
from .namespaces import is_torch
from .program import is_macro, macros_named, words_behind
from .purity import OBSERVERS, STD_OBSERVERS, is_conversion, only_reads
from .type_names import named_type
from .unit import WORD, Unit, ancestors, covers, field, remembered

# The members of a tensor that can give it another dtype, layout or device.
_REBINDERS = re.compile(r"set_data|reset|swap|operator.*|unsafe.*")
_CHECKING_MACRO = re.compile(r"CHECK|ASSERT|GUARD|ERROR|WARN|DISPATCH")
_ASSIGNMENT = re.compile(r"[^=!<>]=(?!=)")
# The changes that are over when the expression is.
_PASSING = ("assignment_expression", "update_expression", "call_expression")


class Changes(NamedTuple):
    # The expressions that may change a variable, in order.
    places: list[Node]
    # Whether it may also change elsewhere, through a reference, a pointer or a lambda.
    escapes: bool

    def __bool__(self) -> bool:
        return bool(self.places) or self.escapes


def occurrences(variable: Variable) -> list[int]:
    """Where a local's name stands after its declaration, other than as a member's."""
    unit, scope = variable.unit, variable.scope or Span(0, 0)
    offsets = unit.uses(variable.name, Span(variable.token.end_byte, scope.end))
    return [each for each in offsets if not is_member(unit, each, or_qualified=True)]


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
            escapes |= place.type not in _PASSING or bool(deferring_lambdas(unit, token, variable))
    return Changes(sorted(places, key=lambda place: place.start_byte), escapes)


def is_hidden_in_macro(variable: Variable) -> bool:
    """Whether a macro that its function uses has its name."""
    unit = variable.unit
    return variable.name in hidden_words(unit, function_around(unit, variable.token.start_byte))


@remembered()
def hidden_words(unit: Unit, span: Span) -> frozenset[str]:
    """Those that the macros in a stretch of code bring into it."""
    words = set(WORD.findall(unit.code, *span))
    names = (each for each in words if is_macro(each) or each in unit.macros_by_name)
    return frozenset().union(*(words_behind(unit, each) for each in names))


def change_by(unit: Unit, token: Node) -> Node | None:
    """The node through which this mention of a variable may change it."""
    node, parent = _whole_access(unit, token)
    if not parent or token.type != "identifier":
        return token
    above = parent.parent or parent
    match parent.type:
        case "assignment_expression":
            return parent if node == field(parent, "left") else None
        case "update_expression" | "pointer_expression" | "ERROR":
            return parent
        case "binary_expression":
            left, operator, *_ = parent.children
            is_read_in = operator.type == ">>" and node != left and not type_of(unit, left)
            return parent if is_read_in else None
        case "call_expression":
            call = as_call(unit, parent)
            return parent if call and call.receiver and not _keeps_receiver(unit, call) else None
        case "argument_list" | "initializer_list" if above.type == "init_declarator":
            return _binding(unit, above, above.parent)
        case "argument_list":
            return _change_as_argument(unit, node, above)
        case "init_declarator" if node == field(parent, "value"):
            return _binding(unit, parent, above)
        case "for_range_loop" | "lambda_capture_initializer" if node == field(parent, "right"):
            return _binding(unit, parent, parent)
    # After a macro with no semicolon, an assignment reads as a declaration.
    again = declared_at(unit, token.start_byte)
    is_misread = isinstance(again, Variable) and is_macro(
        again.specifiers.partition("(")[0].strip()
    )
    return token if is_misread else None


def _whole_access(unit: Unit, node: Node) -> tuple[Node, Node | None]:
    """Climbs from a variable to the largest expression that is still a part of it."""
    while parent := node.parent:
        if parent.type == "argument_list" and parent.parent:
            call = as_call(unit, parent := parent.parent)
            is_part = bool(call and not call.receiver and call.name in ("get", *CASTS))
        elif call := as_call(unit, parent):
            is_part = bool(call.receiver and call.name in UNWRAPPERS)
        else:
            is_part = _selects_from(parent, node)
        if not is_part:
            break
        node = parent
    return node, node.parent


def _selects_from(parent: Node, child: Node) -> bool:
    match parent.type:
        case "subscript_expression":
            return child == field(parent, "argument")
        case "conditional_expression":
            return child != field(parent, "condition")
        case "pointer_expression":
            return field(parent, "operator").type == "*"
    return parent.type in ("parenthesized_expression", "field_expression")


def _binding(unit: Unit, binder: Node, declaration: Node | None) -> Node | None:
    """The node, if what it declares may keep a reference through which to change its value."""
    value = binder.child_by_field_name("value") or field(binder, "right")
    specifiers = specifiers_of(unit, declaration) if declaration else ""
    if "&" in unit.code[binder.start_byte : value.start_byte]:
        return None if "const" in specifiers.partition("<")[0] else binder
    is_known = re.search(r"\bauto\b|Guard", specifiers) or named_type(unit, specifiers)
    return binder if value.type in ("argument_list", "initializer_list") and not is_known else None


def _change_as_argument(unit: Unit, argument: Node, caller: Node) -> Node | None:
    call = as_call(unit, caller)
    if call and _keeps_argument(unit, call, call.arguments.index(argument)):
        return None
    is_constructor = not call or (call.name[:1].isupper() and not is_macro(call.name))
    may_hold_on = is_constructor or (call and call.name in ("ref", "tie", "addressof"))
    return argument.parent if may_hold_on else caller


def _keeps_receiver(unit: Unit, call: Call) -> bool:
    owner = receiver_type(unit, call)
    if owner == OPTIONS:
        return not call.template_arguments
    if owner == TENSOR:
        return not _REBINDERS.fullmatch(call.name)
    return only_reads(unit, call) if not owner and callees(unit, call) else call.name in OBSERVERS


def _keeps_argument(unit: Unit, call: Call, index: int) -> bool:
    if is_harmless(unit, call):
        return True
    if (owner := receiver_type(unit, call)) and owner.wrapped:
        return call.name != "swap"
    if functions := callees(unit, call):
        last = (
            each.unit.text(each.parameters[: index + 1][-1])
            for each in functions
            if each.parameters
        )
        return all("&" not in text or "const" in text.partition("<")[0] for text in last)
    # No library takes options in order to change them, but a lambda or a macro might.
    is_own = is_macro(call.name) or (not call.receiver and variables_of(unit, call.callee))
    is_library = not is_own and call.qualifier[:1] != ("std",)
    return is_library and type_of(unit, call.arguments[index]) == OPTIONS


def is_harmless(unit: Unit, call: Call) -> bool:
    """Whether a call to a library is known to leave every variable as it is."""
    if call.receiver:
        if receiver_type(unit, call):
            return _keeps_receiver(unit, call)
        return call.name in OBSERVERS and not callees(unit, call)
    if is_conversion(unit, call):
        return True
    if call.qualifier[:1] == ("std",):
        return call.name in STD_OBSERVERS
    if is_macro(call.name):
        macros = macros_named(unit, call.name)
        assigns = any(_ASSIGNMENT.search(home.code, *each.body) for home, each in macros)
        return not assigns and bool(_CHECKING_MACRO.search(call.name))
    if is_torch(unit, call.qualifier):
        is_foreign = {"jit", "serialize", "optim"}.intersection(call.qualifier)
        return not is_foreign and not call.name.startswith(("set_default", "load"))
    is_runtime = re.match(r"(?:cuda|hip)[A-Z]", call.name) and not callees(unit, call)
    return bool(is_runtime) or (call.name in READERS and is_torch_call(unit, call))


def deferring_lambdas(unit: Unit, use: Node, variable: Variable) -> list[Node]:
    """The lambdas between a variable and its use, but for the `[&]` of a dispatch macro."""
    lambdas = []
    for node in ancestors(unit.node_at(use.start_byte)):
        if covers(node, variable.token):
            break
        if node.type in FUNCTIONS:
            holders = (each for each in ancestors(node) if each.type != "parenthesized_expression")
            caller = next(holders).parent
            call = caller and as_call(unit, caller)
            if not (call and "DISPATCH" in call.name and captures(unit, node) == "&"):
                lambdas.append(node)
    return lambdas


def captures(unit: Unit, function: Node) -> str:
    """What stands in a lambda's square brackets."""
    node = function.child_by_field_name("captures")
    return "".join(unit.text(node)[1:-1].split()) if node else ""
