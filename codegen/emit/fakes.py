"""_fakes/__init__.py: the shapes of the operators, for fake tensors."""

import ast
from collections.abc import Iterator

from ..kernel.builtins import BUILTINS
from ..kernel.functions import CONSTANTS
from ..kernel.ir import Kernel
from ..kernel.sizes import size_program
from ..kernel.syntax import names_in
from ..registry.model import Definition, Operator, ShapeOf
from ..schema.model import Argument
from ..schema.options import MEMORY_FORMAT, OPTIONS, inputs
from .package import Package
from .python_api import python_literal
from .render import render

# Python's own serve for these. runtime/symbolic.py has the rest of the language.
_UNCHANGED = {"abs", "bool", "complex", "len", "range", "round"}
_LANGUAGE = {*BUILTINS, *CONSTANTS, "isinstance", *_UNCHANGED}


def emit_fakes(package: Package) -> Iterator[tuple[str, str]]:
    used: set[str] = set()
    factories = [operator for operator in package.registry.operators if operator.is_factory]
    definitions = [
        {
            "name": definition.schema.full_name,
            "identifier": package.identifier(definition.schema),
            "dtypes": [f"torch.{dtype.name}" for dtype in definition.dtypes],
            "dtype_from": tuple(
                each.name if isinstance(each, Argument) else each for each in definition.dtype_from
            ),
            "strides": definition.strides.name if definition.strides else None,
            "sizes": _sizes(definition, definition.kernel.kernel, used)
            if definition.kernel
            else None,
        }
        for definition in dict.fromkeys(operator.definition for operator in factories)
    ]
    operators = [
        {
            "name": operator.schema.full_name,
            "definition": package.identifier(operator.definition.schema),
            "bindings": _dict(_bindings(operator)),
            "defaults": operator.defaults and _dict(_defaults(operator)),
        }
        for operator in factories
    ]
    text = render(
        "fakes.py",
        namespace=package.namespace,
        imports=sorted(used - _UNCHANGED),
        definitions=definitions,
        operators=operators,
    )
    yield "_fakes/__init__.py", text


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
            case _:
                yield argument.name, python_literal(argument.type, binding)


def _defaults(operator: Operator) -> Iterator[tuple[str, str]]:
    for argument in (*(option.argument for option in OPTIONS), MEMORY_FORMAT):
        if argument.name in operator.defaults:
            yield argument.name, python_literal(argument.type, operator.defaults[argument.name])


def _dict(items: Iterator[tuple[str, str]]) -> str:
    return "{" + ", ".join(f'"{name}": {value}' for name, value in items) + "}"
