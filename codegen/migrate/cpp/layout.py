"""Lays out several arguments or parameters in the place of one, as their neighbours are."""

from itertools import chain

from tree_sitter import Node

from ..edits import Parts, Span, unquoted
from .unit import Unit, span_of

_WIDTH = 100
# New text that is no longer than this does not make a list of one line span two.
_SHORT = 50


def listing(unit: Unit, old: Node, items: list[Parts]) -> tuple[Span, Parts]:
    """The stretch to replace, and what goes there. Comments in the old text come first."""
    source, stretch, whole = unit.source, span_of(old), old.parent or old
    line, opening = source.line_around(stretch.start), source.line_around(whole.start_byte)
    indent = source.indent_at(stretch.start)
    if line == opening:
        indent += "\t" if "\t" in indent else "    "
    line_break = (
        " \\" * bool(unit.macro_at(stretch.start)) + source.newline_at(stretch.start) + indent
    )
    parts: list[str | Span] = []
    for comment in unquoted(unit.comments_in(stretch), chain(*items)):
        parts += [comment, line_break if source.text.startswith("//", comment.start) else " "]
    widths = [sum(map(_width, item)) for item in items]
    may_break = whole.end_byte > opening.end or sum(widths) + 2 * (len(items) - 1) > _SHORT
    rest = unit.code[stretch.end : min(source.line_around(stretch.end).end, stretch.end + _WIDTH)]
    widths[-1] += len(rest.rstrip(" \\")) - 1
    column, is_column = stretch.start - line.start, _is_in_column(unit, old)
    for index, (item, width) in enumerate(zip(items, widths, strict=True)):
        follows_comma = index or (not parts and source.text.endswith(", ", 0, stretch.start))
        overflows = may_break and column + 2 * bool(index) + width >= _WIDTH
        if follows_comma and (overflows or (index and is_column)):
            stretch = stretch if index else Span(stretch.start - 1, stretch.end)
            parts.append("," * bool(index) + line_break)
            column = len(indent)
        elif index:
            parts.append(", ")
            column += 2
        parts += item
        column += width
    return stretch, tuple(parts)


def _width(part: str | Span) -> int:
    return len(part) if isinstance(part, str) else part.end - part.start


def _is_in_column(unit: Unit, node: Node) -> bool:
    """Whether each item of its list has a line of its own, and not only this one."""
    items = (node.parent or node).named_children
    on_own_lines = [unit.source.starts_line(each.start_byte) for each in items[:50]]
    return len(items) > 1 and all(on_own_lines[1:]) and (on_own_lines[0] or len(items) > 2)
