"""All the C++ files together, and what each can see of the others through `#include`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from ..sources import Source
from .shadows import Path
from .unit import WORD, Macro, Unit, remembered

_INCLUDE = re.compile(r'#[ \t]*include[ \t]*["<]([^">\n]+)[">]')
# What can put a flag into a TensorOptions. `x.requires_grad()` only reads one.
_SETS = {
    "requires_grad": r"requires_grad(?<!set_requires_grad)\s*\((?!\s*false\s*\))"
    r"(?:(?!\))|(?<![.>]requires_grad\())",
    "no_grad": r"requires_grad\s*\(\s*false",
    "memory_format": r"MemoryFormat|memory_format\s*\(",
}
_PASTED = re.compile(r"\b\w+(?:\s*##\s*\w+)+")


class Program:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.units = [Unit(source, self) for source in sources]
        self._has: dict[str, bool] = {}

    def mentioning(self, text: str) -> Iterator[Unit]:
        return (unit for unit in self.units if text in unit.source.text)

    def has(self, pattern: str) -> bool:
        """Anywhere, in a comment too."""
        if pattern not in self._has:
            self._has[pattern] = any(re.search(pattern, each.source.text) for each in self.units)
        return self._has[pattern]

    def may_set(self, flag: str) -> bool:
        """Whether any options in the program may have this flag."""
        return self.has(_SETS[flag])

    def minds_no_grad(self) -> bool:
        """Whether it can matter that some options have `requires_grad(false)`."""
        merges = self.has("merge_in") and self.may_set("requires_grad")
        return merges or self.has("has_requires_grad") or self.has("requires_grad_opt")

    @cached_property
    def _pasted(self) -> dict[str, Unit]:
        """A pattern for each word with a fixed part that a macro makes with `##`."""
        patterns = {}
        for unit in self.mentioning("##"):
            for macro in unit.macros:
                for chain in _PASTED.findall(unit.code, *macro.body):
                    words = WORD.findall(chain)
                    fixed = ["" if each in (macro.parameters or ()) else each for each in words]
                    if len("".join(fixed).strip("_")) > 1:
                        patterns["".join(each or r"\w*" for each in fixed)] = unit
        return patterns

    def may_paste(self, name: str) -> Unit | None:
        """A unit that has a macro which could make this name."""
        return next((unit for each, unit in self._pasted.items() if re.fullmatch(each, name)), None)

    @cached_property
    def _has_shadows(self) -> bool:
        return any(each.own_shadows for each in self.units)

    def shadows_included_by(self, unit: Unit) -> frozenset[Path]:
        included = visible(unit)[1:] if self._has_shadows else []
        return frozenset(path for each in included for path in each.own_shadows)

    @cached_property
    def _by_file_name(self) -> dict[str, list[tuple[str, Unit]]]:
        named = defaultdict(list)
        for unit in self.units:
            named[unit.source.path.name].append((os.path.abspath(unit.source.path), unit))  # noqa: PTH100
        return named

    def included_by(self, unit: Unit) -> Iterator[Unit]:
        """With no include path to go by, a name that is not beside the file means the nearest."""
        own = os.path.abspath(unit.source.path)  # noqa: PTH100
        for name in _INCLUDE.findall(unit.source.text):
            if candidates := self._by_file_name.get(name.rpartition("/")[2]):
                beside, ending = (
                    os.path.normpath(f"{own}/../{name}"),
                    "/" + name.rpartition("./")[2],
                )
                nearness = {
                    each: (path == beside, len(os.path.commonpath([own, path])))
                    for path, each in candidates
                    if path == beside or path.endswith(ending)
                }
                best = max(nearness.values(), default=None)
                yield from (each for each in nearness if nearness[each] == best)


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
def macros_named(unit: Unit, name: str) -> list[tuple[Unit, Macro]]:
    return [
        (each, macro)
        for each in visible(unit)
        if each is unit or name in each.source.text
        for macro in each.macros_by_name.get(name, ())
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
