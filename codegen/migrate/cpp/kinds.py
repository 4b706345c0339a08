"""As much of an expression's type as can be told without a compiler, and as the rules need."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from .calls import NAMES, Call, as_call, bare, parts_of
from .declarations import (
    Variable,
    functions_named,
    non_locals,
    specifiers_of,
    variables_of,
)
from .factories import torch_api
from .namespaces import is_torch
from .program import is_macro, macros_named, torch_headers
from .unit import Unit, field, remembered


class Kind(Enum):
    TENSOR = auto()
    OPTIONS = auto()
    DTYPE = auto()
    TYPE_META = auto()
    # What `x.type()` gives.
    TYPE_PROPERTIES = auto()
    # A DeviceType too, which converts.
    DEVICE = auto()
    LAYOUT = auto()
    MEMORY_FORMAT = auto()
    STRING = auto()
    NUMBER = auto()
    GENERATOR = auto()
    NULLOPT = auto()
    BRACES = auto()


class Type(NamedTuple):
    kind: Kind
    # An optional, a pointer or a container of that kind.
    wrapped: bool = False


TENSOR, OPTIONS, DTYPE, TYPE_META, DEVICE, NUMBER = (
    Type(Kind[name]) for name in ("TENSOR", "OPTIONS", "DTYPE", "TYPE_META", "DEVICE", "NUMBER")
)
# What converts to a TensorOptions by itself.
OPTION_LIKE = frozenset(
    Type(kind)
    for kind in Kind
    if kind not in (Kind.TENSOR, Kind.NUMBER, Kind.GENERATOR, Kind.NULLOPT, Kind.BRACES)
)


def _table(rows: dict[str, Type]) -> dict[str, Type]:
    return {name: type_ for names, type_ in rows.items() for name in names.split()}


_TYPES = _table(
    {
        "Tensor TensorBase Variable": TENSOR,
        "TensorList ITensorListRef variable_list tensor_list TensorArg": Type(Kind.TENSOR, True),
        "TensorOptions": OPTIONS,
        "ScalarType Dtype": DTYPE,
        "TypeMeta": TYPE_META,
        "DeprecatedTypeProperties": Type(Kind.TYPE_PROPERTIES),
        "Device DeviceType": DEVICE,
        "Layout": Type(Kind.LAYOUT),
        "MemoryFormat": Type(Kind.MEMORY_FORMAT),
        "string string_view": Type(Kind.STRING),
        "Generator": Type(Kind.GENERATOR),
        "bool short int long unsigned float double size_t ssize_t ptrdiff_t uint": NUMBER,
        "Scalar SymInt DeviceIndex Half BFloat16": NUMBER,
        "IntArrayRef IntList SymIntArrayRef DimVector SymDimVector": Type(Kind.NUMBER, True),
    }
)
_WRAPPERS = "optional vector array ArrayRef SmallVector List MaybeOwned shared_ptr unique_ptr"
_SPECIFIER = re.compile(
    r"\b(?:const|constexpr|static|inline|extern|virtual|friend|mutable|volatile|thread_local"
    r"|struct|class|enum|typename|signed|[A-Z_]+_[A-Z_]+|__\w+__)\b|\[\[.*?\]\]|\".*?\"|&"
)
# The members of a tensor or of options that give no tensor, and change nothing.
GETTERS = _table(
    {
        "options": OPTIONS,
        "scalar_type toScalarType scalarType": DTYPE,
        "device": DEVICE,
        "layout": Type(Kind.LAYOUT),
        "suggest_memory_format": Type(Kind.MEMORY_FORMAT),
        "size sym_size stride sym_stride dim ndimension numel sym_numel nbytes element_size": NUMBER,
        "itemsize get_device index device_index storage_offset defined has_value length": NUMBER,
        "requires_grad pinned_memory is_cuda is_cpu is_meta is_sparse is_contiguous": NUMBER,
        "is_pinned is_floating_point is_complex has_dtype has_layout has_device": NUMBER,
        "has_pinned_memory has_memory_format has_requires_grad empty": NUMBER,
        "sizes sym_sizes strides sym_strides vec": Type(Kind.NUMBER, True),
        "pinned_memory_opt requires_grad_opt": Type(Kind.NUMBER, True),
        "dtype_opt": Type(Kind.TYPE_META, True),
        "layout_opt": Type(Kind.LAYOUT, True),
        "device_opt": Type(Kind.DEVICE, True),
        "memory_format_opt": Type(Kind.MEMORY_FORMAT, True),
    }
)
UNWRAPPERS = frozenset(("value", "value_or", "front", "back", "at"))
# The members of options that give other options, and the setting that each one changes.
SETTERS = {
    "dtype": "dtype",
    "layout": "layout",
    "device": "device",
    "device_index": "device",
    "pinned_memory": "pin_memory",
    "memory_format": "memory_format",
    "requires_grad": "requires_grad",
}
MERGERS = ("merge_in", "merge_memory_format")
# torch's functions that give no tensor, and change nothing.
FUNCTIONS = _table(
    {
        " ".join(SETTERS): OPTIONS,
        "typeMetaToScalarType get_default_dtype_as_scalartype promoteTypes result_type": DTYPE,
        "toOpMathType toAccumulateType toRealValueType toComplexType toUnderlying": DTYPE,
        "optTypeMetaToScalarType": Type(Kind.DTYPE, True),
        "scalarTypeToTypeMeta get_default_dtype Make": TYPE_META,
        "device_or_default": DEVICE,
        "layout_or_default": Type(Kind.LAYOUT),
        "CPU CUDA": Type(Kind.TYPE_PROPERTIES),
        "elementSize pinned_memory_or_default": NUMBER,
        "check_tensor_options_and_extract_memory_format": Type(Kind.MEMORY_FORMAT, True),
    }
)
CASTS = ("static_cast", "const_cast", "reinterpret_cast")
_ARITHMETIC = frozenset(("min", "max", "abs", "ceil", "floor", "sqrt", "pow", "log", "round"))
_LITERALS = _table(
    {
        "number_literal true false char_literal sizeof_expression": NUMBER,
        "string_literal raw_string_literal concatenated_string": Type(Kind.STRING),
        "initializer_list": Type(Kind.BRACES),
    }
)
_DTYPE_CONSTANT = re.compile(
    r"k(?:Byte|Char|Short|Long|Half|Double|Bool|Complex\w+|Q?U?Int\d*|B?Float\w*|[UIF]\d+)"
)


def _agreed(types: Iterable[Type | None]) -> Type | None:
    distinct = set(types)
    return distinct.pop() if len(distinct) == 1 else None


def _element(type_: Type | None) -> Type | None:
    """What `*`, `[]` or `.value()` gives. A tensor indexes to a tensor."""
    return Type(type_.kind) if type_ and (type_.wrapped or type_ == TENSOR) else None


@remembered()
def named_type(unit: Unit, text: str) -> Type | None:
    """That of a declaration's specifiers."""
    text = _SPECIFIER.sub("", text).strip()
    if text.endswith("*"):
        if text[:-1].strip() == "char":
            return Type(Kind.STRING)
        return (inner := named_type(unit, text[:-1])) and Type(inner.kind, True)
    if template := re.fullmatch(r"[\w\s:]*?(\w+)\s*<([^,]*)(?:,[\s\w]*)?>", text):
        inner = named_type(unit, template[2]) if template[1] in _WRAPPERS.split() else None
        return inner and Type(inner.kind, True)
    *qualifier, name = parts_of(text)
    if re.fullmatch(r"u?int\d+_t", name):
        return NUMBER
    if aliased := [each for home in torch_headers(unit) for each in aliases(home).get(name, ())]:
        resolved = {named_type(unit, each) for each in aliased if parts_of(each)[-1] != name}
        if resolved and not is_torch(unit, tuple(qualifier)):
            return _agreed(resolved)
    is_known = not qualifier or qualifier[0] == "std" or is_torch(unit, tuple(qualifier))
    return _TYPES.get(name) if is_known else None


