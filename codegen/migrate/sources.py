"""A file to migrate, as text that encodes back to the very same bytes."""

import codecs
import io
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..diagnostics import Diagnostic, InputError, Position, SourceFile, refuse_large
from .edits import Span

CPP_SUFFIXES = frozenset(
    """.cpp .cc .cxx .c++ .C .cppm .ixx .cu .hip .sycl .mu .mlu .mm
    .h .hh .hpp .hxx .h++ .H .cuh .muh .inl .ipp .tpp .tcc .txx .icc .inc""".split()
)
PYTHON_SUFFIXES = frozenset((".py", ".pyw"))

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_SILENCE = re.compile(r"opmint: *ignore(-file)?\b")
_NEWLINE = re.compile(r"\r\n?|\n")
_INDENT = re.compile(r"[ \t]+")
# One that is still open at the end counts too.
_STRING = re.compile(r"""(?<!\w)(?:"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)""")
_COMMENT = re.compile(r"#|//|/\*")


@dataclass(frozen=True, eq=False)
class Source(SourceFile):
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def is_python(self) -> bool:
        return self.path.suffix in PYTHON_SUFFIXES

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in _NEWLINE.finditer(self.text))]

    def newline_at(self, offset: int) -> str:
        """How the line ends, or else how the first one does."""
        found = _NEWLINE.match(self.text, self.line_around(offset).end) or _NEWLINE.search(
            self.text
        )
        return found[0] if found else "\n"

    def line_break(self, offset: int) -> str:
        """Begins a line that is indented as this one is."""
        return self.newline_at(offset) + self.indent_at(offset)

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
        """0 stands for every line."""
        lines: set[int] = set()
        for match in _SILENCE.finditer(self.text):
            line = Position(self, match.start()).line
            before = self.text[self.line_starts[line - 1] : match.start()].lstrip()
            if comment := _COMMENT.search(_STRING.sub("_", before)):
                is_alone = comment.start() == 0
                lines.update(
                    [0] if match[1] else self._statement_after(line) if is_alone else [line]
                )
        return frozenset(lines)

    def _statement_after(self, line: int) -> Iterator[int]:
        """The lines up to where the next code has closed its round brackets."""
        depth = 0
        for number in range(line + 1, min(line + 200, len(self.line_starts) + 1)):
            text = _STRING.sub(
                "", self.text[slice(*self.line_around(self.line_starts[number - 1]))]
            )
            code = _COMMENT.split(text)[0]
            depth += sum(map(code.count, "([")) - sum(map(code.count, ")]"))
            yield number
            if code.strip() and depth <= 0:
                return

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
