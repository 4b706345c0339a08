"""The rule for each name of torch's that is qualified: a type, a constant or a function."""

import re
from collections.abc import Iterator

from ..cpp.calls import arguments_at, call_at, is_called
from ..cpp.namespaces import expand
from ..cpp.shadows import ROOT, ROOTS
from ..cpp.unit import Unit
from ..cpp.unpack import Unpacker
from ..edits import Edit, Span
from ..sites import Manual, Safety, Site
from . import factories
from .cuda import cuda_site
from .members import function_site
from .vocabulary import DONE, GIVE_TENSORS, NAMES

RULE = "stable-name"
# In `const ::at::Tensor`, the first word is no namespace.
_QUALIFIED = re.compile(
    rf"(?<![\w:])(?:::)?({ROOT}|\w++(?!\s+::\w))\s*::\s*(\w+)((?:\s*::\s*\w+)*)"
)
_OPENED = re.compile(rf"\b(?:using\s+)?namespace\s+(?:\w+\s*=\s*)?(?:::\s*)?({ROOT})\s*[;{{]")
_USING = re.compile(r"\busing\s+(?:[\w:]+\s*,\s*)*\Z")
_REMEDIES = {
    "TensorOptions": "Pass each option by itself, or a tensor to take them from.",
    "Scalar": "Use `double` or `int64_t`.",
    "autograd": "Write the gradient in Python, with `torch.library.register_autograd`.",
    "RegisterOperators": "Register with TORCH_LIBRARY, and run again.",
}


def name_sites(unit: Unit, unpack: Unpacker) -> Iterator[Site]:
    for match in _OPENED.finditer(unit.code):
        message = f"Names from `{match[1]}` cannot be told apart here. Qualify them, and run again."
        yield Site(Span(*match.span()), RULE, Safety.MANUAL, message)
    for match in _QUALIFIED.finditer(unit.code):
        is_included = unit.is_directive(match.start()) and not unit.macro_at(match.start())
        if is_included or expand(unit, (match[1],))[0] not in ROOTS or match[2] in DONE:
            continue
        is_factory = match[2] in factories.FREE
        try:
            yield _site(unit, unpack, match)
        except (Manual, RecursionError) as error:
            rule = factories.RULE if is_factory else RULE
            yield Site(Span(*match.span()), rule, Safety.MANUAL, str(error))


def _site(unit: Unit, unpack: Unpacker, match: re.Match[str]) -> Site:
    name = match[2]
    if match[1] not in ROOTS:
        raise Manual(f"`{match[1]}` stands for a namespace of torch. Write it out, and run again.")
    if name in NAMES:
        return _renamed(unit, match, NAMES[name])
    if site := cuda_site(unit, match):
        return site
    if (
        not match[3]
        and is_called(unit, match.start(2))
        and name in (*factories.FREE, *GIVE_TENSORS)
    ):
        call = call_at(unit, match.start(2))
        if name in factories.FREE:
            return factories.factory_site(unit, unpack, call)
        if call.arguments:
            first, *rest = call.arguments
            return function_site(unit, call, first, (first,), rest)
    whole = "".join(match[0].split())
    raise Manual(f"The stable ABI has no `{whole}`. {_REMEDIES.get(name, 'Translate it by hand.')}")


def _renamed(unit: Unit, match: re.Match[str], new: str) -> Site:
    """Raises `Manual`."""
    name, span = match[2], Span(match.start(), match.end(2))
    is_brought_in = not match[3] and _USING.search(unit.code, max(span.start - 200, 0), span.start)
    if is_brought_in and not new.endswith(f"::{name}"):
        raise Manual(
            f"`{name}` has another name in the stable ABI. Qualify its uses, and run again."
        )
    edit = Edit(span, (new,))
    # The stable one gives an unsigned number.
    if name == "get_num_threads" and is_called(unit, match.start(2)):
        end = arguments_at(unit, span.end)[1]
        edit = Edit(Span(span.start, end), (f"static_cast<int>({new}())",))
    return Site(span, RULE, Safety.SAFE, f"It becomes `{new}`.", (edit,))
