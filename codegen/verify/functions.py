"""The math functions of the reference: the C library's, which give NaN where Python's raise."""

import ctypes
import ctypes.util
from collections.abc import Callable

from ..kernel.functions import FUNCTIONS
from ..templates.runtime import special

_LIBM = ctypes.CDLL(ctypes.util.find_library("m"))


def _from_c(name: str, arity: int) -> Callable[..., float]:
    function = ctypes.CFUNCTYPE(*[ctypes.c_double] * (arity + 1))((name, _LIBM))
    return lambda *args: float(function(*map(float, args)))


MATH: dict[str, Callable[..., float]] = {
    name: getattr(special, name) if function.special else _from_c(name, function.arity)
    for name, function in FUNCTIONS.items()
}
