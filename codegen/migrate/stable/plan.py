"""Decides which files can be translated whole.

A stable tensor is another type than torch's own. So files that share a header or a function are
translated together, or no rewrite in them is safe.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ..cpp.declarations import Function, declarations, specifiers_of
from ..cpp.program import Program, speaks_of_torch, visible
from ..cpp.unit import Unit
from ..edits import Edits, Span
from ..edits import replace as replaced
from ..sites import TOO_DEEP, WAITING, Safety, Site, edits_of
from ..sources import Source
from .includes import include_sites, needs_cuda
from .rules import sites_in

_CALLED = re.compile(r"\b(\w+)\s*\(")
_EXTERN = re.compile(r"\bextern\b([^;(){}=]*?)(\w+)\s*[;\[]")
# Any other type may be, or hold, one of torch's.
_PLAIN = re.compile(
    r"(?:\W|\b(?:void|bool|char|short|int|long|float|double|unsigned|signed|const|extern|inline|std|"
    r"u?int\d+_t|size_t|cudaStream_t|template|typename|class|__\w+|scalar_t)\b)*"
)


def plan_stable(
    sources: Sequence[Source], is_whole: bool
) -> dict[Source, Callable[[], list[Site]]]:
    """`is_whole` says that no file of the program is missing."""
    units = [
        unit
        for unit in Program(sources).units
        if any(map(speaks_of_torch, visible(unit))) or "TORCH_" in unit.source.text
    ]
    found = {unit: _sites_or_reason(unit) for unit in units}
    texts = {unit: _translated(unit, sites) for unit, sites in found.items()}
    plan: dict[Source, Callable[[], list[Site]]] = {}
    for group in _groups(units):
        blocked = (unit for unit in group if any(each.safety for each in found[unit]))
        waiting = next((f"as in {unit.source.path}" for unit in blocked), "")
        waiting = waiting or "but a file could not be read" * (not is_whole)
        is_done = all(each.safety < Safety.MANUAL for unit in group for each in found[unit])
        for unit in group:
            with_cuda = any(needs_cuda(texts.get(each, "")) for each in visible(unit))
            includes = include_sites(unit, texts[unit], with_cuda, is_done)
            plan[unit.source] = partial(_judged, [*found[unit], *includes], waiting)
    return plan


def _sites_or_reason(unit: Unit) -> list[Site]:
    try:
        return sites_in(unit)
    except RecursionError:
        return [Site(Span(0, 0), "stable-name", Safety.MANUAL, TOO_DEEP)]


def _translated(unit: Unit, sites: list[Site]) -> str:
    return replaced(unit.code, Edits(edits_of(sites, Safety.UNSAFE)).replacements(unit.code))


def _judged(sites: list[Site], waiting: str) -> list[Site]:
    return [
        replace(each, safety=Safety.UNSAFE, message=f"{WAITING}, {waiting}.")
        if waiting and each.safety == Safety.SAFE
        else each
        for each in sites
    ]


def _groups(units: list[Unit]) -> list[list[Unit]]:
    leaders: dict[object, object] = {}

    def leader(member: object) -> object:
        while leaders.setdefault(member, member) != member:
            leaders[member] = leaders[leaders[member]]
            member = leaders[member]
        return member

    known = set(units)
    variables = {
        match[2]
        for unit in units
        for match in _EXTERN.finditer(unit.code)
        if not _PLAIN.fullmatch(match[1])
    }
    for unit in units:
        declared = [name for name in set(_CALLED.findall(unit.code)) if _is_shared(unit, name)]
        declared += filter(unit.uses, variables)
        for other in (*known.intersection(visible(unit)), *declared):
            leaders[leader(other)] = leader(unit)
    groups: dict[object, list[Unit]] = {}
    for unit in units:
        groups.setdefault(leader(unit), []).append(unit)
    return list(groups.values())


def _is_shared(unit: Unit, name: str) -> bool:
    """Whether other files may call a function of this name that passes a type of torch's."""
    return any(
        not _PLAIN.fullmatch(text)
        for each in declarations(unit, name)
        if isinstance(each, Function) and not each.is_internal
        for text in (each.returns, *(specifiers_of(unit, one) for one in each.parameters))
    )
