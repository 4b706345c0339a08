"""Cuts a file down to the statements that the rules need.

libcst's analysis takes a hundred times as long as Python's own parser, which does the cutting.
"""

import ast
import re
import warnings
from typing import NamedTuple

from ..sources import Source
from .hints import Hints
from .relevance import Relevance, blocks, lines_of

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LAZY = re.compile(r"(?:^|(?<=[;:\r]))([ \t]*)(lazy[ \t]+)(import|from)\b", re.MULTILINE)


class Excerpt(NamedTuple):
    text: str
    # For each of its lines, where that line starts in the source.
    offsets: list[int]
    # Why it is the whole file.
    error: SyntaxError | None = None


def whole(source: Source) -> Excerpt:
    # Bytes that are no text can stand only in comments and strings.
    text = source.text if source.text.isascii() else re.sub("[\ud800-\udfff]", "?", source.text)
    return Excerpt(text, [*source.line_starts, len(text)])


def excerpt_of(source: Source, hints: Hints) -> Excerpt | None:
    """None if there is nothing to look at."""
    text, offsets, _ = whole(source)
    plain = text
    # Python 3.14 can then cut a file that has lazy imports. The lines still come from `text`.
    if "lazy" in text:
        plain = _LAZY.sub(lambda found: found[1] + found[3] + " " * len(found[2]), text)
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(plain)
    except MemoryError:
        raise RecursionError from None
    except (SyntaxError, ValueError) as error:
        if "too many" in str(error):
            raise RecursionError from None
        # It may be written for a later Python than this one, which libcst can read.
        return Excerpt(text, offsets, error if isinstance(error, SyntaxError) else None)
    relevance = Relevance(module, plain, offsets, hints)
    if not relevance.seeds:
        return None
    lines = _LINE.findall(text)
    _cut(module, relevance, lines)
    return Excerpt("".join(lines), [at for at, line in zip(offsets, lines, strict=False) if line])


def _cut(parent: ast.AST, relevance: Relevance, lines: list[str]) -> None:
    """Empties the lines that can go."""

    def put(first: int, last: int, text: str = "") -> None:
        indent = lines[first][: len(lines[first]) - len(lines[first].lstrip())]
        lines[first : last + 1] = [text and f"{indent}{text}\n"] + [""] * (last - first)

    def starts_line(statement: ast.stmt) -> bool:
        return not lines[statement.lineno - 1][: statement.col_offset].strip()

    for block in blocks(parent):
        spans = list(map(lines_of, block))
        # A statement that shares a line stays.
        gone = [
            statement not in relevance.kept
            and starts_line(statement)
            and all(first > spans[index][1] for first, _ in spans[index + 1 : index + 2])
            for index, statement in enumerate(block)
        ]
        for index, (statement, (first, last)) in enumerate(zip(block, spans, strict=True)):
            if index and (above := spans[index - 1][1] + 1) < first:
                put(above, first - 1)
            if gone[index]:
                put(first, last, "pass" if not index and all(gone) else "")
                continue
            if (
                isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef)
                and statement not in relevance.seeds
                and starts_line(statement.body[0])
            ):
                put(first, lines_of(statement.body[0])[0] - 1, _header(statement, relevance))
            _cut(statement, relevance, lines)


def _header(function: ast.FunctionDef | ast.AsyncFunctionDef, relevance: Relevance) -> str:
    """With only the parameters that are asked for, and of a default only whether it is None."""
    arguments = function.args
    plain = (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
    # The annotation of `*sizes` is not that of `sizes`.
    starred = [ast.arg(each.arg) for each in (arguments.vararg, arguments.kwarg) if each]
    wanted = (each for each in (*plain, *starred) if (function, each.arg) in relevance.asked)
    positional = (*arguments.posonlyargs, *arguments.args)
    pairs = (
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    )
    defaults = {
        each: "=None" if getattr(value, "value", ...) is None else "=..."
        for each, value in pairs
        if value
    }
    listed = ", ".join(ast.unparse(each) + defaults.get(each, "") for each in wanted)
    keyword = "def" if isinstance(function, ast.FunctionDef) else "async def"
    return f"{keyword} {function.name}({'*, ' * bool(listed)}{listed}):"
