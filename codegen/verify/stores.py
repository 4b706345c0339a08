"""Python numbers as a tensor, by the kernel language's rule for stores."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import torch


class Refused(Exception):
    """The language says that this call raises."""


def _to_float32_once(whole: int) -> float:
    """An int as the float64 that is its nearest float32, since rounding twice could differ."""
    drop = max(abs(whole).bit_length() - 24, 0)
    quotient, rest = divmod(whole, 1 << drop)
    half = (1 << drop) / 2
    return float((quotient + (rest > half or (rest == half and quotient % 2))) << drop)


def stored(
    values: Iterable[Any], dtype: torch.dtype, shape: Sequence[int] | None = None
) -> torch.Tensor:
    """Raises `Refused`."""
    elements = list(values)
    if dtype == torch.bool:
        tensor = torch.tensor([each != 0 for each in elements], dtype=dtype)
    elif not dtype.is_complex and any(isinstance(each, complex) for each in elements):
        raise Refused("a complex value is stored into a real dtype")
    elif dtype.is_complex or dtype.is_floating_point:
        is_double = dtype.to_real() == torch.float64
        widen = float if is_double else _to_float32_once
        elements = [widen(each) if isinstance(each, int) else each for each in elements]
        tensor = torch.tensor(elements, dtype=torch.cdouble if dtype.is_complex else torch.double)
        tensor = (tensor if is_double or dtype.is_complex else tensor.float()).to(dtype)
    else:
        limits = torch.iinfo(dtype)
        for each in elements:
            if not math.isfinite(each) or not limits.min <= int(each) <= limits.max:
                raise Refused(f"{each} does not fit {dtype}")
        tensor = torch.tensor(list(map(int, elements)), dtype=dtype)
    return tensor if shape is None else tensor.reshape(shape)
