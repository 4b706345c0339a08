"""Reads a saved record's fields. The C++ `TensorMeta` judges their values."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import torch

_STRIDED = 7


def tensor_from(meta: object, data: object, make: Callable[..., torch.Tensor]) -> torch.Tensor:
    record = _fields("meta", meta)
    device = _fields("device", record.get("device", {"type": "cpu"}))
    requires_grad = record.get("requires_grad", False)
    if not isinstance(device.get("type"), str):
        raise _wrong("the device's type", "a string", device.get("type"))
    if not isinstance(requires_grad, bool):
        raise _wrong("requires_grad", "a bool", requires_grad)

    def optional(read: Callable[[str, Any], object], name: str, value: object) -> object:
        return None if value is None else read(name, value)

    return make(
        _integer("the dtype code", record.get("dtype")),
        _integers("sizes", record.get("sizes")),
        optional(_integers, "strides", record.get("strides")),
        optional(_integers, "dim_order", record.get("dim_order")),
        optional(_integer, "the memory format code", record.get("memory_format")),
        _integer("storage_offset", record.get("storage_offset", 0)),
        _integer("the layout code", record.get("layout", _STRIDED)),
        ascii(device["type"])[1:-1],
        optional(_integer, "the device index", device.get("index")),
        requires_grad,
        None if data is None else _as_tensor(data),
    )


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
    if not view.c_contiguous:
        raise RuntimeError("from_meta: data must be contiguous")
    if not view.nbytes:
        return torch.empty(0, dtype=torch.uint8, device="cpu")
    return torch.frombuffer(view, dtype=torch.uint8)