@remembered()
def aliases(unit: Unit) -> dict[str, list[str]]:
    """The text of each `using` and `typedef`. A class of the program's own is an alias of nothing."""
    found: dict[str, list[str]] = {}
    for name, text in re.findall(r"using\s+(\w+)\s*=([^;]*);", unit.code):
        found.setdefault(name, []).append(text)
    for text, name in re.findall(r"typedef\s([^;{(]*?)\b(\w+)\s*;", unit.code):
        found.setdefault(name, []).append(text)
    if not re.search(r"namespace\s+(?:c10|at)\s*\{", unit.code):
        for name in re.findall(r"(?:class|struct|enum)\s+(\w+)\s*(?:\{|:[^:])", unit.code):
            found.setdefault(name, []).append("void")
    return found


def parameter_type(unit: Unit, parameter: Node) -> Type | None:
    declarator = parameter.child_by_field_name("declarator")
    marks = unit.text(declarator) if declarator else ""
    if "(" in marks or "..." in marks:
        return None
    return named_type(unit, specifiers_of(unit, parameter) + "*" * bool(re.search(r"[*\[]", marks)))


@remembered()
def _variable_type(unit: Unit, variable: Variable) -> Type | None:
    if "structured_binding_declarator" in variable.shape:
        return None
    specifiers = variable.specifiers
    if specifiers and not re.search(r"\bauto\b", specifiers):
        is_indirect = not variable.shape.isdisjoint(("pointer_declarator", "array_declarator"))
        return named_type(unit, specifiers + "*" * is_indirect)
    if len(variable.initializer) != 1:
        return None
    value = variable.initializer[0]
    if (
        value.type == "initializer_list"
        and "=" not in unit.code[variable.token.end_byte : value.start_byte]
    ):
        value = value.named_children[0] if value.named_child_count == 1 else value
    type_ = type_of(unit, value)
    return _element(type_) if variable.declaration.type == "for_range_loop" else type_


def variable_type(variable: Variable) -> Type | None:
    return _variable_type(variable.unit, variable)


