"""Finds the files under the given paths."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..diagnostics import OpmintError, describe
from .sources import CPP_SUFFIXES, PYTHON_SUFFIXES

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

REGISTRY = "native_functions.yaml"
_SUFFIXES = CPP_SUFFIXES | PYTHON_SUFFIXES
_NEVER = frozenset((".git", ".hg", ".svn", "__pycache__", "site-packages", "node_modules"))
# What stands at the top of a virtual environment.
_ENVIRONMENT = frozenset(("pyvenv.cfg", "conda-meta"))

# The patterns of each ignore file in force, innermost last, with the real path of its folder.
type _Rules = tuple[tuple[str, GitIgnoreSpec], ...]


@dataclass
class Found:
    sources: list[Path] = field(default_factory=list)
    registries: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    # False if a folder could not be listed.
    is_whole: bool = True


def find(paths: Sequence[Path], excluded: Sequence[str]) -> Found:
    """A file that is named outright is taken even where it is ignored, or is a link."""
    found = Found()
    by_real_path: dict[str, Path] = {}
    for path in paths:
        real = str(path.resolve(strict=True)) if path.exists() else None
        if real is None:
            raise OpmintError(f"{path}: error: there is no such file or folder")
        if path.is_dir():
            exclusions = _exclusions(real, excluded)
            for shown, each in _walk(path, real, _inherited(Path(real)), exclusions, found):
                by_real_path.setdefault(each, shown)
        elif path.is_file() and path.suffix in (*_SUFFIXES, ".yaml", ".yml"):
            by_real_path.setdefault(real, path)
        else:
            found.errors.append(f"{path}: error: this is no C++, CUDA, Python or YAML file")
    for path in by_real_path.values():
        (found.sources if path.suffix in _SUFFIXES else found.registries).append(path)
    return found


def _walk(
    top: Path, real_top: str, inherited: _Rules, exclusions: _Rules, found: Found
) -> Iterator[tuple[Path, str]]:
    waiting = [(top, real_top, inherited)]
    while waiting:
        folder, real, rules = waiting.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
            if folder != top and not _ENVIRONMENT.isdisjoint(entries):
                continue
            if ".git" in entries:
                rules = _read_patterns(real, ".git/info/exclude")
            if ".gitignore" in entries:
                rules += _read_patterns(real, ".gitignore")
        except OSError as error:
            found.errors.append(describe(error))
            found.is_whole = False
            continue
        inner = []
        for name, entry in sorted(entries.items()):
            path = real.rstrip("/") + "/" + name
            if entry.is_dir(follow_symlinks=False):
                if name not in _NEVER and not _is_ignored(path + "/", rules + exclusions):
                    inner.append((folder / name, path, rules))
            elif (
                (name == REGISTRY or name[name.rfind(".") :] in _SUFFIXES)
                and entry.is_file(follow_symlinks=False)
                and not _is_ignored(path, rules + exclusions)
            ):
                yield folder / name, path
        waiting += reversed(inner)


def _inherited(folder: Path) -> _Rules:
    """The rules of the folders above, as far up as the repository goes."""
    root = next((each for each in folder.parents if (each / ".git").exists()), None)
    if root is None:
        return ()
    rules = _read_patterns(str(root), ".git/info/exclude")
    for parent in reversed(folder.parents):
        if parent.is_relative_to(root):
            rules += _read_patterns(str(parent), ".gitignore")
    # Whoever names an ignored folder wants what is in it.
    return () if _is_ignored(f"{folder}/", rules) else rules


def _read_patterns(folder: str, name: str) -> _Rules:
    path = Path(folder, name)
    if not path.is_file():
        return ()
    return _patterns(folder, path.read_text("utf-8-sig", "surrogateescape").splitlines())


def _patterns(folder: str, lines: Sequence[str]) -> _Rules:
    if not lines:
        return ()
    from pathspec import GitIgnoreSpec

    usable = []
    for line in lines:
        # git takes a line that makes no pattern to match nothing.
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            usable.append(line)
    return ((folder.rstrip("/") + "/", GitIgnoreSpec.from_lines(usable)),)


def _exclusions(top: str, excluded: Sequence[str]) -> _Rules:
    """A pattern may be meant from the given folder or from the current one, or be a path."""
    paths = [each for each in excluded if each.startswith(("/", "./", "../"))]
    absolute = [os.path.realpath(each) for each in paths]
    return (
        _patterns(top, excluded) + _patterns(str(Path.cwd()), excluded) + _patterns("/", absolute)
    )


def _is_ignored(path: str, rules: _Rules) -> bool:
    for folder, patterns in reversed(rules):
        if path.startswith(folder):
            ignored = patterns.check_file(path[len(folder) :]).include
            if ignored is not None:
                return ignored
    return False
