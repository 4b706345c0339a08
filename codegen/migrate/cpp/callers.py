"""Finds every call that passes options to a family. Any other use of its name must be harmless."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..sites import Manual
from .calls import Call, call_at, is_called, is_member, may_be_called, whole_name
from .declarations import declared_at, resolve
from .factories import Factories
from .families import Family, Places
from .namespaces import searched
from .program import Program
from .unit import Unit, span_of


class Caller(NamedTuple):
    unit: Unit
    call: Call
    places: Places


def callers(program: Program, family: Family, factories: Factories) -> Iterator[Caller]:
    """Raises `Manual`."""
    for unit in program.mentioning(family.name):
        for offset in unit.uses(family.name):
            if declared_at(unit, offset) or _is_unrelated(unit, family.name, offset):
                continue
            where = unit.position(offset)
            if not is_called(unit, offset):
                raise Manual(f"It is used other than in a call at {where}, so its type must stay.")
            try:
                call = call_at(unit, offset)
            except Manual as error:
                raise Manual(f"At {where}: {error}") from None
            meanings = family.meanings(unit, call)
            if call.name in factories and may_mean_torch(unit, call, family):
                meanings.add(())
            if len(meanings) > 1:
                raise Manual(
                    f"The call at {where} may mean another function. "
                    "Qualify it, or pass it a plain TensorOptions, and run again."
                )
            if places := meanings.pop():
                if unit.source.is_silenced(span_of(call.node)):
                    raise Manual(f"The call at {where} is silenced.")
                yield Caller(unit, call, places)


def _is_unrelated(unit: Unit, name: str, offset: int) -> bool:
    """Whether the word is a variable's, or only lets a function be found."""
    if unit.is_directive(offset) and not unit.macro_at(offset):
        line = unit.source.line_around(offset)
        return bool(re.search(r"#\s*(?:include|pragma|error)", unit.code[line.start : offset]))
    if is_member(unit, offset):
        return not may_be_called(unit, offset)
    parent = whole_name(unit.node_at(offset)).parent
    if parent and parent.type in ("using_declaration", "field_initializer"):
        return True
    variables = () if is_member(unit, offset, or_qualified=True) else resolve(unit, name, offset)
    return bool(variables) and all(each.scope for each in variables)


def may_mean_torch(unit: Unit, call: Call, family: Family) -> bool:
    """For a family that has the name of a factory."""
    if call.qualifier or call.receiver:
        return bool(call.receiver) and call.name.startswith(("new_", "to"))
    own, torchs = {each.scope for each in family.members}, (("at",), ("torch",))
    spaces = searched(unit, call.name, call.node.start_byte)
    nearest = next((each for each in spaces if each in own or each in torchs), None)
    return nearest is not None and nearest not in own
