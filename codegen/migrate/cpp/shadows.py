"""Namespaces of the program's own that have the name of one of torch's, as `my::at` does."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ..edits import Edit
from ..sites import Site

ROOTS = ("at", "torch", "c10", "caffe2")
ROOT = "|".join(ROOTS)

type Path = tuple[str, ...]

_OPENED = re.compile(r"namespace\s+(\w+(?:\s*::\s*\w+)*)\s*[{/]")
_TOKEN = re.compile(
    r"""\bnamespace\s+(?P<opened>\w[\w\s:]*)\{
    | (?P<linkage>\bextern\s*"[^"]*"\s*\{ | \bnamespace\s*\{) | (?P<mark>[{};])
    | \#[ \t]*(?P<directive>\w*)(?:[^\n\\]|\\\s*)*
    | (?P<name>(?:::\s*)?\b\w+(?:\s*::\s*\w+)+ | (?<=\bnamespace\s)\s*\w+(?=\s*;))""",
    re.VERBOSE,
)
_WORD = re.compile(r"\w+")
_INNERMOST = re.compile(r"\([^()]*\)|<[^<>()]*>")
# What follows the name that a definition defines, and what cannot stand before it.
_DEFINED = re.compile(
    r"(?<=operator)|\s*(?:<[^;{}]*?>\s*)?(?:::\s*~?\w+\s*)?(?:[({=\[]|:[^:]|final)"
)
_NO_SPECIFIERS = re.compile(r"[=(<]|->|(?<!:):(?!:)")
_GOES_ON = re.compile(r"\s*(?:[,{]|catch\b)")


class _Place(NamedTuple):
    """What is known between one pair of braces."""

    namespace: Path = ()
    is_in_block: bool = False
    # Where names are looked up too: by `using namespace my`, and in a definition of `my::f`.
    used: tuple[Path, ...] = ()
    entered: tuple[Path, ...] = ()

    @property
    def around(self) -> list[Path]:
        return _prefixes(self.namespace)

    def reached(self, names: list[str]) -> list[Path]:
        return [(*each, *names) for each in (*self.around, *self.used)]


def _prefixes(path: Path) -> list[Path]:
    return [path[:length] for length in range(len(path) + 1)]


def outside_brackets(text: str) -> str:
    """Without what stands in `()` and `<>`."""
    while (shorter := _INNERMOST.sub("", text)) != text:
        text = shorter
    return text


def _scoped(code: str) -> Iterator[tuple[_Place, re.Match[str]]]:
    """Each qualified name and each opening of a namespace, with the place that it is in."""
    nest, statement = [_Place()], 0
    # Each branch of an `#if` starts from the same braces.
    at_branches: list[list[_Place]] = []
    for token in _TOKEN.finditer(code):
        directive, place = token["directive"] or "", nest[-1]
        if token["name"] or token["opened"]:
            yield place, token
        if token["name"]:
            nest = [*nest[:-1], _after_name(place, token, statement)]
            continue
        statement = token.end()
        if token["opened"] or token["linkage"]:
            inner = (*place.namespace, *_WORD.findall(token["opened"] or ""))
            nest = [*nest, place._replace(namespace=inner)]
        elif token["mark"] == "{":
            nest = [*nest, place._replace(is_in_block=True)]
        elif token["mark"]:
            nest = (nest[:-1] or [_Place()]) if token["mark"] == "}" else nest
            # The braces of a member's initializer do not end a constructor.
            if not nest[-1].is_in_block and not _GOES_ON.match(code, statement):
                nest = [*nest[:-1], nest[-1]._replace(entered=())]
        elif directive.startswith("if"):
            at_branches.append(nest)
        elif directive.startswith("el") and at_branches:
            nest = at_branches[-1]
        elif directive == "endif" and at_branches:
            at_branches.pop()


def _after_name(place: _Place, token: re.Match[str], statement: int) -> _Place:
    """`statement` is where the one around the name starts."""
    code, names = token.string, _WORD.findall(token["name"])
    if code[max(statement, token.start() - 100) : token.start()].split() == ["using", "namespace"]:
        return place._replace(used=(*place.used, *place.reached(names)))
    if place.is_in_block or place.entered or not _DEFINED.match(code, token.end()):
        return place
    if _NO_SPECIFIERS.search(outside_brackets(code[statement : token.start()])):
        return place
    owners = place.reached(names[:-1])
    return place._replace(entered=tuple(each for owner in owners for each in _prefixes(owner)))


def _opened(place: _Place, token: re.Match[str]) -> Iterator[Path]:
    """The shadows among the namespaces that the token opens."""
    scope = place.namespace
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
    for place, token in _scoped(code):
        known.update(_opened(place, token))
        group = "opened" if token["opened"] else "name"
        around = [*place.around, *place.used, *place.entered]
        paths = [place.namespace] if token["opened"] else [()] if token[group][0] == ":" else around
        for index, word in enumerate(_WORD.finditer(code, *token.span(group))):
            paths = [(*each, word[0]) for each in paths]
            # A `using` may have made the start of a longer name known.
            if word[0] in ROOTS and (known.intersection(paths) or (index and _ends(known, paths))):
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
