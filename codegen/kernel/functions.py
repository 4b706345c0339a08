"""The math functions of the kernel language that map floats to a float."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Function:
    name: str
    # What bounds its values: it rises, it waves between -1 and 1, it is greatest and least at the
    # corners of a box of positive bases, or nothing that we rely on.
    trend: Literal["rising", "wave", "by_corners", "unknown"] = "unknown"
    # The minor version of glibc 2 from which libmvec has it, or 0.
    vectorised_since: int = 0
    arity: int = 1
    # Whether runtime/special.h has it, for want of one in the C library.
    special: bool = False
    # Whether runtime/fast.h and bounds.h have a `Rough` version of it.
    rough: bool = False
    # Whether it turns a uniform draw into a draw of another distribution.
    is_quantile: bool = False


FUNCTIONS = {
    function.name: function
    for function in (
        Function("sqrt", "rising"),
        Function("exp", "rising", 22, rough=True),
        Function("exp2", "rising", 35),
        Function("expm1", "rising", 35),
        Function("log", "rising", 22),
        Function("log2", "rising", 35),
        Function("log10", "rising", 35),
        Function("log1p", "rising", 35),
        Function("sin", "wave", 22, rough=True),
        Function("cos", "wave", 22, rough=True),
        Function("tan", "unknown", 35),
        Function("asin", "rising", 35),
        Function("acos", "unknown", 35),
        Function("atan", "rising", 35),
        Function("sinh", "rising", 35),
        Function("cosh", "unknown", 35),
        Function("tanh", "rising", 35),
        Function("asinh", "rising", 35),
        Function("acosh", "rising", 35),
        Function("atanh", "rising", 35),
        Function("erf", "rising", 35),
        Function("erfc", "unknown", 35),
        Function("lgamma"),
        Function("i0", special=True),
        Function("erfinv", "rising", special=True, rough=True, is_quantile=True),
        Function("erfcinv", special=True, rough=True, is_quantile=True),
        Function("pow", "by_corners", 22, arity=2, rough=True),
        Function("atan2", vectorised_since=35, arity=2),
        Function("hypot", vectorised_since=35, arity=2),
        Function("copysign", arity=2),
        Function("fmod", arity=2),
    )
}

CONSTANTS = {name: getattr(math, name) for name in ("pi", "tau", "e", "inf", "nan")}
