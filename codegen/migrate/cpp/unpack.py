"""Reads a TensorOptions expression, and says where each of its settings comes from."""

from collections.abc import Mapping, Sequence

from tree_sitter import Node

from ...schema.options import OPTION_NAMES
from ...schema.options import OPTIONS as OPTION_TABLE
from ..sites import Manual
from .calls import NAMES, Call, as_call, bare
from .declarations import Variable, functions_named, local_of, variables_of
from .kinds import (
    DEVICE,
    DTYPE,
    NUMBER,
    OPTIONS,
    SETTERS,
    TENSOR,
    TYPE_META,
    Kind,
    Type,
    expansions,
    is_setter,
    is_torch_call,
    named_type,
    receiver_type,
    type_of,
    variable_type,
)
from .motion import is_same_at
from .mutations import captures, changes, deferring_lambdas
from .options import (
    FORMAT,
    REQUIRES_GRAD,
    SETTINGS,
    Options,
    Parameter,
    Text,
    Value,
    as_receiver,
    fill,
    listed,
    opaque,
    read_back,
)
from .program import is_macro
from .purity import is_pure
from .unit import WORD, Unit, field

# The parameters that are being split, each with the names of its four successors.
Split = Mapping[Variable, Sequence[str]]

# The setting that a value of each kind gives, where it stands for whole options.
_CONVERTS_TO = {
    Kind.DTYPE: "dtype",
    Kind.TYPE_META: "dtype",
    Kind.LAYOUT: "layout",
    Kind.DEVICE: "device",
    Kind.STRING: "device",
    Kind.MEMORY_FORMAT: FORMAT,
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


class Unpacker:
    def __init__(self, unit: Unit, split: Split, empty: Variable | None = None) -> None:
        self._unit, self._split = unit, split
        # A variable that is taken to hold nothing, while its own assignments are read.
        self._empty = empty
        self._held: dict[Variable, Options] = {}

    @property
    def variables(self) -> list[Variable]:
        """Those that it has looked into."""
        return list(self._held)

    def __call__(self, node: Node) -> Options:
        unit, inner = self._unit, bare(node)
        if inner.type == "initializer_list":
            return self._constructed(inner.named_children)
        type_ = type_of(unit, inner)
        if inner.type in NAMES:
            self._refuse_argument_macro(inner)
            if type_ == OPTIONS and (variable := self._variable(inner)):
                return self._through(variable, inner)
        elif inner.type == "conditional_expression" and (either := self._either(inner)):
            return either
        elif (call := as_call(unit, inner)) and (built := self._built(call, type_)):
            return built
        if type_ and not type_.wrapped and type_.kind in _CONVERTS_TO:
            return self._set(Options(), _CONVERTS_TO[type_.kind], [node])
        packed = as_receiver(node) if type_ == OPTIONS else ("at::TensorOptions(", node, ")")
        return opaque(packed, node)

    def _refuse_argument_macro(self, node: Node) -> None:
        name, bodies = self._unit.text(node), expansions(self._unit, node)
        is_unseen = is_macro(name) and node.type == "identifier" and not bodies
        if any(body is None or body.type == "comma_expression" for _, body in bodies) or (
            is_unseen and not variables_of(self._unit, node)
        ):
            raise Manual(f"`{name}` may expand to several arguments. Write the options out.")

    def _variable(self, node: Node) -> Variable | None:
        variables = variables_of(self._unit, node)
        return variables[0] if len(variables) == 1 else None

    def _built(self, call: Call, type_: Type | None) -> Options | None:
        unit = self._unit
        if call.receiver:
            return self._of_member(call, call.receiver)
        if call.name and named_type(unit, unit.text(call.callee)) == OPTIONS:
            return self._constructed(call.arguments)
        if call.name == "static_cast" and type_ == OPTIONS:
            return self._constructed(call.arguments)
        if call.name in SETTERS and is_torch_call(unit, call):
            return self._after_setter(Options(), call)
        if call.name in ("CPU", "CUDA") and is_torch_call(unit, call):
            options = self._set(Options(), "dtype", call.arguments)
            options = options.set("layout", Value(("at::kStrided",)))
            return options.set("device", Value((f"at::k{call.name}",)))
        return None

    def _of_member(self, call: Call, receiver: Node) -> Options | None:
        unit, owner = self._unit, receiver_type(self._unit, call)
        if not call.arguments and call.name in ("options", "type"):
            # Whatever else has `options()` would be declared in sight.
            is_unknown = owner is None and not functions_named(unit, call.name)
            if owner == TENSOR or (is_unknown and call.name == "options"):
                return _of_tensor(receiver, call.access, has_index=call.name == "options")
        if owner == OPTIONS and call.access == "." and is_setter(call):
            if call.template_arguments and not is_pure(unit, call.node):
                return None
            if call.name == "merge_in":
                return self._merged(self(receiver), self(call.arguments[0]))
            return self._after_setter(self(receiver), call) if call.name in SETTERS else None
        return None

    def _constructed(self, arguments: Sequence[Node]) -> Options:
        if len(arguments) > 1:
            return self._set(Options(), "device", arguments)
        return self(arguments[0]) if arguments else Options()

    def _after_setter(self, options: Options, call: Call) -> Options:
        if call.name == "dtype" and call.template_arguments:
            name = " ".join(call.template_arguments[1:-1].split())
            dtype = _DTYPES_OF_TYPES.get(name, f"c10::CppTypeToScalarType<{name}>::value")
            return options.set("dtype", Value((dtype,)))
        if call.name == "device_index":
            device = fill("at::Device(at::kCUDA, {})", tuple(call.arguments))
            return options.set("device", Value(device), *call.arguments)
        if call.name == REQUIRES_GRAD and not call.arguments:
            return options.set(REQUIRES_GRAD, Value(("true",)))
        return self._set(options, SETTERS[call.name], call.arguments)

    def _set(self, options: Options, setting: str, arguments: Sequence[Node]) -> Options:
        if len(arguments) == 1 and arguments[0].type == "initializer_list":
            arguments = arguments[0].named_children
        if len(arguments) != 1:
            is_device = setting == "device" and arguments
            pair = fill("at::Device({})", listed([(each,) for each in arguments]))
            return options.set(setting, Value(pair) if is_device else None, *arguments)
        if setting == "dtype" and (getter := self._dtype_of(arguments[0])):
            return options.set(setting, getter[0], *getter[1])
        return options.set(setting, self._value(setting, arguments[0]), arguments[0])

    def _dtype_of(self, node: Node) -> tuple[Value, tuple[Node, ...]] | None:
        """For `x.dtype()` and `options.dtype()`, the same without a detour through TypeMeta."""
        call = as_call(self._unit, bare(node))
        if not call or not call.receiver or call.name != "dtype" or is_setter(call):
            return None
        owner = receiver_type(self._unit, call)
        if owner == TENSOR:
            return _of_tensor(call.receiver, call.access).values["dtype"], (call.receiver,)
        if owner == OPTIONS and call.access == ".":
            options = self(call.receiver)
            dtype = options.values.get("dtype")
            if dtype and dtype.is_certain:
                return dtype, options.operands
            if dtype and any(isinstance(each, Parameter) for each in dtype.text):
                return Value(fill("c10::dtype_or_default({})", dtype.text)), options.operands
        return None

    def _value(self, setting: str, node: Node) -> Value | None:
        type_, text = type_of(self._unit, node), (node,)
        if type_ == Type(Kind.NULLOPT) or (setting == REQUIRES_GRAD and node.type == "false"):
            return None
        is_plain = bool(type_ and not type_.wrapped)
        if setting == REQUIRES_GRAD and type_ != NUMBER:
            return Value(fill("std::optional<bool>({}).value_or(false)", text))
        if setting == "dtype" and type_ != DTYPE and type_ != Type(Kind.DTYPE, True):
            template = {
                TYPE_META: "c10::typeMetaToScalarType({})",
                Type(Kind.TYPE_META, True): "c10::optTypeMetaToScalarType({})",
                # A ScalarType, a TypeMeta or an optional of either.
                None: "c10::optTypeMetaToScalarType(at::TensorOptions().dtype({}).dtype_opt())",
            }
            return Value(fill(template.get(type_, template[None]), text), is_plain)
        if setting == "device" and type_ == Type(Kind.STRING):
            return Value(fill("at::Device({})", text))
        if setting == "device" and type_ not in (DEVICE, Type(Kind.DEVICE, True)):
            return Value(fill("at::TensorOptions().device({}).device_opt()", text), False)
        return Value(text, is_plain)

    def _merged(self, base: Options, top: Options) -> Options | None:
        operands = (*base.operands, *top.operands)
        if REQUIRES_GRAD in base.values or not all(is_pure(self._unit, each) for each in operands):
            return None
        values = dict(base.values)
        for setting, new in top.values.items():
            old = values.get(setting)
            if old and not new.is_certain:
                first = _as_operand(new.text)
                if old.is_certain:
                    text = fill("{}.value_or({})", first, old.text)
                else:
                    text = fill("({}.has_value() ? {} : {})", first, first, _as_operand(old.text))
                # A value of unknown type need not be an optional at all.
                if not _is_optional(new) or not (old.is_certain or _is_optional(old)):
                    return None
                new = Value(text, old.is_certain, old.is_opaque or new.is_opaque)
            values[setting] = new
        return Options(values, operands)

    def _either(self, node: Node) -> Options | None:
        """`c ? a : b`, if the sides are options that have the same settings."""
        if type_of(self._unit, node) != OPTIONS:
            return None
        condition = field(node, "condition")
        sides = [self(field(node, each)) for each in ("consequence", "alternative")]
        whole = opaque(as_receiver(node), node)
        settings = [each for each in SETTINGS if any(each in side.values for side in sides)]
        values = {}
        for setting in settings:
            first, second = (side.values.get(setting) for side in sides)
            known = Value((), is_opaque=any(each.is_opaque for each in (first, second) if each))
            values[setting] = read_back(as_receiver(node), setting, known)
            if first and second and first.is_certain and second.is_certain:
                if self._spelled(first.text) == self._spelled(second.text):
                    values[setting] = first
                elif setting != "device":
                    values[setting] = Value(
                        fill("({} ? {} : {})", (condition,), first.text, second.text)
                    )
        if not is_pure(self._unit, node):
            values = {each: read_back(as_receiver(node), each, values[each]) for each in settings}
        return Options(values, whole.operands)

    def _spelled(self, text: Text) -> str:
        return "".join(
            each
            if isinstance(each, str)
            else self._unit.source.text[each.start_byte : each.end_byte]
            for each in text
        )

    def _through(self, variable: Variable, use: Node) -> Options:
        """What a variable holds. Each setting is written out again where that gives the same."""
        if variable is self._empty:
            return Options({}, (use,))
        if variable not in self._held:
            self._held[variable] = opaque(())
            try:
                self._held[variable] = self._contents(variable)
            except BaseException:
                del self._held[variable]
                raise
        may_inline = (
            variable.scope and not changes(variable).places and not changes(variable).escapes
        )
        values = {
            setting: value
            if may_inline and not value.is_opaque and self._is_same_at(value, variable, use)
            else read_back((use,), setting, value)
            for setting, value in self._held[variable].values.items()
        }
        return Options(values, (use,))

    def _is_same_at(self, value: Value, variable: Variable, use: Node) -> bool:
        unit = self._unit
        if any(isinstance(each, Parameter) for each in value.text):
            for function in deferring_lambdas(unit, use, variable):
                captured = captures(unit, function)
                if captured.split(",")[0] not in ("&", "=") or variable.name in WORD.findall(
                    captured
                ):
                    return False
            if not variable.is_automatic:
                return False
        return all(is_same_at(unit, node, variable, use) for node in value.nodes)

    def _contents(self, variable: Variable) -> Options:
        """With every setting that the variable may hold at any time."""
        anything = opaque(())
        if variable in self._split:
            names = zip(OPTION_NAMES, self._split[variable], strict=True)
            first = Options({each: Value((Parameter(name),), False) for each, name in names})
        elif _is_own_value(variable):
            unpacker = self if variable.unit is self._unit else Unpacker(variable.unit, {})
            try:
                first = unpacker._constructed(variable.initializer)
            except Manual:
                return anything
        else:
            return anything
        places, escapes = changes(variable)
        if not places and not escapes:
            return first
        if escapes or self._empty or not all(self._assigns(each, variable) for each in places):
            return anything
        later = Unpacker(self._unit, self._split, empty=variable)
        values = dict(first.values)
        for options in (later(field(place, "right")) for place in places):
            values |= {
                name: each
                for name, each in options.values.items()
                if name not in values or each.is_opaque
            }
        return Options(values)

    def _assigns(self, place: Node, variable: Variable) -> bool:
        is_assignment = place.type == "assignment_expression" and not place.has_error
        return is_assignment and local_of(self._unit, field(place, "left")) is variable


def _is_own_value(variable: Variable) -> bool:
    """Whether its initializer, and the assignments in sight, tell all that it can hold."""
    unit, declaration = variable.unit, variable.declaration
    if declaration.type != "declaration" or declaration.has_error:
        return False
    if unit.directive_in(variable.span):
        return False
    if variable.is_reference and not (
        len(variable.initializer) == 1 and _is_temporary(unit, variable.initializer[0])
    ):
        return False
    is_defined = variable.scope or (variable.is_const and variable.initializer)
    return bool(is_defined) and variable_type(variable) == OPTIONS


def _is_temporary(unit: Unit, node: Node) -> bool:
    call = as_call(unit, bare(node))
    return bool(
        call
        and call.name in (*SETTERS, "options", "TensorOptions")
        and not functions_named(unit, call.name)
    )


def _of_tensor(tensor: Node, access: str, has_index: bool = True) -> Options:
    """It carries no pinning. `x.type()` forgets which of the devices of its type `x` is on."""
    values = {
        option.name: Value((tensor, access + option.of_tensor.removeprefix("{}.")))
        for option in OPTION_TABLE
        if option.of_tensor
    }
    if not has_index:
        values["device"] = Value((*values["device"].text, ".type()"))
    return Options(values, (tensor,))


def _as_operand(text: Text) -> Text:
    return as_receiver(text[0]) if len(text) == 1 and isinstance(text[0], Node) else text


def _is_optional(value: Value) -> bool:
    return not (len(value.text) == 1 and isinstance(value.text[0], Node))
