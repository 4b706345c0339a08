"""A parsed file: where its nodes are, and what they say."""

from collections.abc import Iterator
from functools import cached_property

import libcst as cst

from ..edits import Span, within
from ..sites import Manual
from ..sources import Source
from .excerpt import Excerpt
from .lazy_imports import without_lazy_imports
from .metadata import parents_of, positions_of
from .names import Names
from .program import Program


class Module:
    def __init__(self, source: Source, excerpt: Excerpt, program: Program) -> None:
        self.source, self._offsets, self.program = source, excerpt.offsets, program
        try:
            self._tree = cst.parse_module(excerpt.text)
        except cst.ParserSyntaxError, cst.CSTValidationError:
            # Python's own parser places an error better.
            error = excerpt.error or SyntaxError("libcst cannot read it")
            line = min(error.lineno or 1, len(self._offsets))
            offset = min(
                self._offsets[line - 1] + max((error.offset or 1) - 1, 0), len(source.text)
            )
            remedy = "Mend it, or leave the file out with --exclude."
            raise source.error(offset, f"the file does not parse: {error.msg}", remedy) from None
        parents = parents_of(self._tree)
        if any(type(each) in (cst.LazyImport, cst.LazyImportFrom) for each in parents):
            self._tree = without_lazy_imports(self._tree)
            parents = parents_of(self._tree)
        self.parent = parents.get
        self.calls = [each for each in parents if type(each) is cst.Call]
        self.imports = [each for each in parents if type(each) in (cst.ImportFrom, cst.Import)]
        self._comment_nodes = [each for each in parents if type(each) is cst.Comment]
        self.names = Names(self._tree, parents)
        self._positions = positions_of(self._tree)

    def ancestors(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        while parent := self.parent(node):
            yield (node := parent)

    def span(self, node: cst.CSTNode) -> Span:
        """Without the parentheses around it."""
        where = self._positions[node]
        return Span(
            *(self._offsets[each.line - 1] + each.column for each in (where.start, where.end))
        )

    def whole(self, node: cst.BaseExpression) -> Span:
        """With them."""
        if not node.lpar:
            return self.span(node)
        return Span(self.span(node.lpar[0]).start, self.span(node.rpar[-1]).end)

    def text(self, span: Span) -> str:
        return self.source.text[span.start : span.end]

    def code(self, node: cst.CSTNode) -> str:
        return self._tree.code_for_node(node)

    def check_position(self, node: cst.BaseExpression) -> None:
        """libcst finds positions by printing the tree, and prints a few odd spacings otherwise."""
        printed, found = self.code(node), self.text(self.whole(node))
        # It prints continuation lines without the indentation of their block.
        squeezed = {b"".join(each.encode("ascii", "replace").split()) for each in (printed, found)}
        if len(squeezed) > 1 or found != found.strip():
            raise Manual(
                "The line has spacing that cannot be kept. Format the file, and run again."
            )

    @cached_property
    def _comments(self) -> list[Span]:
        return sorted(map(self.span, self._comment_nodes))

    def comments_in(self, span: Span) -> list[Span]:
        return within(self._comments, span)

    def string(self, content: str, at: cst.CSTNode) -> str:
        """In the file's favourite quotes, unless an f-string around the place has taken them."""
        taken = {
            each.quote[0] for each in self.ancestors(at) if isinstance(each, cst.FormattedString)
        }
        quote = next((each for each in self._quotes if each not in taken), None)
        if not quote:
            raise Manual("It stands in nested f-strings. Move it out, and run again.")
        return quote + content + quote

    @cached_property
    def _quotes(self) -> str:
        text = self.source.text
        return "'\"" if text.count("'") > text.count('"') - 3 * text.count('"""') else "\"'"
