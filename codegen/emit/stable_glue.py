"""ops.h, native.h and csrc/ops.cpp for torch's stable ABI.

Each definition is one function, which C++ calls directly, and Python through a hidden operator.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..kernel.ir import Kernel
from ..names import Namer, function_name
from ..registry.model import Definition, ItemOf, Operator, ShapeOf
from ..registry.signature import has_self
from ..schema.dispatch import COMPOSITES, DISPATCH_KEYS, DispatchKey
from ..schema.model import Argument, Literal, Type
from ..schema.options import DEVICE, DTYPE, MEMORY_FORMAT, OPTION_NAMES, OPTIONS, SELF, inputs
from ..schema.types import concrete
from . import cpp
from .backends import Backend
from .glue import schema_for_torch
from .kernels import kernel_arguments
from .package import Package
from .render import render
from .signatures import Parameter, Signature, ambiguous_defaults, parameter_names
from .stable_types import (
    TENSOR,
    has_cpp_function,
    passed,
    signature_of,
    spelled,
    type_name,
    value_type,
)

_SCALAR_PARTS = {"sent": "int", "whole": "int", "real": "float", "imag": "float"}
_PLACEMENT = (
    Argument("dtype", Type("ScalarType")),
    Argument("device", Type("Device")),
    Argument("pin_memory", Type("bool")),
    Argument("target", Type("Tensor", optional=True)),
    Argument("seed", Type("Tensor", optional=True)),
)
_FALLBACKS = {
    "dtype": "opmint::stable::default_dtype()",
    "layout": "torch::headeronly::Layout::Strided",
    "device": "torch::stable::Device(torch::headeronly::DeviceType::CPU)",
    "pin_memory": "false",
}


def hidden_name(package: Package, definition: Definition) -> str:
    return f"make_{package.identifier(definition.schema)}"


class _DefinitionGlue:
    def __init__(self, package: Package, definition: Definition) -> None:
        schema = definition.schema
        self._package, self._definition, self._names = package, definition, parameter_names(schema)
        self.identifier, self.name = package.identifier(schema), hidden_name(package, definition)
        own = passed(inputs(schema))
        parameters = [
            Parameter(
                "const Given&" if each.type == Type("Scalar") else type_name(each.type),
                self._names[each.name],
            )
            for each in own
        ]
        self.compute = Signature(
            TENSOR, "compute", (*parameters, Parameter("Placement", "options"))
        )
        self.dtypes = f"{definition.dtype_mask:#x}"
        calls = {key: self._by_hand(kernel) for key, kernel in definition.dispatch.items()}
        self.on_devices = {
            DISPATCH_KEYS[key]: call for key, call in calls.items() if DISPATCH_KEYS[key].is_dense
        }
        self.on_any_device = next((calls[key] for key in calls if key in COMPOSITES), None)
        self.arrangement = ""
        if arrangement := definition.strides or definition.dim_order:
            order_name = f', "{arrangement.name}"' * bool(definition.dim_order)
            self.arrangement = self._names[arrangement.name] + order_name
        self.generated = definition.kernel and self._generated(definition.kernel.kernel)
        namer, self.unboxed, sent = Namer(("compute", "Given", "optional_scalar")), [], []
        for each in own:
            if each.type.base == "Scalar":
                parts = [
                    Argument(namer(f"{each.name}_{k}"), Type(v)) for k, v in _SCALAR_PARTS.items()
                ]
                maker = "optional_scalar" if each.type.optional else "Given"
                self.unboxed.append(f"{maker}({', '.join(part.name for part in parts)})")
            else:
                parts = [Argument(namer(each.name), spelled(each.type))]
                self.unboxed.append(parts[0].name)
            sent += parts
        placement = [replace(each, name=namer(each.name)) for each in _PLACEMENT]
        self.unboxed.append(f'{{"", {", ".join(each.name for each in placement)}}}')
        sent += placement
        self.boxed = Signature(
            TENSOR, "boxed", tuple(Parameter(_boxed(a.type), a.name) for a in sent)
        )
        self.schema = f"{self.name}({', '.join(map(str, sent))}) -> Tensor"

    def _generated(self, kernel: Kernel) -> str:
        given = [
            f'opmint::stable::readable(result, "{each.name}", {self._names[each.name]})'
            if each.name in kernel.reads
            else f"opmint::stable::plain({self._names[each.name]})"
            for each in kernel_arguments(self._definition)
        ]
        given += ["opmint::stable::seed_of(result)"] * kernel.draws
        run = f"::{self._package.namespace}_kernels::{self.identifier}::run"
        return f"result.generate({run}, {{{', '.join(given)}}})"

    def _by_hand(self, kernel: str) -> str:
        """Python applies the memory format, and `out`."""
        fixed = {name: f"options.{name}" for name in OPTION_NAMES}
        fixed |= {"layout": _FALLBACKS["layout"], MEMORY_FORMAT.name: "std::nullopt"}
        fixed |= {"out": "*options.target"}
        arguments = passed(self._definition.schema.arguments)
        given = ", ".join(fixed.get(each.name, self._names[each.name]) for each in arguments)
        return f"::{self._package.namespace}::native::{kernel}({given})"


def _boxed(type_: Type) -> str:
    if type_.base != "str":
        return type_name(type_)
    return "const std::optional<BoxedText>&" if type_.optional else "const BoxedText&"


def _literal(type_: Type, value: Literal) -> str:
    text = cpp.literal(type_, value).replace("at::", "torch::headeronly::", type_.base != "str")
    is_whole = type_.base == "Scalar" and type(value) is int
    return f"int64_t({text})" if is_whole else text


def _function(package: Package, operator: Operator) -> Signature:
    schema = operator.schema
    required = ambiguous_defaults(operator, package.functions[schema.name])
    arguments = passed(each for each in schema.arguments if each.name != MEMORY_FORMAT.name)
    signature = signature_of(schema, function_name(schema.name), arguments)

    def default(each: Argument) -> str | None:
        if each.name in OPTION_NAMES:
            return "std::nullopt"
        is_lasting = each.default and each.name not in required
        return _literal(each.type, each.default.value) if each.default and is_lasting else None

    pairs = zip(signature.parameters, arguments, strict=True)
    return replace(signature, parameters=tuple(replace(p, default=default(a)) for p, a in pairs))


def _call(package: Package, operator: Operator) -> str:
    definition, names = operator.definition, parameter_names(operator.schema)

    def bound(wanted: Argument) -> str:
        match binding := operator.bindings[wanted.name]:
            case Argument():
                text = names[binding.name]
            case ShapeOf():
                text = f"{names[binding.tensor.name]}.sizes()"
            case tuple():
                item = value_type(Type(concrete(wanted.type).base))
                text = f"std::vector<{item}>{cpp.literal(wanted.type, binding)}"
            case ItemOf():
                raise AssertionError("only Python reads an element")
            case _:
                text = _literal(wanted.type, binding)
        is_plain = wanted.type == Type("Scalar")
        return f"opmint::Scalar({text})" if is_plain else text

    fallbacks = dict(_FALLBACKS)
    if definition.dtype_from:
        values = (
            f"opmint::stable::plain({bound(each)})"
            if isinstance(each, Argument)
            else cpp.number(each)
            for each in definition.dtype_from
        )
        fallbacks[DTYPE.name] = f"opmint::stable::infer_dtype({', '.join(values)})"
    for tensor in reversed(operator.places):
        fallbacks[DEVICE.name] = (
            f"opmint::stable::device_of({names[tensor.name]}, {fallbacks['device']})"
        )
    for option in OPTIONS:
        if option.name in operator.defaults:
            fallbacks[option.name] = _literal(option.argument.type, operator.defaults[option.name])
        elif option.of_tensor and has_self(operator.schema):
            fallbacks[option.name] = option.of_tensor.format(SELF.name)
    options = (f"{name} ? *{name} : {fallback}" for name, fallback in fallbacks.items())
    name = cpp.string(package.qualified(operator.schema))
    given = [*map(bound, passed(inputs(definition.schema)))]
    given.append(f"opmint::stable::placed({name}, {', '.join(options)})")
    return (
        f"opmint::stable::for_{package.identifier(definition.schema)}::compute({', '.join(given)})"
    )


@dataclass(frozen=True)
class _Ordinary:
    name: str
    schema: str
    kernels: dict[DispatchKey, Backend]


def _ordinary(package: Package, operator: Operator) -> _Ordinary:
    schema, names = operator.schema, parameter_names(operator.schema)
    tensors = [
        names[each.name] for each in schema.arguments if replace(each.type, alias="") == SELF.type
    ]
    kernels = {}
    for key, kernel in operator.definition.dispatch.items():
        signature = signature_of(schema, f"{package.identifier(schema)}_on_{key.lower()}")
        pairs = zip(signature.parameters, schema.arguments, strict=True)
        boxed = tuple(replace(parameter, type=_boxed(each.type)) for parameter, each in pairs)
        guards = DISPATCH_KEYS[key].is_accelerator and operator.traits.guards_device
        statements = [
            f"const torch::stable::accelerator::DeviceGuard guard({each}.get_device_index());"
            for each in tensors[:guards]
        ]
        statements.append(
            f"return ::{package.namespace}::native::{kernel}({', '.join(names.values())});"
        )
        kernels[DISPATCH_KEYS[key]] = Backend(
            replace(signature, parameters=boxed), (key,), tuple(statements)
        )
    return _Ordinary(schema.full_name, str(schema_for_torch(schema)), kernels)


def emit_stable_glue(package: Package) -> Iterator[tuple[str, str]]:
    namespace, operators = package.namespace, package.registry.operators
    macro = f"{namespace.upper()}_OPS_API"
    functions = {each: _function(package, each) for each in operators if has_cpp_function(each)}
    yield "ops.h", render("stable_ops.h", namespace=namespace, macro=macro, functions=functions)
    natives = {
        each.schema: [
            signature_of(each.schema, name) for name in dict.fromkeys(each.dispatch.values())
        ]
        for each in package.registry.definitions
        if each.dispatch
    }
    yield "native.h", render("native.h", namespace=namespace, macro=macro, natives=natives)
    definitions = dict.fromkeys(each.definition for each in operators if each.is_factory)
    text = render(
        "stable_ops.cpp",
        namespace=namespace,
        definitions=[_DefinitionGlue(package, each) for each in definitions],
        functions=[(signature, _call(package, each)) for each, signature in functions.items()],
        ordinary=[_ordinary(package, each) for each in operators if not each.is_factory],
    )
    yield "csrc/ops.cpp", text
