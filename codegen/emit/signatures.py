"""The C++ functions that stand for an operator."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile

from ..names import Namer, function_name
from ..registry.model import Operator
from ..schema.model import Argument, Schema, Type
from ..schema.options import MEMORY_FORMAT, OPTION_NAMES, OPTIONS, OUT
from ..schema.types import concrete
from . import cpp

PACKED = "options"


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    default: str | None = None


@dataclass(frozen=True)
class Signature:
    returns: str
    name: str
    parameters: tuple[Parameter, ...]

    def text(self, with_defaults: bool = False) -> str:
        trailing = takewhile(lambda each: each.default, reversed(self.parameters))
        defaulted = list(trailing) if with_defaults else []
        listed = (
            f"{each.type} {each.name}" + (f" = {each.default}" if each in defaulted else "")
            for each in self.parameters
        )
        return f"{self.returns} {self.name}({', '.join(listed)})"


@dataclass(frozen=True)
class ApiFunction:
    """One function of ops.h."""

    signature: Signature
    # What it passes for each argument of the schema.
    passes: tuple[str, ...]
    is_packed: bool


@lru_cache(maxsize=8)
def parameter_names(schema: Schema) -> dict[str, str]:
    namer = Namer(
        (PACKED, "api", "args", "drawn", "guard", "handle", "keys", "result", "view", "wrapped")
    )
    return {argument.name: namer(argument.name) for argument in schema.arguments}


def convert(text: str, given: Type, wanted: Type) -> str:
    """Between symbolic and plain sizes. C++ does any other conversion by itself."""
    is_symbolic, wants_symbolic = concrete(given) != given, concrete(wanted) != wanted
    if is_symbolic == wants_symbolic:
        return text
    return f"opmint::{'concrete' if is_symbolic else 'symbolic'}({text})"


def plain_signature(schema: Schema, name: str, symbolic: bool = True) -> Signature:
    """With the schema's own arguments, as the dispatcher and hand-written kernels have them."""
    names = parameter_names(schema)
    parameters = (
        Parameter(cpp.type_name(each.type if symbolic else concrete(each.type)), names[each.name])
        for each in schema.arguments
    )
    return Signature(_returns(schema), name, tuple(parameters))


def _returns(schema: Schema) -> str:
    """The dispatcher returns references only to the first argument, or to the last ones."""
    types, arguments = [each.type for each in schema.returns], schema.arguments
    ends = (arguments[:1] if len(types) == 1 else (), arguments[len(arguments) - len(types) :])
    by_reference = any([each.type for each in end] == types for end in ends)
    if not (by_reference and all(each.is_mutable for each in types)):
        types = [replace(each, alias="") for each in types]
    return cpp.result_type(types)


def takes_symbols(kernel: str) -> bool:
    """As in PyTorch, only a kernel with `_symint` in its name takes symbolic sizes."""
    return "_symint" in kernel


def native_signature(schema: Schema, name: str) -> Signature:
    return plain_signature(schema, name, takes_symbols(name))


def api_name(operator: Operator, symbolic: bool = False) -> str:
    suffix = "_symint" * symbolic + "_out" * operator.has_out
    return function_name(operator.schema.name + suffix)


def api_order(schema: Schema) -> list[Argument]:
    """As in `at::`, `out` comes first."""
    return sorted(schema.arguments, key=lambda argument: argument not in schema.outs)


def api_functions(operator: Operator, overloads: list[Operator]) -> Iterator[ApiFunction]:
    has_symbols = any(concrete(each.type) != each.type for each in operator.schema.arguments)
    required = ambiguous_defaults(operator, overloads).union(operator.traits.required)
    for symbolic in (False, True)[: 1 + has_symbols]:
        yield _api_function(operator, symbolic, False, required)
        if operator.is_factory and not operator.has_out:
            yield _api_function(operator, symbolic, True, required)


def ambiguous_defaults(operator: Operator, overloads: list[Operator]) -> set[str]:
    """The arguments whose defaults would let a call mean a shorter overload too."""

    def given(other: Operator) -> list[Argument]:
        placement = (*OPTION_NAMES, OUT.name) if other.is_factory else ()
        arguments = (each for each in other.schema.arguments if each not in other.schema.outs)
        return [each for each in arguments if each.name not in placement]

    def types(other: Operator) -> list[Type]:
        return [concrete(argument.type) for argument in given(other)]

    own = types(operator)
    shorter = (types(other) for other in overloads if other.has_out == operator.has_out)
    places = (len(each) for each in shorter if len(each) < len(own) and own[: len(each)] == each)
    return {given(operator)[place].name for place in places}


def _api_function(
    operator: Operator, symbolic: bool, packed: bool, required: set[str]
) -> ApiFunction:
    schema = operator.schema
    names = parameter_names(schema)
    parameters, passes = [], {}
    for argument in api_order(schema):
        name = names[argument.name]
        type_ = argument.type if symbolic else concrete(argument.type)
        passes[argument.name] = convert(name, type_, argument.type)
        if argument.name not in OPTION_NAMES or not operator.is_factory:
            default = _default(operator, argument, type_) if argument.name not in required else None
            parameters.append(Parameter(cpp.type_name(type_), name, default))
        elif not packed:
            parameters.append(Parameter(cpp.type_name(type_), name))
        elif argument.name == OPTION_NAMES[0]:
            parameters.append(Parameter("at::TensorOptions", PACKED, "{}"))
    if packed:
        passes.update({option.name: option.of_packed.format(PACKED) for option in OPTIONS})
        if MEMORY_FORMAT.name in passes:
            passes[MEMORY_FORMAT.name] = f"opmint::memory_format_of({PACKED}, {MEMORY_FORMAT.name})"
    signature = Signature(_returns(schema), api_name(operator, symbolic), tuple(parameters))
    return ApiFunction(signature, tuple(passes[each.name] for each in schema.arguments), packed)


def _default(operator: Operator, argument: Argument, type_: Type) -> str | None:
    # An optional list would refer to a list that is gone.
    if not argument.default or (
        type_.optional and type_.is_list and argument.default.value is not None
    ):
        return None
    if argument.name == MEMORY_FORMAT.name and operator.is_factory:
        # The glue applies the schema's default, after `TensorOptions` has had its say.
        return "std::nullopt"
    return cpp.literal(type_, argument.default.value)
