// All the values that an expression takes over a box of indices.
#pragma once

#include "number.h"

namespace opmint {

// What could not be ruled out. Each forbids some of the loops that are compiled.
enum Doubt : unsigned {
  kMayFail = 1,        // An error.
  kInexact = 2,        // Machine arithmetic gives another value than Python's.
  kWide = 4,           // An integer needs more than 32 bits.
  kNotRough = 8,       // An argument lies where a rough function is wrong.
  kApproximate = 16,   // A vector routine took part, so truncating could show its last bit.
  kOpaque = 32,        // It comes from a tensor or a draw, which no smaller box would tell more of.
  kMayFailUnseen = 64, // An error that depends on such a value.
};

// Ends are doubles, also for integers: exact up to 2^53, and rounded outward beyond. Rounding is
// monotonic, so the ends of a sum or product are the sums or products of the ends. A value that may
// be NaN spans both infinities. Where an error is possible, the ends mean nothing.
struct Interval {
  using In = const Interval&;
  // The fast loop may hold a value in a wider type than Python's. `Whole` is a double that stands
  // for an int, `Either` one that may, and `Any` a complex number that may stand for a real one.
  enum class Sort : uint8_t { Int, Whole, Either, Float, Any, Complex };

  double low, high;
  unsigned doubts = 0;
  Sort sort = Sort::Int;
  // For a condition: whether the fast loop is compiled for its value.
  bool compiled_in = false;
  // For `Either`: the ends of the ints that it may stand for.
  double whole_low = 0, whole_high = 0;

  Interval(bool value) : low(value), high(value) {}
  Interval(int value) : low(value), high(value) {}
  Interval(double value) : Interval(floats(value, value, 0)) {}

  static Interval floats(double low, double high, unsigned doubts) {
    return low <= high ? Interval(low, high, doubts, Sort::Float) : anything(doubts);
  }
  static Interval anything(unsigned doubts) { return {-INFINITY, INFINITY, doubts, Sort::Float}; }

  static Interval complex(unsigned doubts, bool surely = true) {
    return {-INFINITY, INFINITY, doubts, surely ? Sort::Complex : Sort::Any};
  }

  static Interval integers(double low, double high, unsigned doubts) {
    if (low > -0x1p31 && high < 0x1p31) {
      return {low, high, doubts, Sort::Int};
    }
    // Built anew, so that the compiler goes on knowing the sort, and drops the code for others.
    const Interval wide = wide_integers(low, high, doubts);
    return {wide.low, wide.high, wide.doubts, Sort::Int};
  }

  // For a value that is known to fit in 64 bits, however near the ends are to the limits.
  static Interval int64s(double low, double high, unsigned doubts) {
    const bool narrow = low > -0x1p31 && high < 0x1p31;
    return {low - slack(low), high + slack(high), doubts | (narrow ? 0u : kWide), Sort::Int};
  }

  static Interval truth(bool surely, bool possibly, unsigned doubts) {
    return {double(surely), double(possibly), doubts, Sort::Int};
  }

  bool is_int() const { return sort == Sort::Int; }
  bool is_whole() const { return sort <= Sort::Whole; }
  bool is_float() const { return sort == Sort::Float; }
  bool held_complex() const { return sort >= Sort::Any; }
  bool is_finite() const { return low > -INFINITY && high < INFINITY; }
  bool may_be_nan() const { return low == -INFINITY && high == INFINITY; }
  bool may_be_zero() const { return low <= 0 && high >= 0; }
  double reach() const { return greater(-low, high); }

  Interval with(unsigned more) const {
    Interval result = *this;
    result.doubts |= more;
    result.compiled_in = false;
    return result;
  }
  Interval doubting(bool possible, unsigned more) const { return with(possible ? more : 0); }

