"""Where a file's text looks as if it had a site. No site is anywhere else."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property

from .vocabulary import CONVERSIONS, FACTORIES, TENSOR_TYPES

_METHODS = frozenset(each for each in FACTORIES if each.startswith("new_"))

# These run over the reversed text, where a pattern can begin at a rare character and so be quick.
_BRACKET = r"\([\s\\)]*"
# A method of what a call returns, which may end on an earlier line.
_OF_A_CALL = r"[ \t\\]*(?:\.[ \t]*[)\r\n]|[\r\n])"

_RENAMED = re.compile(r" as\s+(\w+)")
# `= name`, where the name is not called, or a choice between two such.
_ASSIGNED = re.compile(r"=[\s(]*+([\w.]++)(?: if [^\n]* else ([\w.]++))?[ \t)]*+[#\r\n;]")
_TARGET = re.compile(r"(\w+)(?=\s*(?::[^=\n:]*)?\Z)")


@cache
def _calls(names: frozenset[str], after: str = r"\b") -> re.Pattern[str]:
    return re.compile(rf"{_BRACKET}(?:{'|'.join(sorted(each[::-1] for each in names))}){after}")


def _aliases(text: str, known: set[str]) -> Iterator[tuple[str, str]]:
    """Each known name that is imported or assigned as another, and that other."""

    def before(match: re.Match[str]) -> str:
        return text[max(match.start() - 100, 0) : match.start()]

    for match in _RENAMED.finditer(text):
        for original in known.intersection(re.split(r"\W", before(match))[-1:]):
            known.add(match[1])
            yield original, match[1]
    for match in _ASSIGNED.finditer(text):
        for original in known.intersection(each.rpartition(".")[2] for each in match.groups("")):
            for alias in _TARGET.findall(before(match)):
                known.add(alias)
                yield original, alias


class Hints:
    def __init__(self, text: str) -> None:
        self._text = text

    def may_match(self) -> bool:
        text = self._text
        return ("torch" in text or "new" in text or "Tensor" in text) and self.are_within(
            0, len(text)
        )

    def are_within(self, start: int, end: int) -> bool:
        constructors, factories, conversions = (
            bisect_left(each, start) < bisect_left(each, end) for each in self._offsets
        )
        return constructors or (factories and conversions)

    @cached_property
    def names(self) -> tuple[frozenset[str], frozenset[str]]:
        """What the file may call legacy constructors, and factories."""
        text, constructors = self._text, {"new", *TENSOR_TYPES}
        if "torch" not in text:
            return frozenset(constructors), _METHODS
        constructors |= {"Tensor", "Variable"}
        factories = set(FACTORIES)
        # Otherwise it is the builtin.
        if not re.search(r"\.range\(|import[\w\s,(]{0,200}\brange\b", text):
            factories.discard("range")
        for original, alias in _aliases(text, constructors | factories):
            (constructors if original in constructors else factories).add(alias)
        return frozenset(constructors), frozenset(factories)

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int], list[int]]:
        backwards = self._text[::-1]

        def found(pattern: re.Pattern[str]) -> list[int]:
            return [len(backwards) - 1 - each.start() for each in pattern.finditer(backwards)][::-1]

        constructors, factories = self.names
        conversions = found(_calls(frozenset(CONVERSIONS), _OF_A_CALL))
        return (
            found(_calls(constructors)),
            found(_calls(factories)) if conversions else [],
            conversions,
        )
