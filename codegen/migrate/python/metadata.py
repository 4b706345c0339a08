"""libcst's analyses of a tree.

`MetadataWrapper.resolve` walks and copies the whole tree once more after each provider, which
doubles the time, so the providers are run directly.
"""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from typing import cast

import libcst as cst
from libcst.metadata import (
    CodeRange,
    ExpressionContextProvider,
    PositionProvider,
    Scope,
    ScopeProvider,
)


def scopes_of(tree: cst.Module) -> Mapping[cst.CSTNode, Scope]:
    contexts, scopes = ExpressionContextProvider(), ScopeProvider()
    contexts.visit_Module(tree)
    scopes.metadata = {ExpressionContextProvider: contexts._computed}
    scopes.visit_Module(tree)
    return cast(Mapping[cst.CSTNode, Scope], scopes._computed)


def positions_of(tree: cst.Module) -> Mapping[cst.CSTNode, CodeRange]:
    positions = PositionProvider()
    positions._gen_impl(tree)
    return cast(Mapping[cst.CSTNode, CodeRange], positions._computed)


@cache
def _fields(node_type: type) -> list[str]:
    return [each.name for each in fields(node_type)]


def parents_of(tree: cst.Module) -> dict[cst.CSTNode, cst.CSTNode]:
    """Inner nodes come after outer ones."""
    parents: dict[cst.CSTNode, cst.CSTNode] = {}
    nodes: list[cst.CSTNode] = [tree]
    for node in nodes:
        for name in _fields(node.__class__):
            value = getattr(node, name)
            for child in value if type(value) in (list, tuple) else (value,):
                if hasattr(child, "visit"):
                    parents[child] = node
                    nodes.append(child)
    return parents