  // The ints among the values of a real number that is not surely a float.
  Interval whole() const {
    const bool is_mixed = sort == Sort::Either;
    return {is_mixed ? whole_low : low, is_mixed ? whole_high : high, doubts, Sort::Int};
  }
  // For an int that must survive being made a double.
  unsigned rounding() const {
    return sort <= Sort::Either && whole().reach() >= 0x1p53 ? unsigned(kInexact) : 0;
  }

  // In a variable that is a double in the fast loop.
  Interval held_in_double() const {
    if (held_complex()) {
      return anything(doubts | kMayFail | kInexact);
    }
    Interval held = with(rounding());
    held.sort = greater(sort, Sort::Whole);
    return held;
  }

  // In the type that the fast loop has for both this and `other`.
  Interval held_beside(const Interval& other) const {
    if (sort == other.sort || held_complex()) {
      return with(0);
    }
    return other.held_complex() ? complex(doubts | rounding(), false) : held_in_double();
  }

  static Interval hull(const Interval& first, const Interval& second) {
    const Interval a = first.held_beside(second), b = second.held_beside(first);
    Interval both(
        lesser(a.low, b.low), greater(a.high, b.high), a.doubts | b.doubts, lesser(a.sort, b.sort));
    if (both.sort == Sort::Either || (both.sort == Sort::Whole && a.sort != b.sort)) {
      const Interval x = (a.is_float() ? b : a).whole(), y = (b.is_float() ? a : b).whole();
      both.sort = Sort::Either;
      both.whole_low = lesser(x.low, y.low);
      both.whole_high = greater(x.high, y.high);
    }
    return both;
  }

  // `op(a, b)`, for an operation that doubles do exactly on ints below 2^53. They may give -0.0 for
  // Python's 0, though, and `flips_zero` tells from the ints among the operands whether they can.
  template <class Op, class Test>
  static Interval exactly(const Interval& a, const Interval& b, Op op, Test flips_zero) {
    const Sort widest = greater(a.sort, b.sort);
    const bool has_ints_in_doubles = widest == Sort::Whole || widest == Sort::Either;
    return has_ints_in_doubles ? in_doubles(a, b, op, flips_zero) : op(a, b);
  }
  template <class Op>
  static Interval exactly(const Interval& a, const Interval& b, Op op) {
    return exactly(a, b, op, [](In, In) { return false; });
  }

  // The result of arithmetic on a and b, which lies between these ends if they are finite.
  static Interval of(const Interval& a, const Interval& b, double low, double high) {
    const unsigned doubts = a.doubts | b.doubts;
    if (a.is_int() && b.is_int()) {
      return integers(low, high, doubts);
    }
    if (a.held_complex() || b.held_complex()) {
      return complex(doubts).doubting(greater(a.sort, b.sort) == Sort::Any, kMayFail | kInexact);
    }
    const Interval result =
        a.is_finite() && b.is_finite() ? floats(low, high, doubts) : anything(doubts);
    return result.doubting(!a.is_float() && !b.is_float(), kMayFail | kInexact);
  }

  // The same for a function that is monotonic in each operand.
  template <class Function>
  static Interval of_corners(const Interval& a, const Interval& b, Function f) {
    const double p = f(a.low, b.low), q = f(a.low, b.high);
    const double r = f(a.high, b.low), s = f(a.high, b.high);
    return of(a, b, lesser(lesser(p, q), lesser(r, s)), greater(greater(p, q), greater(r, s)));
  }

  friend Interval operator+(const Interval& a, const Interval& b) {
    return exactly(a, b, [](In x, In y) { return of(x, y, x.low + y.low, x.high + y.high); });
  }
  friend Interval operator-(const Interval& a, const Interval& b) {
    return exactly(a, b, [](In x, In y) { return of(x, y, x.low - y.high, x.high - y.low); });
  }
  friend Interval operator*(const Interval& a, const Interval& b) {
    return exactly(
        a, b, [](In x, In y) { return of_corners(x, y, [](double p, double q) { return p * q; }); },
        [](In x, In y) {
          return (x.may_be_zero() && y.low < 0) || (y.may_be_zero() && x.low < 0);
        });
  }
  friend Interval operator-(const Interval& a) {
    return exactly(
        a, a, [](In x, In) { return of(x, x, -x.high, -x.low); },
        [](In x, In) { return x.may_be_zero(); });
  }
  friend Interval operator~(const Interval& a) { return -1 - a; }
  friend Interval operator!(const Interval& a) { return truth(a.high == 0, a.low == 0, a.doubts); }

