"""Whether an expression gives the same value at a later place in its function."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ..edits import Span
from .calls import NAMES, as_call, bare, parts_of
from .declarations import (
    FUNCTIONS,
    Variable,
    function_around,
    local_of,
    resolve,
    variables_of,
)
from .kinds import (
    Kind,
    expansions,
    receiver_type,
    type_of,
)
from .mutations import ACTION, captures, change_by, changes, deferring_lambdas, is_harmless
from .namespaces import is_torch
from .purity import callees, is_pure
from .unit import Unit, ancestors, covers, field, remembered, span_of

_LOOPS = ("for_statement", "for_range_loop", "while_statement", "do_statement")


@remembered(False)
def is_quiet(unit: Unit, span: Span) -> bool:
    """Whether code changes nothing but locals of its own function that have no other name."""
    return not any(_disturbances(unit, span))


def _disturbances(unit: Unit, span: Span) -> Iterator[Node]:
    for match in ACTION.finditer(unit.code, *span):
        if unit.is_directive(match.start()):
            continue
        node = unit.node_at(match.end() - 1).parent
        if node and node.type == "argument_list":
            node = node.parent
        if node and _disturbs(unit, node):
            yield node


def _disturbs(unit: Unit, node: Node) -> bool:
    if call := as_call(unit, node):
        if is_harmless(unit, call):
            return False
        if call.receiver and receiver_type(unit, call):
            return call.name == "set_data" or not _is_private(unit, call.receiver)
        if call.qualifier[:1] == ("std",) and call.name in ("move", "swap", "tie", "forward"):
            return not all(_is_private(unit, each) for each in call.arguments)
        bodies = [(each.unit, each.body) for each in callees(unit, call) if each.body]
        return not bodies or not all(is_quiet(home, span_of(body)) for home, body in bodies)
    if node.type in ("assignment_expression", "update_expression"):
        return not _is_private(unit, node.named_children[0])
    if node.type == "binary_expression":
        return change_by(unit, field(node, "right")) == node and not _is_private(
            unit, field(node, "right")
        )
    return node.type in ("ERROR", "new_expression")


def _is_private(unit: Unit, node: Node) -> bool:
    """Whether an expression is a local, or a part of one, that has no other name."""
    node = bare(node)
    if node.type == "subscript_expression":
        owner = local_of(unit, bare(field(node, "argument")))
        is_owned = (
            owner
            and re.search(r"ector|array|auto", owner.specifiers)
            and (type_of(unit, field(node, "argument")) == (Kind.NUMBER, True))
        )
        return bool(
            owner and is_owned and not owner.shape & {"pointer_declarator", "reference_declarator"}
        )
    local = local_of(unit, node)
    return bool(
        local and local.is_automatic and not local.is_reference and not changes(local).escapes
    )


def names_in(unit: Unit, node: Node) -> Iterator[Node]:
    """The names that an expression reads, other than torch's constants."""
    if node.type in NAMES:
        qualifier = parts_of(unit.text(node))[:-1]
        is_constant = is_torch(unit, qualifier) or (
            not variables_of(unit, node) and type_of(unit, node) and not expansions(unit, node)
        )
        if not is_constant:
            yield node
    elif call := as_call(unit, node):
        for each in [call.receiver, *call.arguments] if call.receiver else call.arguments:
            yield from names_in(unit, each)
    elif node.type != "type_descriptor":
        for each in node.named_children:
            yield from names_in(unit, each)


def reads_shared_state(unit: Unit, node: Node) -> bool:
    """Whether an expression reads anything that code could change without naming it."""
    if node.type in NAMES:
        variables = variables_of(unit, node)
        is_fixed = bool(variables) and all(
            not each.is_reference and (each.is_const or each.is_automatic) for each in variables
        )
        return not is_fixed and any(names_in(unit, node))
    if call := as_call(unit, node):
        if (
            call.access == "->"
            or call.name in ("front", "back", "at")
            or not is_harmless(unit, call)
        ):
            return True
        operands = [call.receiver, *call.arguments] if call.receiver else call.arguments
        return any(reads_shared_state(unit, each) for each in operands)
    if node.type in ("this", "pointer_expression", "subscript_expression", "field_expression"):
        return True
    return node.type != "type_descriptor" and any(
        reads_shared_state(unit, each) for each in node.named_children
    )


def is_same_at(unit: Unit, node: Node, local: Variable, use: Node) -> bool:
    """Whether a part of a local's initializer, written again at a use of it, gives the same."""
    if not is_pure(unit, node):
        return False
    names, is_shared = list(names_in(unit, node)), reads_shared_state(unit, node)
    if not names and not is_shared:
        return True
    lambdas = deferring_lambdas(unit, use, local)
    if not local.is_automatic or any(captures(unit, each) != "&" for each in lambdas):
        return False
    window = _window(unit, local, use, is_deferred=bool(lambdas))
    for name in names:
        variables = variables_of(unit, name)
        text = unit.text(name)
        if "::" not in text and resolve(unit, text, use.start_byte) != variables:
            return False
        for variable in (each for each in variables if each.scope):
            places, escapes = changes(variable)
            # Before C++20, a lambda cannot capture a structured binding.
            is_binding = "structured_binding_declarator" in variable.shape
            if escapes or window.holds_any(places) or (is_binding and _in_lambda(unit, use, local)):
                return False
    function = function_around(unit, use.start_byte)
    if names and unit.uses("set_data", window.span):
        return False
    return not is_shared or not window.holds_any(_all_disturbances(unit, function))


def _in_lambda(unit: Unit, use: Node, local: Variable) -> bool:
    inner = next(each for each in ancestors(use) if each.type in FUNCTIONS or not each.parent)
    return not covers(inner, local.token)


@remembered()
def _all_disturbances(unit: Unit, function: Span) -> list[Node]:
    return sorted(_disturbances(unit, function), key=lambda node: node.start_byte)


class _Window(NamedTuple):
    """The code that may run after a declaration and before a use."""

    span: Span
    # If set, what encloses it takes effect only afterwards.
    use: Node | None

    def holds_any(self, nodes: list[Node]) -> bool:
        index = bisect_left(nodes, self.span.start, key=lambda node: node.start_byte)
        while index < len(nodes) and nodes[index].start_byte < self.span.end:
            if not (self.use and covers(nodes[index], self.use)):
                return True
            index += 1
        return False


def _window(unit: Unit, local: Variable, use: Node, is_deferred: bool) -> _Window:
    start, function = local.token.end_byte, function_around(unit, use.start_byte)
    if is_deferred or unit.uses("goto", function):
        return _Window(Span(start, function.end), None)
    statement, loop = None, None
    for node in ancestors(unit.node_at(use.start_byte)):
        if node.type in _LOOPS and not covers(field(node, "body"), local.token):
            loop = node
        if covers(node, local.token):
            break
        if not statement and node.type.endswith(("statement", "declaration")):
            statement = node
    if loop or not statement:
        return _Window(Span(start, loop.end_byte if loop else function.end), None)
    return _Window(Span(start, statement.end_byte), use)
