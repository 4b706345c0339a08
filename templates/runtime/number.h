// A Python number: its kind is known at run time, and it carries the fault that spoiled it.
#pragma once

#include "complex_math.h"
#include "primitives.h"

namespace opmint {

enum class Kind : uint8_t { Bool, Int, Float, Complex };

OPMINT_INLINE bool fits_64(int128 a) { return a == static_cast<int64_t>(a); }

OPMINT_INLINE double to_double(int128 a) {
  return fits_64(a) ? static_cast<double>(static_cast<int64_t>(a)) : static_cast<double>(a);
}

// Integer results must fit in `Bits` bits. Operands may be wider.
template <int Bits>
struct Exact {
  int128 whole = 0;
  Complex<double> parts = {0, 0};
  Kind kind = Kind::Int;
  Fault fault = Fault::None;

  Exact() = default;
  OPMINT_INLINE Exact(bool value) : whole(value), kind(Kind::Bool) {}
  OPMINT_INLINE Exact(int value) : whole(value) {}
  OPMINT_INLINE Exact(int64_t value) : whole(value) {}
  OPMINT_INLINE Exact(int128 value) : whole(value) {}
  OPMINT_INLINE Exact(double value) : parts{value, 0}, kind(Kind::Float) {}
  OPMINT_INLINE Exact(Complex<double> value) : parts(value), kind(Kind::Complex) {}
  OPMINT_INLINE Exact(Fault fault) : fault(fault) {}
  template <int Other>
  OPMINT_INLINE Exact(const Exact<Other>& other)
      : whole(other.whole), parts(other.parts), kind(other.kind), fault(other.fault) {}

  OPMINT_INLINE bool failed() const { return fault != Fault::None; }
  OPMINT_INLINE bool is_integer() const { return kind <= Kind::Int; }
  OPMINT_INLINE bool is_complex() const { return kind == Kind::Complex; }
  // For a bool.
  OPMINT_INLINE bool holds() const { return whole != 0; }
  OPMINT_INLINE double real() const { return is_integer() ? to_double(whole) : parts.real; }
  OPMINT_INLINE Complex<double> complex() const { return {real(), parts.imag}; }

  // This value, unless `fault` or an operand's spoils it. The kind is kept either way, so that the
  // compiler goes on knowing it.
  OPMINT_INLINE Exact unless(bool spoiled, Fault cause) const {
    Exact result = *this;
    result.fault = spoiled ? cause : fault;
    return result;
  }
  OPMINT_INLINE Exact after(const Exact& a) const { return unless(a.failed(), a.fault); }
  OPMINT_INLINE Exact after(const Exact& a, const Exact& b) const { return after(b).after(a); }

  // Member by member, so that neither has to be in memory, where the compiler forgets its kind.
  OPMINT_INLINE static Exact either(bool first, const Exact& a, const Exact& b) {
    const auto pick = [first](auto x, auto y) { return first ? x : y; };
    Exact result = pick(a.whole, b.whole);
    result.parts = {pick(a.parts.real, b.parts.real), pick(a.parts.imag, b.parts.imag)};
    result.kind = pick(a.kind, b.kind);
    result.fault = pick(a.fault, b.fault);
    return result;
  }

  OPMINT_INLINE static Exact integer(int128 value, bool overflowed = false) {
    return Exact(value).unless(overflowed || (Bits == 64 && !fits_64(value)), Fault::Overflow);
  }
  OPMINT_INLINE static Exact natural(uint128 value) {
    return integer(static_cast<int128>(value), static_cast<int128>(value) < 0);
  }

  OPMINT_INLINE friend Exact operator+(const Exact& a, const Exact& b) {
    const int128 sum = static_cast<int128>(uint128(a.whole) + uint128(b.whole));
    const bool overflowed = ((a.whole ^ sum) & (b.whole ^ sum)) < 0;
    return by_kind(
        a, b, integer(sum, overflowed), a.real() + b.real(), a.parts.imag + b.parts.imag);
  }

  OPMINT_INLINE friend Exact operator-(const Exact& a, const Exact& b) {
    const int128 rest = static_cast<int128>(uint128(a.whole) - uint128(b.whole));
    const bool overflowed = ((a.whole ^ b.whole) & (a.whole ^ rest)) < 0;
    return by_kind(
        a, b, integer(rest, overflowed), a.real() - b.real(), a.parts.imag - b.parts.imag);
  }

