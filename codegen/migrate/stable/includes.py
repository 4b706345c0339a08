"""The rule for a file's includes."""

import re
from collections.abc import Iterator

from ..cpp.unit import Unit
from ..edits import Edit, Span
from ..sites import Safety, Site
from .cuda import HELPER, STREAM
from .vocabulary import INCLUDES

RULE = "stable-include"
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">][^\r\n]*(?:\r?\n|\Z)', re.M)
_UNSTABLE = re.compile(r"ATen/|c10/|THC/|torch/(?!csrc/stable/|headeronly/|csrc/inductor/aoti)")
_OPENING = re.compile(r"^[ \t]*#[ \t]*(?:pragma[ \t]+once|define[ \t]+\w+[ \t]*\r?$).*\n", re.M)
# What torch's own headers brought along, and a file may have come to rely on.
_STANDARD = {
    "algorithm": r"std::(min|max|sort|fill|copy)\b",
    "cassert": r"\bassert\s*\(",
    "cmath": r"std::(sqrt|exp|log|pow|floor|ceil|abs|isnan|sin|cos)\b",
    "cstring": r"\bmem(cpy|set)\b",
    "functional": r"std::(function|bind|multiplies)\b",
    "iostream": r"std::(cout|cerr)\b",
    "limits": r"std::numeric_limits",
    "numeric": r"std::(accumulate|iota|partial_sum)\b",
    **{
        name: rf"std::{name}\b"
        for name in """array atomic deque list map mutex queue set stack thread unordered_map
        unordered_set""".split()
    },
    "tuple": r"std::(make_)?tuple",
    "vector": r"std::vector",
    "cuda_runtime.h": rf"STD_CUDA_|{STREAM}|\bcuda[A-Z]\w+",
}


def needs_cuda(text: str) -> bool:
    return "STD_CUDA_" in text or STREAM in text


def include_sites(unit: Unit, translated: str, with_cuda: bool, is_done: bool) -> Iterator[Site]:
    """`translated` is the file's text after the other rules. Until it `is_done`, old ones stay."""
    source = unit.source
    found = [each for each in _INCLUDE.finditer(source.text) if unit.is_directive(each.start(1))]
    old = [each for each in found if _UNSTABLE.match(each[1])]
    patterns = INCLUDES | (_STANDARD if old and is_done else {})
    present = {each[1] for each in found}
    new = [
        name for name, use in patterns.items() if name not in present and re.search(use, translated)
    ]
    newline = source.newline_at(0)
    added = "".join(f"#include <{name}>\n" for name in new)
    if STREAM in translated and f"cudaStream_t {STREAM}(" not in source.text:
        added += "#include <cuda_runtime.h>\n" * ("cuda_runtime.h" not in new) + f"\n{HELPER}"
    # torch declares its CUDA functions only if this comes before any of its headers.
    define = "#ifndef USE_CUDA\n#define USE_CUDA\n#endif\n" * (
        with_cuda and "define USE_CUDA" not in source.text
    )
    dropped = old if is_done else []
    if not (added or define or dropped):
        return
    first = _first_place(unit, found)
    edits = {each.start(): Edit(Span(*each.span()), ()) for each in dropped}
    # They go where the first of torch's stood, unless an `#if` may leave that one out.
    beside = (
        each.start() for each in old if unit.branch_at(each.start(1)) == unit.branch_at(first)
    )
    for place, text in ((next(beside, first), added), (first, define)):
        if text:
            line = Span(place, source.text.find("\n", place) + 1 or len(source.text))
            after = edits[place].parts if place in edits else (line,)
            edits[place] = Edit(line, (text.replace("\n", newline), *after))
    start = min(edits)
    message = "The file includes the stable headers."
    yield Site(Span(start, start), RULE, Safety.SAFE, message, tuple(edits.values()))


def _first_place(unit: Unit, found: list[re.Match[str]]) -> int:
    """The start of a line that comes before every include, and within an include guard."""
    text = unit.source.text
    start = len(unit.code) - len(unit.code.lstrip("\ufeff \t\r\n"))
    is_guarded = re.match(
        r"#\s*(pragma\s+once|ifndef\s+(\w+)\s+#\s*define\s+\2\b)", unit.code[start : start + 400]
    )
    if is_guarded and (opening := _OPENING.search(text, unit.source.line_around(start).start)):
        start = opening.end()
    else:
        start = unit.source.line_around(start).start
    is_plain = found and unit.branch_at(found[0].start(1)) == unit.branch_at(start)
    return (
        found[0].start() if is_plain and not unit.code[start : found[0].start()].strip() else start
    )
