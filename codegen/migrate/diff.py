"""A unified diff, made from the replacements, so that it takes time in step with their size."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import Position, SourceFile
from .edits import Replacement, Span, replace
from .sources import Source

_CONTEXT = 3
_COLOURS = {"-": "31", "+": "32", "@": "36"}


class _Block(NamedTuple):
    """Old lines from `first` up to `last`, counted from 0, and the lines that take their place."""

    first: int
    last: int
    new: list[str]


def unified_diff(source: Source, replacements: Sequence[Replacement], coloured: bool) -> bytes:
    old = _lines(source.text)
    # For a diff, a carriage return ends no line.
    blocks = list(_blocks(SourceFile(source.path, source.text), old, replacements))
    # `patch` and `git apply` need the file's own bytes, which UTF-16 cannot have in a diff.
    encoding = "utf-8" if source.encoding.startswith("utf-16") else source.encoding
    if source.mark and encoding == source.encoding:
        old[0] = "\ufeff" + old[0]
        if blocks[0].first == 0 and blocks[0].new:
            blocks[0].new[0] = "\ufeff" + blocks[0].new[0]
    header = (
        _paint(f"{mark} {_name(side, source.path)}\n", "1", coloured)
        for mark, side in (("---", "a"), ("+++", "b"))
    )
    body = (_paint(line, _COLOURS.get(line[0]), coloured) for line in _hunks(old, blocks))
    return os.fsencode("".join(header)) + "".join(body).encode(encoding, "surrogateescape")


def _name(side: str, path: Path) -> str:
    """From the current folder, or from the root for a file outside it. Quoted as git does."""
    name = os.path.relpath(path)
    name = f"{side}{path.resolve()}" if name.startswith("../") else f"{side}/{name}"
    escaped = re.sub(r'[\0-\x1f"\\]', lambda match: f"\\{ord(match[0]):03o}", name)
    return f'"{escaped}"' if escaped != name else name + "\t" * (" " in name)


def _paint(line: str, colour: str | None, coloured: bool) -> str:
    if not line.endswith("\n"):
        return _paint(line + "\n", colour, coloured) + "\\ No newline at end of file\n"
    return f"\x1b[{colour}m{line[:-1]}\x1b[0m\n" if coloured and colour else line


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _blocks(
    source: SourceFile, old: list[str], replacements: Sequence[Replacement]
) -> Iterator[_Block]:
    def lines_of(span: Span) -> tuple[int, int]:
        return Position(source, span.start).line - 1, min(Position(source, span.end).line, len(old))

    groups: list[list[Replacement]] = []
    for each in replacements:
        if not groups or lines_of(each.span)[0] > lines_of(groups[-1][-1].span)[1]:
            groups.append([])
        groups[-1].append(each)
    for group in groups:
        first, last = lines_of(Span(group[0].span.start, group[-1].span.end))
        base = source.line_starts[first]
        moved = (Replacement(Span(at.start - base, at.end - base), text) for at, text in group)
        new = _lines(replace("".join(old[first:last]), moved))
        while new and first < last and new[-1] == old[last - 1]:
            new.pop()
            last -= 1
        same = 0
        while same < min(len(new), last - first) and new[same] == old[first + same]:
            same += 1
        yield _Block(first + same, last, new[same:])


def _hunks(old: list[str], blocks: list[_Block]) -> Iterator[str]:
    hunks: list[list[_Block]] = []
    for block in blocks:
        if not hunks or block.first - hunks[-1][-1].last > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(block)
    shift = 0
    for hunk in hunks:
        start, end = max(hunk[0].first - _CONTEXT, 0), min(hunk[-1].last + _CONTEXT, len(old))
        growth = sum(len(block.new) - (block.last - block.first) for block in hunk)
        yield f"@@ -{start + 1},{end - start} +{start + 1 + shift},{end - start + growth} @@\n"
        shift += growth
        for block in hunk:
            yield from (" " + line for line in old[start : block.first])
            yield from ("-" + line for line in old[block.first : block.last])
            yield from ("+" + line for line in block.new)
            start = block.last
        yield from (" " + line for line in old[start:end])
