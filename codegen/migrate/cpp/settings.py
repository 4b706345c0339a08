"""The value that each way of building options gives to a setting."""

from collections.abc import Sequence

from tree_sitter import Node

from ...schema.options import OPTIONS
from .calls import Call
from .inference import type_of
from .kinds import DEVICE, DTYPE, LAYOUT, MEMORY_FORMAT, NULLOPT, NUMBER, STRING, TYPE_META, wrapped
from .options import (
    FORMAT,
    NO_GRAD,
    REQUIRES_GRAD,
    SETTINGS,
    Options,
    Text,
    Value,
    as_receiver,
    fill,
    listed,
    read_back,
)
from .purity import is_pure
from .unit import Unit, field

# The setting that a value of each type gives, where it stands for whole options.
CONVERSIONS = {
    DTYPE: "dtype",
    TYPE_META: "dtype",
    LAYOUT: "layout",
    DEVICE: "device",
    STRING: "device",
    MEMORY_FORMAT: FORMAT,
}
# How a setter's argument becomes what the split form takes. For a type that cannot be told, the
# setter itself converts.
_SPELLINGS = {
    "dtype": {
        DTYPE: "{}",
        wrapped(DTYPE): "{}",
        TYPE_META: "c10::typeMetaToScalarType({})",
        wrapped(TYPE_META): "c10::optTypeMetaToScalarType({})",
        None: "c10::optTypeMetaToScalarType(at::TensorOptions().dtype({}).dtype_opt())",
    },
    "device": {
        DEVICE: "{}",
        wrapped(DEVICE): "{}",
        STRING: "at::Device({})",
        None: "at::TensorOptions().device({}).device_opt()",
    },
    REQUIRES_GRAD: {NUMBER: "{}", None: "std::optional<bool>({}).value_or(false)"},
}
_DTYPES_OF_TYPES = {
    "float": "at::kFloat",
    "double": "at::kDouble",
    "bool": "at::kBool",
    "int": "at::kInt",
    "int8_t": "at::kChar",
    "uint8_t": "at::kByte",
    "int16_t": "at::kShort",
    "int32_t": "at::kInt",
    "int64_t": "at::kLong",
}


def value_of(unit: Unit, setting: str, arguments: Sequence[Node]) -> Value | None:
    """From a setter's arguments. None if they unset it."""
    if len(arguments) == 1 and arguments[0].type == "initializer_list":
        arguments = arguments[0].named_children
    if len(arguments) != 1:
        pair = fill("at::Device({})", listed([(each,) for each in arguments]))
        return Value(pair) if setting == "device" and arguments else None
    (node,) = arguments
    type_ = type_of(unit, node)
    if setting == REQUIRES_GRAD and node.type in ("true", "false"):
        return Value(("true",)) if node.type == "true" else None
    spellings = _SPELLINGS.get(setting, {None: "{}"})
    is_certain = bool(type_ and not type_.wrapped) and (type_ in spellings or len(spellings) == 1)
    text = fill(spellings.get(type_, spellings[None]), (node,))
    return None if type_ == NULLOPT else Value(text, is_certain)


def of_special_setter(call: Call) -> Value | None:
    """For `dtype<T>()`, `device_index(i)` and `requires_grad()`."""
    if call.name == "dtype" and call.template_arguments:
        name = " ".join(call.template_arguments[1:-1].split())
        dtype = _DTYPES_OF_TYPES.get(name, f"c10::CppTypeToScalarType<{name}>::value")
        return Value((dtype,), is_movable=name in _DTYPES_OF_TYPES)
    if call.name == "device_index":
        return Value(fill("at::Device(at::kCUDA, {})", tuple(call.arguments)))
    return Value(("true",)) if call.name == REQUIRES_GRAD and not call.arguments else None


def of_tensor(tensor: Node, access: str, has_index: bool = True) -> Options:
    """It carries no pinning. `x.type()` forgets which of the devices of its type `x` is on."""
    values = {
        option.name: Value((tensor, access + option.of_tensor.removeprefix("{}.")))
        for option in OPTIONS
        if option.of_tensor
    }
    if not has_index:
        values["device"] = Value((*values["device"].text, ".type()"))
    return Options(values, (tensor,))


def merged(unit: Unit, base: Options, top: Options) -> Options | None:
    """`base.merge_in(top)`, if it can be written setting by setting."""
    operands = (*base.operands, *top.operands)
    if not all(is_pure(unit, each) for each in operands):
        return None
    if REQUIRES_GRAD in base.values and top.values.keys() & {REQUIRES_GRAD, NO_GRAD}:
        return None
    values = dict(base.values)
    for setting, new in top.values.items():
        if (old := values.get(setting)) and not new.is_certain:
            if not new.is_optional or not (old.is_certain or old.is_optional):
                return None
            if old.is_certain:
                text = fill("{}.value_or({})", new.text, old.text)
            else:
                text = fill("({}.has_value() ? {} : {})", new.text, new.text, old.text)
            new = Value(text, old.is_certain, old.is_opaque or new.is_opaque, old.is_movable)
        values[setting] = new
    return Options(values, operands)


def either(unit: Unit, node: Node, first: Options, second: Options) -> Options:
    """`condition ? first : second`."""

    def spelled(text: Text) -> str:
        source = unit.source.text
        return "".join(p if isinstance(p, str) else source[p.start_byte : p.end_byte] for p in text)

    values = {}
    for setting in SETTINGS:
        sides = [each.values[setting] for each in (first, second) if setting in each.values]
        if not sides:
            continue
        value = read_back(as_receiver(node), setting, min(sides, key=lambda each: each.is_opaque))
        if sum(each.is_certain for each in sides) == 2 and is_pure(unit, node):
            texts = [each.text for each in sides]
            if spelled(texts[0]) == spelled(texts[1]):
                value = sides[0]
            # A Device and a DeviceType may have no common type.
            elif setting != "device":
                text = fill("({} ? {} : {})", (field(node, "condition"),), *texts)
                value = Value(text, is_movable=all(each.is_movable for each in sides))
        values[setting] = value
    return Options(values, (node,))
