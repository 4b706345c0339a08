"""csrc/binding.cpp: the Python extension module."""

from collections.abc import Iterator

from ..names import Namer
from ..registry.model import Operator
from ..schema.model import Argument
from ..schema.options import DTYPE, OUT, SELF
from ..schema.types import row_of
from . import cpp
from .package import Package
from .python_api import python_forms, python_parameters, python_signature, spread_argument
from .render import render
from .signatures import api_functions, api_order, parameter_names


class OverloadBinding:
    def __init__(self, operator: Operator) -> None:
        schema, parameters = operator.schema, python_parameters(operator)
        places = {parameter.name: place for place, parameter in enumerate(parameters)}
        names = parameter_names(schema)
        self.name = schema.overload
        self.signature = python_signature(schema.name, parameters)
        self.parameters = [_describe(operator, parameter) for parameter in parameters]
        self.positional = sum(not parameter.keyword_only for parameter in parameters)
        self.options = places[DTYPE.name]
        self.out = places.get(OUT.name, -1)
        self.reads = [_read(each, names[each.name], places[each.name]) for each in schema.arguments]
        self.function = next(api_functions(operator, [])).signature
        self.passes = [
            f"view({names[each.name]})"
            if each.type.is_list and each.type.optional
            else names[each.name]
            for each in api_order(schema)
        ]


def emit_binding(package: Package) -> Iterator[tuple[str, str]]:
    namer = Namer()
    functions = [
        {
            "name": name,
            "identifier": namer(name),
            "has_others": len(overloads) < len(package.functions[name]),
            "doc": _doc(name, overloads),
            "overloads": [OverloadBinding(operator) for operator in overloads],
        }
        for name, overloads in package.factories.items()
    ]
    yield (
        "csrc/binding.cpp",
        render(
            "binding.cpp",
            namespace=package.namespace,
            stable=package.is_stable,
            functions=functions,
        ),
    )


def _describe(operator: Operator, parameter: Argument) -> str:
    flags = {
        "kRequired": not parameter.default,
        "kTakesNone": parameter.type.optional,
        "kSpreads": parameter == spread_argument(operator),
        "kIsSelf": parameter == SELF,
        "kPlaces": parameter in (OUT, *operator.places),
    }
    listed = [f'"{parameter.name}"', " | ".join(flag for flag in flags if flags[flag]) or "0"]
    listed += [str(parameter.type.length)] if parameter.type.length else []
    return f"parameter<{row_of(parameter.type).reader}>({', '.join(listed)})"


def _read(argument: Argument, name: str, place: int) -> str:
    type_, default = argument.type, argument.default
    given = [str(place)]
    if default and default.value is not None:
        given.append(cpp.literal(type_, default.value))
    method = "optional" if type_.optional else "get"
    constant = "" if type_.alias else "const "
    return f"{constant}auto {name} = args.{method}<{row_of(type_).reader}>({', '.join(given)});"


def _doc(name: str, overloads: list[Operator]) -> list[str]:
    """The lines of `__doc__`."""
    forms = python_forms(overloads)
    signatures = "\n".join(python_signature(name, parameters) for parameters in forms.values())
    docs = dict.fromkeys(operator.doc for operator in forms if operator.doc)
    return "\n\n".join([signatures, *docs]).replace("\0", " ").splitlines(keepends=True)
