"""The rules for CUDA's device guard and current stream."""

import re

from ..cpp.unit import Unit
from ..edits import Edit, Parts, Span
from ..sites import Manual, Safety, Site
from .macros import arguments_at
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
_GUARD = re.compile(r"[\s\\]+\w+")
_OF_TENSOR = re.compile(
    r"(?:(?:at::)?device_of\s*\(\s*(\w+)\s*\)|(\w+)\s*\.\s*device\s*\(\s*\))\s*"
)
_HANDLE = re.compile(r"\s*\.\s*stream\s*\(\s*\)")


def cuda_site(unit: Unit, match: re.Match[str]) -> Site | None:
    """`match` has a qualified name. Raises `Manual`."""
    name = re.findall(r"\w+", match[0])[-1]
    if name == "getCurrentCUDAStream":
        _, end = arguments_at(unit, match.end())
        handle = _HANDLE.match(unit.code, end)
        if not handle and unit.code[end : end + 40].lstrip().startswith("."):
            raise Manual("The stable ABI gives only a `cudaStream_t`. Use CUDA's own functions.")
        stop = handle.end() if handle else end
        return _site(Span(match.start(), stop), (STREAM, Span(match.end(), end)))
    if name in ("CUDAGuard", "OptionalCUDAGuard", "DeviceGuard", "OptionalDeviceGuard"):
        variable = _GUARD.match(unit.code, match.end())
        arguments, end = arguments_at(unit, variable.end()) if variable else ([], 0)
        tensor = _OF_TENSOR.fullmatch(unit.code, *arguments[0]) if len(arguments) == 1 else None
        if not variable or not tensor or "CUDA" not in name:
            raise Manual("The stable DeviceGuard takes the index of an accelerator. Pass that.")
        guard = f"{STABLE}::accelerator::DeviceGuard", Span(*variable.span())
        index = f"({tensor[1] or tensor[2]}.get_device_index())"
        return _site(Span(match.start(), end), (*guard, index))
    return None


def _site(span: Span, parts: Parts) -> Site:
    return Site(span, RULE, Safety.SAFE, "It gets its stable form.", (Edit(span, parts),))
