"""Picks the Python files that may have a site. Only those are parsed."""

from collections.abc import Callable, Sequence
from functools import partial

from ..sites import Site
from ..sources import Source
from .hints import Hints
from .program import program_of


def plan_python(sources: Sequence[Source]) -> dict[Source, Callable[[], list[Site]]]:
    hinted = {source: hints for source in sources if (hints := Hints(source.text)).may_match()}
    if not hinted:
        return {}
    # Before the workers start, so that each need not load libcst by itself.
    from .rules import sites_in

    program = program_of([source.text for source in sources])
    return {source: partial(sites_in, source, hints, program) for source, hints in hinted.items()}
