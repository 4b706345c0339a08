"""Python numbers as tensors, by the rule for stores, and comparisons that allow nothing else."""

import math

import torch

INTEGRAL = [getattr(torch, f"{sign}int{bits}") for sign in ("u", "") for bits in (8, 16, 32, 64)]
FLOATING = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
COMPLEX = [torch.complex64, torch.complex128]
ALL = [torch.bool, *INTEGRAL, *FLOATING, *COMPLEX]


class Refused(Exception):
    """The language says that this call raises."""


def _to_float32_once(whole):
    """An int as the float64 that is its nearest float32, since rounding twice could differ."""
    drop = max(abs(whole).bit_length() - 24, 0)
    quotient, rest = divmod(whole, 1 << drop)
    half = (1 << drop) / 2
    return float((quotient + (rest > half or (rest == half and quotient % 2))) << drop)


def _element(value, dtype):
    if dtype == torch.bool:
        return value != 0
    if isinstance(value, complex) and not dtype.is_complex:
        raise Refused("complex into real")
    if dtype in INTEGRAL:
        limits = torch.iinfo(dtype)
        if not math.isfinite(value) or not limits.min <= int(value) <= limits.max:
            raise Refused(f"{value} into {dtype}")
        return int(value)
    if isinstance(value, int):
        return float(value) if torch.finfo(dtype).eps < 1e-15 else _to_float32_once(value)
    return value


def stored(values, dtype, shape=None):
    elements = [_element(value, dtype) for value in values]
    if dtype.is_complex:
        tensor = torch.tensor(elements, dtype=torch.complex128).to(dtype)
    elif dtype.is_floating_point:
        tensor = torch.tensor(elements, dtype=torch.float64)
        tensor = tensor if dtype == torch.float64 else tensor.float().to(dtype)
    else:
        tensor = torch.tensor(elements, dtype=dtype)
    return tensor if shape is None else tensor.reshape(shape)


def _parts(tensor):
    tensor = tensor.detach().cpu().resolve_conj().resolve_neg()
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


def assert_same(actual, expected):
    """Bit for bit, the sign of zero too. NaNs count as equal."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    a, b = _parts(actual), _parts(expected)
    torch.testing.assert_close(a, b, rtol=0, atol=0, equal_nan=True)
    if a.is_floating_point():
        assert torch.equal(a.signbit() & ~a.isnan(), b.signbit() & ~b.isnan())


def assert_within(actual, exact, ulps):
    """`exact` has numbers that are at least as precise as float64, such as mpmath's."""
    limits = torch.finfo(actual.dtype)
    for place, (got, wanted) in enumerate(zip(actual.flatten().tolist(), exact, strict=True)):
        if not abs(wanted) <= limits.max:
            assert str(got) == str(stored([float(wanted)], actual.dtype).item()), (place, wanted)
            continue
        ulp = 2.0 ** (math.frexp(max(abs(float(wanted)), limits.tiny))[1] - 1) * limits.eps
        assert abs(got - wanted) <= ulps * ulp, (place, got, wanted, abs(got - wanted) / ulp)
