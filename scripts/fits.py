"""Prints templates/runtime/fits.h, the polynomials of the special functions.

python scripts/fits.py > templates/runtime/fits.h
"""

import mpmath as mp

mp.mp.dps = 60
# The most that a fit may be off by, relative to its function.
EXACT, ROUGH = 4e-17, 2.0**-27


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


# For each piece: a function of t, and the range of t. runtime/special.h and rough.h compute t.
I0 = [
    (lambda t: mp.besseli(0, 2 * mp.sqrt(t)), 0, 1),
    (lambda t: scaled_i0(t + 5), -3, 3),
    (lambda t: far_i0(t + 1 / 16) * mp.exp(8), 1 / 720 - 1 / 16, 1 / 16),
]
ERFINV = [
    (lambda t: erfinv_ratio(t + 3), -3, 3.25),
    (lambda t: erfinv_ratio((t + 3.5) ** 2), -1, 1),
    (lambda t: erfinv_ratio((t + 7) ** 2), -2.5, 2.5),
    (lambda t: erfinv_ratio((t + 18) ** 2), -8.5, 9.4),
]
FITS = [
    ("i0_fit", I0, 26, EXACT),
    ("erfinv_fit", ERFINV, 26, EXACT),
    ("erfinv_fit", ERFINV, 13, ROUGH),
    ("exp_fit", [(mp.exp, -0.6932, 0.6932)], 9, ROUGH),
]


def coefficients(function, low, high, terms, tolerance):
    found, error = mp.chebyfit(function, [low, high], terms, error=True)
    assert error < tolerance * min(function(mp.mpf(low)), function(mp.mpf(high))), (low, error)
    return [repr(float(each)) for each in found]


print("// Written by scripts/fits.py. `pick` chooses among the coefficients of the pieces.")
print('#pragma once\n\n#include <cmath>\n\n#include "base.h"\n')
print("// clang-format off\nnamespace opmint {")
for name, pieces, terms, tolerance in FITS:
    has_pieces, is_rough = len(pieces) > 1, tolerance == ROUGH
    columns = (coefficients(*each, terms, tolerance) for each in pieces)
    first, *rows = (
        f"pick({', '.join(row)})" if has_pieces else row[0] for row in zip(*columns, strict=True)
    )
    step = "::fma(sum, t, {})" if is_rough else "sum * t + {}"
    print("\ntemplate <class Pick>" * has_pieces)
    parameters = "double t" + ", Pick pick" * has_pieces + ", Rough" * is_rough
    print(f"OPMINT_INLINE double {name}({parameters}) {{")
    print(f"  double sum = {first};")
    print("".join(f"  sum = {step.format(row)};\n" for row in rows) + "  return sum;\n}")
print("\n} // namespace opmint")
