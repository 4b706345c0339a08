"""Replacements in a text. They may nest, since a replacement can quote the text that it edits."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int


# Text in pieces. A span stands for that stretch of the source, with the edits inside it made.
type Parts = tuple[str | Span, ...]


@dataclass(frozen=True)
class Edit:
    span: Span
    parts: Parts


def unquoted(spans: Iterable[Span], parts: Iterable[str | Span]) -> list[Span]:
    """Those of the spans, such as comments, that the parts would leave out."""
    kept = [each for each in parts if isinstance(each, Span)]
    return [span for span in spans if not any(each.start <= span.start < each.end for each in kept)]


def within(spans: list[Span], outer: Span) -> list[Span]:
    """Those of the sorted spans that begin in another."""
    return spans[bisect_left(spans, (outer.start,)) : bisect_left(spans, (outer.end,))]


class Replacement(NamedTuple):
    span: Span
    text: str


class Edits:
    def __init__(self, edits: Iterable[Edit]) -> None:
        # Outer before inner. Of two with one span, the earlier is the outer.
        self._edits = sorted(dict.fromkeys(edits), key=lambda e: (e.span.start, -e.span.end))
        self._starts = [edit.span.start for edit in self._edits]

    def replacements(self, text: str) -> list[Replacement]:
        """The outermost edits, in order, as plain text."""
        result = []
        for edit in self._outermost(Span(0, len(text)), ()):
            pieces = self._expand(edit.parts, (edit,))
            new = "".join(each if isinstance(each, str) else text[slice(*each)] for each in pieces)
            result.append(Replacement(edit.span, new))
        return result

    def kept(self, whole: Span) -> list[Span]:
        """The stretches of the source that appear in the result, sorted."""
        return sorted(each for each in self._expand((whole,), ()) if isinstance(each, Span))

    def made(self, whole: Span) -> set[Edit]:
        """Those that appear in the result. Another may have dropped the text of one."""
        found: set[Edit] = set()
        pending: list[tuple[Span, tuple[Edit, ...]]] = [(whole, ())]
        for span, around in pending:
            for edit in set(self._outermost(span, around)) - found:
                found.add(edit)
                pending += (
                    (each, (*around, edit)) for each in edit.parts if isinstance(each, Span)
                )
        return found

    def _expand(self, parts: Parts, around: tuple[Edit, ...]) -> Iterator[str | Span]:
        for part in parts:
            if isinstance(part, str):
                yield part
                continue
            at = part.start
            for edit in self._outermost(part, around):
                yield Span(at, edit.span.start)
                yield from self._expand(edit.parts, (*around, edit))
                at = edit.span.end
            yield Span(at, part.end)

    def _outermost(self, span: Span, around: tuple[Edit, ...]) -> Iterator[Edit]:
        index = bisect_left(self._starts, span.start)
        while index < len(self._edits) and self._starts[index] < span.end:
            edit = self._edits[index]
            index += 1
            if edit.span.end <= span.end and not any(edit is other for other in around):
                yield edit
                index = bisect_left(self._starts, edit.span.end, index)


def replace(text: str, replacements: Iterable[Replacement]) -> str:
    pieces, at = [], 0
    for span, new in replacements:
        pieces += [text[at : span.start], new]
        at = span.end
    return "".join([*pieces, text[at:]])
