"""The parser of PyTorch's `func:` grammar, with `...` as short for the four options."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache

from ..diagnostics import Mistake
from .model import Argument, Default, Literal, Return, Schema, Symbol, Type
from .options import DTYPE, OPTIONS

_TOKEN = re.compile(
    r"""(?P<word>[A-Za-z_][A-Za-z0-9_]*)
      | (?P<number>-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<mark>::|->|\.\.\.|\S)""",
    re.VERBOSE,
)
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_WORDS: dict[str, Literal] = {"None": None, "True": True, "False": False, "Mean": 1}
_SHAPE = "A schema reads `name(int n, *, ...) -> Tensor`."
MAX_SCHEMA_LENGTH = 8192
MAX_LIST_LENGTH = 64

# A registry has thousands of arguments, and some dozens of types.
_shared_type = lru_cache(maxsize=256)(Type)


def parse_schema(text: str) -> Schema:
    """Raises `Mistake` at the first token that does not fit. Names of types are not checked."""
    if len(text) > MAX_SCHEMA_LENGTH:
        raise Mistake(0, f"the schema is longer than {MAX_SCHEMA_LENGTH} characters", "Shorten it.")
    return _Parser(text).schema()


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = [(m.lastgroup, m[0], m.start()) for m in _TOKEN.finditer(text)]
        self._tokens.append(("end", "", len(text.rstrip())))
        self._tokens.reverse()
        self._keyword_only = False
        self._kind, self._text, self._offset = self._tokens.pop()

    def _advance(self) -> str:
        """Returns the token that it passes."""
        passed = self._text
        self._kind, self._text, self._offset = self._tokens.pop()
        return passed

    def _unexpected(self, wanted: str, remedy: str = _SHAPE) -> Mistake:
        if not self._text.isascii() and self._kind == "mark":
            remedy = f"Names hold only ASCII letters, digits and `_`. {_SHAPE}"
        found = f"`{self._text[:40]}`" if self._text else "the end of the schema"
        return Mistake(self._offset, f"expected {wanted}, found {found}", remedy)

    def _skip(self, mark: str) -> bool:
        return self._text == mark and bool(self._advance())

    def _expect(self, mark: str) -> None:
        if not self._skip(mark):
            raise self._unexpected(f"`{mark}`")

    def _word(self, wanted: str) -> str:
        if self._kind != "word":
            raise self._unexpected(wanted)
        return self._advance()

    def _until[Item](self, close: str, item: Callable[[], Item]) -> Iterator[Item]:
        if self._skip(close):
            return
        yield item()
        while not self._skip(close):
            if not self._skip(","):
                raise self._unexpected(f"`,` or `{close}`")
            yield item()

    def schema(self) -> Schema:
        namespace, name = "", self._word("the operator's name")
        if self._skip("::"):
            namespace, name = name, self._word("the operator's name")
        overload = self._word("an overload name") if self._skip(".") else ""
        self._expect("(")
        arguments = tuple(each for group in self._until(")", self._arguments) for each in group)
        self._expect("->")
        offset = self._offset
        returns = tuple(self._until(")", self._return)) if self._skip("(") else (self._return(),)
        if self._kind != "end":
            raise self._unexpected("the end of the schema")
        return Schema(name, overload, arguments, returns, namespace, offset)

    def _arguments(self) -> list[Argument]:
        """One argument, or the four that `...` stands for."""
        if not self._keyword_only and self._skip("*"):
            self._keyword_only = True
            self._expect(",")
        offset = self._offset
        short_dtype = self._text == DTYPE.name and self._tokens[-1][1] == "="
        if self._text != "..." and not short_dtype:
            type_, name = self._type(), self._word("the argument's name")
            default = self._default() if self._skip("=") else None
            return [Argument(name, type_, default, self._keyword_only, offset)]
        if not self._keyword_only:
            raise Mistake(offset, "the options must be keyword-only", "Write `*,` before them.")
        options = [replace(option.argument, offset=offset) for option in OPTIONS]
        if short_dtype:
            self._advance()
            self._advance()
            options[0] = replace(options[0], default=self._default())
            if not self._skip(",") or self._text != "...":
                raise self._unexpected("`, ...`", "Write `*, dtype=long, ...`.")
        self._expect("...")
        return options

    def _return(self) -> Return:
        return Return(self._type(), self._word("a name") if self._kind == "word" else "")

    def _type(self) -> Type:
        base = self._word("a type")
        if self._kind == "word":
            return _shared_type(base)
        alias = self._alias() if self._skip("(") else ""
        optional = self._skip("?")
        if not self._skip("["):
            return _shared_type(base, alias, optional=optional)
        length = None
        if self._kind == "number":
            if not re.fullmatch("[0-9]{1,2}", self._text) or not (
                0 < int(self._text) <= MAX_LIST_LENGTH
            ):
                raise self._unexpected(f"a length from 1 to {MAX_LIST_LENGTH}", "Or write `[]`.")
            length = int(self._advance())
        self._expect("]")
        return _shared_type(base, alias, optional, True, length, self._skip("?"))

    def _alias(self) -> str:
        alias = self._alias_set() + "!" * self._skip("!")
        if self._skip("->"):
            alias += f" -> {self._alias_set()}"
        self._expect(")")
        return alias

    def _alias_set(self) -> str:
        names: list[str] = []
        while not names or self._skip("|"):
            names.append("*" if self._skip("*") else self._word("an alias name"))
        return "|".join(names)

    def _default(self) -> Default:
        kind, text, offset = self._kind, self._text, self._offset
        if self._skip("["):
            items = list(self._until("]", self._number))
            listed = ",".join(text for text, _ in items)
            return Default(f"[{listed}]", tuple(value for _, value in items), offset)
        if kind == "word":
            self._advance()
            return Default(text, _WORDS.get(text, Symbol(text)), offset)
        if kind == "string":
            self._advance()
            return Default(text, re.sub(r"\\([0-7]{3}|.)", _unescape, text[1:-1]), offset)
        return Default(*self._number(), offset)

    def _number(self) -> tuple[str, int | float]:
        if self._kind != "number" or len(self._text) > 400:
            raise self._unexpected(
                "a value",
                "A default is a finite number, a list of numbers, a quoted string or a word."
                " For any other, make the argument optional.",
            )
        text = self._advance()
        return text, int(text) if text.lstrip("-").isdigit() else float(text)


def _unescape(match: re.Match[str]) -> str:
    return chr(int(match[1], 8)) if len(match[1]) == 3 else _ESCAPES.get(match[1], match[1])
