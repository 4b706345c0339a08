"""Reads a saved record's fields. The C++ `TensorMeta` judges their values."""

import dataclasses
import difflib
import math
from collections.abc import Callable, Mapping
from typing import Any

import torch

_STRIDED = 7
_KEYS = (
    "dtype sizes strides dim_order memory_format storage_offset layout device requires_grad".split()
)


def tensor_from(meta: object, data: object, judge: Callable[..., Any]) -> torch.Tensor:
    record = _fields("meta", meta)
    for key in (each for each in record if isinstance(each, str) and each not in _KEYS):
        # Other keys may be anything, but one that was meant as ours must not be passed over.
        if meant := difflib.get_close_matches(key[:40], _KEYS, 1, 0.85):
            raise RuntimeError(f"from_meta: unknown key {key!r}; did you mean {meant[0]!r}?")
    device = _fields("device", record.get("device", {"type": "cpu"}))
    requires_grad = record.get("requires_grad", False)
    if not isinstance(device.get("type"), str):
        raise _wrong("the device's type", "a string", device.get("type"))
    if not isinstance(requires_grad, bool):
        raise _wrong("requires_grad", "a bool", requires_grad)

    def optional(read: Callable[[str, Any], object], name: str, value: object) -> object:
        return None if value is None else read(name, value)

    sizes, place = _integers("sizes", record.get("sizes")), ascii(device["type"])[1:-1]
    memory = None if data is None else _as_tensor(data)
    name, index, strides, offset, count = judge(
        _integer("the dtype code", record.get("dtype")),
        sizes,
        optional(_integers, "strides", record.get("strides")),
        optional(_integers, "dim_order", record.get("dim_order")),
        optional(_integer, "the memory format code", record.get("memory_format")),
        _integer("storage_offset", record.get("storage_offset", 0)),
        _integer("the layout code", record.get("layout", _STRIDED)),
        _usual(place),
        optional(_integer, "the device index", device.get("index")),
        requires_grad,
        *() if memory is None else _described(memory),
    )
    if memory is None:
        where = torch.device(place, index) if index >= 0 else torch.device(place)
        memory = torch.empty(count, dtype=torch.uint8, device=where)
    tensor = torch.empty(0, dtype=getattr(torch, name), device=memory.device)
    return tensor.set_(memory.untyped_storage(), offset, sizes, strides).requires_grad_(
        requires_grad
    )


def _usual(device_type: str) -> str:
    """A backend outside torch may have renamed its device."""
    is_renamed = device_type == torch._C._get_privateuse1_backend_name()
    return "privateuseone" if is_renamed else device_type


def _described(data: torch.Tensor) -> tuple[object, ...]:
    is_plain = data.layout == torch.strided and not data.is_nested
    steps = sorted(zip(data.stride(), data.shape, strict=True)) if is_plain else []
    sizes = [size for _, size in steps]
    gaps = (size > 1 and step != math.prod(sizes[:at]) for at, (step, size) in enumerate(steps))
    if not is_plain or (data.numel() and any(gaps)):
        problem = "data must be dense, with the strided layout. Pass its storage instead"
        raise RuntimeError(f"from_meta: {problem}")
    storage, start = data.untyped_storage(), data.storage_offset() * data.itemsize
    memory = storage.data_ptr(), storage.nbytes(), start * bool(data.numel()), data.nbytes
    return _usual(data.device.type), data.device.index, *memory


def _wrong(name: str, wanted: str, found: object) -> RuntimeError:
    return RuntimeError(f"from_meta: {name} must be {wanted}, not {type(found).__name__}")


def _fields(name: str, value: object) -> Mapping[str, Any]:
    """From parsed JSON, or from the dataclasses of torch's own reader."""
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value):
        return vars(value)
    raise _wrong(name, "a dict", value)


def _integer(name: str, value: object) -> int:
    if isinstance(value, Mapping) or dataclasses.is_dataclass(value):
        union = _fields(name, value)
        if union.get("as_expr") is not None:
            raise RuntimeError(f"from_meta: a symbolic size in {name} has no value to give")
        value = union.get("as_int")
    if not isinstance(value, int) or isinstance(value, bool):
        raise _wrong(name, "an integer", value)
    if not -(2**63) <= value < 2**63:
        raise RuntimeError(f"from_meta: {name} would overflow 64 bits")
    return value


def _integers(name: str, values: object) -> list[int]:
    if not isinstance(values, list | tuple | bytes):
        raise _wrong(name, "a list", values)
    return [_integer(name, each) for each in values]


def _as_tensor(data: Any) -> torch.Tensor:
    if isinstance(data, torch.Tensor):
        return data
    if isinstance(data, torch.TypedStorage):
        data = data._untyped_storage
    if isinstance(data, torch.UntypedStorage):
        return torch.empty(0, dtype=torch.uint8, device=data.device).set_(data)
    # The view keeps its owner from being resized or closed, which the owner alone would not.
    view = memoryview(data)
    if not view.c_contiguous or view.format.endswith("O"):
        raise RuntimeError("from_meta: data must be contiguous, and hold no Python objects")
    if not view.nbytes:
        return torch.empty(0, dtype=torch.uint8, device="cpu")
    return torch.frombuffer(view, dtype=torch.uint8)
