"""_runtime/__init__.py: what tracing, fake tensors and vmap need to know of each factory."""

import ast
from collections.abc import Iterator
from hashlib import sha256

from ..kernel.builtins import BUILTINS
from ..kernel.functions import CONSTANTS
from ..kernel.ir import Kernel
from ..kernel.sizes import size_program
from ..kernel.syntax import names_in
from ..registry.model import Definition, ItemOf, Operator, ShapeOf
from ..schema.model import Argument, Schema
from ..schema.options import MEMORY_FORMAT, OPTIONS, inputs
from .glue import schema_for_torch, tags_of
from .package import Package
from .python_api import python_literal
from .render import render
from .stable_glue import hidden_name
from .stable_types import passed

# Python's own serve for these. runtime/symbolic.py has the rest of the language.
_UNCHANGED = {"abs", "bool", "complex", "len", "range", "round"}
_LANGUAGE = {*BUILTINS, *CONSTANTS, "isinstance", *_UNCHANGED}


def emit_factories(package: Package) -> Iterator[tuple[str, str]]:
    used: set[str] = set()
    operators = (*package.registry.operators, *package.seeded.values())
    factories = [operator for operator in operators if operator.is_factory]
    definitions = dict.fromkeys(operator.definition for operator in factories)
    described = [_definition(package, each, used) for each in definitions]
    bound = [_factory(package, each) for each in factories]
    declared = [_declared(each) for each in factories]
    traced = repr((described, bound, declared))
    text = render(
        "factories.py",
        namespace=package.namespace,
        stable=package.is_stable,
        sends_scalars=any("__number(" in str(each["keywords"]) for each in described),
        declared=declared,
        writers=[
            each.schema.full_name
            for each in operators
            if not each.is_factory and any(a.type.is_mutable for a in each.schema.arguments)
        ],
        imports=sorted(used - _UNCHANGED),
        definitions=described,
        operators=bound,
        digest=sha256(traced.encode()).hexdigest()[:16],
    )
    yield "_runtime/__init__.py", text


def _qualified(package: Package, schema: Schema) -> str:
    return f"{package.namespace}::{schema.full_name}"


def _keywords(**values: object) -> list[str]:
    """Those that are not at their defaults."""
    return [f"{name}={value!r}".replace("'", '"') for name, value in values.items() if value]


def _definition(package: Package, definition: Definition, used: set[str]) -> dict[str, object]:
    kernel = definition.kernel and definition.kernel.kernel
    return {
        "name": _qualified(package, definition.schema),
        "identifier": package.identifier(definition.schema),
        "dtypes": [f"torch.{dtype.name}" for dtype in definition.dtypes],
        "sizes": kernel and _sizes(definition, kernel, used),
        "keywords": _keywords(
            dtype_from=tuple(
                each.name if isinstance(each, Argument) else each for each in definition.dtype_from
            ),
            strides=definition.strides and definition.strides.name,
            dim_order=definition.dim_order and definition.dim_order.name,
            only_allocates=kernel and not kernel.stored and not definition.dispatch,
            is_random=definition.is_random,
            follows_seed=definition.follows_seed,
        )
        + (_bridge(package, definition) if package.is_stable else []),
    }


def _declared(operator: Operator) -> str:
    return ", ".join(map(ascii, (str(schema_for_torch(operator.schema)), *tags_of(operator))))


def _bridge(package: Package, definition: Definition) -> list[str]:
    arguments = inputs(definition.schema)
    sent = (
        f"*__number({each.name})" if each.type.base == "Scalar" else each.name
        for each in passed(arguments)
    )
    parameters = "".join(f" {each.name}," for each in arguments).rstrip(",")
    return [
        f'hidden="{package.namespace}_kernels::{hidden_name(package, definition)}"',
        f"send=lambda{parameters}: [{', '.join(sent)}]",
    ]


def _factory(package: Package, operator: Operator) -> dict[str, object]:
    source = operator.source
    has_twin = operator.is_derived and operator.has_out and operator.items
    seeded = package.seeded.get(operator.schema if operator.items else operator.definition.schema)
    keywords = _keywords(
        seeded=seeded and not operator.seed and _qualified(package, seeded.schema),
        takes_seed=bool(operator.seed),
        reads=tuple(each.name for each in operator.reads),
        items=tuple(each.name for each in operator.items),
        places=tuple(each.name for each in operator.places),
        functional=source
        and has_twin
        and source.schema.name == operator.schema.name
        and _qualified(package, source.schema),
    )
    return {
        "name": _qualified(package, operator.schema),
        "definition": package.identifier(operator.definition.schema),
        "bindings": _dict(_bindings(operator)),
        "keywords": [_dict(_defaults(operator))] * bool(operator.defaults) + keywords,
    }


def _sizes(definition: Definition, kernel: Kernel, used: set[str]) -> dict[str, list[str]]:
    statements, sizes = size_program(kernel)
    parameters = ["dtype", *(argument.name for argument in inputs(definition.schema))]
    free = _LANGUAGE.intersection(names_in([*statements, sizes], ast.Load)).difference(parameters)
    used |= free
    # In a function, a name that is assigned anywhere hides the language's from the start.
    parameters += (f"{name}={name}" for name in names_in(statements, ast.Store) if name in free)
    body = ast.unparse(ast.Module([*statements, ast.Return(sizes)], []))
    return {"parameters": parameters, "body": body.split("\n")}


def _bindings(operator: Operator) -> Iterator[tuple[str, str]]:
    for argument in inputs(operator.definition.schema):
        match binding := operator.bindings[argument.name]:
            case Argument():
                yield argument.name, f'given["{binding.name}"]'
            case ShapeOf():
                yield argument.name, f'given["{binding.tensor.name}"].shape'
            case ItemOf():
                yield argument.name, f'item(given["{binding.tensor.name}"])'
            case _:
                yield argument.name, python_literal(argument.type, binding)


def _defaults(operator: Operator) -> Iterator[tuple[str, str]]:
    for argument in (*(option.argument for option in OPTIONS), MEMORY_FORMAT):
        if argument.name in operator.defaults:
            yield argument.name, python_literal(argument.type, operator.defaults[argument.name])


def _dict(items: Iterator[tuple[str, str]]) -> str:
    return "{" + ", ".join(f'"{name}": {value}' for name, value in items) + "}"
