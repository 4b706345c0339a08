"""The `[tool.opmint]` table of a project's `pyproject.toml`."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..diagnostics import Diagnostic, InputError, Position, SourceFile, read_source, suggest
from .namespace import namespace_problem

DEFAULT_REGISTRY = "native_functions.yaml"
CUDA_CHOICES = ("auto", "on", "off")
ABIS = ("aten", "stable")

_CHOICES = {"cuda": CUDA_CHOICES, "abi": ABIS}
_PATHS = ("sources", "include_dirs")
_LISTS = (*_PATHS, "only", "cxx_flags", "nvcc_flags", "link_flags")
_KEYS = ("registry", "namespace", *_CHOICES, *_LISTS)


@dataclass(frozen=True)
class Project:
    registry: Path
    # Where the table is read from. The file need not exist.
    path: Path
    namespace: str = ""
    only: tuple[str, ...] = ()
    cuda: str = "auto"
    sources: tuple[Path, ...] = ()
    include_dirs: tuple[Path, ...] = ()
    cxx_flags: tuple[str, ...] = ()
    nvcc_flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    abi: str = "aten"

    @property
    def is_stable(self) -> bool:
        return self.abi == "stable"


def load_project(registry: Path | None, is_own: bool = False) -> Project:
    """The one beside the registry, else that of the current folder if this is its registry.

    With `is_own`, the caller knows that it is. Raises `InputError`.
    """
    own = Path("pyproject.toml")
    if not registry:
        return _read(own, None)
    beside = registry.with_name(own.name) if registry.name else own
    if is_own and not beside.is_file():
        return _read(own, registry)
    if not beside.is_file() and _mentions(own, registry):
        project = _read(own, None)
        if project.registry.resolve() == registry.resolve():
            return project
    return _read(beside, registry)


def _mentions(path: Path, registry: Path) -> bool:
    """So that a mistake in some other project's file is no error here."""
    return path.is_file() and bytes(Path(registry.name)) in path.read_bytes()


def namespace_for(project_name: str) -> str:
    """What a distribution's package is usually called. Empty if that cannot be a namespace."""
    name = re.sub(r"[-_.\s]+", "_", project_name).lower()
    return "" if namespace_problem(name) else name


def _read(path: Path, registry: Path | None) -> Project:
    folder = path.parent
    if not path.is_file():
        return Project(registry or folder / DEFAULT_REGISTRY, path)
    file = read_source(path)
    try:
        document = tomllib.loads(file.text)
    except (ValueError, RecursionError) as error:
        raise InputError([_syntax_error(file, str(error))]) from None
    table = _at(document, "tool", "opmint")
    table = _checked(file, {} if table is None else table)
    lists: dict[str, Any] = {
        key: tuple(folder / each if key in _PATHS else each for each in table.get(key, ()))
        for key in _LISTS
    }
    lists |= {key: _anchored(lists[key], folder) for key in _LISTS if key.endswith("_flags")}
    is_built_here = _at(document, "build-system", "build-backend") == "opmint.build_meta"
    implied = namespace_for(str(_at(document, "project", "name") or "")) if is_built_here else ""
    registry = registry or folder / table.get("registry", DEFAULT_REGISTRY)
    chosen = {key: table[key] for key in _CHOICES if key in table}
    return Project(registry, path, table.get("namespace", implied), **chosen, **lists)


def _joined(flags: Iterable[str], options: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each flag as one of these options and its value, or as no option and the flag."""
    remaining = iter(flags)
    for flag in remaining:
        option = next((each for each in options if flag.startswith(each)), "")
        yield option, flag.removeprefix(option) or next(remaining, "") if option else flag


def values_of(flags: Iterable[str], *options: str) -> list[str]:
    return [value for option, value in _joined(flags, options) if option]


def _anchored(flags: Iterable[str], folder: Path) -> tuple[str, ...]:
    """With absolute paths, since the compiler runs in another folder."""
    anchored: list[str] = []
    for option, value in _joined(flags, ("-I", "-L", "-isystem", "-iquote")):
        is_path = option or (value.endswith((".a", ".o", ".so")) and not value.startswith("-"))
        path = str((folder / value).absolute()) if is_path else value
        anchored += [option, path] if len(option) > 2 else [option + path]
    return tuple(anchored)


def _at(document: dict[str, Any], table: str, key: str) -> object:
    found = document.get(table)
    return found.get(key) if isinstance(found, dict) else None


def _checked(file: SourceFile, table: object) -> dict[str, Any]:
    errors = []

    def refuse(key: str, message: str, remedy: str) -> None:
        # tomllib keeps no positions.
        start = max(file.text.find("opmint]"), 0)
        offset = max(file.text.find(key, start), start)
        errors.append(Diagnostic(Position(file, offset), message, remedy))

    def is_text(value: object) -> bool:
        return isinstance(value, str) and "\0" not in value

    if not isinstance(table, dict):
        refuse("opmint", "`tool.opmint` must be a table", "Write `[tool.opmint]`.")
        raise InputError(errors)
    for key, value in table.items():
        if key not in _KEYS:
            refuse(key, f"unknown key `{key}`", suggest(key, _KEYS))
        elif key in _LISTS:
            if not isinstance(value, list) or not all(map(is_text, value)):
                refuse(key, f"`{key}` must be a list of strings", f'Write `{key} = ["a", "b"]`.')
        elif not is_text(value):
            refuse(key, f"`{key}` must be a string", "Put it in quotes.")
        elif key == "namespace" and (problem := namespace_problem(value)):
            refuse(key, problem, 'Write one such as `namespace = "my_ops"`.')
        elif key in _CHOICES and value not in _CHOICES[key]:
            refuse(key, f"`{key}` cannot be `{value}`", suggest(value, _CHOICES[key]))
    if errors:
        raise InputError(errors)
    return table


def _syntax_error(file: SourceFile, message: str) -> Diagnostic:
    offset = len(file.text)
    if where := re.search(r" \(at line (\d+), column (\d+)\)", message):
        offset = file.line_starts[int(where[1]) - 1] + int(where[2]) - 1
        message = message[: where.start()]
    return Diagnostic(Position(file, offset), message, "Mend the TOML.")
