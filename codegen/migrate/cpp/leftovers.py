"""What is left of a variable of options once its uses are rewritten.

A local that is no longer used goes. A parameter that is still used is packed again.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from tree_sitter import Node

from ..edits import Edit, Edits, Span
from ..sites import Safety, Site
from .declarations import Function, Variable, resolve
from .mutations import changes, is_hidden_in_macro, occurrences
from .purity import is_pure
from .unit import Unit, span_of
from .unpack import Unpacker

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

    def uses(self, variable: Variable) -> bool:
        return is_hidden_in_macro(variable) or any(
            self.has(each) and variable in resolve(variable.unit, variable.name, each)
            for each in occurrences(variable)
        )


def unused_locals(
    unit: Unit, unpack: Unpacker, edits: list[Edit], safety: Safety
) -> Iterator[Site]:
    """Only those that the edits leave unused. Removing one may leave another unused."""
    candidates = [each for each in unpack.variables if _is_removable(unit, unpack, each)]
    edits = list(edits)
    while candidates:
        survivors = Survivors(unit, edits)
        unused = {each for each in candidates if not survivors.uses(each)}
        if not unused:
            return
        for variable in unused:
            edits.append(_removal(unit, variable.declaration))
            message = f"`{variable.name}` is no longer used."
            yield Site(variable.span, RULE, safety, message, (edits[-1],))
        candidates = [each for each in candidates if each not in unused]


def _is_removable(unit: Unit, unpack: Unpacker, variable: Variable) -> bool:
    declaration = variable.declaration
    block = declaration.parent
    if (
        variable.unit is not unit
        or declaration.type != "declaration"
        or not (block and block.type == "compound_statement")
        or len(declaration.children_by_field_name("declarator")) != 1
        or declaration.has_error
        or unit.directive_in(variable.span)
        or unit.source.is_silenced(variable.span)
        or changes(variable).escapes
    ):
        return False
    return all(is_pure(unit, each) for each in variable.initializer)


def _removal(unit: Unit, declaration: Node) -> Edit:
    """Takes its lines too, if nothing else is on them. Its comments stay."""
    source, (start, end) = unit.source, span_of(declaration)
    text, indent = source.text, source.indent_at(start)
    first, last = source.line_around(start), source.line_around(end)
    comments = unit.comments_in(Span(start, end))
    if comments:
        gap = source.newline + indent
        parts = [each for comment in comments for each in (comment, gap)]
        return Edit(Span(start, end), tuple(parts if text[end : last.end].strip() else parts[:-1]))
    while end < last.end and text[end] in " \t":
        end += 1
    if end < last.end:
        return Edit(Span(start, end), ())
    if first.start + len(indent) < start:
        return Edit(Span(first.start + len(text[first.start : start].rstrip()), end), ())
    end = min(text.find("\n", end) + 1 or len(text), len(text))
    # Where the declaration stood apart, one of the blank lines around it goes as well.
    following = source.line_around(end)
    above = text[slice(*source.line_around(max(first.start - 1, 0)))].rstrip()
    if not text[slice(*following)].strip() and (not above or above.endswith("{")):
        end = text.find("\n", end) + 1 or end
    return Edit(Span(first.start, end), ())


def repacking(function: Function, variables: dict[Variable, tuple[str, ...]]) -> Edit:
    """Declares these parameters again, as locals at the top of the body."""
    unit, body = function.unit, function.body
    assert body
    source, brace = unit.source, Span(body.start_byte, body.start_byte + 1)
    first, line = body.children[1], source.line_around(brace.start)
    if first.start_byte <= line.end:
        gap = " "
    else:
        gap = source.newline + source.indent_at(first.start_byte)
        # After a comment that follows the brace.
        comments = unit.comments_in(Span(brace.end, line.end))
        brace = Span(brace.start, comments[-1].end if comments else brace.end)
    parts: list[str | Span] = [brace]
    for variable, names in variables.items():
        packed = "at::TensorOptions().dtype({}).layout({}).device({}).pinned_memory({});".format(
            *names
        )
        head = f"{'const ' * variable.is_const}auto {variable.name} ="
        is_long = gap != " " and len(gap + head + packed) > 100
        parts.append(gap + head + (gap + "    " if is_long else " ") + packed)
    return Edit(brace, tuple(parts))
