// Math functions that the C library lacks, or has only more exactly than is needed.
#pragma once

#include <cmath>

#include "base.h"

namespace opmint::special {

constexpr double kPi = 3.141592653589793;

// A number held as the sum of two doubles, with about 100 bits.
struct Pair {
  double high, low;

  OPMINT_HD static Pair of(double high, double low) {
    const double sum = high + low;
    return {sum, low - (sum - high)};
  }
  OPMINT_HD Pair operator+(Pair b) const {
    const double sum = high + b.high, taken = sum - high;
    return of(sum, (high - (sum - taken)) + (b.high - taken) + low + b.low);
  }
  OPMINT_HD Pair operator*(Pair b) const {
    const double product = high * b.high;
    return of(product, ::fma(high, b.high, -product) + high * b.low + low * b.high);
  }
  OPMINT_HD Pair operator/(double b) const {
    const double quotient = high / b;
    return of(quotient, (::fma(-quotient, b, high) + low) / b);
  }
};

// The modified Bessel function of the first kind and order zero.
OPMINT_OUTLINE double i0(double x) {
  x = ::fabs(x);
  if (!(x <= 720)) {
    return x * INFINITY;
  }
  Pair sum{1, 0};
  if (x < 24) {
    // The power series. Its terms repeat the rounding of x^2, hence the pairs.
    const Pair square = Pair{x / 2, 0} * Pair{x / 2, 0};
    Pair term{1, 0};
    for (double k = 1; term.high > 0x1p-60 * sum.high; ++k) {
      term = term * square / (k * k);
      sum = sum + term;
    }
    return sum.high;
  }
  // The asymptotic series. exp(x) is taken in two parts where it alone would overflow.
  for (double k = 1, term = 1; term > 0x1p-60; ++k) {
    term *= (2 * k - 1) * (2 * k - 1) / (8 * k * x);
    sum = sum + Pair{term, 0};
  }
  const Pair inverse_root_of_tau{0.3989422804014327, -2.49232720227773e-17};
  const Pair e_to_the_8{2980.9579870417283, -2.7103295816873633e-14};
  const Pair factor = sum * inverse_root_of_tau * e_to_the_8 / ::sqrt(x);
  return factor.high * (::exp(x - 8) * 0x1p-8) * 0x1p8;
}

OPMINT_OUTLINE double erfinv(double y) {
  const double size = ::fabs(y);
  if (!(size < 1)) {
    return size == 1 ? y * INFINITY : NAN;
  }
  const double half_root_of_pi = 0.886226925452758;
  const double depth = -::log1p(-size * size);
  // A guess that is right to a few percent, then Halley's method, which triples the digits.
  double x = size < 0.5 ? size * half_root_of_pi : ::sqrt(depth - 0.5 * ::log1p(0.5 * depth));
  for (int step = 0; step < 6; ++step) {
    const double miss = size < 0.5 ? ::erf(x) - size : (1 - size) - ::erfc(x);
    const double newton = miss * half_root_of_pi * ::exp(x * x);
    x -= newton / (1 + x * newton);
  }
  return ::copysign(x, y);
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
  // The minimax fit of sin(r) / r, for relative error, on [-pi/2, pi/2].
  const double s = r * r;
  double fit = ::fma(s, 2.6057507120705172e-06, -0.00019809590108682724);
  fit = ::fma(s, fit, 0.008333066082794887);
  fit = ::fma(s, fit, -0.1666665954457419);
  double value = r * ::fma(s, fit, 1.0);
  uint64_t parity, bits;
  __builtin_memcpy(&parity, &shifted, 8);
  __builtin_memcpy(&bits, &value, 8);
  bits ^= parity << 63;
  __builtin_memcpy(&value, &bits, 8);
  return value;
}

} // namespace opmint::special
