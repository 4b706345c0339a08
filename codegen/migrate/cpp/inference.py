"""As much of an expression's type as can be told without a compiler. None stands for the rest."""

import re

from tree_sitter import Node

from .callees import callees, is_torch_call, own_members
from .calls import NAMES, Call, as_call, bare, parts_of
from .declarations import Variable, functions_named, non_locals, resolve, variables_of
from .factories import torch_api
from .kinds import (
    BRACES,
    CASTS,
    DEVICE,
    DTYPE,
    GETTERS,
    LAYOUT,
    MERGERS,
    METHODS,
    NULLOPT,
    NUMBER,
    OPTIONS,
    READERS,
    SETTERS,
    STRING,
    TENSOR,
    TYPE_META,
    TYPE_PROPERTIES,
    UNWRAPPERS,
    Type,
    table,
    wrapped,
)
from .namespaces import is_torch
from .program import is_macro, macros_named
from .type_names import agreed, named_type
from .unit import Unit, field, remembered

_ARITHMETIC = frozenset(("min", "max", "abs", "ceil", "floor", "sqrt", "pow", "log", "round"))
_COUNTS = frozenset(("current_device", "get_num_threads", "device_count"))
_LITERALS = table(
    {
        "number_literal true false char_literal sizeof_expression": NUMBER,
        "string_literal raw_string_literal concatenated_string": STRING,
        "initializer_list": BRACES,
    }
)
_DTYPE_CONSTANT = re.compile(
    r"k(?:Byte|Char|Short|Long|Half|Double|Bool|Complex\w+|Q?U?Int\w*|B?Float\w*|[UIF]\d+)"
)
_TENSOR_USE = re.compile(r"\w+\.(options|scalar_type|data_ptr)\s*[(<]")
# The names of torch's functions that give a tensor.
_OPERATOR = re.compile(r"(?!.*(?:type|device|option|layout|format))[a-z\d_]+")


@remembered()
def type_of(unit: Unit, node: Node) -> Type | None:
    node = bare(node)
    if node.type in NAMES:
        return _name_type(unit, node)
    if call := as_call(unit, node):
        return _method_type(unit, call) if call.receiver else _call_type(unit, call)
    match node.type:
        case "field_expression":
            return agreed(map(variable_type, non_locals(unit, unit.text(field(node, "field")))))
        case "pointer_expression" if field(node, "operator").type == "&":
            return (pointee := type_of(unit, field(node, "argument"))) and wrapped(pointee)
        case "subscript_expression" | "pointer_expression":
            return _element(type_of(unit, field(node, "argument")))
        case "cast_expression":
            return named_type(unit, unit.text(field(node, "type")))
        case "conditional_expression":
            sides = {type_of(unit, field(node, each)) for each in ("consequence", "alternative")}
            # Beside a dtype, the other side may be an optional one.
            beside_unknown = {NUMBER: NUMBER, DTYPE: wrapped(DTYPE)}
            known = agreed(sides - {None})
            return beside_unknown.get(known) if known and None in sides else known
        case "binary_expression" | "unary_expression" | "update_expression":
            operands = [type_of(unit, each) for each in node.named_children]
            is_joined = STRING in operands and node.children[1].type == "+"
            return TENSOR if TENSOR in operands else STRING if is_joined else NUMBER
    return _LITERALS.get(node.type)


def _element(type_: Type | None) -> Type | None:
    """What `*`, `[]` or `.value()` gives. A tensor indexes to a tensor."""
    return Type(type_.kind) if type_ and (type_.wrapped or type_ == TENSOR) else None


def variable_type(variable: Variable) -> Type | None:
    return _variable_type(variable.unit, variable) or _type_by_use(variable.unit, variable)


@remembered()
def _type_by_use(unit: Unit, variable: Variable) -> Type | None:
    """An `auto` local is a tensor if it has a member that nothing else in sight has."""
    if not variable.scope or "auto" not in variable.specifiers:
        return None
    for offset in unit.uses(variable.name, variable.scope):
        use = _TENSOR_USE.match(unit.code, offset)
        if (
            use
            and not functions_named(unit, use[1])
            and resolve(unit, variable.name, offset) == (variable,)
        ):
            return TENSOR
    return None


