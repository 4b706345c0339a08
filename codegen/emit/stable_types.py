"""Schemas in the types of torch's stable ABI, and what it cannot express."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..diagnostics import Diagnostic
from ..registry.model import Operator, Registry
from ..schema.model import Argument, Schema, Type
from ..schema.options import MEMORY_FORMAT
from ..schema.types import concrete, row_of
from .signatures import Parameter, Signature, parameter_names

TENSOR = "torch::stable::Tensor"


def value_type(type_: Type) -> str:
    name = row_of(type_).stable
    return f"std::optional<{name}>" if type_.optional else name


def type_name(type_: Type) -> str:
    if type_.is_mutable and type_.plain == "Tensor" and not type_.optional:
        return f"{TENSOR}&"
    return (
        f"const {value_type(type_)}&" if type_.base in ("Tensor", "Scalar") else value_type(type_)
    )


def passed(arguments: Iterable[Argument]) -> list[Argument]:
    """C++ never sees a generator."""
    return [each for each in arguments if each.type.base != "Generator"]


def signature_of(
    schema: Schema, name: str, arguments: Iterable[Argument] | None = None
) -> Signature:
    names = parameter_names(schema)
    listed = passed(schema.arguments if arguments is None else arguments)
    results = [_returned(each.type) for each in schema.returns]
    returns = (
        f"std::tuple<{', '.join(results)}>" if len(results) > 1 else "".join(results) or "void"
    )
    return Signature(
        returns, name, tuple(Parameter(type_name(a.type), names[a.name]) for a in listed)
    )


def _returned(type_: Type) -> str:
    if not type_.is_list:
        return value_type(type_)
    return f"std::vector<{value_type(Type(type_.base))}>"


def spelled(type_: Type) -> Type:
    """As it crosses the ABI, in a factory's hidden operator."""
    return replace(concrete(type_), length=None)


def has_cpp_function(operator: Operator) -> bool:
    """What needs strides to follow, a tensor to resize or an element to read is Python's work."""
    follows = operator.schema.argument(MEMORY_FORMAT.name) and operator.schema.argument("self")
    # Without its generator, it would be another overload.
    is_twin = any(
        each.type.base == "Generator" and not each.default for each in operator.schema.arguments
    )
    return operator.is_factory and not (
        operator.has_out or follows or operator.items or operator.seed or is_twin
    )


def obstacles(registry: Registry) -> Iterator[Diagnostic]:
    for operator in registry.operators:
        name, schema = operator.schema.full_name, operator.schema
        types = [each.type for each in schema.arguments] + [each.type for each in schema.returns]
        lacking = [each for each in types if not row_of(each).stable or each.base == "Scalar"]
        if lacking and not operator.is_factory:
            message = f"the stable ABI has no `{lacking[0]}` for an operator that is no factory"
            yield Diagnostic(operator.position, message, "Use `int`, `float` or `Tensor`.")
        elif operator.is_derived and not operator.is_factory:
            message = f"`{name}` cannot be derived for the stable ABI"
            yield Diagnostic(operator.position, message, "Give it an entry and a kernel.")
        elif operator.is_factory and operator.is_direct:
            message = f"`{name}` wants its options as passed, and the stable ABI resolves them"
            yield Diagnostic(operator.position, message, "Add `dtypes: all` and a device's kernel.")
