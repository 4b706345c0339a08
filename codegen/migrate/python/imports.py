"""The name under which new code reaches the module `torch`, and the import that it may need."""

import re

import libcst as cst
from libcst.metadata import GlobalScope, ImportAssignment

from ..edits import Edit
from ..sites import Manual
from .module import Module


def name_of_torch(module: Module, at: cst.Call) -> tuple[str, tuple[Edit, ...]]:
    names, root = module.names, at.func
    while isinstance(root, cst.Attribute):
        root = root.value
    if isinstance(root, cst.Name) and names.meaning(root) == "torch":
        return root.value, ()
    bindings = names.bindings("torch", at)
    if bindings and names.meanings_of("torch", at) != {"torch"}:
        raise Manual("`torch` means something else here. Rename that, and run again.")
    if any(
        isinstance(each, ImportAssignment) and _has_run(module, each.node, at) for each in bindings
    ):
        return "torch", ()
    if all(isinstance(each.scope, GlobalScope) for each in bindings):
        for statement in module.imports:
            is_torchs = re.match(r"(?:from|import)[\s\\]+torch\b", module.code(statement))
            if is_torchs and _has_run(module, statement, at):
                span, source = module.span(statement), module.source
                gap = source.line_break(span.start) if source.starts_line(span.start) else "; "
                lazy = "lazy " * module.text(span).startswith("lazy")
                return "torch", (Edit(span, (f"{lazy}import torch{gap}", span)),)
    raise Manual("The rewrite needs the module `torch`. Import it above, and run again.")


def _has_run(module: Module, statement: cst.CSTNode, at: cst.CSTNode) -> bool:
    """Whether an import has been run by the time that `at` is."""
    _, block, *outer = module.ancestors(statement)
    around = list(module.ancestors(at))
    is_deferred = not outer and any(isinstance(each, cst.FunctionDef) for each in around)
    is_before = is_deferred or module.span(statement).start < module.span(at).start
    return is_before and block in around and not (outer and isinstance(outer[0], cst.ClassDef))
