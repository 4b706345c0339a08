"""The rules for CUDA's device guard and current stream."""

import re
from dataclasses import replace

from ..cpp.calls import arguments_at
from ..cpp.declarations import Variable, declared_at
from ..cpp.inference import type_of
from ..cpp.kinds import TENSOR, wrapped
from ..cpp.unit import Unit
from ..edits import Edit, Parts, Span
from ..sites import Manual, Safety, Site
from .vocabulary import STABLE

RULE = "stable-cuda"
STREAM = "current_cuda_stream"
# Several headers of one file may each bring it.
HELPER = f"""\
#ifndef CURRENT_CUDA_STREAM_IS_DEFINED
#define CURRENT_CUDA_STREAM_IS_DEFINED
inline cudaStream_t {STREAM}(int32_t device_index = -1) {{
  void* stream = nullptr;
  TORCH_ERROR_CODE_CHECK(aoti_torch_get_current_cuda_stream(device_index, &stream));
  return static_cast<cudaStream_t>(stream);
}}
#endif
"""
_ONLY_A_HANDLE = "The stable ABI gives only a `cudaStream_t`. Use CUDA's own functions."
_HELD = re.compile(r"(\w+)\s*[=({]\s*$")
_GUARD = re.compile(r"[\s\\]+(\w+)")
_OF_TENSOR = re.compile(
    r"[\s\\]*[({][\s\\]*(?:(?:at::)?device_of\s*\(\s*(\w+)\s*\)|(\w+)\s*\.\s*device\s*\(\s*\))\s*[)}]"
)
_DOT = re.compile(r"\s*\.")
_HANDLE = re.compile(r"\s*\.\s*stream\s*\(\s*\)")


def cuda_site(unit: Unit, match: re.Match[str]) -> Site | None:
    """`match` has a qualified name. Raises `Manual`."""
    name = re.findall(r"\w+", match[0])[-1]
    if name == "getCurrentCUDAStream":
        _, end = arguments_at(unit, match.end())
        handle = _HANDLE.match(unit.code, end)
        if not handle and _DOT.match(unit.code, end):
            raise Manual(_ONLY_A_HANDLE)
        stop = handle.end() if handle else end
        site = _site(Span(match.start(), stop), (STREAM, Span(match.end(), end)))
        held = _HELD.search(unit.code, max(match.start() - 200, 0), match.start())
        handles = [_HANDLE.match(unit.code, each) for each in _members_taken(unit, held)]
        if not all(handles):
            raise Manual(_ONLY_A_HANDLE)
        dropped = (Edit(Span(*each.span()), ()) for each in handles if each)
        return replace(site, edits=(*site.edits, *dropped))
    if name in ("CUDAGuard", "OptionalCUDAGuard", "DeviceGuard", "OptionalDeviceGuard"):
        variable = _GUARD.match(unit.code, match.end())
        tensor = variable and _OF_TENSOR.match(unit.code, variable.end())
        if not variable or not tensor or "CUDA" not in name:
            raise Manual("The stable DeviceGuard takes the index of an accelerator. Pass that.")
        place = Span(*tensor.span(1 if tensor[1] else 2))
        owner = unit.expression(place)
        if _members_taken(unit, variable) or (owner and type_of(unit, owner) == wrapped(TENSOR)):
            raise Manual("The stable DeviceGuard has only an index, and `set_index`.")
        guard = f"{STABLE}::accelerator::DeviceGuard", Span(*variable.span())
        index = f"({tensor[1] or tensor[2]}.get_device_index())"
        return _site(Span(match.start(), tensor.end()), (*guard, index))
    return None


def _members_taken(unit: Unit, name: re.Match[str] | None) -> list[int]:
    """Where a `.` follows the variable that the match's group declares."""
    variable = name and declared_at(unit, name.start(1))
    if not isinstance(variable, Variable):
        return []
    ends = (each + len(variable.name) for each in unit.uses(variable.name, variable.scope))
    return [each for each in ends if each > variable.token.end_byte and _DOT.match(unit.code, each)]


def _site(span: Span, parts: Parts) -> Site:
    return Site(span, RULE, Safety.SAFE, "It gets its stable form.", (Edit(span, parts),))
