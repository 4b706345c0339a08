"""The rule for a factory that is only named in a macro, so that no call of it can be seen."""

import re
from collections.abc import Iterator

from ..edits import Span
from ..sites import Safety, Site
from .calls import is_called
from .factories import Factories
from .factory_calls import RULE
from .unit import Unit

_QUALIFIED = re.compile(r"\b(?:at|torch)\s*::\s*(\w+)")
_MESSAGE = "The macro hides which factory gets which options. Split them by hand."


def macro_sites(unit: Unit, factories: Factories) -> Iterator[Site]:
    """`#define ZEROS at::zeros`, and `#define MAKE(f) at::f(size, options)`."""
    for macro in unit.macros:
        for match in _QUALIFIED.finditer(unit.code, *macro.body):
            is_call = is_called(unit, match.start(1))
            has_options = re.search(r"(?i)opt(?:ion)?s", unit.code[match.end() : macro.body.end])
            is_chosen = match[1] in (macro.parameters or ()) and is_call and has_options
            if is_chosen or (match[1] in factories and not is_call):
                yield Site(Span(*match.span()), RULE, Safety.MANUAL, _MESSAGE)
