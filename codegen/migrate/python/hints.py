"""Where a file's text looks as if it had a site. No site is anywhere else."""

import re
from bisect import bisect_left
from functools import cached_property

from .vocabulary import CONVERSIONS, FACTORIES, TENSOR_TYPES

_CONSTRUCTORS = frozenset((*TENSOR_TYPES, "Tensor", "Variable"))
# These run over the reversed text, where a pattern can begin at the bracket and so be quick.
_CONVERSION = re.compile(
    rf"\([\s\\]*(?:{'|'.join(each[::-1] for each in CONVERSIONS)})[\s\\]*\.(?:[ \t]*[)\r\n])"
)
_RENAMED = re.compile(r"(\w+)[ \t]+sa[ \t]+(\w+)")
_ALIAS = re.compile(
    r"^[ \t]*(\w+)[ \t]*(?::[^=\n]*)?=[^\n]*?(?:Tensor|Variable)\b(?![ \t]*\()", re.M
)


class Hints:
    def __init__(self, text: str) -> None:
        self._text = text

    def may_match(self) -> bool:
        text = self._text
        if "torch" not in text and "new" not in text:
            return False
        constructors, factories, conversions = self._offsets
        return bool(constructors or (factories and conversions))

    def are_within(self, start: int, end: int) -> bool:
        constructors, factories, conversions = (
            bisect_left(each, start) < bisect_left(each, end) for each in self._offsets
        )
        return constructors or (factories and conversions)

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int], list[int]]:
        text, backwards = self._text, self._text[::-1]
        has_torch = "torch" in text
        constructors = {"new", *(_CONSTRUCTORS if has_torch else ())}
        factories = {each for each in FACTORIES if has_torch or each.startswith("new_")}
        if "from torch" in text:
            for alias, name in _RENAMED.findall(backwards):
                for names in (constructors, factories):
                    if name[::-1] in names:
                        names.add(alias[::-1])
        # The builtin.
        if not re.search(r"import[\s\w,(]*\brange\b|\.range\(", text):
            factories.discard("range")
        if has_torch and re.search(r"=[ \t(]*[\w.]*(?:Tensor|Variable)\b(?!\()", text):
            constructors.update(_ALIAS.findall(text))

        def calls_of(names: set[str]) -> list[int]:
            pattern = re.compile(
                rf"\([\s\\]*(?:{'|'.join(sorted(each[::-1] for each in names))})\b"
            )
            return offsets_of(pattern)

        def offsets_of(pattern: re.Pattern[str]) -> list[int]:
            return [len(text) - 1 - match.start() for match in pattern.finditer(backwards)][::-1]

        conversions = offsets_of(_CONVERSION)
        return calls_of(constructors), calls_of(factories) if conversions else [], conversions
