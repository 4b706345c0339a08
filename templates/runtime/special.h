// Math functions that the C library lacks, or has only more exactly than is needed.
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

// erfinv(x), given 1 - x^2 with all its digits.
template <class Math>
OPMINT_INLINE double erfinv_from(double x, double rest) {
  const double w = -Math::log(rest), root = ::sqrt(w);
  const auto pick = [&](double a, double b, double c, double d) {
    const double near = w < 6.25 ? a : b, far = w < 90.25 ? c : d;
    return w < 20.25 ? near : far;
  };
  const double ratio = erfinv_fit(pick(w - 3, root - 3.5, root - 7, root - 18), pick);
  return x * (rest == 0 ? INFINITY : ratio);
}

template <class Math>
OPMINT_INLINE double erfinv(double x) {
  return erfinv_from<Math>(x, (1 - x) * (1 + x));
}

template <class Math>
OPMINT_INLINE double erfcinv(double y) {
  return erfinv_from<Math>(1 - y, y * (2 - y));
}

// sin(r) for r in [-pi/2, pi/2], to 2^-27 of its value: the minimax fit of sin(r) / r.
template <class T>
OPMINT_INLINE T small_sine(T r) {
  const T s = r * r;
  T fit = std::fma(s, T(2.6057507120705172e-06), T(-0.00019809590108682724));
  fit = std::fma(s, fit, T(0.008333066082794887));
  fit = std::fma(s, fit, T(-0.1666665954457419));
  return r * std::fma(s, fit, T(1));
}

// Up to this angle, two parts of pi reduce the argument well enough for `rough_sine`.
constexpr double kMaxRoughAngle = 0x1p24;

// sin(x), or cos(x), to 2^-27 of its value. It wants hardware for fma.
template <bool Cosine>
OPMINT_INLINE double rough_sine(double x) {
  // Adding this rounds to an integer, and leaves that integer's parity in the lowest bit.
  const double shifter = 0x1.8p52;
  const double shifted = Cosine ? ::fma(x, 1 / kPi, 0.5) + shifter : ::fma(x, 1 / kPi, shifter);
  const double turns = Cosine ? shifted - shifter - 0.5 : shifted - shifter;
  const double r = ::fma(-turns, 1.2246467991473532e-16, ::fma(-turns, kPi, x));
  double value = small_sine(r);
  uint64_t parity, bits;
  __builtin_memcpy(&parity, &shifted, 8);
  __builtin_memcpy(&bits, &value, 8);
  bits ^= parity << 63;
  __builtin_memcpy(&value, &bits, 8);
  return value;
}

} // namespace opmint::special
