"""Whether an expression gives the same value at another place in its function."""

import re
from bisect import bisect_left
from typing import NamedTuple

from tree_sitter import Node

from ..edits import Span
from .declarations import FUNCTIONS, Variable, function_around, resolve, variables_of
from .kinds import FLEETING
from .mutations import captures, changes, deferring_lambdas
from .program import is_macro, macros_named
from .purity import is_pure
from .sharing import disturbances, is_quiet, names_in, reads_shared_state
from .unit import WORD, Unit, ancestors, covers, field, remembered, span_of

_NAMES_A_TYPE = re.compile(r"sizeof|\w<(?!(?:at|c10|torch)::|\d)[\w\s:,]*>")
_LOOPS = ("for_statement", "for_range_loop", "while_statement", "do_statement")


class _Window(NamedTuple):
    """The code that may run after a declaration and before a use."""

    span: Span
    # If set, what encloses it takes effect only afterwards.
    use: Node | None = None

    def holds_any(self, nodes: list[Node]) -> bool:
        index = bisect_left(nodes, self.span.start, key=lambda node: node.start_byte)
        while index < len(nodes) and nodes[index].start_byte < self.span.end:
            if not (self.use and covers(nodes[index], self.use)):
                return True
            index += 1
        return False


def is_same_at(unit: Unit, node: Node, local: Variable, use: Node) -> bool:
    """Whether a part of a local's initializer, written again at a use of it, gives the same."""
    if not is_pure(unit, node) or not _is_movable(unit, node):
        return False
    names, is_shared = _reads(unit, node)
    if not names and not is_shared:
        return True
    window = _window(unit, local, use)
    if not window or not all(_is_unchanged(unit, name, window, local, use) for name in names):
        return False
    # Copies of a tensor share what `set_data` replaces, and a module's `to` calls that.
    if not is_shared and not unit.program.has(r"set_data|nn::|jit::"):
        return True
    return not window.holds_any(_disturbances(unit, function_around(unit, use.start_byte)))


def _is_movable(unit: Unit, node: Node) -> bool:
    """The name of a type or a macro may mean another one further down."""
    text = unit.text(node)
    has_macro = any(is_macro(each) and macros_named(unit, each) for each in WORD.findall(text))
    return not (has_macro or _NAMES_A_TYPE.search(text) or FLEETING.search(text))


@remembered()
def _reads(unit: Unit, node: Node) -> tuple[list[Node], bool]:
    return list(names_in(unit, node)), reads_shared_state(unit, node)


def _is_unchanged(unit: Unit, name: Node, window: _Window, local: Variable, use: Node) -> bool:
    variables, text = variables_of(unit, name), unit.text(name)
    if "::" not in text and resolve(unit, text, use.start_byte) != variables:
        return False
    for variable in (each for each in variables if each.scope):
        places, escapes = changes(variable)
        # Before C++20, a lambda cannot capture a structured binding.
        is_lost = "structured_binding_declarator" in variable.shape and _is_captured(local, use)
        if escapes or is_lost or window.holds_any(places):
            return False
    return True


def _is_captured(local: Variable, use: Node) -> bool:
    return any(each.type in FUNCTIONS and not covers(each, local.token) for each in ancestors(use))


@remembered()
def _disturbances(unit: Unit, function: Span) -> list[Node]:
    return sorted(disturbances(unit, function), key=lambda node: node.start_byte)


@remembered()
def _window(unit: Unit, local: Variable, use: Node) -> _Window | None:
    """None if the use cannot see the variables that the declaration saw."""
    lambdas = deferring_lambdas(unit, use, local)
    if not local.is_automatic or any(captures(unit, each) != "&" for each in lambdas):
        return None
    start, function = local.token.end_byte, function_around(unit, use.start_byte)
    if lambdas or unit.uses("goto", function):
        return _Window(Span(start, function.end))
    statement, loop = None, None
    for node in ancestors(unit.node_at(use.start_byte)):
        if node.type in _LOOPS and not covers(field(node, "body"), local.token):
            loop = node
        if covers(node, local.token):
            break
        if not statement and node.type.endswith(("statement", "declaration")):
            statement = node
    if loop or not statement:
        return _Window(Span(start, loop.end_byte if loop else function.end))
    return _Window(Span(start, statement.end_byte), use)


def commute(unit: Unit, first: Node, second: Node) -> bool:
    """Whether it makes no difference which of two expressions is evaluated first."""
    has_one_effect = is_pure(unit, first) or is_pure(unit, second)
    return (
        has_one_effect and not _affects(unit, first, second) and not _affects(unit, second, first)
    )


def _affects(unit: Unit, writer: Node, reader: Node) -> bool:
    names, is_shared = _reads(unit, reader)
    locals_ = [each for name in names for each in variables_of(unit, name) if each.scope]
    if any(covers(writer, place) for each in locals_ for place in changes(each).places):
        return True
    is_exposed = is_shared or any(changes(each).escapes for each in locals_)
    return is_exposed and not is_quiet(unit, span_of(writer))
