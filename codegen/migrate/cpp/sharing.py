"""State that code can change without naming it: members, globals, and what references refer to."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ..edits import Span
from .calls import NAMES, Call, as_call, bare, parts_of
from .declarations import local_of, variables_of
from .inference import expansions, receiver_type, type_of
from .kinds import NUMBER, wrapped
from .mutations import change_by, changes, is_harmless
from .namespaces import is_torch
from .purity import bodies
from .unit import Unit, field, remembered, span_of

# The last character of each is a token of a call, an assignment or an update.
_ACTION = re.compile(r"[\w>\])]\s*\(|(?<![=!<>])=(?!=)|\+\+|--|>>=?|<<=")
_INDIRECT = ("this", "pointer_expression", "subscript_expression", "field_expression")


def _operands(unit: Unit, node: Node) -> list[Node]:
    if call := as_call(unit, node):
        return call.operands
    return [] if node.type == "type_descriptor" else node.named_children


def names_in(unit: Unit, node: Node) -> Iterator[Node]:
    """The names that an expression reads, other than torch's constants."""
    if node.type not in NAMES:
        yield from (name for each in _operands(unit, node) for name in names_in(unit, each))
    elif not is_torch(unit, parts_of(unit.text(node))[:-1]) and (
        variables_of(unit, node) or expansions(unit, node) or not type_of(unit, node)
    ):
        yield node


def reads_shared_state(unit: Unit, node: Node) -> bool:
    if node.type in NAMES:
        variables = variables_of(unit, node)
        is_own = bool(variables) and all(
            not each.is_reference and (each.is_const or each.is_automatic) for each in variables
        )
        return not is_own and any(names_in(unit, node))
    if call := as_call(unit, node):
        is_indirect = call.access == "->" or call.name in ("front", "back", "at")
        if is_indirect or not is_harmless(unit, call):
            return True
    return node.type in _INDIRECT or any(
        reads_shared_state(unit, each) for each in _operands(unit, node)
    )


@remembered(False)
def is_quiet(unit: Unit, span: Span) -> bool:
    """Whether the code changes no shared state."""
    return not any(disturbances(unit, span))


def disturbances(unit: Unit, span: Span) -> Iterator[Node]:
    for match in _ACTION.finditer(unit.code, *span):
        if not unit.is_directive(match.start()):
            node = unit.node_at(match.end() - 1).parent
            node = node.parent if node and node.type == "argument_list" else node
            if node and _disturbs(unit, node):
                yield node


def _disturbs(unit: Unit, node: Node) -> bool:
    if call := as_call(unit, node):
        return not is_harmless(unit, call) and _call_disturbs(unit, call)
    if node.type in ("assignment_expression", "update_expression"):
        return not _is_private(unit, node.named_children[0])
    if node.type == "binary_expression":
        target = field(node, "right")
        return change_by(unit, target) == node and not _is_private(unit, target)
    return node.type in ("ERROR", "new_expression")


def _call_disturbs(unit: Unit, call: Call) -> bool:
    if call.receiver and receiver_type(unit, call):
        # Copies of a tensor share what `set_data` replaces.
        return call.name == "set_data" or not _is_private(unit, call.receiver)
    if call.qualifier[:1] == ("std",) and call.name in ("move", "swap", "tie", "forward"):
        return not all(_is_private(unit, each) for each in call.arguments)
    found = bodies(unit, call)
    return not found or not all(is_quiet(home, span_of(body)) for home, body in found)


def _is_private(unit: Unit, node: Node) -> bool:
    """Whether an expression is a local that has no other name, or one of a local's sizes."""
    node = bare(node)
    if node.type == "subscript_expression":
        owner = bare(field(node, "argument"))
        sizes = local_of(unit, owner)
        is_plain = sizes and not sizes.shape & {"pointer_declarator", "reference_declarator"}
        initializer = "".join(map(unit.text, sizes.initializer)) if sizes else ""
        is_pointer = "_ptr" in initializer or "&" in initializer or "data" in initializer
        return bool(is_plain) and not is_pointer and type_of(unit, owner) == wrapped(NUMBER)
    local = local_of(unit, node)
    is_own = local and local.is_automatic and not local.is_reference
    return bool(local and is_own and not changes(local).escapes)
