"""The statements of a file that may have a site, and those that bind the names which they use."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from .hints import Hints
from .vocabulary import CONVERSIONS

_IMPORT = re.compile(r"\s*(?:from|import)\s+torch\b")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for name in ("body", "orelse", "finalbody"):
        if block := getattr(node, name, None):
            yield block
    for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        yield part.body


def lines_of(statement: ast.stmt) -> tuple[int, int]:
    """The first and the last, from 0."""
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    first = decorators[0].lineno if decorators else statement.lineno
    return first - 1, (statement.end_lineno or first) - 1


class Relevance:
    def __init__(self, module: ast.Module, text: str, line_starts: list[int], hints: Hints) -> None:
        self._text, self._line_starts, self._hints = text, line_starts, hints
        self._parents: dict[ast.AST, ast.AST] = {}
        self._binders: dict[ast.AST, dict[str, list[ast.stmt]]] = {}
        self._has_walrus = ":=" in text
        self._imports_torch = "\nimport torch\n" in text
        self._reaches_out = "global " in text or "nonlocal " in text
        # Each statement that has a site, and the names in its sites.
        self.seeds = dict(self._seeds(module))
        # Those, the statements that they need, and the statements around them all.
        self.kept: set[ast.AST] = {module}
        # The names that are looked up in each scope.
        self.asked: set[tuple[ast.AST, str]] = set()
        for seed, names in self.seeds.items():
            self._keep(seed, {"torch", "*", *names})

    def _keep(self, seed: ast.stmt, names: set[str]) -> None:
        waiting = [(seed, name) for name in names]
        while waiting:
            statement, name = waiting.pop()
            node: ast.AST = statement
            while node not in self.kept:
                self.kept.add(node)
                node = self._parents[node]
            for scope in self._scopes_around(statement):
                if (scope, name) not in self.asked:
                    self.asked.add((scope, name))
                    for binder in self._binders_in(scope).get(name, ()):
                        waiting += ((binder, each) for each in (name, *_reads(binder, name)))

    def _span(self, statement: ast.stmt) -> tuple[int, int]:
        first, last = lines_of(statement)
        return self._line_starts[first], self._line_starts[last + 1]

    def _seeds(self, parent: ast.AST) -> Iterator[tuple[ast.stmt, set[str]]]:
        for statement in (each for block in blocks(parent) for each in block):
            if self._hints.are_within(*self._span(statement)):
                self._parents[statement] = parent
                sites = filter(self._is_site, _own_nodes(statement))
                if names := {each for site in sites for each in _names(site)}:
                    yield statement, names
                yield from self._seeds(statement)

    def _is_site(self, node: ast.AST) -> bool:
        """Or any call that a site may grow into."""
        constructors, factories = self._hints.names
        is_converted = False
        while isinstance(node, ast.Call):
            name = _callee(node)
            if name in constructors or (is_converted and name in factories):
                return True
            is_converted, node = name in CONVERSIONS, getattr(node.func, "value", node.func)
        return False

    def _scopes_around(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            if isinstance(node, (*_SCOPES, ast.Module)):
                yield node

    def _binders_in(self, scope: ast.AST) -> dict[str, list[ast.stmt]]:
        if scope not in self._binders:
            binders = self._binders[scope] = defaultdict[str, list[ast.stmt]](list)
            parameters = getattr(scope, "args", None)
            for each in ast.iter_child_nodes(parameters) if parameters else ():
                if isinstance(each, ast.arg) and isinstance(scope, ast.stmt):
                    binders[each.arg].append(scope)
            for statement in self._statements_of(scope):
                # Where `torch` has no name, its import goes beside another from it.
                if not self._imports_torch and _IMPORT.match(self._text, self._span(statement)[0]):
                    binders["*"].append(statement)
                for name in _bound_by(statement, self._has_walrus):
                    binders[name].append(statement)
        return self._binders[scope]

    def _statements_of(self, parent: ast.AST) -> Iterator[ast.stmt]:
        """Those of an inner scope too, if it has `global` or `nonlocal`."""
        for statement in (each for block in blocks(parent) for each in block):
            self._parents[statement] = parent
            yield statement
            if not isinstance(statement, _SCOPES) or (
                self._reaches_out
                and re.search("global |nonlocal ", self._text[slice(*self._span(statement))])
            ):
                yield from self._statements_of(statement)


def _own_nodes(statement: ast.AST) -> Iterator[ast.AST]:
    """Without the statements inside it."""
    waiting = [statement]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.stmt))


def _callee(call: ast.Call) -> str | None:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", None)


def _names(node: ast.AST) -> Iterator[str]:
    return (each.id for each in ast.walk(node) if isinstance(each, ast.Name))


def _bound_by(statement: ast.stmt, has_walrus: bool) -> Iterator[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        yield from (each.asname or each.name.partition(".")[0] for each in statement.names)
    elif isinstance(statement, ast.Global | ast.Nonlocal):
        yield from statement.names
    elif isinstance(statement, _SCOPES):
        yield statement.name
    elif isinstance(statement, ast.Assign) and not has_walrus:
        targets = (each for each in statement.targets if not isinstance(each, ast.Attribute))
        yield from (name for each in targets for name in _stored(each))
    elif has_walrus or not isinstance(statement, ast.Expr | ast.Return | ast.If | ast.Assert):
        yield from _stored(statement)


def _stored(node: ast.AST) -> Iterator[str]:
    for each in _own_nodes(node):
        if isinstance(each, ast.Name):
            if not isinstance(each.ctx, ast.Load):
                yield each.id
        # An exception's name, or a capture in a pattern.
        elif isinstance(name := getattr(each, "name", None) or getattr(each, "rest", None), str):
            yield name


def _reads(binder: ast.stmt, name: str) -> Iterator[str]:
    """The names that can bear on what is known of a name that the statement binds."""
    if isinstance(binder, _SCOPES):
        parameters = ast.iter_child_nodes(binder.args) if hasattr(binder, "args") else iter(())
        own = (each for each in parameters if isinstance(each, ast.arg) and each.arg == name)
        yield from (each for parameter in own for each in _names(parameter))
        return
    waiting: list[ast.AST] = [binder]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.Call) and _callee(node) not in ("min", "max", "size"):
            waiting.append(node.func)
        elif isinstance(node, ast.Subscript) and not isinstance(binder, ast.AnnAssign):
            waiting.append(node.value)
        elif not isinstance(node, ast.List | ast.ListComp | ast.Dict | ast.Compare):
            waiting += (
                each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.stmt)
            )
