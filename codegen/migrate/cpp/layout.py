"""Lays out several arguments or parameters in the place of one, in the manner of their neighbours."""

from tree_sitter import Node

from ..edits import Span
from .unit import Unit, span_of

Parts = tuple[str | Span, ...]

_WIDTH = 100
# A list on one line stays there, for the project's formatter to break, unless it grows by this.
_LONG = 80


def listing(unit: Unit, old: Node, items: list[Parts]) -> tuple[Span, Parts]:
    """The stretch to replace, and what goes there. Comments in the old text come first."""
    source, stretch = unit.source, span_of(old)
    line = source.line_around(stretch.start)
    whole = old.parent or old
    opening = source.line_around(whole.start_byte)
    indent = source.indent_at(stretch.start)
    if line == opening:
        indent += "\t" if "\t" in indent else "    "
    line_break = " \\" * bool(unit.macro_at(stretch.start)) + source.newline + indent
    parts = list(_comments(unit, stretch, items, line_break))
    widths = [
        sum(len(each) if isinstance(each, str) else each.end - each.start for each in item)
        for item in items
    ]
    rest = len(unit.code[stretch.end : source.line_around(stretch.end).end][:_WIDTH].rstrip(" \\"))
    column, total = stretch.start - line.start, sum(widths) + 2 * (len(items) - 1)
    before = old.prev_named_sibling
    is_column = bool(
        before
        and _starts_line(unit, old)
        and (
            _starts_line(unit, before)
            or (not before.prev_named_sibling and before.start_byte - opening.start == column)
        )
    )
    may_break = whole.end_byte > opening.end or total > _LONG
    if not is_column and (column + total + rest <= _WIDTH or not may_break):
        for index, item in enumerate(items):
            parts += [", "] * bool(index) + list(item)
        return stretch, tuple(parts)
    widths[-1] += rest
    for index, (item, width) in enumerate(zip(items, widths, strict=True)):
        overflows = column + width + 2 > _WIDTH
        if index and (is_column or overflows):
            parts.append("," + line_break)
            column = len(indent)
        elif index:
            parts.append(", ")
            column += 2
        elif overflows and not parts and source.text[stretch.start - 2 : stretch.start] == ", ":
            stretch = Span(stretch.start - 1, stretch.end)
            parts.append(line_break)
            column = len(indent)
        parts += item
        column += width
    return stretch, tuple(parts)


def _starts_line(unit: Unit, node: Node) -> bool:
    start = unit.source.line_around(node.start_byte).start
    return node.start_byte - start < 2 * _WIDTH and not unit.code[start : node.start_byte].strip()


def lost_comments(unit: Unit, stretch: Span, kept: list[Span]) -> list[Span]:
    return [
        comment
        for comment in unit.comments_in(stretch)
        if not any(each.start <= comment.start < each.end for each in kept)
    ]


def _comments(unit: Unit, stretch: Span, items: list[Parts], line_break: str) -> list[str | Span]:
    kept = [each for item in items for each in item if isinstance(each, Span)]
    parts: list[str | Span] = []
    for comment in lost_comments(unit, stretch, kept):
        parts += [comment, line_break if unit.source.text.startswith("//", comment.start) else " "]
    return parts
