"""Settles what spans files, and picks the C++ files that may have a site. Only those are parsed."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from ..sites import Safety, Site
from ..sources import Source
from .factories import Factories, torch_api
from .program import Program
from .rules import Rules
from .signatures import plan_signatures

# The name in a call that has arguments, in reversed text. There the pattern begins at the bracket,
# which is many times faster than trying it at each letter.
_CALLEE = re.compile(r"\((?<!\)\()[\s\\]*(?:>[\w:\s]*<|/\*.*?\*/\s*)?(\w+)")


def plan_cpp(
    sources: Sequence[Source], factories: Factories, allowed: Safety, is_whole: bool
) -> dict[Source, Callable[[], list[Site]]]:
    """`is_whole` says that no file of the program is missing."""
    program = Program(sources)
    signatures = plan_signatures(program, factories, allowed, is_whole)
    names = frozenset((*factories, *torch_api()["unsplit"]))
    rules, backwards = Rules(factories, names, signatures, allowed), {each[::-1] for each in names}
    return {
        unit.source: partial(rules.sites_in, unit)
        for unit in program.units
        if unit in signatures.work
        or not backwards.isdisjoint(_CALLEE.findall(unit.source.text[::-1]))
    }
