// Math functions to 2^-27 of their values, for results of 32 bits or fewer. They want hardware for
// fma, and have no branches.
#pragma once

#include "special.h"

namespace opmint::rough {

using special::kPi;

// Adding this rounds to an integer, and leaves that integer in the lowest bits.
constexpr double kShifter = 0x1.8p52;

// sin(r) for r in [-pi/2, pi/2]: the minimax fit of sin(r) / r.
template <class T>
OPMINT_INLINE T small_sine(T r) {
  const T s = r * r;
  T fit = std::fma(s, T(2.6057507120705172e-06), T(-0.00019809590108682724));
  fit = std::fma(s, fit, T(0.008333066082794887));
  fit = std::fma(s, fit, T(-0.1666665954457419));
  return r * std::fma(s, fit, T(1));
}

// Up to this angle, two parts of pi reduce the argument of `sine` well enough.
constexpr double kMaxAngle = 0x1p24;

OPMINT_INLINE double sine(double x, bool is_cosine) {
  const double phase = is_cosine ? 0.5 : 0;
  const double shifted = ::fma(x, 1 / kPi, phase) + kShifter;
  const double turns = shifted - kShifter - phase;
  const double r = ::fma(-turns, 1.2246467991473532e-16, ::fma(-turns, kPi, x));
  return same_bits<double>(same_bits<uint64_t>(small_sine(r)) ^ same_bits<uint64_t>(shifted) << 63);
}

OPMINT_INLINE double exp(double x) {
  // Past these, the result is 0 or infinite. NaN passes.
  x = x < -750 ? -750 : x;
  x = x > 750 ? 750 : x;
  // The root of the power of two is a normal number, even where that is not.
  const double shifted = ::fma(x, 0.7213475204444817, kShifter);
  const double root = same_bits<double>((same_bits<uint64_t>(shifted) + 1023) << 52);
  return exp_fit(::fma(shifted - kShifter, -1.3862943611198906, x), Rough()) * root * root;
}

} // namespace opmint::rough
