"""Names and calls, as the rules want to see them."""

import re
from typing import NamedTuple

from tree_sitter import Node

from ..edits import Span
from ..sites import Manual
from .shadows import outside_brackets
from .unit import Unit, field

# `TensorOptions options(device);` parses as a function that has a parameter of type `device`.
NAMES = frozenset(
    ("identifier", "qualified_identifier", "template_function", "parameter_declaration")
)
_NAME_PARTS = ("qualified_identifier", "template_function", "template_method", "dependent_name")
_TEMPLATE = re.compile(r"<.*>", re.DOTALL)
# Template arguments may have brackets of their own: `f<decltype(g(x))>(`.
_BRACKETED = r"\((?:[^;()]|\((?:[^;()]|\([^;()]*\))*\))*\)|\{\}"
_OPENER = re.compile(rf"\w+[\s\\]*(?:<(?:[^;{{}}()]|{_BRACKETED}){{0,1000}}?>[\s\\]*)?\(")
_ANGLE = re.compile(r"\w+[\s\\]*<")
_PIECE = re.compile(r"[(){}\[\],]")
_QUALIFIER = re.compile(r"(?:::\s*)?(?:\b\w+\s*::\s*)*\Z")


class Call(NamedTuple):
    node: Node
    callee: Node
    qualifier: tuple[str, ...]
    name: str
    arguments: list[Node]
    # With their angle brackets.
    template_arguments: str = ""
    receiver: Node | None = None
    # What stands between the receiver and the name: `.` or `->`.
    access: str = ""

    @property
    def operands(self) -> list[Node]:
        return [self.receiver, *self.arguments] if self.receiver else self.arguments


def parts_of(name: str) -> tuple[str, ...]:
    """`::at::symint::zeros<T>` gives `("at", "symint", "zeros")`."""
    name = outside_brackets(name) if "<" in name else name
    return tuple(part.split()[-1] for part in name.split("::") if part.strip()) or ("",)


def bare(node: Node) -> Node:
    while node.type == "parenthesized_expression" and node.named_child_count == 1:
        node = node.named_children[0]
    return node


def as_call(unit: Unit, node: Node) -> Call | None:
    """`Type{...}` counts as a call."""
    if node.type == "call_expression":
        callee, arguments = field(node, "function"), field(node, "arguments")
    elif node.type == "compound_literal_expression":
        callee, arguments = field(node, "type"), field(node, "value")
    else:
        return None
    named, receiver, access = callee, None, ""
    if callee.type == "field_expression":
        named, receiver = field(callee, "field"), field(callee, "argument")
        access = field(callee, "operator").type
    elif callee.type not in (*NAMES, "type_identifier", "primitive_type", "template_type"):
        return Call(node, callee, (), "", arguments.named_children)
    text = unit.text(named)
    *qualifier, name = parts_of(text)
    template = _TEMPLATE.search(text) if text.endswith(">") else None
    return Call(
        node,
        callee,
        tuple(qualifier),
        name,
        arguments.named_children,
        template[0] if template else "",
        receiver,
        access,
    )


def whole_name(token: Node) -> Node:
    """From a word up to the qualified name, or the member access, that ends in it."""
    node = token
    while (parent := node.parent) and (
        (parent.type in _NAME_PARTS and node != parent.child_by_field_name("scope"))
        or (parent.type == "field_expression" and node == parent.child_by_field_name("field"))
    ):
        node = parent
    return node


def is_called(unit: Unit, offset: int) -> bool:
    """Whether parentheses follow the word there. They also do in a declaration."""
    return bool(_OPENER.match(unit.code, offset))


def may_be_called(unit: Unit, offset: int) -> bool:
    """Also where what follows may be template arguments that cannot be read."""
    return is_called(unit, offset) or bool(_ANGLE.match(unit.code, offset))


def is_member(unit: Unit, offset: int, or_qualified: bool = False) -> bool:
    before = unit.code[max(offset - 200, 0) : offset].rstrip().removesuffix("template").rstrip()
    return before.endswith((".", "->", "::") if or_qualified else (".", "->"))


def qualified_start(unit: Unit, offset: int) -> int:
    qualifier = _QUALIFIER.search(unit.code, max(offset - 100, 0), offset)
    return qualifier.start() if qualifier else offset


def call_at(unit: Unit, offset: int) -> Call:
    """The call of the name there. It is judged alone: errors elsewhere in the file do not count."""
    opener = _OPENER.match(unit.code, offset)
    callee = whole_name(unit.node_at(offset))
    node = callee.parent
    is_sound = node and not node.has_error and node.child_by_field_name("function") == callee
    end = (
        node.end_byte if node and is_sound else opener and unit.after_parentheses(opener.end() - 1)
    )
    if end and unit.directive_in(Span(offset, end)):
        raise Manual("A directive stands inside the call. Put it around the whole call.")
    if not is_sound:
        is_free = end and not is_member(unit, offset)
        node = (
            unit.expression(Span(qualified_start(unit, offset), end)) if end and is_free else None
        )
    if not (call := node and as_call(unit, node)):
        raise Manual("The call does not parse without the preprocessor. Split it by hand.")
    return call


def arguments_at(unit: Unit, offset: int) -> tuple[list[Span], int]:
    """Those in the brackets that follow, and where they end. Raises `Manual`."""
    opening = re.compile(r"[\s\\]*\(").match(unit.code, offset)
    end = opening and unit.after_parentheses(opening.end() - 1)
    if not opening or not end:
        raise Manual("The macro is used without its arguments. Translate it by hand.")
    cuts, depth = [opening.end() - 1], 0
    for piece in _PIECE.finditer(unit.code, opening.end(), end - 1):
        depth += (piece[0] in "({[") - (piece[0] in ")}]")
        cuts += [piece.start()] * (piece[0] == "," and depth == 0)
    found = []
    for start, stop in zip(cuts, [*cuts[1:], end - 1], strict=True):
        text = unit.source.text[start + 1 : stop]
        found.append(Span(stop - len(text.lstrip(" \t\r\n\\")), stop))
    return found, end
