"""A kernel's text as a Python syntax tree of bounded size."""

import ast
import re
import warnings
from collections.abc import Iterable

from ..diagnostics import Mistake

MAX_LENGTH = 1 << 16
MAX_DEPTH = 100


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self._line_starts = [0, *(match.end() for match in re.finditer("\r\n?|\n", text))]

    def _line_start(self, number: int) -> int:
        return self._line_starts[min(number, len(self._line_starts)) - 1]

    def mistake(self, node: ast.AST, message: str, remedy: str) -> Mistake:
        start = self._line_start(getattr(node, "lineno", 1))
        # `ast` counts columns in UTF-8 bytes.
        width = getattr(node, "col_offset", 0)
        before = self.text[start : start + width].encode()[:width].decode(errors="ignore")
        return Mistake(start + len(before), message, remedy)

    def parse(self) -> ast.Module:
        too_deep = f"this is nested more than {MAX_DEPTH} deep", "Give its parts names."
        if len(self.text) > MAX_LENGTH:
            raise Mistake(0, f"this is longer than {MAX_LENGTH} characters", "Shorten it.")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.text)
        except SyntaxError as error:
            offset = self._line_start(error.lineno or 1) + max((error.offset or 1) - 1, 0)
            remedy = "This must be Python. Text of several lines follows a `|`, as in `kernel: |`."
            raise Mistake(offset, error.msg, remedy) from None
        except ValueError as error:
            raise Mistake(0, str(error), "Remove it.") from None
        except RecursionError, MemoryError:
            raise Mistake(0, *too_deep) from None
        level: list[ast.AST] = [tree]
        for _ in range(MAX_DEPTH + 1):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if level:
            raise self.mistake(max(level, key=lambda node: hasattr(node, "lineno")), *too_deep)
        return tree


def names_in(nodes: Iterable[ast.AST], context: type[ast.expr_context]) -> list[str]:
    """The names that are read (`ast.Load`) or assigned (`ast.Store`), each once."""
    found = (
        each.id
        for node in nodes
        for each in ast.walk(node)
        if isinstance(each, ast.Name) and isinstance(each.ctx, context)
    )
    return list(dict.fromkeys(found))


def called_name(node: ast.AST) -> str | None:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None
