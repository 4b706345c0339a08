"""Which of torch's namespaces a qualifier, or the lack of one, stands for."""

import re

from ..edits import Span
from .calls import parts_of
from .declarations import scope_at
from .program import torch_headers
from .shadows import ROOTS
from .unit import Unit, ancestors, remembered, span_of

_ALIAS = re.compile(r"namespace\s+(\w+)\s*=\s*([\w:\s]+);")
_USING = re.compile(r"using\s+(namespace\s+)?([\w:\s]+);")


@remembered()
def _aliases(unit: Unit) -> dict[str, tuple[str, ...]]:
    found = (each for home in torch_headers(unit) for each in _own_aliases(home))
    return {name: parts_of(target) for name, target in found}


@remembered()
def _own_aliases(unit: Unit) -> list[tuple[str, str]]:
    return _ALIAS.findall(unit.code)


def expand(unit: Unit, qualifier: tuple[str, ...]) -> tuple[str, ...]:
    """With a namespace alias at its start replaced."""
    if not qualifier or qualifier[0] in ROOTS:
        return qualifier
    return (*_aliases(unit).get(qualifier[0], qualifier[:1]), *qualifier[1:])


def is_torch(unit: Unit, qualifier: tuple[str, ...]) -> bool:
    return bool(qualifier) and expand(unit, qualifier)[0] in ROOTS


def is_library(unit: Unit, qualifier: tuple[str, ...]) -> bool:
    return qualifier[:1] == ("std",) or is_torch(unit, qualifier)


@remembered()
def _usings(unit: Unit) -> dict[str, list[tuple[Span, tuple[str, ...]]]]:
    """By the name that each brings in, or by "" for all names: where it holds, and from where."""
    found: dict[str, list[tuple[Span, tuple[str, ...]]]] = {}
    for match in _USING.finditer(unit.code):
        parts = expand(unit, parts_of(match[2]))
        blocks = (each for each in ancestors(unit.node_at(match.start())))
        block = next((each for each in blocks if each.type == "compound_statement"), None)
        reach = Span(match.start(), span_of(block).end if block else len(unit.code))
        name, namespace = ("", parts) if match[1] else (parts[-1], parts[:-1])
        found.setdefault(name, []).append((reach, namespace))
    return found


def searched(unit: Unit, name: str, offset: int) -> list[tuple[str, ...]]:
    """The namespaces in which a name with no qualifier is looked for, nearest first."""

    def used(key: str) -> list[tuple[str, ...]]:
        return [
            namespace
            for home in torch_headers(unit)
            for reach, namespace in reversed(_usings(home).get(key, ()))
            if (reach.start <= offset < reach.end if home is unit else reach.end == len(home.code))
        ]

    scope = scope_at(unit, offset)
    return [*used(name), *(scope[:length] for length in range(len(scope), 0, -1)), *used("")]
