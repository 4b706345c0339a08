"""The functions that are registered for an operator's dispatch keys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..registry.model import Operator
from ..schema.dispatch import ANY_DEVICE, DISPATCH_KEYS, IMPLICIT
from ..schema.model import Argument
from ..schema.options import DEVICE, OUT
from ..schema.types import concrete
from . import cpp
from .package import Package
from .signatures import Signature, convert, parameter_names, plain_signature, takes_symbols


@dataclass(frozen=True)
class Backend:
    signature: Signature
    keys: tuple[str, ...]
    statements: tuple[str, ...]

    @property
    def head(self) -> str:
        words = set(re.findall(r"\w+", re.sub(r'"[^"]*"', "", " ".join(self.statements))))
        parameters = (
            each if each.name in words else replace(each, type=f"[[maybe_unused]] {each.type}")
            for each in self.signature.parameters
        )
        return replace(self.signature, parameters=tuple(parameters)).text()

    @property
    def condition(self) -> str:
        """The macro without which it is left out, or empty."""
        return DISPATCH_KEYS[self.keys[0]].condition if len(self.keys) == 1 else ""


def backend_for(operator: Operator, key: str, statements: tuple[str, ...]) -> Backend:
    return Backend(plain_signature(operator.schema, f"on_{key.lower()}"), (key,), statements)


def direct_backends(package: Package, operator: Operator) -> Iterator[Backend]:
    """As in PyTorch, each kernel gets the arguments as they were passed."""
    for key, kernel in operator.definition.dispatch.items():
        passed = (_passed(operator, each, kernel) for each in operator.schema.arguments)
        call = f"return ::{package.namespace}::native::{kernel}({', '.join(passed)});"
        guard = _guard(package, operator) if DISPATCH_KEYS[key].is_accelerator else ()
        # Autograd must learn that a tensor it saved has changed. A composite tells it itself.
        counted = () if key in (IMPLICIT, "Autograd") else _counting_writes(operator)
        yield backend_for(operator, key, (*guard, *counted, call))


def _counting_writes(operator: Operator) -> Iterator[str]:
    names = parameter_names(operator.schema)
    for each in operator.schema.arguments:
        if each.type.is_mutable:
            yield f"opmint::count_write({names[each.name]});"


def given_or_default(operator: Operator, argument: Argument) -> str:
    """For an option, None means the schema's default too."""
    name = parameter_names(operator.schema)[argument.name]
    if argument.name not in operator.defaults:
        return name
    return f"{name}.value_or({cpp.literal(argument.type, operator.defaults[argument.name])})"


def tensors_of(operator: Operator) -> list[str]:
    """Those that say on which device it runs. What it writes comes first."""
    names, outs = parameter_names(operator.schema), operator.schema.outs
    ordered = sorted(operator.schema.arguments, key=lambda each: each not in outs)
    return [names[each.name] for each in ordered if each.type.base == "Tensor"]


def _passed(operator: Operator, argument: Argument, kernel: str) -> str:
    wanted = argument.type if takes_symbols(kernel) else concrete(argument.type)
    return convert(given_or_default(operator, argument), argument.type, wanted)


def _guard(package: Package, operator: Operator) -> Iterator[str]:
    tensors = ", ".join(tensors_of(operator))
    if operator.traits.checks_device and "," in tensors:
        name = cpp.string(f"{package.namespace}::{operator.schema.name}")
        yield f"opmint::check_same_device({name}, {tensors});"
    if operator.traits.guards_device:
        chosen = DEVICE.name if operator.is_factory and not operator.has_out else "std::nullopt"
        given = ", ".join(filter(None, (chosen, tensors)))
        yield f"const c10::OptionalDeviceGuard guard(opmint::device_to_guard({given}));"


def copying_backend(package: Package, operator: Operator, source: Operator) -> Backend:
    """For the derived `out=` form of an ordinary operator."""
    passed = ", ".join(parameter_names(source.schema).values())
    made = f"operators::{package.identifier(source.schema)}::handle().call({passed})"
    name = cpp.string(f"{package.namespace}::{operator.schema.name}")
    return backend_for(
        operator, ANY_DEVICE, (f"return opmint::copy_out({name}, {made}, {OUT.name});",)
    )
