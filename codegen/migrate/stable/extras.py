"""The rule for what torch's old headers gave a file under no name of torch's."""

import re
from collections.abc import Iterator

from ..cpp.calls import call_at
from ..cpp.declarations import functions_named
from ..cpp.kinds import NUMBER
from ..cpp.program import macros_named, visible
from ..cpp.shadows import ROOT
from ..cpp.unit import Unit
from ..edits import Span
from ..sites import Manual, Safety, Site
from .deduction import types_of
from .names import RULE

_LOGGING = re.compile(
    r"\b(?:D?CHECK(?:_(?:EQ|NE|[LG][TE]|NOTNULL))?|[DV]?LOG(?:_IF|_EVERY_N|_FIRST_N)?)(?=\s*\()"
)
_LOGGER = re.compile(r'include\s*["<](?:glog/|plog/|absl/log/|loguru|easylogging)')
_PYBIND = re.compile(r"\b(?:py|pybind11)(?=\s*::)")
_HAS_PYBIND = re.compile(r'include\s*["<]pybind11/|PYBIND11_MODULE|namespace\s+py\s*\{')
_COMPLEX = re.compile(rf"\b(?:{ROOT})::complex\b|AT_DISPATCH_\w*COMPLEX|\bkComplex")
_MATH = re.compile(
    r"(?<![\w.>:])(?:(?:::)?std::)?"
    r"(abs|arg|norm|real|imag|conj|pow|sqrt|exp|expm1|log(?:2|10|1p)?|a?(?:sin|cos|tan)h?)(?=\s*\()"
)
_HASHED = re.compile(rf"\b(?:unordered_\w+|hash)(?=\s*<\s*(?:{ROOT})::Device\b)")


def extra_sites(unit: Unit) -> Iterator[Site]:
    for match in _LOGGING.finditer(unit.code) if not _sees(unit, _LOGGER) else ():
        if not (macros_named(unit, match[0]) or _is_own_function(unit, match[0])):
            remedy = "Use STD_TORCH_CHECK, or a logger of your own."
            yield _site(match, f"`{match[0]}` came with torch's old headers. {remedy}")
    # A module is a site already.
    if (first := _PYBIND.search(unit.code)) and not _sees(unit, _HAS_PYBIND):
        yield _site(first, "pybind11 came with torch's old headers. Include it, and run again.")
    for match in _MATH.finditer(unit.code) if _COMPLEX.search(unit.code) else ():
        if not _is_own_function(unit, match[0]) and _may_take_complex(unit, match.start(1)):
            remedy = "Convert it to `std::complex`, or add `opmint: ignore` if it is real."
            yield _site(match, f"The stable `complex` has no `{match[0]}`. {remedy}")
    for match in _HASHED.finditer(unit.code):
        yield _site(match, "A stable device has no hash. Use its index as the key.")


def _sees(unit: Unit, pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(each.source.text) for each in visible(unit))


def _is_own_function(unit: Unit, name: str) -> bool:
    """`CHECK(x);` by itself could be read as a declaration, but has no result."""
    return any(each.returns for each in functions_named(unit, name))


def _may_take_complex(unit: Unit, offset: int) -> bool:
    try:
        arguments = call_at(unit, offset).arguments
    except Manual:
        return True
    types = (each for argument in arguments for each in types_of(unit, argument))
    return any(each != NUMBER and not str(each).startswith("std::") for each in types)


def _site(match: re.Match[str], message: str) -> Site:
    return Site(Span(*match.span()), RULE, Safety.MANUAL, message)
