"""All the C++ files together, and what each can see of the others through `#include`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from ..sources import Source
from .unit import WORD, Macro, Unit, remembered

_INCLUDE = re.compile(r'#[ \t]*include[ \t]*["<]([^">\n]+)[">]')
# What can put a flag into a TensorOptions. `x.requires_grad()` only reads one.
_SETS = {
    "requires_grad": re.compile(
        r"requires_grad(?<!set_requires_grad)\s*\((?!\s*false\s*\))"
        r"(?:(?!\))|(?<![.>]requires_grad\())"
    ),
    "memory_format": re.compile(r"MemoryFormat|memory_format\s*\("),
}


class Program:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.units = [Unit(source, self) for source in sources]
        self._may_set: dict[str, bool] = {}

    def mentioning(self, text: str) -> Iterator[Unit]:
        return (unit for unit in self.units if text in unit.source.text)

    def may_set(self, flag: str) -> bool:
        """Whether any options in the program may have this flag."""
        if flag not in self._may_set:
            self._may_set[flag] = any(_SETS[flag].search(each.source.text) for each in self.units)
        return self._may_set[flag]

    @cached_property
    def _by_file_name(self) -> dict[str, list[tuple[str, Unit]]]:
        named = defaultdict(list)
        for unit in self.units:
            named[unit.source.path.name].append((os.path.abspath(unit.source.path), unit))  # noqa: PTH100
        return named

    def included_by(self, unit: Unit) -> Iterator[Unit]:
        """With no include path to go by, a name that is not beside the file means every match."""
        for name in _INCLUDE.findall(unit.source.text):
            if candidates := self._by_file_name.get(name.rpartition("/")[2]):
                beside = os.path.abspath(unit.source.path.parent / name)  # noqa: PTH100
                ending = "/" + name.rpartition("./")[2]
                near = [each for path, each in candidates if path == beside]
                yield from near or (each for path, each in candidates if path.endswith(ending))


@remembered()
def _includes(unit: Unit) -> list[Unit]:
    return list(unit.program.included_by(unit))


@remembered()
def visible(unit: Unit) -> list[Unit]:
    """The unit, and all that it includes."""
    units, seen = [unit], {unit}
    for each in units:
        new = [included for included in dict.fromkeys(_includes(each)) if included not in seen]
        units += new
        seen.update(new)
    return units


@remembered()
def speaks_of_torch(unit: Unit) -> bool:
    return any(word in unit.source.text for word in ("at::", "torch", "c10", "ATen"))


@remembered()
def torch_headers(unit: Unit) -> list[Unit]:
    """The visible units that could declare a tensor or options. The rest are never parsed."""
    return [each for each in visible(unit) if each is unit or speaks_of_torch(each)]


@remembered()
def _macros_by_name(unit: Unit) -> dict[str, list[Macro]]:
    named = defaultdict(list)
    for macro in unit.macros if "define" in unit.source.text else ():
        named[macro.name].append(macro)
    return named


@remembered()
def macros_named(unit: Unit, name: str) -> list[tuple[Unit, Macro]]:
    return [
        (each, macro)
        for each in visible(unit)
        if each is unit or name in each.source.text
        for macro in _macros_by_name(each).get(name, ())
    ]


@remembered(frozenset())
def words_behind(unit: Unit, name: str) -> frozenset[str]:
    """If the name is a macro's, the words that its expansion brings into the caller's code."""
    words: set[str] = set()
    for home, macro in macros_named(unit, name):
        body = re.sub(r"(?:\.|->)\s*\w+", "", home.code[slice(*macro.body)])
        words.update(set(WORD.findall(body)).difference(macro.parameters or ()))
    return frozenset(words.union(*(words_behind(unit, word) for word in words if is_macro(word))))


def is_macro(name: str) -> bool:
    """By its look. `N` and `T` are not."""
    return len(name) > 2 and name.isupper()
