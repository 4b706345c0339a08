"""A file to migrate, as text that encodes back to the very same bytes."""

import codecs
import io
import re
import tokenize
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..diagnostics import Diagnostic, InputError, Position, SourceFile, refuse_large
from .edits import Span

CPP_SUFFIXES = frozenset(
    ".cpp .cc .cxx .c++ .cu .hip .mm .h .hh .hpp .hxx .h++ .cuh .inl .ipp .tpp .inc".split()
)
PYTHON_SUFFIXES = frozenset((".py", ".pyw"))

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_SILENCE = re.compile(r"opmint: *ignore(-file)?\b")
_INDENT = re.compile(r"[ \t]+")
_COMMENT = re.compile(r"#|//|/\*")


@dataclass(frozen=True, eq=False)
class Source(SourceFile):
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def is_python(self) -> bool:
        return self.path.suffix in PYTHON_SUFFIXES

    @cached_property
    def newline(self) -> str:
        first = re.search(r"\r\n?|\n", self.text)
        return first[0] if first else "\n"

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.encoding, "surrogateescape")

    def line_around(self, offset: int) -> Span:
        """Without its line end."""
        line = Position(self, offset).line
        start = self.line_starts[line - 1]
        end = self.line_starts[line] - 1 if line < len(self.line_starts) else len(self.text)
        return Span(start, end - self.text.endswith("\r", start, end))

    def indent_at(self, offset: int) -> str:
        indent = _INDENT.match(self.text, self.line_around(offset).start)
        return indent[0] if indent else ""

    def starts_line(self, offset: int) -> bool:
        return self.line_around(offset).start + len(self.indent_at(offset)) == offset

    def is_silenced(self, span: Span) -> bool:
        if not self._silenced_lines:
            return False
        lines = range(Position(self, span.start).line, Position(self, span.end).line + 1)
        return not self._silenced_lines.isdisjoint((0, *lines))

    @cached_property
    def _silenced_lines(self) -> frozenset[int]:
        """A comment on a line of its own speaks of the next line. 0 stands for every line."""
        lines = set()
        for match in _SILENCE.finditer(self.text):
            before = self.text[self.line_around(match.start()).start : match.start()].lstrip()
            if comment := _COMMENT.search(before):
                line = Position(self, match.start()).line + (comment.start() == 0)
                lines.add(0 if match[1] else line)
        return frozenset(lines)

    def error(self, offset: int, message: str, remedy: str) -> InputError:
        return InputError([Diagnostic(Position(self, offset), message, remedy)])


def read(path: Path) -> Source:
    """Raises `InputError` or `OSError`."""
    refuse_large(path, "Leave it out with --exclude.")
    data = path.read_bytes()
    mark = next((each for each in _MARKS if data.startswith(each)), b"")
    encoding = _MARKS.get(mark, "utf-8")
    try:
        if path.suffix in PYTHON_SUFFIXES and not mark and b"coding" in data[:1024]:
            head = data[:1024].decode("ascii", "ignore").encode()
            encoding = tokenize.detect_encoding(io.BytesIO(head).readline)[0]
        source = Source(path, data[len(mark) :].decode(encoding, "surrogateescape"), encoding, mark)
        if encoding != "utf-8" and source.encode(source.text) != data:
            raise UnicodeError(f"{encoding} would not give the same bytes back")
    except (UnicodeError, SyntaxError, LookupError) as error:
        raise Source(path, "").error(
            0, f"the file cannot be decoded: {error}", "Save it as UTF-8."
        ) from None
    return source
