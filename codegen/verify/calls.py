"""An example as a call of a compiled operator, and as one of its kernel."""

import ast
from dataclasses import dataclass
from typing import Any

import torch

from ..registry.model import Example, ItemOf, Operator, ShapeOf
from ..schema.enums import MEMBERS
from ..schema.model import Argument, Symbol
from ..schema.options import inputs
from ..templates.runtime.factories import find

_SEED = 20


@dataclass(frozen=True)
class Call:
    namespace: str
    operator: Operator
    example: Example
    dtype: torch.dtype | None
    device: torch.device

    def __str__(self) -> str:
        listed = [f"{name}={value!r}" for name, value in self.example.items()]
        listed += [f"dtype={self.dtype}"] * bool(self.dtype) + [f"device='{self.device}'"]
        return f"{self.operator.schema.full_name}({', '.join(listed)})"

    @property
    def op(self) -> Any:
        return find(f"{self.namespace}::{self.operator.schema.full_name}")

    @property
    def kernel(self) -> str | None:
        kernel = self.operator.definition.kernel
        return ast.unparse(kernel.kernel.syntax) if kernel else None

    def inputs(self) -> dict[str, Any]:
        return {each.name: self._value(each) for each in inputs(self.operator.schema)}

    def _value(self, argument: Argument) -> object:
        value, base = self.example[argument.name], argument.type.base
        if value is not None and base == "Tensor":
            # An element that stands for a Scalar is read on the host.
            return torch.tensor(
                value, device="cpu" if argument in self.operator.items else self.device
            )
        if value is not None and base in MEMBERS:
            name = value.name if isinstance(value, Symbol) else str(value)
            return getattr(torch, MEMBERS[base][name].name)
        return value

    def of_kernel(self) -> dict[str, object]:
        """The arguments of the definition."""
        given = self.inputs()

        def bound(binding: object) -> object:
            if isinstance(binding, ShapeOf | ItemOf):
                tensor = given[binding.tensor.name]
                return tensor.item() if isinstance(binding, ItemOf) else tuple(tensor.shape)
            return given[binding.name] if isinstance(binding, Argument) else binding

        def as_declared(argument: Argument) -> object:
            value: Any = bound(self.operator.bindings[argument.name])
            return float(value) if argument.type.plain == "float" and value is not None else value

        return {each.name: as_declared(each) for each in inputs(self.operator.definition.schema)}

    def arguments(self, out: torch.Tensor | None = None) -> tuple[tuple[Any, ...], dict[str, Any]]:
        given = self.inputs()
        positional = [each.name for each in inputs(self.operator.schema) if not each.keyword_only]
        args = tuple(map(given.pop, positional))
        if not self.operator.has_out:
            return args, given | {"dtype": self.dtype, "device": self.device}
        fresh = torch.empty(0, dtype=self.dtype, device=self.device)
        return args, given | {"out": fresh if out is None else out}

    def run(self, out: torch.Tensor | None = None, seeded: bool = True) -> torch.Tensor:
        args, kwargs = self.arguments(out)
        if seeded and self.operator.definition.is_random:
            torch.manual_seed(_SEED)
        result: torch.Tensor = self.op(*args, **kwargs)
        return result
