"""Runs the C++ rules: those that span files once, then the rest for each file that may match."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..edits import Span
from ..sites import TOO_DEEP, Manual, Safety, Site, edits_of
from ..sources import Source
from .calls import call_at, is_called, is_member, qualified_start
from .declarations import declared_at
from .factories import Factories, torch_api
from .factory_calls import RULE, factory_site, unsplit_site
from .families import places_of, variable_of
from .getters import getter_edits
from .leftovers import Survivors, repacking, unused_locals
from .program import Program
from .rewrite import Rewriter
from .signatures import RULE as SIGNATURE_RULE
from .signatures import Signatures, Work, plan_signatures, signature_sites, work_by_unit
from .unit import Unit, span_of
from .unpack import Unpacker


def plan_cpp(
    sources: Sequence[Source], factories: Factories, allowed: Safety, is_whole: bool
) -> dict[Source, Callable[[], list[Site]]]:
    """`is_whole` says that no file of the program is missing."""
    program = Program(sources)
    signatures = plan_signatures(program, factories, allowed, is_whole)
    work = work_by_unit(signatures, allowed)
    names = frozenset((*factories, *torch_api()["unsplit"]))
    may_call = _mention_of(names)
    return {
        unit.source: partial(
            _sites, unit, factories, names, signatures, work.get(unit, Work(allowed))
        )
        for unit in program.units
        if unit in work or may_call(unit)
    }


def _mention_of(names: frozenset[str]) -> Callable[[Unit], bool]:
    # Searching backwards from each `(` is many times faster than trying each name at each letter.
    backwards = re.compile(r"(?<!\))\([\s\\]*(?:>[\w:\s]*<)?(\w+)")
    reversed_names = {name[::-1] for name in names}

    def may_call(unit: Unit) -> bool:
        return not reversed_names.isdisjoint(backwards.findall(unit.source.text[::-1]))

    return may_call


def _sites(
    unit: Unit, factories: Factories, names: frozenset[str], signatures: Signatures, work: Work
) -> list[Site]:
    unpack = Unpacker(unit, signatures.split)
    rewrite = Rewriter(unit, unpack)
    found = [
        *signature_sites(signatures, rewrite, work),
        *_call_sites(rewrite, factories, names, signatures),
    ]
    sites = [each for each in found if not unit.source.is_silenced(each.span)]
    changing = {
        function: {
            variable: signatures.split[variable]
            for place in places_of(function)
            if (variable := variable_of(function, place)) in signatures.split and variable
        }
        for _, function in work.declarations
    }
    changing = {function: variables for function, variables in changing.items() if variables}
    body_edits = {
        function: list(getter_edits(unit, unpack, span_of(function.declaration)))
        for function in changing
    }
    edits = [
        *edits_of(sites, work.allowed),
        *(each for found in body_edits.values() for each in found),
    ]
    removals = list(unused_locals(unit, unpack, edits, Safety.SAFE))
    if changing:
        survivors = Survivors(unit, [*edits, *edits_of(removals, work.allowed)])
        for function, variables in changing.items():
            if used := {each: names for each, names in variables.items() if survivors.uses(each)}:
                body_edits[function].append(repacking(function, used))
    extra = {function.declaration.start_byte: tuple(each) for function, each in body_edits.items()}
    sites = [
        replace(each, edits=each.edits + extra.get(each.span.start, ()))
        if each.rule == SIGNATURE_RULE
        else each
        for each in sites
    ]
    return [*sites, *removals]


def _call_sites(
    rewrite: Rewriter, factories: Factories, names: frozenset[str], signatures: Signatures
) -> Iterator[Site]:
    unit = rewrite.unit
    calls = sorted(
        (offset, name) for name in names & unit.words.keys() for offset in unit.uses(name)
    )
    for offset, name in calls:
        if not is_called(unit, offset) or not _may_be_factory(unit, name, offset, factories):
            continue
        start = qualified_start(unit, offset)
        span = Span(start, offset)
        try:
            call = call_at(unit, offset)
            span = span_of(call.node)
            family = signatures.families.get(name)
            if family and any(family.meanings(unit, call)):
                continue
            if site := unsplit_site(unit, call) or factory_site(rewrite, factories, call):
                yield site
        except Manual as error:
            if span.end > offset or _looks_like_torch(unit, start, offset):
                yield Site(span, RULE, Safety.MANUAL, str(error))
        except RecursionError:
            yield Site(span, RULE, Safety.MANUAL, TOO_DEEP)


def _may_be_factory(unit: Unit, name: str, offset: int, factories: Factories) -> bool:
    if unit.is_directive(offset) and not unit.macro_at(offset):
        return False
    if is_member(unit, offset):
        return any(each.home.name == "METHOD" for each in factories.get(name, ()))
    return not declared_at(unit, offset)


def _looks_like_torch(unit: Unit, start: int, offset: int) -> bool:
    """For a call that does not parse."""
    end = unit.after_parentheses(unit.code.index("(", offset)) or offset + 400
    return bool(
        re.match(r"(?:::)?(?:at|torch)::", unit.code[start:offset])
        or re.search(r"(?i)opt(?:ion)?s\b|\.new_", unit.code[max(start - 1, 0) : end])
    )
