"""What the names of a file refer to, by its scopes and its imports."""

import builtins
from collections.abc import Iterator, Mapping

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import Assignment, ImportAssignment, Scope

from .metadata import scopes_of

type Bindings = frozenset[Assignment]
_OTHER = frozenset([""])


class Names:
    def __init__(self, tree: cst.Module, parents: Mapping[cst.CSTNode, cst.CSTNode]) -> None:
        self._parents, self._scopes = parents, scopes_of(tree)
        self._bindings: dict[tuple[Scope, str], Bindings] = {}
        self._meanings: dict[Bindings, frozenset[str]] = {}
        self._starred: set[str | None] = set()
        # libcst does not see that these are bound, or sees it in the wrong scope.
        self.unseen: set[str] = set()
        for node in parents:
            if type(node) is cst.ImportFrom and isinstance(node.names, cst.ImportStar):
                self._starred.add(get_full_name_for_node(node.module or ""))
            self.unseen.update(each.value for each in self._captures(node))

    def _captures(self, node: cst.CSTNode) -> Iterator[cst.Name]:
        name = None
        if type(node) is cst.MatchAs or type(node) is cst.MatchStar:
            name = node.name
        elif type(node) is cst.MatchMapping:
            name = node.rest
        elif type(node) is cst.NamedExpr and "Comprehension" in type(self._scope(node)).__name__:
            name = node.target if isinstance(node.target, cst.Name) else None
        yield from [name] if name else []

    def _scope(self, node: cst.CSTNode) -> Scope:
        while node not in self._scopes:
            node = self._parents[node]
        return self._scopes[node]

    def bindings(self, name: str, at: cst.CSTNode) -> Bindings:
        """Everything in the nearest scope that gives the name a value. A builtin has none."""
        key = (self._scope(at), name)
        if key not in self._bindings:
            found = key[0][name]
            self._bindings[key] = frozenset(each for each in found if isinstance(each, Assignment))
        return self._bindings[key]

    def assigned(self, binding: Assignment) -> cst.BaseExpression | None:
        """The value, for a plain `name = value`."""
        parent = self._parents.get(binding.node)
        statement = self._parents[parent] if isinstance(parent, cst.AssignTarget) else parent
        is_plain = isinstance(statement, cst.Assign | cst.AnnAssign | cst.NamedExpr)
        return getattr(statement, "value", None) if is_plain else None

    def meaning(self, node: cst.BaseExpression) -> str:
        """The one imported thing that it is, such as `torch.zeros`, or ""."""
        first, *others = self.meanings(node)
        return "" if others else first

    def meanings(self, node: cst.BaseExpression) -> frozenset[str]:
        """The imported things that it may be. "" stands for anything else."""
        if isinstance(node, cst.Attribute):
            owners = self.meanings(node.value)
            return frozenset(each and f"{each}.{node.attr.value}" for each in owners)
        if isinstance(node, cst.IfExp):
            return self.meanings(node.body) | self.meanings(node.orelse)
        return self.meanings_of(node.value, node) if isinstance(node, cst.Name) else _OTHER

    def meanings_of(self, name: str, at: cst.CSTNode) -> frozenset[str]:
        if not (bindings := self.bindings(name, at)):
            return frozenset([self._unbound(name)])
        if bindings not in self._meanings:
            # What it means within its own values.
            self._meanings[bindings] = _OTHER
            found = frozenset().union(*map(self._meanings_by, bindings))
            self._meanings[bindings] = found if 0 < len(found) < 16 else _OTHER
        return self._meanings[bindings]

    def _meanings_by(self, binding: Assignment) -> frozenset[str]:
        if isinstance(binding, ImportAssignment):
            return frozenset(each.name for each in binding.get_qualified_names_for(binding.name))
        value = self.assigned(binding)
        # `torch = None`, where the import has failed.
        if isinstance(value, cst.Name) and value.value == "None":
            return frozenset()
        return self.meanings(value) if value else _OTHER

    def _unbound(self, name: str) -> str:
        if name == "torch" and self._starred:
            return name
        if hasattr(builtins, name):
            return f"builtins.{name}"
        home = "torch.autograd" if name == "Variable" else "torch"
        return f"{home}.{name}" if home in self._starred else ""
