// Complex arithmetic as Python does it: a real operand takes part with an imaginary part of 0.
#pragma once

#include <cmath>

#include "base.h"

namespace opmint {

OPMINT_INLINE Complex<double> times(Complex<double> a, Complex<double> b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

// Scales by the divisor's larger part, so that nothing overflows on the way.
OPMINT_INLINE Complex<double> divide_complex(Complex<double> a, Complex<double> b) {
  const bool flat = ::fabs(b.real) >= ::fabs(b.imag), zero = b.real == 0 && b.imag == 0;
  const double larger = flat ? b.real : b.imag, smaller = flat ? b.imag : b.real;
  const double ratio = smaller / larger, scale = zero ? b.real : larger + smaller * ratio;
  const double real = flat ? a.real + a.imag * ratio : a.real * ratio + a.imag;
  const double imag = flat ? a.imag - a.real * ratio : a.imag * ratio - a.real;
  return {(zero ? a.real : real) / scale, (zero ? a.imag : imag) / scale};
}

OPMINT_INLINE Complex<double> from_polar(double length, double angle, double cosine, double sine) {
  return {length * cosine, angle == 0 ? angle : length * sine};
}

OPMINT_OUTLINE Complex<double> from_polar(double length, double angle) {
  return from_polar(length, angle, ::cos(angle), ::sin(angle));
}

OPMINT_OUTLINE Complex<double> complex_power(Complex<double> a, Complex<double> b) {
  // Small whole powers are products, as in Python, so that 1j ** 2 is exact.
  if (b.imag == 0 && b.real == ::floor(b.real) && ::fabs(b.real) <= 100) {
    Complex<double> result{1, 0};
    for (int bits = static_cast<int>(::fabs(b.real)); bits != 0; bits /= 2, a = times(a, a)) {
      result = bits % 2 ? times(result, a) : result;
    }
    return b.real < 0 ? divide_complex({1, 0}, result) : result;
  }
  const double size = ::hypot(a.real, a.imag), turn = ::atan2(a.imag, a.real);
  if (b.imag == 0) {
    return from_polar(::pow(size, b.real), turn * b.real);
  }
  return from_polar(
      ::pow(size, b.real) / ::exp(turn * b.imag), turn * b.real + b.imag * ::log(size));
}

OPMINT_INLINE Complex<double> complex_exp(Complex<double> a) {
  return from_polar(::exp(a.real), a.imag);
}

// A complex number in a fast loop.
struct FastComplex : Complex<double> {
  OPMINT_INLINE FastComplex(Complex<double> value) : Complex<double>(value) {}
  template <class Real>
  OPMINT_INLINE FastComplex(Real real, double imag = 0)
      : Complex<double>{static_cast<double>(real), imag} {}

  OPMINT_INLINE friend FastComplex operator+(FastComplex a, FastComplex b) {
    return {a.real + b.real, a.imag + b.imag};
  }
  OPMINT_INLINE friend FastComplex operator-(FastComplex a, FastComplex b) {
    return {a.real - b.real, a.imag - b.imag};
  }
  OPMINT_INLINE friend FastComplex operator*(FastComplex a, FastComplex b) { return times(a, b); }
  OPMINT_INLINE friend FastComplex operator-(FastComplex a) { return {-a.real, -a.imag}; }
  OPMINT_INLINE friend bool operator==(FastComplex a, FastComplex b) {
    return a.real == b.real && a.imag == b.imag;
  }
  OPMINT_INLINE friend bool operator!=(FastComplex a, FastComplex b) { return !(a == b); }
};

} // namespace opmint
