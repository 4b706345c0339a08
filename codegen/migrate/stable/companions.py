"""The rule for what the stable ABI's devices and dtypes cannot do."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ..cpp.calls import call_at, is_called, is_member
from ..cpp.declarations import declared_at, functions_named
from ..cpp.inference import type_of
from ..cpp.kinds import DEVICE, DTYPE, TYPE_META
from ..cpp.unit import Unit
from ..edits import Span
from ..sites import Manual, Safety, Site
from .members import RULE

# By the type that has them in torch's own C++.
_LOST_MEMBERS = {
    DEVICE: r"str|supports_as_strided|is_(?!cuda\b|cpu\b)\w+",
    TYPE_META: r"itemsize|name|Match|toScalarType|isScalarType|id",
}
# C++ finds these by the namespace of their argument.
_OF_DTYPES = r"is\w+Type|elementSize|promoteTypes|canCast|to\w+Type|scalarTypeToTypeMeta"
_NAMES = re.compile(rf"\b(?:{'|'.join((*_LOST_MEMBERS.values(), _OF_DTYPES))})\b")


def companion_sites(unit: Unit) -> Iterator[Site]:
    for match in _NAMES.finditer(unit.code):
        with suppress(Manual):
            if is_called(unit, match.start()) and _is_lost(unit, match[0], match.start()):
                message = f"The stable ABI has no such `{match[0]}`. Translate it by hand."
                yield Site(Span(*match.span()), RULE, Safety.MANUAL, message)


def _is_lost(unit: Unit, name: str, offset: int) -> bool:
    if declared_at(unit, offset):
        return False
    call = call_at(unit, offset)
    if call.receiver:
        owner = type_of(unit, call.receiver)
        is_plain = call.access == "."
        return bool(
            is_plain and owner in _LOST_MEMBERS and re.fullmatch(_LOST_MEMBERS[owner], name)
        )
    return (
        bool(re.fullmatch(_OF_DTYPES, name))
        and not is_member(unit, offset, or_qualified=True)
        and not functions_named(unit, name)
        and any(type_of(unit, each) in (DTYPE, TYPE_META) for each in call.arguments)
    )
