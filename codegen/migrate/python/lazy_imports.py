"""libcst's scopes have no names from a `lazy import`, so it is shown a plain one in its place."""

from dataclasses import fields

import libcst as cst


def without_lazy_imports(tree: cst.Module) -> cst.Module:
    """Every other node keeps its position."""
    return tree.visit(_Plain())


class _Plain(cst.CSTTransformer):
    def leave_LazyImport(self, _: cst.LazyImport, node: cst.LazyImport) -> cst.Import:
        return _as_plain(node, cst.Import, "import")

    def leave_LazyImportFrom(
        self, _: cst.LazyImportFrom, node: cst.LazyImportFrom
    ) -> cst.ImportFrom:
        return _as_plain(node, cst.ImportFrom, "from")


def _as_plain[Plain: (cst.Import, cst.ImportFrom)](
    node: cst.LazyImport | cst.LazyImportFrom, plain: type[Plain], keyword: str
) -> Plain:
    parts = {each.name: getattr(node, each.name) for each in fields(plain)}
    between, after = node.whitespace_after_lazy.value, f"whitespace_after_{keyword}"
    # The keyword moves to the front. What follows needs the room of the word that left its line.
    room = " " * len(keyword if "\\" in between else "lazy")
    parts[after] = cst.SimpleWhitespace(between + room + parts[after].value)
    return plain(**parts)
