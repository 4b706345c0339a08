"""Namespaces of the program's own that have the name of one of torch's, as `my::at` does."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..edits import Edit
from ..sites import Site

ROOTS = ("at", "torch", "c10", "caffe2")
ROOT = "|".join(ROOTS)

Path = tuple[str, ...]

_OPENED = re.compile(r"namespace\s+(\w+(?:\s*::\s*\w+)*)\s*[{/]")
_TOKEN = re.compile(
    r"""\bnamespace\s+(?P<opened>\w[\w\s:]*)\{ | (?P<brace>[{}])
    | \#[ \t]*(?P<directive>\w*)(?:[^\n\\]|\\\s*)*
    | (?P<name>(?:::\s*)?\b\w+(?:\s*::\s*\w+)+ | (?<=\bnamespace\s)\s*\w+(?=\s*;))""",
    re.VERBOSE,
)
_WORD = re.compile(r"\w+")


def _scoped(code: str) -> Iterator[tuple[Path, re.Match[str]]]:
    """Each qualified name and each opening of a namespace, with the namespace that it is in."""
    nest: list[Path] = [()]
    # Each branch of an `#if` starts from the same braces.
    at_branches: list[list[Path]] = []
    for token in _TOKEN.finditer(code):
        directive = token["directive"] or ""
        if token["name"] or token["opened"]:
            yield nest[-1], token
        if token["opened"] or token["brace"] == "{":
            nest = [*nest, (*nest[-1], *_WORD.findall(token["opened"] or ""))]
        elif token["brace"]:
            nest = nest[:-1] or [()]
        elif directive.startswith("if"):
            at_branches.append(nest)
        elif directive.startswith("el") and at_branches:
            nest = at_branches[-1]
        elif directive == "endif" and at_branches:
            at_branches.pop()


def _opened(scope: Path, token: re.Match[str]) -> Iterator[Path]:
    """The shadows among the namespaces that the token opens."""
    for word in _WORD.findall(token["opened"] or ""):
        scope = (*scope, word)
        if word in ROOTS and len(scope) > 1:
            yield scope


def may_have_shadows(text: str) -> bool:
    """Whether one of torch's names is opened, other than as the file's first namespace."""
    words = [word for each in _OPENED.findall(text) for word in _WORD.findall(each)]
    return any(each in ROOTS for each in words[1:])


def shadows_in(code: str) -> frozenset[Path]:
    return frozenset(path for each in _scoped(code) for path in _opened(*each))


def disguised(code: str, included: Iterable[Path]) -> str:
    """With `_t` for each `at` that names a shadow, so that no rule takes it for torch's."""
    known, letters = set(included), list(code)
    for scope, token in _scoped(code):
        known.update(_opened(scope, token))
        group = "opened" if token["opened"] else "name"
        around = [scope[:length] for length in range(len(scope) + 1)]
        paths = [scope] if token["opened"] else [()] if token[group][0] == ":" else around
        for place, word in enumerate(_WORD.finditer(code, *token.span(group))):
            paths = [(*each, word[0]) for each in paths]
            # A `using` may have made the start of a longer name known.
            if word[0] in ROOTS and (known.intersection(paths) or (place and _ends(known, paths))):
                letters[word.start()] = "_"
    return "".join(letters)


def _ends(known: set[Path], paths: list[Path]) -> bool:
    return any(each[-len(paths[0]) :] == paths[0] for each in known)


def rooted(sites: list[Site], shadows: frozenset[Path]) -> list[Site]:
    """With `::` before each of torch's namespaces in their new text that a shadow may hide."""
    if not shadows:
        return sites
    hidden = re.compile(rf"(?<![\w:])(?=(?:{'|'.join(each[-1] for each in shadows)})::)")

    def mended(edit: Edit) -> Edit:
        parts = (hidden.sub("::", each) if isinstance(each, str) else each for each in edit.parts)
        return Edit(edit.span, tuple(parts))

    return [replace(each, edits=tuple(map(mended, each.edits))) for each in sites]
