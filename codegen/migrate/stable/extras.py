"""The rule for what torch's old headers gave a file under no name of torch's."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ..cpp.calls import call_at
from ..cpp.inference import type_of
from ..cpp.kinds import NUMBER
from ..cpp.program import macros_named, visible
from ..cpp.shadows import ROOT
from ..cpp.unit import Unit
from ..edits import Span
from ..sites import Manual, Safety, Site
from .names import RULE

_LOGGING = re.compile(
    r"\b(?:D?CHECK(?:_(?:EQ|NE|[LG][TE]|NOTNULL))?|[DV]?LOG(?:_IF|_EVERY_N|_FIRST_N)?)(?=\s*\()"
)
_PYBIND = re.compile(r"\b(?:py|pybind11)(?=\s*::)")
_COMPLEX = re.compile(rf"\b(?:{ROOT})::complex\b|AT_DISPATCH_\w*COMPLEX|\bkComplex")
_MATH = re.compile(
    r"\bstd::(abs|arg|norm|real|imag|conj|pow|sqrt|exp|expm1|log(?:2|10|1p)?|a?(?:sin|cos|tan)h?)"
    r"(?=\s*\()"
)
_HASHED = re.compile(rf"\b(?:unordered_\w+|hash)(?=\s*<\s*(?:{ROOT})::Device\b)")


def extra_sites(unit: Unit) -> Iterator[Site]:
    if not _includes(unit, r"\w*log"):
        for match in _LOGGING.finditer(unit.code):
            if not macros_named(unit, match[0]):
                remedy = "Use STD_TORCH_CHECK, or a logger of your own."
                yield _site(match, f"`{match[0]}` came with torch's old headers. {remedy}")
    # A module is a site already.
    is_bound = "PYBIND11_MODULE" in unit.code or _includes(unit, "pybind11/")
    if not is_bound and (first := _PYBIND.search(unit.code)):
        yield _site(first, "pybind11 came with torch's old headers. Include it, and run again.")
    for match in _MATH.finditer(unit.code) if _COMPLEX.search(unit.code) else ():
        with suppress(Manual):
            arguments = call_at(unit, match.start(1)).arguments
            if any(type_of(unit, each) != NUMBER for each in arguments):
                remedy = "Convert it to `std::complex`, or add `opmint: ignore` if it is real."
                yield _site(match, f"The stable `complex` has no `{match[0]}`. {remedy}")
    for match in _HASHED.finditer(unit.code):
        yield _site(match, "A stable device has no hash. Use its index as the key.")


def _includes(unit: Unit, header: str) -> bool:
    return any(
        re.search(rf'include\s*["<][\w/]*?{header}', each.source.text) for each in visible(unit)
    )


def _site(match: re.Match[str], message: str) -> Site:
    return Site(Span(*match.span()), RULE, Safety.MANUAL, message)
