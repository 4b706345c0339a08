"""Gives options that must be evaluated once a local of their own, in front of their statement."""

import re

from tree_sitter import Node

from ..edits import Edit, Span
from ..sites import SAFE, Safety, Verdict, unsafe
from .calls import Call, as_call
from .declarations import function_around
from .motion import commute
from .program import is_macro
from .unit import Unit, covers, span_of

# The nodes that evaluate all their operands, once, whenever they are evaluated themselves.
_EAGER = re.compile(
    r"(?:argument|initializer)_list|init_declarator|declaration|(?:return|expression)_statement"
    r"|(?:call|field|assignment|parenthesized|binary|compound_literal)_expression"
)
# What may have a body of one statement, which then gets braces.
_HEADS = re.compile(r"(?:if|for|while|case)_statement|for_range_loop|else_clause")
_NOWHERE = Verdict(
    Safety.MANUAL,
    "The options may have side effects, and would be evaluated several times. "
    "Give them a local variable, and run again.",
)
_REORDERED = unsafe("The options move ahead of the rest of the statement, which may notice.")


def hoist(unit: Unit, call: Call, argument: Node, declaration: str) -> tuple[Edit | None, Verdict]:
    node = unit.node_at(*span_of(call.node))
    others = [each for each in call.operands if each != argument]
    while (parent := node.parent) and _runs_once(unit, parent):
        others += _operands_beside(unit, parent, node)
        node = parent
    if not parent or not _can_precede(unit, node, parent):
        return None, _NOWHERE
    source, start, is_in_block = unit.source, node.start_byte, parent.type == "compound_statement"
    gap = source.line_break(start) if source.starts_line(start) else " "
    parts = (f"{declaration} = ", span_of(argument), ";" + gap, span_of(node))
    edit = Edit(span_of(node), parts if is_in_block else ("{ ", *parts, " }"))
    return edit, SAFE if all(commute(unit, each, argument) for each in others) else _REORDERED


def _runs_once(unit: Unit, node: Node) -> bool:
    if not _EAGER.fullmatch(node.type) or node.has_error:
        return False
    if node.type == "binary_expression":
        return node.children[1].type not in ("&&", "||", "and", "or")
    if node.type == "declaration":
        is_single = len(node.children_by_field_name("declarator")) == 1
        return is_single and not re.match(r"[^=({]*\b(static|thread_local)\b", unit.text(node))
    call = as_call(unit, node)
    return not (call and is_macro(call.name))


def _operands_beside(unit: Unit, parent: Node, child: Node) -> list[Node]:
    """What else the parent evaluates. The left side of an assignment comes last anyway."""
    if parent.type in ("argument_list", "initializer_list", "binary_expression"):
        return [each for each in parent.named_children if each != child]
    call = as_call(unit, parent)
    return [call.receiver] if call and call.receiver and not covers(call.callee, child) else []


def _can_precede(unit: Unit, statement: Node, parent: Node) -> bool:
    before = statement.prev_sibling
    is_body = _HEADS.fullmatch(parent.type) and statement.type.endswith("statement")
    if not before or not (parent.type == "compound_statement" or is_body):
        return False
    # An `#else` may be the other body of an `if` that has no braces.
    is_open = is_body or (_HEADS.fullmatch(before.type) and unit.text(before)[-1] != "}")
    return (
        statement.type.endswith(("statement", "declaration"))
        and not unit.macro_at(statement.start_byte)
        and not unit.uses("goto", function_around(unit, statement.start_byte))
        and not unit.directive_in(
            Span(before.end_byte if is_open else statement.start_byte, statement.end_byte)
        )
    )
