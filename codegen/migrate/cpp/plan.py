"""Settles what spans files, and picks the C++ files that may have a site. Only those are parsed."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from ..sites import Safety, Site
from ..sources import Source
from .factories import Factories, Home, torch_api
from .program import Program, speaks_of_torch, torch_headers
from .rules import Rules
from .signatures import plan_signatures
from .unit import Unit

# The name in a call that has arguments, in reversed text. There the pattern begins at the bracket,
# which is many times faster than trying it at each letter.
_CALLEE = re.compile(r"\((?<!\)\()[\s\\]*(?:/\*.*?\*/\s*)?(\w+)")
_TEMPLATE = re.compile(r"<[\s\\]*(\w+)")
# What gives a call away even in a file that is only included by those that include torch.
_TELLS = ("ptions", "opts", "new_", "_like")
_IN_MACRO = re.compile(r"define\b(?:.*\\\r?\n)*?.*?\b(?:at|torch)::")


def plan_cpp(
    sources: Sequence[Source], factories: Factories, allowed: Safety, is_whole: bool
) -> dict[Source, Callable[[], list[Site]]]:
    """`is_whole` says that no file of the program is missing."""
    program = Program(sources)
    signatures = plan_signatures(program, factories, allowed, is_whole)
    rules = Rules(factories, signatures, allowed)
    names = {each[::-1]: each for each in (*factories, *torch_api()["unsplit"])}
    has_registry = any(each.home == Home.REGISTRY for named in factories.values() for each in named)

    def sites_in(unit: Unit) -> list[Site]:
        text = unit.source.text
        backwards = text[::-1]
        found = (*_CALLEE.findall(backwards), *_TEMPLATE.findall(backwards))
        called = [names[each] for each in names.keys() & found]
        may_be_torchs = called and (
            has_registry
            or speaks_of_torch(unit)
            or any(each in text for each in _TELLS)
            or torch_headers(unit)[1:]
        )
        has_work = may_be_torchs or unit in signatures.work or _IN_MACRO.search(text)
        return rules.sites_in(unit, called) if has_work else []

    return {unit.source: partial(sites_in, unit) for unit in program.units}