@remembered()
def _variable_type(unit: Unit, variable: Variable) -> Type | None:
    specifiers = variable.specifiers
    if "structured_binding_declarator" in variable.shape:
        return None
    if specifiers and not re.search(r"\bauto\b", specifiers):
        is_indirect = not variable.shape.isdisjoint(("pointer_declarator", "array_declarator"))
        return named_type(unit, specifiers + "*" * is_indirect)
    if len(variable.initializer) != 1:
        return None
    (value,) = variable.initializer
    is_assigned = "=" in unit.code[variable.token.end_byte : value.start_byte]
    # `auto x{y}`
    if value.type == "initializer_list" and value.named_child_count == 1 and not is_assigned:
        value = value.named_children[0]
    type_ = type_of(unit, value)
    return _element(type_) if variable.declaration.type == "for_range_loop" else type_


def _name_type(unit: Unit, node: Node) -> Type | None:
    parts = parts_of(unit.text(node))
    qualifier, name = parts[:-1], parts[-1]
    if name == "nullopt":
        return NULLOPT
    if qualifier and (enumeration := named_type(unit, "::".join(qualifier))):
        return enumeration
    if qualifier[-1:] == ("CppTypeToScalarType",):
        return DTYPE
    of_torch = is_torch(unit, qualifier)
    if not of_torch and (variables := variables_of(unit, node)):
        return agreed(map(variable_type, variables))
    if of_torch or not qualifier:
        if name in torch_api()["devices"]:
            return DEVICE
        if name in torch_api()["layouts"]:
            return LAYOUT
        if _DTYPE_CONSTANT.fullmatch(name):
            return DTYPE
    return agreed(body and type_of(home, body) for home, body in expansions(unit, node))


def expansions(unit: Unit, node: Node) -> list[tuple[Unit, Node | None]]:
    """If the node names a macro, each of its bodies as an expression, or None if it is none."""
    name = unit.text(node)
    macros = macros_named(unit, name) if node.type == "identifier" and is_macro(name) else []
    return [(home, home.expression(macro.body)) for home, macro in macros]


def receiver_type(unit: Unit, call: Call) -> Type | None:
    type_ = call.receiver and type_of(unit, call.receiver)
    return _element(type_) if call.access == "->" else type_


def is_setter(call: Call) -> bool:
    """Given that it is called on options."""
    has_value = bool(call.arguments or call.template_arguments)
    return call.name in MERGERS or (call.name in SETTERS and has_value)


def _method_type(unit: Unit, call: Call) -> Type | None:
    owner = receiver_type(unit, call)
    of_torch = _torch_method_type(call, owner)
    if owner or not (declared := callees(unit, call)):
        return of_torch
    types = [named_type(each.unit, each.returns) for each in declared]
    may_be_torchs = (of_torch or call.name in SETTERS) and not own_members(unit, call, declared)
    return agreed([*types, of_torch] if may_be_torchs else types)


def _torch_method_type(call: Call, owner: Type | None) -> Type | None:
    if is_setter(call):
        return OPTIONS if owner in (OPTIONS, None) else None
    if owner and owner.wrapped and call.name in UNWRAPPERS:
        return _element(owner)
    if call.name == "dtype":
        # That of a TensorIterator gives a ScalarType.
        return TYPE_META if owner in (TENSOR, OPTIONS) else None
    if call.name == "type":
        return TYPE_PROPERTIES if owner == TENSOR else DEVICE if owner == DEVICE else None
    if call.name == "toScalarType" and call.arguments:
        return TYPE_PROPERTIES
    if call.name == "index" and call.arguments:
        return owner
    known = GETTERS.get(call.name) or METHODS.get(call.name)
    return known or (TENSOR if owner == TENSOR and not call.template_arguments else None)


def _call_type(unit: Unit, call: Call) -> Type | None:
    if call.name in CASTS:
        return named_type(unit, call.template_arguments[1:-1])
    if call.name and (constructed := named_type(unit, unit.text(call.callee))):
        return constructed
    first = call.arguments[0] if call.arguments else None
    if call.qualifier[:1] == ("std",):
        if first and call.name in ("move", "make_optional") and (given := type_of(unit, first)):
            return given if call.name == "move" else wrapped(given)
        return NUMBER if call.name in _ARITHMETIC else STRING if call.name == "to_string" else None
    if not is_torch_call(unit, call):
        return agreed(named_type(each.unit, each.returns) for each in callees(unit, call))
    if call.name == "dtype_or_default":
        return (given := first and type_of(unit, first)) and Type(given.kind)
    if call.name in READERS or call.name in _COUNTS:
        return READERS.get(call.name, NUMBER)
    is_operator = call.qualifier in (("at",), ("torch",)) and _OPERATOR.fullmatch(call.name)
    return TENSOR if is_operator and first else None
