"""A parsed file: where its nodes are, and what its names refer to."""

import builtins
import re
from collections.abc import Iterator
from functools import cached_property

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import (
    Assignment,
    ImportAssignment,
)

from ..edits import Edit, Span, within
from ..sites import Manual
from ..sources import Source
from .excerpt import Excerpt
from .metadata import parents_of, positions_of, scopes_of


class Module:
    def __init__(self, source: Source, excerpt: Excerpt, defaults: frozenset[str]) -> None:
        self.source, self._offsets = source, excerpt.offsets
        # Which of torch's defaults the program sets anywhere: `dtype`, `tensor_type`.
        self.defaults = defaults
        try:
            self._tree = cst.parse_module(excerpt.text)
        except (cst.ParserSyntaxError, cst.CSTValidationError):
            # Python's own parser places an error better.
            error = excerpt.error or SyntaxError("libcst cannot read it")
            line = min(error.lineno or 1, len(self._offsets))
            offset = min(
                self._offsets[line - 1] + max((error.offset or 1) - 1, 0), len(source.text)
            )
            remedy = "Mend it, or leave the file out with --exclude."
            raise source.error(offset, f"the file does not parse: {error.msg}", remedy) from None
        parents = parents_of(self._tree)
        self.parent = parents.get
        self.calls = [each for each in parents if type(each) is cst.Call]
        self._imports = [
            each for each in parents if type(each) is cst.ImportFrom or type(each) is cst.Import
        ]
        self._comment_nodes = [each for each in parents if type(each) is cst.Comment]
        self._scopes = scopes_of(self._tree)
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

    def bindings(self, name: str, at: cst.CSTNode) -> list[Assignment]:
        """Everything in the nearest scope that gives the name a value. A builtin has none."""
        scope = self._scopes.get(at) or next(
            filter(None, map(self._scopes.get, self.ancestors(at)))
        )
        return [each for each in scope[name] if isinstance(each, Assignment)]

    def assigned(self, binding: Assignment) -> cst.BaseExpression | None:
        """The value, for a plain `name = value`."""
        parent = self.parent(binding.node)
        statement = self.parent(parent) if isinstance(parent, cst.AssignTarget) else parent
        is_plain = isinstance(statement, cst.Assign | cst.AnnAssign | cst.NamedExpr)
        return getattr(statement, "value", None) if is_plain else None

    def meanings(self, node: cst.BaseExpression, depth: int = 0) -> set[str]:
        """The imported things that it may be, such as `torch.zeros`. "" is anything else."""
        if isinstance(node, cst.Attribute):
            owners = self.meanings(node.value, depth)
            return {each and f"{each}.{node.attr.value}" for each in owners}
        if isinstance(node, cst.IfExp):
            return self.meanings(node.body, depth) | self.meanings(node.orelse, depth)
        if not isinstance(node, cst.Name) or depth > 4:
            return {""}
        return self._meanings_of_name(node.value, node, depth)

    def _meanings_of_name(self, name: str, at: cst.CSTNode, depth: int) -> set[str]:
        bindings, found = self.bindings(name, at), set()
        for binding in bindings:
            if isinstance(binding, ImportAssignment):
                found |= {each.name for each in binding.get_qualified_names_for(name)}
            elif value := self.assigned(binding):
                # `torch = None`, where the import has failed.
                if not (isinstance(value, cst.Name) and value.value == "None"):
                    found |= self.meanings(value, depth + 1)
            else:
                found.add("")
        if bindings:
            return found or {""}
        starred = {
            get_full_name_for_node(each.module)
            for each in self._imports
            if isinstance(each.names, cst.ImportStar)
            and isinstance(each, cst.ImportFrom)
            and each.module
        }
        if name == "torch" and starred:
            return {name}
        home = "torch.autograd" if name == "Variable" else "torch"
        if hasattr(builtins, name):
            return {f"builtins.{name}"}
        return {f"{home}.{name}" if home in starred else ""}

    def meaning(self, node: cst.BaseExpression) -> str:
        meanings = self.meanings(node)
        return meanings.pop() if len(meanings) == 1 else ""

    def name_of_torch(self, at: cst.Call) -> tuple[str, tuple[Edit, ...]]:
        """What the module is called there, and the import that it needs if it has no name yet."""
        root = at.func
        while isinstance(root, cst.Attribute):
            root = root.value
        names = [root.value] if isinstance(root, cst.Name) else []
        for name in (*names, "torch"):
            if self._meanings_of_name(name, at, 0) == {"torch"}:
                return name, ()
        if self.bindings("torch", at):
            raise Manual("`torch` means something else here. Rename that, and run again.")
        for statement in self._imports:
            is_torch = re.match(r"(?:from|import)\s+torch\b", self.code(statement))
            holder = self.parent(statement)
            if is_torch and holder and self._is_unconditional(holder, at):
                span = self.span(statement)
                line_break = self.source.newline + self.source.indent_at(span.start)
                gap = line_break if self.source.starts_line(span.start) else "; "
                return "torch", (Edit(span, (f"import torch{gap}", span)),)
        raise Manual("The rewrite needs the module `torch`. Import it, and run again.")

    def _is_unconditional(self, line: cst.CSTNode, at: cst.CSTNode) -> bool:
        """Whether the line has been run by the time that `at` is."""
        block = self.parent(line) or self._tree
        is_before = self.span(line).start < self.span(at).start or block is self._tree
        is_class = isinstance(self.parent(block), cst.ClassDef)
        return is_before and not is_class and block in self.ancestors(at)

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
