"""Runs the rules for the stable ABI on one file, as if all that it meets will be translated."""

import re
from collections.abc import Iterator

from ..cpp.callees import callees
from ..cpp.calls import call_at, is_called, is_member
from ..cpp.declarations import declared_at, variables_of
from ..cpp.inference import type_of
from ..cpp.kinds import TENSOR
from ..cpp.leftovers import Survivors, unused_locals
from ..cpp.shadows import rooted
from ..cpp.unit import Unit, span_of
from ..cpp.unpack import Unpacker
from ..edits import Edits, Span
from ..sites import Manual, Safety, Site, edits_of
from . import factories, members, names
from .companions import companion_sites
from .extras import extra_sites
from .macros import macro_sites

_CALLED = re.compile(r"\b[a-z_]\w*(?=[\s\\]*[(<])")


def sites_in(unit: Unit) -> list[Site]:
    unit.refuse_deep_nesting()
    unpack = Unpacker(unit, {})
    found = [*names.name_sites(unit, unpack), *macro_sites(unit), *_call_sites(unit, unpack)]
    found += [*members.operator_sites(unit), *companion_sites(unit), *extra_sites(unit)]
    sites = [each for each in found if not unit.source.is_silenced(each.span)]
    sites += unused_locals(unit, unpack.variables, edits_of(sites, Safety.UNSAFE))
    return rooted(_surviving(unit, sites), unit.shadows)


def _surviving(unit: Unit, sites: list[Site]) -> list[Site]:
    """What a rewrite drops, such as `x.options()`, is no site."""
    edits = edits_of(sites, Safety.UNSAFE)
    survivors, made = Survivors(unit, edits), Edits(edits).made(Span(0, len(unit.code)))
    # A call's last character is its own, where its first may be that of a receiver that stays.
    return [
        site
        for site in sites
        if (made.issuperset(site.edits) if site.edits else survivors.has(site.span.end - 1))
    ]


def _call_sites(unit: Unit, unpack: Unpacker) -> Iterator[Site]:
    known = members.tensor_members()
    for match in _CALLED.finditer(unit.code):
        offset, name = match.start(), match[0]
        is_ours = name in known or name in factories.FREE
        is_code = not unit.is_directive(offset) or unit.macro_at(offset)
        if not (is_ours and is_code and is_called(unit, offset)):
            continue
        is_factory = name in factories.MEMBERS
        span = Span(*match.span())
        try:
            if is_member(unit, offset):
                call = call_at(unit, offset)
                span = span_of(call.node)
                if members.is_on_tensor(unit, call):
                    site = (
                        factories.factory_site(unit, unpack, call)
                        if is_factory
                        else members.member_site(unit, call)
                    )
                    yield from filter(None, [site])
            elif not is_member(unit, offset, or_qualified=True) and _finds_torch(unit, offset):
                raise Manual(f"This `{name}` is torch's. Write `at::{name}`, and run again.")
        except (Manual, RecursionError) as error:
            rule = factories.RULE if is_factory else members.RULE
            yield Site(span, rule, Safety.MANUAL, str(error))


def _finds_torch(unit: Unit, offset: int) -> bool:
    """C++ looks for a function in the namespaces of its arguments too."""
    if declared_at(unit, offset):
        return False
    try:
        call = call_at(unit, offset)
    except Manual:
        return False
    is_own = callees(unit, call) or variables_of(unit, call.callee)
    return not is_own and any(type_of(unit, each) == TENSOR for each in call.arguments)
