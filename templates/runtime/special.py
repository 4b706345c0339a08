"""The exact values of the functions in special.h."""

import math
import statistics

# Installed with torch, for SymPy.
import mpmath


def i0(x: float) -> float:
    return float(mpmath.besseli(0, x)) if abs(x) < 720 else abs(x) * math.inf


def erfinv(x: float) -> float:
    return float(mpmath.erfinv(x)) if abs(x) <= 1 and x else x if x == 0 else math.nan


def erfcinv(y: float) -> float:
    if not 0 < y < 2:
        return math.inf if y == 0 else -math.inf if y == 2 else math.nan
    # The standard library's is far quicker than mpmath's, and a step of Newton's method mends it.
    x = -statistics.NormalDist().inv_cdf(y / 2) / math.sqrt(2) if y > 1e-300 else 26.3
    with mpmath.workprec(100):
        root = mpmath.mpf(x)
        for _ in range(1 if y > 1e-300 else 8):
            tail = mpmath.erfc(root)
            root += mpmath.log(tail / y) * tail * mpmath.exp(root**2) * mpmath.sqrt(mpmath.pi) / 2
        return float(root)
