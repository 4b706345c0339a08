"""Whether an expression may be evaluated more or less often than it is written."""

import re

from tree_sitter import Node

from .callees import callees, is_torch_call
from .calls import NAMES, Call, as_call, bare
from .inference import expansions, receiver_type, type_of
from .kinds import CASTS, GETTERS, MERGERS, READERS, SETTERS, TENSOR, UNWRAPPERS
from .type_names import named_type
from .unit import Unit, field, remembered

OBSERVERS = frozenset((*GETTERS, *SETTERS, *MERGERS, *UNWRAPPERS, "type", "toTensor"))
STD_OBSERVERS = frozenset(("get", "min", "max", "make_optional", "make_tuple", "make_pair", "abs"))
_ARITHMETIC = ("binary_expression", "unary_expression")
_OPERATORS = re.compile(
    r"(?:parenthesized|subscript|pointer|conditional)_expression|(?:subscript_argument|initializer)_list"
)
_CONSTANTS = re.compile(r".*_literal|concatenated_string|true|false|null|this|sizeof_expression")


@remembered(False)
def is_pure(unit: Unit, node: Node) -> bool:
    """Whether evaluating it twice, or not at all, is the same as evaluating it once."""
    if node.type in NAMES:
        return all(body and is_pure(home, body) for home, body in expansions(unit, node))
    if call := as_call(unit, node):
        return only_reads(unit, call) and all(is_pure(unit, each) for each in call.operands)
    if node.type in ("field_expression", "cast_expression"):
        return is_pure(unit, node.child_by_field_name("argument") or field(node, "value"))
    # Arithmetic on tensors allocates.
    if _OPERATORS.fullmatch(node.type) or (
        node.type in _ARITHMETIC and type_of(unit, node) != TENSOR
    ):
        return all(is_pure(unit, each) for each in node.named_children)
    return bool(_CONSTANTS.fullmatch(node.type))


def only_reads(unit: Unit, call: Call) -> bool:
    """Whatever its operands do."""
    if call.receiver:
        # On a named TensorOptions, `dtype<T>()` works in place.
        if call.template_arguments and call.name == "dtype":
            return bare(call.receiver).type in ("call_expression", "compound_literal_expression")
        if receiver_type(unit, call) or not callees(unit, call):
            return call.name in OBSERVERS
    elif is_conversion(unit, call):
        return True
    elif call.qualifier[:1] == ("std",):
        return call.name in STD_OBSERVERS
    elif is_torch_call(unit, call):
        return call.name in READERS
    found = bodies(unit, call)
    return bool(found) and all(_is_getter(home, body) for home, body in found)


def is_conversion(unit: Unit, call: Call) -> bool:
    return call.name in CASTS or bool(call.name and named_type(unit, unit.text(call.callee)))


def _is_getter(unit: Unit, body: Node) -> bool:
    statements = body.named_children
    if len(statements) != 1 or statements[0].type != "return_statement":
        return False
    return all(is_pure(unit, each) for each in statements[0].named_children)


def bodies(unit: Unit, call: Call) -> list[tuple[Unit, Node]]:
    """Those of all the functions that a call may reach, or none if one is not in sight."""
    functions = callees(unit, call)
    defined = {(each.scope[-1:], len(each.parameters)) for each in functions if each.body}
    for each in functions:
        if (each.scope[-1:], len(each.parameters)) not in defined or "virtual" in each.returns:
            return []
    return [(each.unit, each.body) for each in functions if each.body]
