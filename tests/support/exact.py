"""Comparisons that allow nothing but the exact value, or a stated number of ulps."""

import math

import torch

from opmint.verify.stores import stored

INTEGRAL = [getattr(torch, f"{sign}int{bits}") for sign in ("u", "") for bits in (8, 16, 32, 64)]
FLOATING = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
COMPLEX = [torch.complex64, torch.complex128]
ALL = [torch.bool, *INTEGRAL, *FLOATING, *COMPLEX]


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