  friend Interval operator&(const Interval& a, const Interval& b) {
    if (a.low < 0 && b.low < 0) {
      return a ^ b;
    }
    if (a.low == a.high && b.low == b.high && greater(a.reach(), b.reach()) < 0x1p53) {
      const double bits = double(int64_t(a.low) & int64_t(b.low));
      return integers(bits, bits, a.doubts | b.doubts);
    }
    const double high = a.low < 0 ? b.high : b.low < 0 ? a.high : lesser(a.high, b.high);
    return integers(0, high, a.doubts | b.doubts);
  }
  friend Interval operator|(const Interval& a, const Interval& b) { return a ^ b; }
  // Any number of as many bits as the operands have.
  friend Interval operator^(const Interval& a, const Interval& b) {
    int bits = 0;
    ::frexp(greater(a.reach(), b.reach()), &bits);
    const double limit = ::ldexp(1.0, bits);
    return integers(a.low < 0 || b.low < 0 ? -limit : 0, limit - 1, a.doubts | b.doubts);
  }

  friend Interval operator<(const Interval& a, const Interval& b) {
    return compared(a, b, a.high < b.low, a.low < b.high);
  }
  friend Interval operator<=(const Interval& a, const Interval& b) {
    return compared(a, b, a.high <= b.low, a.low <= b.high);
  }
  friend Interval operator>(const Interval& a, const Interval& b) { return b < a; }
  friend Interval operator>=(const Interval& a, const Interval& b) { return b <= a; }
  friend Interval operator==(const Interval& a, const Interval& b) {
    return compared(a, b, a.high <= b.low && b.high <= a.low, a.low <= b.high && b.low <= a.high);
  }
  friend Interval operator!=(const Interval& a, const Interval& b) { return !(a == b); }

 private:
  Interval(double low, double high, unsigned doubts, Sort sort)
      : low(low), high(high), doubts(doubts), sort(sort) {}

  template <class Op, class Test>
  __attribute__((noinline)) static Interval in_doubles(
      Interval a, Interval b, Op op, Test flips_zero) {
    Interval ints = op(a.whole(), b.whole()).held_in_double();
    // A double needs no wide integers.
    ints.doubts = (ints.doubts & ~unsigned(kWide)) | a.rounding() | b.rounding();
    ints = ints.with(a.doubts | b.doubts).doubting(flips_zero(a.whole(), b.whole()), kInexact);
    if (a.is_whole() && b.is_whole()) {
      return ints;
    }
    return hull(ints, op(floats(a.low, a.high, 0), floats(b.low, b.high, 0)));
  }

  static double slack(double end) { return ::fabs(end) < 0x1p53 ? 0 : ::fabs(end) * 0x1p-50; }

  __attribute__((noinline)) static Interval wide_integers(
      double low, double high, unsigned doubts) {
    if (!(low > -0x1.fffffffffffp62 && high < 0x1.fffffffffffp62)) {
      return {-0x1p64, 0x1p64, doubts | kWide | kMayFail, Sort::Int};
    }
    return int64s(low, high, doubts);
  }

  static Interval compared(const Interval& a, const Interval& b, bool surely, bool possibly) {
    const bool integers = a.is_int() && b.is_int();
    const bool unknown = !integers && (a.may_be_nan() || b.may_be_nan());
    const unsigned doubts = a.doubts | b.doubts | (integers ? 0 : a.rounding() | b.rounding());
    return truth(surely && !unknown, possibly || unknown, doubts);
  }
};

} // namespace opmint
