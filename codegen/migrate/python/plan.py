"""Picks the Python files that may have a site. Only those are parsed."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from ..sites import Site
from ..sources import Source
from .hints import Hints

_SETS_DEFAULT = re.compile(r"set_default_(dtype|tensor_type)\b")


def plan_python(sources: Sequence[Source]) -> dict[Source, Callable[[], list[Site]]]:
    hinted = {source: hints for source in sources if (hints := Hints(source.text)).may_match()}
    if not hinted:
        return {}
    # Before the workers start, so that each need not load libcst by itself.
    from .rules import sites_in

    defaults = frozenset(each for source in sources for each in _SETS_DEFAULT.findall(source.text))
    return {source: partial(sites_in, source, hints, defaults) for source, hints in hinted.items()}
