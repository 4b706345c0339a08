"""Types, literals and comments as C++ text."""

import math
import re

from ..schema.enums import MEMBERS
from ..schema.model import Literal, Symbol, Type
from ..schema.types import coerce, concrete, row_of

WIDTH = 100
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}
_STRING = r'"(?:[^"\\]|\\.)*"'


def value_type(type_: Type) -> str:
    row = row_of(type_)
    name = row.cpp.format(length=type_.length)
    return (row.cpp_optional or f"std::optional<{name}>") if type_.optional else name


def _is_mutable_tensor(type_: Type) -> bool:
    return type_.is_mutable and not type_.is_list and not type_.optional


def type_name(type_: Type) -> str:
    """The type as the dispatcher passes it."""
    name = value_type(type_)
    if _is_mutable_tensor(type_):
        return f"{name}&"
    return f"const {name}&" if row_of(type_).by_reference else name


def result_type(types: list[Type]) -> str:
    def of_one(type_: Type) -> str:
        name = (row_of(type_).returned or [row_of(type_).cpp])[0]
        return (
            f"std::optional<{name}>" if type_.optional else name + "&" * _is_mutable_tensor(type_)
        )

    names = ", ".join(map(of_one, types))
    return f"std::tuple<{names}>" if len(types) > 1 else names or "void"


def string(text: str) -> str:
    """A literal of the text's UTF-8 bytes. torch's schema parser reads the same escapes."""

    def escaped(char: str) -> str:
        if char in _ESCAPES or " " <= char <= "~":
            return _ESCAPES.get(char, char)
        return "".join(f"\\{byte:03o}" for byte in char.encode(errors="backslashreplace"))

    # A doubled question mark could begin a trigraph.
    return '"' + "".join(map(escaped, text)).replace("??", "?\\077") + '"'


def number(value: bool | int | float) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return "INT64_MIN" if value == -(2**63) else str(value)
    if math.isfinite(value):
        return repr(value)
    return "-" * (math.copysign(1, value) < 0) + ("double(NAN)" if value != value else "HUGE_VAL")


def literal(type_: Type, given: Literal) -> str:
    """A value where the type is known, as in a default."""
    value = coerce(type_, given)
    if value is None:
        return "std::nullopt"
    if isinstance(value, Symbol):
        return f"{row_of(type_).cpp}::{MEMBERS[type_.plain][value.name].enumerator}"
    if isinstance(value, tuple):
        return "{" + ", ".join(map(number, value)) + "}"
    if isinstance(value, str):
        size = len(value.encode())
        return f"std::string_view({string(value)}, {size})" if "\0" in value else string(value)
    return number(value)


def typed_literal(type_: Type, value: Literal) -> str:
    """A value that has the concrete form of the type by itself."""
    plain = concrete(type_)
    name = value_type(plain)
    text = literal(type_, value)
    if type_.is_list and value is not None:
        item = row_of(Type(plain.base)).cpp
        text = f"std::initializer_list<{item}>{text}"
    return text if name in ("bool", "double") else f"{name}({text})"


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def comment(text: str) -> list[str]:
    lines = (f"// {printable(line)}".rstrip() for line in text.splitlines())
    # A last backslash would take the next line into the comment.
    return [f"{line} //" if line.endswith(("\\", "??/")) else line for line in lines]


def fold(text: str) -> str:
    """Breaks long lines of code, at the outermost bracket or comma that helps."""
    return "\n".join(_fold_line(line) for line in text.split("\n"))


def _fold_line(line: str) -> str:
    if len(line) <= WIDTH or line.lstrip().startswith(("//", "#")):
        return line
    breaks, depth = [], 0
    for match in re.finditer(rf"{_STRING}|[({{]|[)}}]|, ", line):
        depth += (match[0] in ("(", "{")) - (match[0] in (")", "}"))
        if match[0] in ("(", "{", ", ") and line[match.end() : match.end() + 1] not in ")}":
            breaks.append((match.end(), depth, match[0] != ", "))
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    lines, start, prefix = [], 0, ""
    while len(prefix) + len(line) - start > WIDTH and breaks:
        room = start + WIDTH - len(prefix)
        near = [each for each in breaks if each[0] <= room + 1] or breaks[:1]
        at, _, _ = min(near, key=lambda each: (each[1], not each[2], -each[0]))
        lines.append(prefix + line[start:at].rstrip())
        start, prefix, breaks = at, indent, [each for each in breaks if each[0] > at]
    return "\n".join([*lines, prefix + line[start:]])
