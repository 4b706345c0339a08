"""The `[tool.opmint]` table of the `pyproject.toml` beside a registry."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from ..diagnostics import Diagnostic, InputError, Position, SourceFile, read_source, suggest
from .namespace import namespace_problem

_KEYS = ("namespace", "sources")


@dataclass(frozen=True)
class Project:
    namespace: str = ""
    sources: tuple[Path, ...] = ()


def load_project(registry: Path) -> Project:
    """Raises `InputError`."""
    path = registry.parent / "pyproject.toml"
    if not path.is_file():
        return Project()
    file = read_source(path)
    try:
        tools = tomllib.loads(file.text).get("tool")
    except (ValueError, RecursionError) as error:
        raise InputError([_syntax_error(file, str(error))]) from None
    table = tools.get("opmint", {}) if isinstance(tools, dict) else {}
    errors = []

    def refuse(key: str, message: str, remedy: str) -> None:
        # tomllib keeps no positions.
        start = max(file.text.find("opmint]"), 0)
        offset = max(file.text.find(key, start), start)
        errors.append(Diagnostic(Position(file, offset), message, remedy))

    if not isinstance(table, dict):
        refuse("opmint", "`tool.opmint` must be a table", "Write `[tool.opmint]`.")
        raise InputError(errors)
    for key in table.keys() - _KEYS:
        refuse(key, f"unknown key `{key}`", suggest(key, _KEYS))
    namespace, sources = table.get("namespace", ""), table.get("sources", [])
    if "namespace" in table and (problem := namespace_problem(str(namespace))):
        refuse("namespace", problem, 'Write one such as `namespace = "my_ops"`.')
    if not isinstance(sources, list) or not all(isinstance(each, str) for each in sources):
        refuse("sources", "`sources` must be a list of paths", 'Write `sources = ["a.cpp"]`.')
    if errors:
        raise InputError(errors)
    return Project(str(namespace), tuple(path.parent / source for source in sources))


def _syntax_error(file: SourceFile, message: str) -> Diagnostic:
    offset = len(file.text)
    if where := re.search(r" \(at line (\d+), column (\d+)\)", message):
        offset = file.line_starts[int(where[1]) - 1] + int(where[2]) - 1
        message = message[: where.start()]
    return Diagnostic(Position(file, offset), message, "Mend the TOML.")
