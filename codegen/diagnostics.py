"""Errors in what users wrote, with their positions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

MAX_FILE_BYTES = 8 << 20
_EXCERPT_WIDTH = 160


@dataclass(frozen=True, eq=False)
class SourceFile:
    path: Path
    text: str = field(repr=False)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]


@dataclass(frozen=True)
class Position:
    file: SourceFile
    offset: int

    @property
    def line(self) -> int:
        return bisect_right(self.file.line_starts, self.offset)

    @property
    def column(self) -> int:
        return self.offset - self.file.line_starts[self.line - 1] + 1

    def __str__(self) -> str:
        return f"{self.file.path}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The line, or the part of a long one around this position, and a caret under it."""
        start = max(self.offset - self.column + 1, self.offset - _EXCERPT_WIDTH + 40)
        line = self.file.text[start : start + _EXCERPT_WIDTH].partition("\n")[0]
        shown = "".join(char if char.isprintable() else " " for char in line)
        return f"    {shown}\n    {' ' * (self.offset - start)}^"


@dataclass(frozen=True)
class Diagnostic:
    position: Position
    message: str
    remedy: str

    def __str__(self) -> str:
        where = self.position
        return f"{where}: error: {self.message}\n{where.excerpt()}\n  {self.remedy}"


class OpmintError(Exception):
    """A failure that is shown to the user as it is, without a traceback."""


class InputError(OpmintError):
    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = sorted(dict.fromkeys(diagnostics), key=lambda d: d.position.offset)
        super().__init__("\n".join(map(str, self.diagnostics)))


class Mistake(Exception):
    """An error at an offset of some text, raised by code that does not know the text's file."""

    def __init__(self, offset: int, message: str, remedy: str) -> None:
        super().__init__(message)
        self.offset, self.message, self.remedy = offset, message, remedy


@contextmanager
def collect(mistakes: list[Mistake]) -> Iterator[None]:
    """Record a mistake in the block and go on after it, so that one run reports them all."""
    try:
        yield
    except Mistake as mistake:
        mistakes.append(mistake)


def suggest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A remedy for a word that is none of the known ones."""
    from difflib import get_close_matches

    choices = list(known)
    # Comparing is quadratic in a word's length, and is done once for each error.
    nearest = sorted(choices, key=lambda each: each[:2] != word[:2])[:500]
    if close := get_close_matches(word[:64], nearest, n=1):
        return f"Did you mean `{close[0]}`?"
    return otherwise or f"Use one of: {', '.join(choices)}."


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def describe(error: OSError) -> str:
    return f"{error.filename or 'opmint'}: error: {error.strerror}"


def _refusal(path: Path, before: str, message: str, remedy: str) -> InputError:
    return InputError(
        [Diagnostic(Position(SourceFile(path, before), len(before)), message, remedy)]
    )


def refuse_large(path: Path, remedy: str) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise _refusal(path, "", f"the file is larger than {MAX_FILE_BYTES >> 20} MiB", remedy)


def read_source(path: Path) -> SourceFile:
    refuse_large(path, "Split it.")
    try:
        return SourceFile(path, path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        raise _refusal(path, before, "the file is not UTF-8 text", "Save it as UTF-8.") from None