  OPMINT_INLINE friend Exact operator*(const Exact& a, const Exact& b) {
    if (a.is_integer() && b.is_integer()) {
      const int128 product = static_cast<int128>(uint128(a.whole) * uint128(b.whole));
      const bool small = fits_64(a.whole) && fits_64(b.whole);
      return integer(product, !small && product_overflows(a.whole, b.whole)).after(a, b);
    }
    if (a.is_complex() || b.is_complex()) {
      return Exact(times(a.complex(), b.complex())).after(a, b);
    }
    return Exact(a.real() * b.real()).after(a, b);
  }

  OPMINT_INLINE friend Exact operator-(const Exact& a) {
    return by_kind(a, a, Exact(0) - a, -a.parts.real, -a.parts.imag);
  }

  OPMINT_INLINE friend Exact operator~(const Exact& a) { return integer(~a.whole).after(a); }
  OPMINT_INLINE friend Exact operator!(const Exact& a) { return Exact(!a.holds()).after(a); }

#define OPMINT_BITWISE(op)                                                 \
  OPMINT_INLINE friend Exact operator op(const Exact& a, const Exact& b) { \
    return integer(a.whole op b.whole).after(a, b);                        \
  }
  OPMINT_BITWISE(&)
  OPMINT_BITWISE(|)
  OPMINT_BITWISE(^)
#undef OPMINT_BITWISE

#define OPMINT_ORDER(op)                                                   \
  OPMINT_INLINE friend Exact operator op(const Exact& a, const Exact& b) { \
    return Exact(order(a, b) op 0).after(a, b);                            \
  }
  OPMINT_ORDER(<)
  OPMINT_ORDER(<=)
  OPMINT_ORDER(>)
  OPMINT_ORDER(>=)
#undef OPMINT_ORDER

  OPMINT_INLINE friend Exact operator==(const Exact& a, const Exact& b) {
    return Exact(order(a, b) == 0 && a.parts.imag == b.parts.imag).after(a, b);
  }
  OPMINT_INLINE friend Exact operator!=(const Exact& a, const Exact& b) { return !(a == b); }

 private:
  OPMINT_INLINE static Exact by_kind(
      const Exact& a, const Exact& b, const Exact& integer, double real, double imag) {
    if (a.is_integer() && b.is_integer()) {
      return integer.after(a, b);
    }
    const bool is_complex = a.is_complex() || b.is_complex();
    return (is_complex ? Exact(Complex<double>{real, imag}) : Exact(real)).after(a, b);
  }

  OPMINT_OUTLINE static bool product_overflows(int128 a, int128 b) {
    const uint128 most = (uint128(1) << 127) - ((a < 0) == (b < 0));
    return a != 0 && magnitude(b) > most / magnitude(a);
  }

  // Has the sign of a - b, or is NaN. As in Python, an int is not rounded to meet a float.
  OPMINT_INLINE static double order(const Exact& a, const Exact& b) {
    if (a.is_integer() && b.is_integer()) {
      return a.whole < b.whole ? -1 : a.whole > b.whole;
    }
    const double x = a.real(), y = b.real();
    if (x != y) {
      return x - y;
    }
    if (::fabs(x) < 0x1p53 || a.is_integer() == b.is_integer()) {
      return 0;
    }
    return a.is_integer() ? excess(a.whole, y) : -excess(b.whole, x);
  }

  OPMINT_OUTLINE static double excess(int128 whole, double rounded) {
    return rounded == 0x1p127 ? -1 : to_double(whole - static_cast<int128>(rounded));
  }
};

using Number = Exact<128>;
using Number64 = Exact<64>;

template <class... Values>
Kind highest_kind(const Values&... values) {
  Kind kind = Kind::Bool;
  ((kind = greater(kind, Number(values).kind)), ...);
  return kind;
}

// An integer literal that C++ has no spelling for.
OPMINT_INLINE int128 wide(int64_t high, uint64_t low) {
  return static_cast<int128>(uint128(high) << 64 | low);
}

} // namespace opmint
