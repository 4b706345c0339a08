"""The rule for a local of options that the other rules leave unused."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from ..edits import Edit, Edits, Span
from ..sites import Safety, Site
from .declarations import Variable, resolve
from .mutations import changes, is_hidden_in_macro, occurrences
from .purity import is_pure
from .unit import Unit

RULE = "unused-options"


class Survivors:
    """Which mentions of a variable are still there after some edits."""

    def __init__(self, unit: Unit, edits: Iterable[Edit]) -> None:
        kept = Edits(edits).kept(Span(0, len(unit.code)))
        self._starts = [each.start for each in kept]
        self._reach = list(accumulate((each.end for each in kept), max))

    def has(self, offset: int) -> bool:
        index = bisect_right(self._starts, offset)
        return index > 0 and offset < self._reach[index - 1]

    def use(self, variable: Variable) -> bool:
        return is_hidden_in_macro(variable) or any(
            self.has(each) and variable in resolve(variable.unit, variable.name, each)
            for each in occurrences(variable)
        )


def unused_locals(unit: Unit, variables: Iterable[Variable], edits: list[Edit]) -> Iterator[Site]:
    """Of the variables that the edits looked into. Removing one may leave another unused."""
    candidates, edits = [each for each in variables if _stands_alone(unit, each)], list(edits)
    while candidates:
        survivors = Survivors(unit, edits)
        unused = dict.fromkeys(each for each in candidates if not survivors.use(each))
        for variable in unused:
            span, message = variable.span, f"`{variable.name}` is no longer used."
            if all(is_pure(unit, each) for each in variable.initializer):
                edits.append(_removal(unit, span))
            elif "maybe_unused" not in variable.specifiers:
                edits.append(Edit(span, ("[[maybe_unused]] ", span)))
                message += " It stays for its side effects."
            else:
                continue
            yield Site(span, RULE, Safety.SAFE, message, (edits[-1],))
        candidates = [each for each in candidates if unused and each not in unused]


def _stands_alone(unit: Unit, variable: Variable) -> bool:
    declaration = variable.declaration
    return (
        variable.unit is unit
        and declaration.type == "declaration"
        and (declaration.parent or declaration).type == "compound_statement"
        and len(declaration.children_by_field_name("declarator")) == 1
        and not declaration.has_error
        and not unit.directive_in(variable.span)
        and not unit.source.is_silenced(variable.span)
        and not changes(variable).escapes
    )


def _removal(unit: Unit, declaration: Span) -> Edit:
    """Takes its lines too, if nothing else is on them. Its comments stay."""
    source, text, (start, end) = unit.source, unit.source.text, declaration
    first, last = source.line_around(start), source.line_around(end)
    rest = text[end : min(last.end, end + 200)]
    if comments := unit.comments_in(declaration):
        gap = source.line_break(start)
        parts = [each for comment in comments for each in (comment, gap)]
        return Edit(declaration, tuple(parts if rest.strip() else parts[:-1]))
    if rest.strip():
        return Edit(Span(start, end + len(rest) - len(rest.lstrip())), ())
    if not source.starts_line(start):
        return Edit(declaration, ())
    end = text.find("\n", end) + 1
    # Where the declaration stood apart, one of the blank lines around it goes as well.
    above = text[slice(*source.line_around(first.start - 1))].rstrip()
    if not text[slice(*source.line_around(end))].strip() and above[-1:] in ("", "{"):
        end = text.find("\n", end) + 1
    return Edit(Span(first.start, end), ())
