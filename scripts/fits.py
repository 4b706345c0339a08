"""Prints templates/runtime/fits.h, the polynomials of the special functions.

python scripts/fits.py > templates/runtime/fits.h
"""

import mpmath as mp

mp.mp.dps = 60
TERMS = 26
# The most that a fit may be off by, relative to its function.
TOLERANCE = 4e-17


def erfinv_ratio(w):
    """erfinv(x) / x, where w = -log(1 - x^2)."""
    x = mp.sqrt(-mp.expm1(-w))
    if w < 30:
        return mp.erfinv(x) / x if x else mp.sqrt(mp.pi) / 2
    depth = w + mp.log(1 + x)
    return mp.findroot(lambda z: mp.log(mp.erfc(z)) + depth, mp.sqrt(w)) / x


def scaled_i0(x):
    return mp.besseli(0, x) * mp.exp(-x)


def far_i0(inverse):
    return scaled_i0(1 / inverse) / mp.sqrt(inverse)


# For each piece: a function of t, and the range of t. runtime/special.h computes t.
FITS = {
    "i0_fit": [
        (lambda t: mp.besseli(0, 2 * mp.sqrt(t)), 0, 1),
        (lambda t: scaled_i0(t + 5), -3, 3),
        (lambda t: far_i0(t + 1 / 16) * mp.exp(8), 1 / 720 - 1 / 16, 1 / 16),
    ],
    "erfinv_fit": [
        (lambda t: erfinv_ratio(t + 3), -3, 3.25),
        (lambda t: erfinv_ratio((t + 3.5) ** 2), -1, 1),
        (lambda t: erfinv_ratio((t + 7) ** 2), -2.5, 2.5),
        (lambda t: erfinv_ratio((t + 18) ** 2), -8.5, 9.4),
    ],
}


def coefficients(function, low, high):
    found, error = mp.chebyfit(function, [low, high], TERMS, error=True)
    assert error < TOLERANCE * min(function(mp.mpf(low)), function(mp.mpf(high))), (low, error)
    return [repr(float(each)) for each in found]


print("// Written by scripts/fits.py. `pick` chooses among the coefficients of the pieces.")
print('#pragma once\n\n#include "base.h"\n\n// clang-format off\nnamespace opmint::special {')
for name, pieces in FITS.items():
    rows = [", ".join(row) for row in zip(*(coefficients(*each) for each in pieces), strict=True)]
    print(f"\ntemplate <class Pick>\nOPMINT_INLINE double {name}(double t, Pick pick) {{")
    print(f"  double sum = pick({rows[0]});")
    print("".join(f"  sum = sum * t + pick({row});\n" for row in rows[1:]) + "  return sum;\n}")
print("\n} // namespace opmint::special")
