// Python's operations that C++ lacks, on plain numbers. None of them checks for errors.
#pragma once

#include <cmath>
#include <type_traits>

#include "base.h"

namespace opmint {

template <class T>
struct UnsignedOf;
template <>
struct UnsignedOf<int32_t> : Tag<uint32_t> {};
template <>
struct UnsignedOf<int64_t> : Tag<uint64_t> {};
template <>
struct UnsignedOf<int128> : Tag<uint128> {};
template <class T>
using Unsigned = typename UnsignedOf<T>::Type;

template <class T>
OPMINT_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
OPMINT_INLINE constexpr T greater(T a, T b) {
  return b > a ? b : a;
}

template <class T>
OPMINT_INLINE Unsigned<T> magnitude(T a) {
  return a < 0 ? 0 - static_cast<Unsigned<T>>(a) : static_cast<Unsigned<T>>(a);
}

OPMINT_INLINE bool is_finite(double a) { return ::fabs(a) < INFINITY; }

// For b other than 0, and other than -1 where a is the lowest value.
template <class T>
OPMINT_INLINE T floor_divide(T a, T b) {
  const T quotient = a / b;
  return quotient - (quotient * b != a && (a < 0) != (b < 0));
}

// `fmod`, in steps that vectorise, where the quotient is below 2^52 and b is finite.
OPMINT_INLINE double short_fmod(double a, double b) {
  const double x = ::fabs(a), y = ::fabs(b);
  // The quotient is right or one too large. Either way this is exact.
  const double rest = ::fma(-::floor(x / y), y, x);
  return ::copysign(rest < 0 ? rest + y : rest, a);
}

// For both of these, `rest` is `fmod(a, b)`.
OPMINT_INLINE double float_modulo(double b, double rest) {
  return rest == 0 ? ::copysign(0.0, b) : rest + ((rest < 0) != (b < 0) ? b : 0.0);
}

OPMINT_INLINE double float_floor_divide(double a, double b, double rest) {
  // The remainder is exact, so this is within rounding of an integer.
  const bool borrows = (rest != 0) & ((rest < 0) != (b < 0));
  const double near = (a - rest) / b - (borrows ? 1.0 : 0.0);
  const double below = ::floor(near), quotient = a / b;
  const double whole = below + (near - below > 0.5 ? 1.0 : 0.0);
  return b == 0 ? quotient : near == 0 ? ::copysign(0.0, quotient) : whole;
}

template <class U>
constexpr int kLogBits = sizeof(U) == 4 ? 5
    : sizeof(U) == 8                    ? 6
                                        : 7;

// In steps that the compiler does not turn into the scalar instruction, so that it vectorises.
template <class U>
OPMINT_INLINE int count_ones(U bits) {
  const U all = ~U(0);
  bits -= (bits >> 1) & (all / 3);
  bits = (bits & (all / 5)) + ((bits >> 2) & (all / 5));
  bits = (bits + (bits >> 4)) & (all / 17);
  for (int step = 3; step < kLogBits<U>; ++step) {
    bits += bits >> (1 << step);
  }
  return static_cast<int>(bits & 255);
}

template <class U>
OPMINT_INLINE int count_digits(U bits) {
  for (int step = 0; step < kLogBits<U>; ++step) {
    bits |= bits >> (1 << step);
  }
  return count_ones(bits);
}

template <class U>
OPMINT_INLINE U common_divisor(U a, U b) {
  while (b != 0) {
    const U rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

// For n of at least 0.
template <class T>
OPMINT_INLINE T integer_root(T n) {
  using Float = std::conditional_t<sizeof(T) == 4, float, double>;
  const Unsigned<T> square = n;
  Unsigned<T> root = static_cast<T>(std::sqrt(static_cast<Float>(n)) + Float(0.5));
  if (sizeof(T) > 8 && root != 0) {
    root = (root + square / root) / 2;
  }
  // The estimate is the root or one more. So is Newton's step, which never falls below the root.
  root -= root * root > square;
  return static_cast<T>(root);
}

// Where `index` points in a list of `size`, or -1 if outside it.
template <class T>
OPMINT_INLINE int64_t place_in(int64_t size, T index) {
  return index < -size || index >= size ? -1
                                        : static_cast<int64_t>(index < 0 ? index + size : index);
}

// The index along one dimension of the element at `position` among `sizes`.
OPMINT_INLINE int64_t index_along(List<int64_t> sizes, int64_t position, int64_t dimension) {
  for (int64_t inner = sizes.size - 1; inner > dimension; --inner) {
    position /= sizes.data[inner];
  }
  return position % sizes.data[dimension];
}

// Calls `body` with each value of range(start, stop, step), for a step other than 0.
template <class T, class Body>
OPMINT_INLINE void each_in_range(T start, T stop, T step, Body body) {
  using U = Unsigned<T>;
  if (step > 0 ? start < stop : start > stop) {
    const U distance = step > 0 ? U(stop) - U(start) : U(start) - U(stop);
    const U last = (distance - 1) / magnitude(step);
    for (U trip = 0; trip <= last; ++trip) {
      body(static_cast<T>(U(start) + trip * U(step)));
    }
  }
}

} // namespace opmint
