"""Cuts a file down to the statements that may have a site, and those that bind the names they use.

libcst's analysis takes some fifty times as long as Python's own parser, which does the cutting.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from ..sources import Source
from .hints import Hints

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_WORD = re.compile(r"\w+")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Excerpt(NamedTuple):
    text: str
    # For each of its lines, where that line starts in the source.
    offsets: list[int]


def excerpt_of(source: Source, hints: Hints) -> Excerpt | None:
    """None if there is nothing to look at."""
    # Bytes that are no text can stand only in comments and strings.
    text = source.text if source.text.isascii() else re.sub("[\ud800-\udfff]", "?", source.text)
    matches = list(_LINE.finditer(text))
    lines, offsets = [each[0] for each in matches], [*(each.start() for each in matches), len(text)]
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except MemoryError:
        raise RecursionError from None
    except (SyntaxError, ValueError) as error:
        if "too many" in str(error):
            raise RecursionError from None
        # It may be written for a later Python than this one, which libcst can read.
        return Excerpt(text, offsets)
    cutter = _Cutter(text, offsets, hints)
    kept = cutter.needed(module)
    if not kept:
        return None
    for first, last in _cuts(module, kept, lines):
        indent = lines[first][: len(lines[first]) - len(lines[first].lstrip())]
        lines[first : last + 1] = [indent + "pass\n"] + [""] * (last - first)
    remaining = [index for index, line in enumerate(lines) if line]
    return Excerpt("".join(lines), [offsets[index] for index in remaining])


def _blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for name in ("body", "orelse", "finalbody"):
        if block := getattr(node, name, None):
            yield block
    for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        yield part.body


def _own_nodes(statement: ast.AST) -> Iterator[ast.AST]:
    """Without the statements inside it."""
    waiting = [statement]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.stmt))


def _lines_of(statement: ast.stmt) -> tuple[int, int]:
    """The first and the last, from 0."""
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    first = decorators[0].lineno if decorators else statement.lineno
    return first - 1, (statement.end_lineno or first) - 1


class _Cutter:
    def __init__(self, text: str, offsets: list[int], hints: Hints) -> None:
        self._text, self._offsets, self._hints = text, offsets, hints
        self._kept: set[ast.stmt] = set()
        self._parents: dict[ast.stmt, ast.AST] = {}
        # The statements of the scopes in sight, by each word in their own text.
        self._mentions: dict[str, list[ast.stmt]] = {}
        self._wanted = {"torch", "*"}
        self._seeds: list[ast.stmt] = []
        self._rebinds = "global " in text or "nonlocal " in text

    def needed(self, module: ast.Module) -> set[ast.stmt]:
        self._survey(module)
        waiting = [word for seed in self._seeds for word in self._keep(seed)]
        waiting += self._wanted if self._seeds else ()
        done: set[str] = set()
        while waiting:
            name = waiting.pop()
            if name not in done:
                done.add(name)
                for statement in self._mentions.get(name, ()):
                    if statement not in self._kept and self._binds(statement, name):
                        waiting += self._keep(statement)
        return self._kept

    def _survey(self, parent: ast.AST) -> None:
        for statement in (each for block in _blocks(parent) for each in block):
            if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
                continue
            self._parents[statement] = parent
            first, last = _lines_of(statement)
            start, end = self._offsets[first], self._offsets[last + 1]
            is_hinted, is_compound = self._hints.are_within(start, end), any(_blocks(statement))
            if isinstance(statement, _SCOPES):
                words = {statement.name}
                reaches_out = self._rebinds and re.search(
                    "global |nonlocal ", self._text[start:end]
                )
                if is_hinted or reaches_out:
                    self._survey(statement)
            elif is_compound:
                words = {name for node in _own_nodes(statement) for name in _bound_by(node)}
                self._survey(statement)
            else:
                words = set(_WORD.findall(self._text, start, end))
                if isinstance(statement, ast.ImportFrom):
                    words.add(statement.names[0].name)
            for word in words:
                self._mentions.setdefault(word, []).append(statement)
            if is_hinted and (not is_compound or self._has_call_in_header(statement)):
                self._seeds.append(statement)

    def _has_call_in_header(self, statement: ast.stmt) -> bool:
        calls = (node for node in _own_nodes(statement) if isinstance(node, ast.Call))
        spans = (
            (self._offsets[each.lineno - 1], self._offsets[each.end_lineno or 0]) for each in calls
        )
        return any(self._hints.are_within(*each) for each in spans)

    def _binds(self, statement: ast.stmt, name: str) -> bool:
        return any(name in _bound_by(node) for node in _own_nodes(statement))

    def _keep(self, statement: ast.AST | None) -> list[str]:
        """With the statements around it. Returns the names that they read."""
        names: list[str] = []
        while isinstance(statement, ast.stmt) and statement not in self._kept:
            self._kept.add(statement)
            names += (node.id for node in _own_nodes(statement) if isinstance(node, ast.Name))
            statement = self._parents[statement]
        return names


def _bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    if isinstance(node, ast.alias):
        return [node.asname or node.name.partition(".")[0]]
    if isinstance(node, ast.Global | ast.Nonlocal):
        return node.names
    # A function, a class, an exception's name, or a capture in a pattern.
    name = getattr(node, "name", None) or getattr(node, "rest", None)
    return [name] if isinstance(name, str) else []


def _cuts(parent: ast.AST, kept: set[ast.stmt], lines: list[str]) -> Iterator[tuple[int, int]]:
    """The first and last line of each run of statements that can go."""
    for block in _blocks(parent):
        run: list[int] = []
        for statement, following in zip(block, [*block[1:], None], strict=True):
            first, last = _lines_of(statement)
            before = lines[statement.lineno - 1][: statement.col_offset]
            has_lines_alone = not before.strip() and not (
                following and following.lineno - 1 == last
            )
            if statement not in kept and has_lines_alone:
                run = [run[0] if run else first, last]
                continue
            if run:
                yield run[0], run[1]
            run = []
            yield from _cuts(statement, kept, lines)
        if run:
            yield run[0], run[1]
