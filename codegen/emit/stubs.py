"""The package's __init__.py, and its type stub."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from keyword import iskeyword

from ..registry.model import Operator
from ..schema.model import Argument, Type
from ..schema.types import row_of
from .cpp import printable
from .package import Package
from .python_api import python_forms, python_literal, spread_argument
from .render import render


@dataclass(frozen=True)
class Stub:
    parameters: list[str]
    # Its lines, escaped for a docstring.
    doc: list[str]
    returns: str


def emit_stubs(package: Package) -> Iterator[tuple[str, str]]:
    names = list(package.functions)
    # An operator such as `int` hides the builtin from the annotations.
    hidden = {"bool", "complex", "float", "int", "list", "str", "tuple", "type"}.intersection(names)
    stubs = {
        name: [stub for form in _forms(overloads) for stub in _stubs(*form, hidden)]
        for name, overloads in package.functions.items()
    }
    text = render("functions.pyi", functions=stubs)
    imports = {
        "builtins.": "import builtins",
        "typing.": "import typing",
        "Sequence[": "from collections.abc import Sequence",
    }
    values = {
        "namespace": package.namespace,
        "stable": package.is_stable,
        "names": list(package.factories),
        "ordinary": [name for name in names if name not in package.factories],
        "public": sorted(name for name in {*names, "from_meta"} if not name.startswith("_")),
        # An operator may have that name.
        "has_from_meta": "from_meta" not in names,
        "from_meta_doc": "A new tensor, or a view of `data`, from a saved `tensor_meta` record.",
    }
    needed = [
        line
        for use, line in imports.items()
        if use in text + "typing." * ("from_meta" not in names)
    ]
    yield "__init__.py", render("__init__.py", **values)
    yield "__init__.pyi", render("__init__.pyi", **values, imports=needed, functions=text)
    yield "py.typed", ""


def _forms(overloads: list[Operator]) -> list[tuple[Operator, list[Argument]]]:
    forms = python_forms([each for each in overloads if each.is_factory])
    others = [(each, list(each.schema.arguments)) for each in overloads if not each.is_factory]
    return [*forms.items(), *others]


def _stubs(operator: Operator, parameters: list[Argument], hidden: set[str]) -> Iterator[Stub]:
    def unhidden(text: str) -> str:
        return re.sub(r"(?<![.\w])\w+", lambda m: "builtins." * (m[0] in hidden) + m[0], text)

    def annotation(type_: Type) -> str:
        takes_one = bool(type_.length) and type_.base != "bool"
        return unhidden(row_of(type_).python + " | int" * takes_one + " | None" * type_.optional)

    def declared(each: Argument) -> str:
        default = f" = {python_literal(each.type, each.default.value)}" if each.default else ""
        return f"{each.name}{'_' * iskeyword(each.name)}: {annotation(each.type)}{default}"

    doc = [
        re.sub(r'[\\"]', r"\\\g<0>", printable(line)).rstrip() for line in operator.doc.splitlines()
    ]
    returns = unhidden(_result([each.type for each in operator.schema.returns]))
    positional = [declared(each) for each in parameters if not each.keyword_only]
    keywords = [declared(each) for each in parameters if each.keyword_only]
    yield Stub([*positional, *["*"] * bool(keywords), *keywords], doc, returns)
    if operator.is_factory and (spread := spread_argument(operator)):
        items = f"*{spread.name}: {annotation(Type(spread.type.base))}"
        yield Stub([*positional[:-1], items, *keywords], doc, returns)


def _result(types: list[Type]) -> str:
    rows = [(row_of(each), " | None" * each.optional) for each in types]
    names = ", ".join((row.returned or [row.python])[-1] + none for row, none in rows)
    return f"tuple[{names}]" if len(types) > 1 else names or "None"
