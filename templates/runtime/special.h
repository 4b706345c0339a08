// Math functions that the C library lacks.
#pragma once

#include <cmath>

#include "fits.h"

namespace opmint::special {

constexpr double kPi = 3.141592653589793;

// These have no branches, so that they vectorise where `Math` does.

// The modified Bessel function of the first kind and order zero.
template <class Math>
OPMINT_INLINE double i0(double x) {
  x = ::fabs(x);
  const bool small = x < 2, large = x >= 8;
  const double t = small ? x * x / 4 : large ? 1 / x - 0.0625 : x - 5;
  const double fit = i0_fit(t, [&](double a, double b, double c) {
    return small ? a : large ? c : b;
  });
  // The last piece holds a factor of e^8, without which `exp` would overflow first.
  const double growth = Math::exp(small ? 0 : large ? x - 8 : x);
  return x > 720 ? INFINITY : growth * (fit / ::sqrt(large ? x : 1));
}

// erfinv(x), given 1 - x^2 with all its digits. `Precision` is `Rough`, or nothing.
template <class Math, class... Precision>
OPMINT_INLINE double erfinv_from(double x, double rest, Precision... precision) {
  const double w = -Math::log(rest), root = ::sqrt(w);
  const auto pick = [&](double a, double b, double c, double d) {
    const double near = w < 6.25 ? a : b, far = w < 90.25 ? c : d;
    return w < 20.25 ? near : far;
  };
  const double ratio = erfinv_fit(pick(w - 3, root - 3.5, root - 7, root - 18), pick, precision...);
  return x * (rest == 0 ? INFINITY : ratio);
}

template <class Math, class... Precision>
OPMINT_INLINE double erfinv(double x, Precision... precision) {
  return erfinv_from<Math>(x, (1 - x) * (1 + x), precision...);
}

template <class Math, class... Precision>
OPMINT_INLINE double erfcinv(double y, Precision... precision) {
  return erfinv_from<Math>(1 - y, y * (2 - y), precision...);
}

} // namespace opmint::special
