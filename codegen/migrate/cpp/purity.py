"""Whether an expression may be evaluated more or less often than it is written."""

import re

from tree_sitter import Node

from .calls import NAMES, Call, as_call, bare
from .declarations import (
    Function,
    functions_named,
    variables_of,
)
from .kinds import (
    CASTS,
    GETTERS,
    MERGERS,
    SETTERS,
    TENSOR,
    UNWRAPPERS,
    expansions,
    is_torch_call,
    named_type,
    receiver_type,
    type_of,
)
from .kinds import FUNCTIONS as TORCH_GETTERS
from .unit import Unit, field, remembered

OBSERVERS = frozenset((*GETTERS, *SETTERS, *MERGERS, *UNWRAPPERS, "type", "toTensor"))
STD_OBSERVERS = frozenset(("get", "min", "max", "make_optional", "make_tuple", "make_pair", "abs"))
_OPERATORS = frozenset(
    f"{name}_expression"
    for name in ("parenthesized", "subscript", "pointer", "unary", "binary", "conditional")
) | {"subscript_argument_list", "initializer_list"}
_CONSTANTS = re.compile(r".*_literal|concatenated_string|true|false|null|this|sizeof_expression")


@remembered(False)
def is_pure(unit: Unit, node: Node) -> bool:
    """Whether evaluating it twice, or not at all, is the same as evaluating it once."""
    if node.type in NAMES:
        return all(body and is_pure(home, body) for home, body in expansions(unit, node))
    if call := as_call(unit, node):
        operands = [call.receiver, *call.arguments] if call.receiver else call.arguments
        return only_reads(unit, call) and all(is_pure(unit, each) for each in operands)
    if node.type in ("field_expression", "cast_expression"):
        return is_pure(unit, node.child_by_field_name("argument") or field(node, "value"))
    if node.type in _OPERATORS:
        # Arithmetic on tensors allocates.
        is_costly = (
            node.type in ("binary_expression", "unary_expression") and type_of(unit, node) == TENSOR
        )
        return not is_costly and all(is_pure(unit, each) for each in node.named_children)
    return bool(_CONSTANTS.fullmatch(node.type))


def only_reads(unit: Unit, call: Call) -> bool:
    if call.receiver:
        # On a named TensorOptions, `dtype<T>()` works in place.
        if call.template_arguments and call.name == "dtype":
            return bare(call.receiver).type in ("call_expression", "compound_literal_expression")
        if receiver_type(unit, call) or not functions_named(unit, call.name):
            return call.name in OBSERVERS
    elif is_conversion(unit, call):
        return True
    elif call.qualifier[:1] == ("std",):
        return call.name in STD_OBSERVERS
    elif is_torch_call(unit, call):
        return call.name in TORCH_GETTERS or call.name == "dtype_or_default"
    bodies = [(each.unit, each.body) for each in callees(unit, call) if each.body]
    return bool(bodies) and all(_is_getter(home, body) for home, body in bodies)


def is_conversion(unit: Unit, call: Call) -> bool:
    return call.name in CASTS or bool(call.name and named_type(unit, unit.text(call.callee)))


def _is_getter(unit: Unit, body: Node) -> bool:
    statements = body.named_children
    if len(statements) != 1 or statements[0].type != "return_statement":
        return False
    return all(is_pure(unit, each) for each in statements[0].named_children)


def callees(unit: Unit, call: Call) -> list[Function]:
    """Nothing, if the call may reach a function that is not in sight."""
    if not call.receiver and variables_of(unit, call.callee):
        return []
    functions = functions_named(unit, call.name)
    defined = {len(each.parameters) for each in functions if each.body}
    is_whole = all(
        len(each.parameters) in defined and "virtual" not in each.returns for each in functions
    )
    return functions if is_whole else []
