"""The math functions of the reference: the C library's, which give NaN where Python's raise."""

import ctypes
import ctypes.util
import math
import statistics
from collections.abc import Callable

import mpmath

from ..kernel.functions import FUNCTIONS

_LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
_NORMAL = statistics.NormalDist()


def _from_c(name: str, arity: int) -> Callable[..., float]:
    function = ctypes.CFUNCTYPE(*[ctypes.c_double] * (arity + 1))((name, _LIBM))
    return lambda *args: float(function(*map(float, args)))


def _i0(x: float) -> float:
    return float(mpmath.besseli(0, x)) if abs(x) < 720 else abs(x) * math.inf


def _erfcinv(y: float) -> float:
    if not 0 < y < 2:
        return math.inf if y == 0 else -math.inf if y == 2 else math.nan
    # The standard library's is far quicker than mpmath's, and a step of Newton's method mends it.
    x = -_NORMAL.inv_cdf(y / 2) / math.sqrt(2) if y > 1e-300 else 26.3
    with mpmath.workprec(100):
        root = mpmath.mpf(x)
        for _ in range(1 if y > 1e-300 else 8):
            tail = mpmath.erfc(root)
            root += mpmath.log(tail / y) * tail * mpmath.exp(root**2) * mpmath.sqrt(mpmath.pi) / 2
        return float(root)


def _erfinv(x: float) -> float:
    return float(mpmath.erfinv(x)) if abs(x) <= 1 and x else x if x == 0 else math.nan


_SPECIAL = {"i0": _i0, "erfinv": _erfinv, "erfcinv": _erfcinv}
MATH: dict[str, Callable[..., float]] = {
    name: _SPECIAL[name] if function.special else _from_c(name, function.arity)
    for name, function in FUNCTIONS.items()
}
