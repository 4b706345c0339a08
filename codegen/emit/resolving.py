"""The glue of a factory whose options are resolved and checked before its kernel runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..registry.forward import SHAPE_TYPE
from ..registry.model import ItemOf, Operator, ShapeOf
from ..registry.signature import has_self
from ..schema.dispatch import ANY_DEVICE, COMPOSITES, DISPATCH_KEYS
from ..schema.enums import DEVICES
from ..schema.model import Argument, Type
from ..schema.options import (
    DEVICE,
    DTYPE,
    MEMORY_FORMAT,
    OPTIONS,
    OUT,
    SELF,
    Option,
    inputs,
)
from ..schema.types import concrete
from . import cpp
from .backends import Backend, backend_for
from .kernels import kernel_arguments
from .package import Package
from .render import statements
from .signatures import (
    Parameter,
    convert,
    parameter_names,
    plain_signature,
    takes_symbols,
)


@dataclass(frozen=True)
class _Result:
    """What an `opmint::Result` is told before any kernel runs."""

    name: str
    dtypes: int
    is_out: bool
    # `out`, or the four options.
    place: list[str]
    inputs: list[str]
    # The format, and the tensor whose own it may preserve.
    memory_format: list[str]


class Resolving:
    def __init__(self, package: Package, operator: Operator) -> None:
        self._package, self._operator = package, operator
        self._schema, self._definition = operator.schema, operator.definition
        self._names = parameter_names(operator.schema)
        self._qualified = package.qualified(operator.schema)
        self._takes_memory_format = operator.schema.argument(MEMORY_FORMAT.name) is not None

    def _bound(self, wanted: Argument, type_: Type) -> str:
        """What this operator passes for an argument of its definition, as `type_`."""
        match binding := self._operator.bindings[wanted.name]:
            case Argument():
                text, given = self._names[binding.name], binding.type
            case ShapeOf():
                text, given = f"{self._names[binding.tensor.name]}.sym_sizes()", SHAPE_TYPE
            case ItemOf():
                return f"{self._lone(binding)}.item()"
            case _:
                given = concrete(type_)
                return convert(cpp.typed_literal(given, binding), given, type_)
        text = convert(text, given, type_)
        if concrete(given).plain == concrete(type_).plain and given.optional == type_.optional:
            return text
        return f"{cpp.value_type(type_)}({text})"

    def _lone(self, binding: ItemOf) -> str:
        names = cpp.string(" and ".join(each.name for each in self._operator.items))
        return f"opmint::lone(result, {names}, {self._names[binding.tensor.name]})"

    def resolved(self, option: Option) -> str:
        """The option's value, whether or not the call gave one."""
        if self._operator.has_out:
            return str(option.of_tensor).format(OUT.name)
        if option.name in self._operator.defaults:
            fallback = cpp.literal(option.argument.type, self._operator.defaults[option.name])
        elif option.of_tensor and has_self(self._schema):
            fallback = option.of_tensor.format(SELF.name)
        elif option is DEVICE:
            fallback = option.fallback
            for tensor in self._operator.items:
                fallback = (
                    f"{self._names[tensor.name]}.is_meta() ? at::Device(at::kMeta) : {fallback}"
                )
            for tensor in reversed(self._operator.places):
                name = self._names[tensor.name]
                present = str(option.of_tensor).format(name)
                fallback = (
                    f"opmint::device_of({name}, {fallback})" if tensor.type.optional else present
                )
        elif option is DTYPE and self._definition.dtype_from:
            return f"dtype ? *dtype : opmint::infer_dtype({', '.join(self._inferred_from())})"
        elif option is DTYPE:
            return f"dtype ? *dtype : {option.fallback}"
        else:
            fallback = option.fallback
        return f"{option.name}.value_or({fallback})"

    def _inferred_from(self) -> Iterator[str]:
        for each in self._definition.dtype_from:
            if not isinstance(each, Argument):
                yield cpp.number(each)
            elif isinstance(binding := self._operator.bindings[each.name], ItemOf):
                yield f"opmint::kind_of({self._names[binding.tensor.name]})"
            else:
                yield self._plain(each)

    def _plain(self, wanted: Argument) -> str:
        """The argument as a generated kernel takes it."""
        kernel, binding = self._definition.kernel, self._operator.bindings[wanted.name]
        if isinstance(binding, ItemOf):
            return f"opmint::item(result, {self._lone(binding)})"
        bound = self._bound(wanted, concrete(wanted.type))
        if kernel and wanted.name in kernel.kernel.reads:
            name = binding.name if isinstance(binding, Argument) else wanted.name
            return f'opmint::readable(result, "{name}", {bound})'
        return f"opmint::plain({bound})"

    def backends(self) -> Iterator[Backend]:
        dispatch = self._definition.dispatch
        # Its results are dense, whatever other kernels its source has.
        for key, name in dispatch.items():
            if DISPATCH_KEYS[key].is_dense:
                yield backend_for(self._operator, key, self._by_hand(name))
            elif key in COMPOSITES:
                yield backend_for(self._operator, ANY_DEVICE, self._by_hand(name))
        keys = [each.dispatch_key for each in DEVICES if each.generated]
        keys = [key for key in keys if key not in dispatch]
        if self._definition.kernel and keys and ANY_DEVICE not in dispatch:
            signature = plain_signature(self._schema, "generated")
            yield Backend(signature, tuple(keys), self._generated())
        if any(each != self._operator.seed for each in self._operator.reads):
            yield self._without_gradient()

    def _without_gradient(self) -> Backend:
        signature = plain_signature(self._schema, "on_autograd")
        parameters = (Parameter("c10::DispatchKeySet", "keys"), *signature.parameters)
        body = statements(
            "without_gradient",
            name=self._qualified,
            passed=[each.name for each in signature.parameters],
            tensors={each.name: self._names[each.name] for each in self._operator.reads},
        )
        return Backend(replace(signature, parameters=parameters), ("Autograd",), body)

    def _result(self, with_memory_format: bool) -> _Result:
        is_out, memory_format = self._operator.has_out, with_memory_format and self._memory_format()
        preserves = self._takes_memory_format and has_self(self._schema)
        return _Result(
            self._qualified,
            self._definition.dtype_mask,
            is_out,
            [OUT.name] if is_out else list(map(self.resolved, OPTIONS)),
            [self._names[a.name] for a in inputs(self._schema) if a.type.plain == "Tensor"],
            [memory_format, *[SELF.name] * preserves] if memory_format else [],
        )

    def _memory_format(self) -> str | None:
        name = MEMORY_FORMAT.name
        if name not in self._operator.defaults:
            return name if self._takes_memory_format else None
        default = cpp.literal(MEMORY_FORMAT.type, self._operator.defaults[name])
        return f"{name}.value_or({default})" if self._takes_memory_format else default

    def _generated(self) -> tuple[str, ...]:
        definition, package = self._definition, self._package
        strides, order = definition.strides, definition.dim_order
        return statements(
            "generated",
            result=self._result(with_memory_format=True),
            kernel=f"{package.namespace}_kernels::{package.identifier(definition.schema)}",
            passed=list(map(self._plain, kernel_arguments(definition))),
            strides=strides and self._bound(strides, concrete(strides.type)),
            order=order and self._bound(order, concrete(order.type)),
            order_name=order and order.name,
            seed=definition.kernel and definition.kernel.kernel.draws and self._source_of_seed(),
        )

    def _source_of_seed(self) -> str:
        if self._operator.seed and self._definition.follows_seed:
            return self._names[self._operator.seed.name]
        for each in inputs(self._definition.schema):
            if each.type.base == "Generator":
                return self._bound(each, each.type)
        return "std::optional<at::Generator>()"

    def _by_hand(self, name: str) -> tuple[str, ...]:
        target = self._definition.schema
        # The kernel applies the memory format if it takes one and has the same `self` in view.
        passes_format = bool(target.argument(MEMORY_FORMAT.name)) and (
            has_self(target) == has_self(self._schema)
        )
        passed, tensors = [], {}
        options = {option.name: f"result.{option.name}_option()" for option in OPTIONS}
        for argument in target.arguments:
            if argument.name == MEMORY_FORMAT.name:
                passed.append((passes_format and self._memory_format()) or "std::nullopt")
            elif argument.name in self._operator.bindings:
                symbolic = takes_symbols(name)
                passed.append(
                    self._bound(argument, argument.type if symbolic else concrete(argument.type))
                )
                if argument.type.plain == "Tensor" and argument.name != SELF.name:
                    tensors[argument.name] = passed[-1]
            else:
                passed.append(options.get(argument.name, OUT.name))
        return statements(
            "by_hand",
            result=self._result(with_memory_format=not passes_format),
            kernel=f"{self._package.namespace}::native::{name}",
            passed=passed,
            tensors=tensors,
        )
