"""Runs the C++ rules on one file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..edits import Edit, Span
from ..sites import TOO_DEEP, Manual, Safety, Site, edits_of
from . import factory_calls, parameters
from .callers import may_mean_torch
from .calls import call_at, is_called, is_member, qualified_start
from .declarations import Function, declared_at
from .factories import Factories, Home
from .factory_lookup import namesake_error
from .families import places_of, variable_of
from .getters import getter_edits
from .leftovers import Survivors, unused_locals
from .macro_calls import macro_sites
from .rewrite import Rewriter
from .shadows import rooted
from .signatures import Signatures, Work
from .unit import Unit, span_of
from .unpack import Split, Unpacker

_NAMELESS = "A lambda or an operator is called without a name to trace. Split it by hand."
_TORCH_CALL = re.compile(r"^\W*(?:(?:at|torch)::|new_)|opt(?:ion)?s\b", re.IGNORECASE)


@dataclass(frozen=True)
class Rules:
    factories: Factories
    signatures: Signatures
    allowed: Safety

    def sites_in(self, unit: Unit, names: list[str]) -> list[Site]:
        """`names` are those of torch's functions that the file may call."""
        unit.refuse_deep_nesting()
        rewrite = Rewriter(unit, Unpacker(unit, self.signatures.split))
        work = self.signatures.work.get(unit, Work())
        found = [
            *self._caller_sites(rewrite, work),
            *self._factory_sites(rewrite, names),
            *macro_sites(unit, self.factories),
        ]
        found += (
            Site(Span(each.start_byte, each.start_byte), parameters.RULE, Safety.MANUAL, _NAMELESS)
            for each in work.nameless
        )
        sites = [each for each in found if not unit.source.is_silenced(each.span)]
        # What stays of a variable depends on all the other edits, so these come last.
        changed = {
            function: parameters.declaration_edits(family, function)
            + self._getter_edits(rewrite, function)
            for family, function in work.declarations
            if self.signatures.verdicts[family].safety <= self.allowed
        }
        edits = [
            *edits_of(sites, self.allowed),
            *(each for own in changed.values() for each in own),
        ]
        removals = list(unused_locals(unit, rewrite.unpack.variables, edits))
        if changed:
            self._repack(unit, changed, [*edits, *edits_of(removals, self.allowed)])
        sites += (*removals, *self._declaration_sites(unit, work, changed))
        return rooted(sites, unit.shadows)

    def _split_of(self, function: Function) -> Split:
        variables = filter(None, (variable_of(function, each) for each in places_of(function)))
        return {each: self.signatures.split[each] for each in variables}

    def _getter_edits(self, rewrite: Rewriter, function: Function) -> list[Edit]:
        body = function.body
        return list(getter_edits(rewrite.unit, rewrite.unpack, span_of(body))) if body else []

    def _repack(self, unit: Unit, changed: dict[Function, list[Edit]], edits: list[Edit]) -> None:
        survivors = Survivors(unit, edits)
        for function, own in changed.items():
            split = self._split_of(function)
            used = {each: names for each, names in split.items() if survivors.use(each)}
            if used and function.body:
                own.append(parameters.repacking(unit, span_of(function.body), used))

    def _declaration_sites(
        self, unit: Unit, work: Work, changed: dict[Function, list[Edit]]
    ) -> Iterator[Site]:
        for family, function in work.declarations:
            safety, reason = self.signatures.verdicts[family]
            message = reason or f"`{family.name}` gets dtype, layout, device and pin_memory."
            if not unit.source.is_silenced(function.head):
                edits = tuple(changed.get(function, ()))
                yield Site(function.head, parameters.RULE, safety, message, edits)

    def _caller_sites(self, rewrite: Rewriter, work: Work) -> Iterator[Site]:
        for family, (_, call, places) in work.calls:
            safety, reason = self.signatures.verdicts[family]
            message = reason or f"`{family.name}` now takes its options separately."
            is_made = safety <= self.allowed
            edits = parameters.split_call(rewrite, call, places).edits if is_made else ()
            yield Site(span_of(call.node), parameters.CALLER_RULE, safety, message, edits)

    def _factory_sites(self, rewrite: Rewriter, names: list[str]) -> Iterator[Site]:
        unit = rewrite.unit
        mentions = sorted((offset, name) for name in names for offset in unit.uses(name))
        for offset, name in mentions:
            if self._may_be_factory(unit, name, offset) and (site := self._site(rewrite, offset)):
                yield site

    def _may_be_factory(self, unit: Unit, name: str, offset: int) -> bool:
        if not is_called(unit, offset) or (unit.is_directive(offset) and not unit.macro_at(offset)):
            return False
        if is_member(unit, offset):
            return any(each.home == Home.METHOD for each in self.factories.get(name, ()))
        return not declared_at(unit, offset)

    def _site(self, rewrite: Rewriter, offset: int) -> Site | None:
        unit = rewrite.unit
        try:
            call = call_at(unit, offset)
        except Manual as error:
            end = unit.after_parentheses(unit.code.index("(", offset)) or offset + 400
            span = Span(qualified_start(unit, offset), min(end, len(unit.code)))
            is_torchs = _TORCH_CALL.search(unit.code[slice(*span)])
            return Site(span, factory_calls.RULE, Safety.MANUAL, str(error)) if is_torchs else None
        try:
            family = self.signatures.families.get(call.name)
            named = self.factories.get(call.name, [])
            if family and any(family.meanings(unit, call)):
                if named and may_mean_torch(unit, call, family):
                    raise namesake_error(call)
                return None
            site = factory_calls.unsplit_site(unit, call)
            return site or factory_calls.factory_site(rewrite, named, call)
        except (Manual, RecursionError) as error:
            reason = str(error) if isinstance(error, Manual) else TOO_DEEP
            return Site(span_of(call.node), factory_calls.RULE, Safety.MANUAL, reason)
