"""One C++ or CUDA file: its words, its directives and its syntax tree, each made on first use.

The parser sees no comment and no directive, so both sides of an `#if` stand in one tree. The body
of a `#define` is parsed by itself. All of these keep the offsets of the source.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, wraps
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser, Range

from ...diagnostics import Position
from ..edits import Span, within
from ..sources import Source
from .shadows import Path, disguised, may_have_shadows, shadows_in

if TYPE_CHECKING:
    from .program import Program

WORD = re.compile(r"\w+")
_WORD_START = re.compile(r"\b")
_MOST_SEARCHES = 200
_MOST_DEPTH = 500
_STEPS = bytes.maketrans(b"()", b"\x01\xff")
_NO_BRACKETS = bytes(each for each in range(128) if each not in b"()")
_PROSE = re.compile(
    r"""
      //[^\r\n\\]*+(?:\\(?:\r\n?|\n)?[^\r\n\\]*+)*+
    | /\*.*?(?:\*/|\Z)
    | "(?<=R")([^\s()\\]{0,16})\(.*?(?:\)\1"|\Z)
    | "[^"\\\n]*+(?:\\(?:\r\n|.)[^"\\\n]*+)*+"
    | '(?<![0-9a-fA-F]')(?:\\.[^'\n]{0,9}|[^'\\\n]{1,4})'
    """,
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(r"#[ \t]*(\w*)[^\r\n\\]*+(?:\\[ \t]*(?:\r\n?|\n)?[^\r\n\\]*+)*+")
_DEFINE = re.compile(r"#\s*define[\s\\]+(\w+)(?:\(([^)]*)\))?")
_BRACKET = re.compile(r"[()]")
# Appended to the parser's input. A fragment is parsed with one of these after it.
_AS_EXPRESSION, _AS_STATEMENT = b"\n.x;", b";"


@cache
def _language() -> Language:
    # A superset of the C++ grammar, which headers shared with kernels need as well.
    return Language(tree_sitter_cuda.language())


@dataclass(frozen=True)
class Macro:
    name: str
    # None for one that takes no arguments.
    parameters: tuple[str, ...] | None
    body: Span


class Unit:
    def __init__(self, source: Source, program: Program) -> None:
        self.source, self.program = source, program
        self._found: dict[str, list[int]] = {}
        self.memory: dict[Hashable, Any] = {}

    @cached_property
    def _lexed(self) -> tuple[str, list[Span]]:
        comments = []

        def blank(match: re.Match[str]) -> str:
            text = match[0]
            if text[0] == "/":
                comments.append(Span(*match.span()))
                return " " * len(text)
            if match[1] is not None:
                return '"(' + " " * (len(text) - 4) + ')"' if len(text) > 3 else text
            return text[0] + "." * (len(text) - 2) + text[0]

        return _PROSE.sub(blank, self.source.text), comments

    @cached_property
    def own_shadows(self) -> frozenset[Path]:
        return shadows_in(self._lexed[0]) if may_have_shadows(self.source.text) else frozenset()

    @cached_property
    def shadows(self) -> frozenset[Path]:
        """The namespaces in sight that are named as one of torch's, but nested."""
        return self.own_shadows | self.program.shadows_included_by(self)

    @cached_property
    def code(self) -> str:
        """The text with comments blanked, no words left in literals, and shadows disguised."""
        if not self.shadows:
            return self._lexed[0]
        return disguised(self._lexed[0], self.program.shadows_included_by(self))

    def refuse_deep_nesting(self) -> None:
        """tree-sitter finds a node's parent from the root, so depth would cost its square."""
        brackets = self.code.encode("ascii", "ignore").translate(_STEPS, _NO_BRACKETS)
        if max(accumulate(memoryview(brackets).cast("b")), default=0) > _MOST_DEPTH:
            raise RecursionError

    def comments_in(self, span: Span) -> list[Span]:
        return within(self._lexed[1], span)

    @cached_property
    def _directives(self) -> list[re.Match[str]]:
        # Outside a directive, `#` is no token.
        return list(_DIRECTIVE.finditer(self.code))

    def directive_in(self, span: Span) -> bool:
        """Whether one begins within the span."""
        index = bisect_left(self._directives, span.start, key=re.Match.start)
        return index < len(self._directives) and self._directives[index].start() < span.end

    def is_directive(self, offset: int) -> bool:
        index = bisect_right(self._directives, offset, key=re.Match.start)
        return index > 0 and offset < self._directives[index - 1].end()

    @cached_property
    def macros(self) -> list[Macro]:
        macros = []
        for directive in self._directives:
            if directive[1] == "define" and (head := _DEFINE.match(self.code, *directive.span())):
                names = None if head[2] is None else (*WORD.findall(head[2]), "__VA_ARGS__")
                macros.append(Macro(head[1], names, Span(head.end(), directive.end())))
        return macros

    @cached_property
    def macros_by_name(self) -> dict[str, list[Macro]]:
        named = defaultdict(list)
        for macro in self.macros if "define" in self.source.text else ():
            named[macro.name].append(macro)
        return dict(named)

    def macro_at(self, offset: int) -> Macro | None:
        index = bisect_right(self.macros, offset, key=lambda macro: macro.body.start)
        return (
            self.macros[index - 1] if index and offset < self.macros[index - 1].body.end else None
        )

    @cached_property
    def _branches(self) -> tuple[list[int], list[list[int]]]:
        """The offsets at which the innermost branch changes, and the branch from each one on."""
        nest = [[0, len(self.code)]]
        starts, branches = [0], [nest[0]]
        for directive in self._directives:
            opens, closes = (
                directive[1].startswith(("if", "el")),
                directive[1].startswith(("el", "endif")),
            )
            if closes and len(nest) > 1:
                nest.pop()[1] = directive.start()
            if opens:
                nest.append([directive.start(), len(self.code)])
            if opens or closes:
                starts.append(directive.start())
                branches.append(nest[-1])
        return starts, branches

    def branch_at(self, offset: int) -> Span:
        """The innermost branch of an `#if`, or the whole file."""
        starts, branches = self._branches
        return Span(*branches[bisect_right(starts, offset) - 1])

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        offsets = defaultdict(list)
        for match in WORD.finditer(self.code):
            offsets[match[0]].append(match.start())
        return offsets

    def _find(self, word: str) -> list[int]:
        """A search is quicker than listing every word, until there have been many searches."""
        if len(self._found) > _MOST_SEARCHES:
            return self._index.get(word, [])
        offsets, at = [], -1
        code = self.code if word and word in self.source.text else ""
        while (at := code.find(word, at + 1)) >= 0 and word:
            if _WORD_START.match(code, at) and not WORD.match(code, at + len(word)):
                offsets.append(at)
        return offsets

    def uses(self, word: str, within: Span | None = None) -> list[int]:
        if word not in self._found:
            self._found[word] = self._find(word)
        offsets = self._found[word]
        if within is None:
            return offsets
        return offsets[bisect_left(offsets, within.start) : bisect_left(offsets, within.end)]

    @cached_property
    def _bytes(self) -> bytes:
        """One byte for each character."""
        code = self.code if self.code.isascii() else re.sub(r"[^\0-\x7f]", "_", self.code)
        # Pasted tokens read as one word.
        if "##" in code:
            code = re.sub(r"[ \t]{0,4}##[ \t]*", lambda match: "_" * len(match[0]), code)
        return code.encode().replace(b"\\", b" ") + _AS_EXPRESSION

    @cached_property
    def root(self) -> Node:
        data = bytearray(self._bytes[: len(self.code)])
        for directive in self._directives:
            data[slice(*directive.span())] = b" " * len(directive[0])
        return Parser(_language()).parse(bytes(data)).root_node

    def fragment(self, span: Span, as_expression: bool = False) -> Node:
        """The root of a tree for this stretch alone."""
        key = ("fragment", span, as_expression)
        if key not in self.memory:
            end = len(self._bytes)
            suffix = Span(end - len(_AS_EXPRESSION if as_expression else _AS_STATEMENT), end)
            ranges = [Range((0, 0), (0, 0), *each) for each in (span, suffix)]
            parser = Parser(_language(), included_ranges=ranges)
            self.memory[key] = parser.parse(self._bytes).root_node
        root: Node = self.memory[key]
        return root

    def node_at(self, start: int, end: int | None = None) -> Node:
        """The smallest node that covers the stretch, or the token at `start`."""
        macro = self.macro_at(start)
        root = self.fragment(macro.body) if macro else self.root
        return root.descendant_for_byte_range(start, end or start + 1) or root

    def expression(self, span: Span) -> Node | None:
        """This stretch as one expression, whatever the parser made of its surroundings."""
        text = self.code[span.start : span.end]
        start, end = span.end - len(text.lstrip(" \t\r\n\\")), span.start + len(text.rstrip())
        if start >= end:
            return None
        for as_expression in (True, False):
            node = self.fragment(span, as_expression).descendant_for_byte_range(start, end)
            if node and span_of(node) == (start, end) and not node.has_error:
                return node
        return None

    @cached_property
    def _closers(self) -> dict[int, int]:
        closers, opened = {}, []
        for match in _BRACKET.finditer(self.code):
            if match[0] == "(":
                opened.append(match.start())
            elif opened:
                closers[opened.pop()] = match.end()
        return closers

    def after_parentheses(self, opener: int) -> int | None:
        return self._closers.get(opener)

    def position(self, offset: int) -> Position:
        return Position(self.source, offset)

    def text(self, node: Node) -> str:
        return self.code[node.start_byte : node.end_byte]


def span_of(node: Node) -> Span:
    return Span(node.start_byte, node.end_byte)


def covers(outer: Node | Span, inner: Node) -> bool:
    start, end = outer if isinstance(outer, Span) else span_of(outer)
    return start <= inner.start_byte and inner.end_byte <= end


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent is not None:
        node = node.parent
        yield node


def field(node: Node, name: str) -> Node:
    """A child that the grammar requires. In a broken tree that lacks it, the node's last child."""
    return node.child_by_field_name(name) or node.children[-1]


def remembered[*Key, Result](
    meanwhile: Any = None,
) -> Callable[[Callable[[Unit, *Key], Result]], Callable[[Unit, *Key], Result]]:
    """Caches a function of a unit in that unit. A call from within itself gives `meanwhile`."""

    def decorate(function: Callable[[Unit, *Key], Result]) -> Callable[[Unit, *Key], Result]:
        @wraps(function)
        def cached(unit: Unit, *arguments: *Key) -> Result:
            key = (function, arguments)
            if key not in unit.memory:
                unit.memory[key] = meanwhile
                try:
                    unit.memory[key] = function(unit, *arguments)
                except BaseException:
                    del unit.memory[key]
                    raise
            result: Result = unit.memory[key]
            return result

        return cached

    return decorate
