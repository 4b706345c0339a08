"""The functions that are registered for an operator's dispatch keys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..registry.model import Operator
from ..schema.dispatch import ANY_DEVICE, DISPATCH_KEYS, IMPLICIT
from ..schema.model import Argument
from ..schema.options import DEVICE
from ..schema.types import concrete
from . import cpp
from .package import Package
from .render import statements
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


def backend_for(operator: Operator, key: str, body: tuple[str, ...]) -> Backend:
    return Backend(plain_signature(operator.schema, f"on_{key.lower()}"), (key,), body)


def direct_backends(package: Package, operator: Operator) -> Iterator[Backend]:
    """As in PyTorch, each kernel gets the arguments as they were passed."""
    names, tensors = parameter_names(operator.schema), tensors_of(operator)
    written = [names[each.name] for each in operator.schema.arguments if each.type.is_mutable]
    chosen = DEVICE.name if operator.is_factory and not operator.has_out else "std::nullopt"
    for key, kernel in operator.definition.dispatch.items():
        passed = (_passed(operator, each, kernel) for each in operator.schema.arguments)
        is_accelerator, traits = DISPATCH_KEYS[key].is_accelerator, operator.traits
        body = statements(
            "direct",
            name=package.qualified(operator.schema),
            kernel=f"{package.namespace}::native::{kernel}",
            passed=passed,
            compared=is_accelerator and traits.checks_device and len(tensors) > 1 and tensors,
            guarded=is_accelerator and traits.guards_device and [chosen, *tensors],
            # Autograd must learn that a tensor it saved has changed. A composite tells it itself.
            written=() if key in (IMPLICIT, "Autograd") else written,
        )
        yield backend_for(operator, key, body)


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


def copying_backend(package: Package, operator: Operator, source: Operator) -> Backend:
    """For the derived `out=` form of an ordinary operator."""
    body = statements(
        "copying",
        name=package.qualified(operator.schema),
        source=package.identifier(source.schema),
        passed=parameter_names(source.schema).values(),
    )
    return backend_for(operator, ANY_DEVICE, body)
