"""Where a file's text looks as if it had a site. No site is anywhere else."""

import re
from bisect import bisect_left
from functools import cache, cached_property

from .vocabulary import CONVERSIONS, FACTORIES, TENSOR_TYPES

_CONSTRUCTORS = frozenset((*TENSOR_TYPES, "Tensor", "Variable"))
_METHODS = frozenset(each for each in FACTORIES if each.startswith("new_"))

# These run over the reversed text, where a pattern can begin at a rare character and so be quick.
_BRACKET = r"\([\s\\)]*"
_ALIAS = re.compile(r"^[ \t]*(\w+)[ \t]*(?::[^=\n]*)?=[^\n]*?(?:Tensor|Variable)\b(?!\()", re.M)
_MAY_ALIAS = re.compile(
    r"rosneT(?<!\(rosneT)[\w.]*[ \t(]*=(?!=)|elbairaV(?<!\(elbairaV)[\w.]*[ \t(]*="
)


@cache
def _calls(names: frozenset[str], after: str = r"\b") -> re.Pattern[str]:
    return re.compile(rf"{_BRACKET}(?:{'|'.join(sorted(each[::-1] for each in names))}){after}")


class Hints:
    def __init__(self, text: str) -> None:
        self._text = text

    def may_match(self) -> bool:
        return ("torch" in self._text or "new" in self._text) and self.are_within(
            0, len(self._text)
        )

    def are_within(self, start: int, end: int) -> bool:
        constructors, factories, conversions = (
            bisect_left(each, start) < bisect_left(each, end) for each in self._offsets
        )
        return constructors or (factories and conversions)

    @cached_property
    def names(self) -> tuple[frozenset[str], frozenset[str]]:
        """What the file may call legacy constructors, and factories."""
        text = self._text
        if "torch" not in text:
            return frozenset(["new"]), _METHODS
        constructors, factories = {"new", *_CONSTRUCTORS}, set(FACTORIES)
        for imported in re.findall(r"from torch\S* import(?:[ \t]*\([^)]*|(?:\\\r?\n|.)*)", text):
            for name, alias in re.findall(r"(\w+)\s+as\s+(\w+)", imported):
                for names in (constructors, factories):
                    names.update([alias] if name in names else ())
        if _MAY_ALIAS.search(text[::-1]):
            constructors.update(_ALIAS.findall(text))
        # Otherwise it is the builtin.
        if ".range(" not in text:
            factories.discard("range")
        return frozenset(constructors), frozenset(factories)

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int], list[int]]:
        backwards = self._text[::-1]

        def found(pattern: re.Pattern[str]) -> list[int]:
            return [len(backwards) - 1 - each.start() for each in pattern.finditer(backwards)][::-1]

        constructors, factories = self.names
        # Those that follow a call, perhaps on an earlier line.
        conversions = found(_calls(frozenset(CONVERSIONS), r"[\s\\]*\.[ \t]*[)\r\n]"))
        return (
            found(_calls(constructors)),
            found(_calls(factories)) if conversions else [],
            conversions,
        )