@remembered()
def type_of(unit: Unit, node: Node) -> Type | None:
    """None where it cannot be told."""
    node = bare(node)
    if node.type in NAMES:
        return _name_type(unit, node)
    if call := as_call(unit, node):
        return _method_type(unit, call, call.receiver) if call.receiver else _call_type(unit, call)
    match node.type:
        case "field_expression":
            return _agreed(map(variable_type, non_locals(unit, unit.text(field(node, "field")))))
        case "subscript_expression":
            return _element(type_of(unit, field(node, "argument")))
        case "pointer_expression" if field(node, "operator").type == "*":
            return _element(type_of(unit, field(node, "argument")))
        case "cast_expression":
            return named_type(unit, unit.text(field(node, "type")))
        case "conditional_expression":
            sides = [type_of(unit, field(node, each)) for each in ("consequence", "alternative")]
            # Whatever stands beside a number or an enumerator is of its type.
            plain = {NUMBER, DTYPE}.intersection(sides)
            return plain.pop() if None in sides and plain == {NUMBER} else _agreed(sides)
        case "binary_expression" | "unary_expression" | "update_expression":
            operands = (type_of(unit, each) for each in node.named_children)
            return TENSOR if TENSOR in operands else NUMBER
    return _LITERALS.get(node.type)


def _name_type(unit: Unit, node: Node) -> Type | None:
    *qualifier, name = parts_of(unit.text(node))
    if name == "nullopt":
        return Type(Kind.NULLOPT)
    if qualifier and (enumeration := named_type(unit, "::".join(qualifier))):
        return enumeration
    if qualifier[-1:] == ["CppTypeToScalarType"]:
        return DTYPE
    of_torch = is_torch(unit, tuple(qualifier))
    if not of_torch and (variables := variables_of(unit, node)):
        return _agreed(map(variable_type, variables))
    if of_torch or not qualifier:
        if name in torch_api()["devices"]:
            return DEVICE
        if name in torch_api()["layouts"]:
            return Type(Kind.LAYOUT)
        if _DTYPE_CONSTANT.fullmatch(name):
            return DTYPE
    return _agreed(body and type_of(home, body) for home, body in expansions(unit, node))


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
    return call.name in MERGERS or (
        call.name in SETTERS and bool(call.arguments or call.template_arguments)
    )


def _method_type(unit: Unit, call: Call, receiver: Node) -> Type | None:
    owner = receiver_type(unit, call)
    if owner is None and (declared := functions_named(unit, call.name)):
        return _agreed(named_type(each.unit, each.returns) for each in declared)
    if owner in (OPTIONS, None) and is_setter(call):
        return OPTIONS
    if owner and owner.wrapped and call.name in UNWRAPPERS:
        return _element(owner)
    if call.name == "dtype":
        # That of a TensorIterator gives a ScalarType.
        return TYPE_META if owner in (TENSOR, OPTIONS) else None
    if call.name == "type":
        return {TENSOR: Type(Kind.TYPE_PROPERTIES), DEVICE: DEVICE}.get(owner) if owner else None
    if call.name == "index" and call.arguments:
        return owner
    if call.name in ("item", "toInt", "toLong", "toDouble", "toFloat"):
        return NUMBER
    if call.name in ("get_saved_variables", "unbind", "chunk", "split"):
        return Type(Kind.TENSOR, True)
    if call.name == "toTensor":
        return TENSOR
    return GETTERS.get(call.name, TENSOR if owner == TENSOR else None)


def is_torch_call(unit: Unit, call: Call) -> bool:
    """Whether a free function is torch's. One with no qualifier is, unless the program has it."""
    if call.qualifier:
        return is_torch(unit, call.qualifier)
    return not functions_named(unit, call.name) and not variables_of(unit, call.callee)


def _call_type(unit: Unit, call: Call) -> Type | None:
    if call.name in CASTS:
        return named_type(unit, call.template_arguments[1:-1])
    if call.name and (constructed := named_type(unit, unit.text(call.callee))):
        return constructed
    if call.qualifier[:1] == ("std",):
        first = type_of(unit, call.arguments[0]) if call.arguments else None
        if call.name == "make_optional":
            return first and Type(first.kind, True)
        return first if call.name == "move" else NUMBER if call.name in _ARITHMETIC else None
    if is_torch_call(unit, call):
        if call.name == "dtype_or_default" and call.arguments:
            return _element(type_of(unit, call.arguments[0]))
        if call.name in FUNCTIONS:
            return FUNCTIONS[call.name]
        if call.name in ("current_device", "get_num_threads", "device_count"):
            return NUMBER
        return TENSOR if _is_operator(call) else None
    declared = () if variables_of(unit, call.callee) else functions_named(unit, call.name)
    return _agreed(named_type(each.unit, each.returns) for each in declared)


def _is_operator(call: Call) -> bool:
    """Operators have lower-case names, and those of their arguments come first or in braces."""
    return (
        len(call.qualifier) == 1
        and call.qualifier != ("c10",)
        and call.name.islower()
        and (bool(call.arguments) and not re.search("type|device|option|layout|format", call.name))
    )
