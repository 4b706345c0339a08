// The kernel language on intervals: one pass over a box of indices tells which loops may run it.
#pragma once

#include "interval.h"
#include "random.h"

namespace opmint {

constexpr int kMaxCases = 6;

// The values of a tested name that one pass follows.
enum class Side : uint8_t { All, Below, Equal, Above };

// Whether a fast loop may run only if none can fail, or tests them itself.
enum class Asserts : uint8_t { Proved, Watched };

struct Bounds {
  using In = const Interval&;

  // What the checks so far could not rule out.
  unsigned doubts = 0;
  // How many more trips of `range` loops may be followed. Below 0, one was too long.
  int64_t fuel = 0;
  Asserts asserts = Asserts::Proved;
  Side sides[kMaxCases] = {};
  // How many tests the body has, and whether no element is on all of these sides of them.
  int tests = 0;
  bool is_vacuous = false;
  // The values of the key, if the body has one, and of the elements.
  Interval key = 0, stored = 0;

  static Interval integer(const Number64& a) {
    const double value = to_double(a.whole);
    return Interval::int64s(value, value, 0).doubting(a.failed() || !fits_64(a.whole), kMayFail);
  }
  static Interval boolean(const Number64& a) {
    return Interval(a.holds()).doubting(a.failed(), kMayFail);
  }
  static Interval floating(const Number64& a) {
    const Interval value = a.is_complex() ? Interval::anything(kMayFail | kInexact) : a.parts.real;
    return value.doubting(a.failed(), kMayFail);
  }
  static Interval scalar(const Number64& a) {
    if (!a.is_integer()) {
      return floating(a);
    }
    // In a double, it needs no wide integers.
    Interval value = integer(a).held_in_double();
    value.doubts &= ~unsigned(kWide);
    return value;
  }
  static Interval as_complex(const Number64& a) {
    return a.is_complex() ? Interval::complex(0).doubting(a.failed(), kMayFail)
                          : Interval::complex(scalar(a).doubts, false);
  }
  template <int Bit>
  static Interval boolean(const Number64& a, Switch<Bit>) {
    Interval value = boolean(a);
    value.compiled_in = true;
    return value;
  }
  template <int Bit>
  static Interval scalar(const Number64& a, Switch<Bit>) {
    return a.is_integer() ? integer(a) : floating(a);
  }

  static Interval select(In condition, In a, In b) {
    if (condition.low != condition.high) {
      return Interval::hull(a, b).with(condition.doubts);
    }
    const Interval taken = (condition.low != 0 ? a : b).with(condition.doubts);
    return condition.compiled_in ? taken : taken.held_beside(condition.low != 0 ? b : a);
  }
  static Interval select_stored(In condition, In a, In b) { return select(condition, a, b); }

  static Interval div(In a, In b) {
    if (a.held_complex() || b.held_complex()) {
      return a * b;
    }
    const bool integers = !a.is_float() && !b.is_float();
    const unsigned doubts = a.doubts | b.doubts | (integers ? a.rounding() | b.rounding() : 0);
    if (b.may_be_zero()) {
      return Interval::anything(doubts).doubting(integers && b.whole().may_be_zero(), kMayFail);
    }
    return Interval::of_corners(to_float(a), to_float(b), [](double x, double y) { return x / y; })
        .with(doubts);
  }

  static Interval floordiv(In a, In b) {
    return divided(a, b, [](In x, In y) { return floor_quotient(x, y); });
  }
  static Interval mod(In a, In b) {
    return divided(a, b, [](In x, In y) { return remainder(x, y); });
  }

  static Interval shl(In a, In b) {
    return Interval::of_corners(a, b, [](double x, double n) { return x * power_of_two(n); })
        .doubting(b.low < 0, kMayFail);
  }
  static Interval shr(In a, In b) {
    return Interval::of_corners(
               a, b, [](double x, double n) { return ::floor(x / power_of_two(n)); })
        .doubting(b.low < 0, kMayFail);
  }

  static Interval abs(In a) {
    return Interval::exactly(a, a, [](In x, In) {
      Interval result = real(x);
      if (!x.may_be_nan()) {
        result.low = x.may_be_zero() ? 0 : lesser(::fabs(x.low), ::fabs(x.high));
        result.high = x.reach();
      }
      return result.with((-x).doubts);
    });
  }
  static Interval min(In a, In b) {
    return extreme(a, b, lesser(a.low, b.low), lesser(a.high, b.high));
  }
  static Interval max(In a, In b) {
    return extreme(a, b, greater(a.low, b.low), greater(a.high, b.high));
  }

  static Interval to_float(In a) { return Interval::floats(a.low, a.high, a.doubts); }
  static Interval to_int(In a) {
    return Interval::integers(::trunc(a.low), ::trunc(a.high), a.doubts);
  }
  static Interval floor(In a) {
    return Interval::integers(::floor(a.low), ::floor(a.high), a.doubts);
  }
  static Interval ceil(In a) { return Interval::integers(::ceil(a.low), ::ceil(a.high), a.doubts); }
  static Interval round(In a) {
    return Interval::integers(::rint(a.low), ::rint(a.high), a.doubts);
  }
  static Interval as_int(In a) { return to_int(a).doubting(!a.is_whole(), kMayFail); }

  static Interval isfinite(In a) { return Interval::truth(a.is_finite(), true, a.doubts); }
  static Interval isnan(In a) { return Interval::truth(false, a.may_be_nan(), a.doubts); }

  static Interval complex(In a, In b) { return Interval::complex(a.doubts | b.doubts); }
  static Interval real(In a) { return a.held_complex() ? Interval::anything((-a).doubts) : a; }
  static Interval imag(In a) { return real(Interval::hull(a, a * 0)); }
  static Interval as_real(In a) { return a.held_complex() ? a.held_in_double() : a; }

  static Interval isqrt(In a) {
    return Interval::integers(
               ::floor(::sqrt(greater(a.low, 0.0))) - (a.low > 0x1p50),
               ::floor(::sqrt(greater(a.high, 0.0))), a.doubts)
        .doubting(a.low < 0, kMayFail);
  }
  static Interval gcd(In a, In b) { return Interval::of(a, b, 0, greater(a.reach(), b.reach())); }
  static Interval bit_count(In a) { return Interval::integers(0, 64, a.doubts); }
  static Interval bit_length(In a) { return bit_count(a); }

#define OPMINT_DEFINE(name, trend)                              \
  static Interval name(In a) {                                  \
    return trend(a, [](double x) { return library::name(x); }); \
  }                                                             \
  static Interval name(In a, Vector) { return name(a).with(kApproximate); }
  OPMINT_UNARY_FUNCTIONS(OPMINT_DEFINE)
#undef OPMINT_DEFINE
#define OPMINT_DEFINE(name, trend)                                              \
  static Interval name(In a, In b) {                                            \
    return trend(a, b, [](double x, double y) { return library::name(x, y); }); \
  }                                                                             \
  static Interval name(In a, In b, Vector) { return name(a, b).with(kApproximate); }
  OPMINT_BINARY_FUNCTIONS(OPMINT_DEFINE)
#undef OPMINT_DEFINE

  static Interval sin(In a, Rough) {
    return sin(a, Vector()).doubting(!(a.reach() <= rough::kMaxAngle), kNotRough);
  }
  static Interval cos(In a, Rough) { return sin(a, Rough()); }
  static Interval cos_or_sin(In is_cosine, In a) { return sin(a, Rough()).with(is_cosine.doubts); }
  static Interval exp(In a, Rough) { return exp(a, Vector()); }
  static Interval pow(In a, In b, Rough) {
    const bool is_usual = a.low > 0 && a.is_finite() && b.is_finite();
    return pow(a, b, Vector()).doubting(!is_usual, kNotRough);
  }
  static Interval erfinv(In a, Rough) { return erfinv(a, Vector()); }
  static Interval erfcinv(In a, Rough) { return erfcinv(a, Vector()); }

  template <class... Precision>
  static Interval exponential(In a, Precision... precision) {
    return a.held_complex() ? -a : exp(a, precision...);
  }
  template <class... Precision>
  static Interval power(In a, In b, [[maybe_unused]] Precision... precision) {
    if (a.held_complex() || b.held_complex()) {
      return a * b;
    }
    if (a.is_float() || b.is_float()) {
      return pow(a, b, precision...);
    }
    const double most = ::ceil(::pow(greater(a.reach(), 1.0), b.high) * (1 + 0x1p-48));
    return Interval::of(a, b, a.low < 0 ? -most : a.low >= 1, most).doubting(b.low < 0, kMayFail);
  }

  template <class T>
  static Interval item(List<T> list, In index) {
    const bool inside = index.low >= double(-list.size) && index.high < double(list.size);
    Interval items = inside ? element(list, int64_t(index.low)) : element(T());
    for (int64_t place = int64_t(inside ? index.low : 0); inside && place <= int64_t(index.high);
         ++place) {
      items = Interval::hull(items, element(list, place));
    }
    return items.with(index.doubts).doubting(!inside, kMayFail);
  }
  static Interval coordinate(List<int64_t> sizes, In position, In dimension) {
    const Interval size = item(sizes, dimension);
    return Interval::of(size, position, 0, size.high - 1);
  }

  static Interval offset(const Walk& walk, In position) {
    const Interval step = integer(walk.step);
    return (position * step)
        .doubting(walk.sizes.size > 0, kInexact)
        .doubting(position.high >= double(walk.outside), kMayFail);
  }
  static Interval wrapped(In index, In size) {
    return Interval::of(index, size, 0, greater(size.high - 1, 0.0));
  }
  static Interval read(const Elements& elements, In offset, In is_integer) {
    const DtypeInfo about = info(elements.dtype);
    const unsigned doubts = offset.doubts | kOpaque;
    if (!elements.is_integer()) {
      return Interval::floats(elements.low, elements.high, doubts);
    }
    const double high = lesser(elements.high, about.high - 1);
    const Interval values = Interval::int64s(greater(elements.low, about.low), high, doubts)
                                .doubting(about.low == 0 && high >= 0x1p63, kMayFail);
    return select(is_integer, values, 0.0);
  }

  static Stream seed(const Elements&) { return {}; }
  template <class... Numbers>
  static Stream stream(const Stream& seed, const Numbers&...) {
    return seed;
  }
  static Interval uniform(const Stream&, int64_t) {
    return Interval::floats(0, 1 - 0x1p-52, kOpaque);
  }
  template <class... Precision>
  static Interval normal(const Stream&, int64_t, Precision...) {
    return Interval::floats(-9, 9, kOpaque);
  }
  static Interval randrange(const Stream&, int64_t, In low, In high) {
    const double most = greater(high.high - 1, low.low);
    return Interval::int64s(low.low, most, low.doubts | high.doubts | kOpaque);
  }

  // The part of `value` that lies on this pass's side of `bound`.
  template <int Number>
  Interval tested(In value, In bound, Case<Number>) {
    tests = greater(tests, Number + 1);
    const Side side = sides[Number];
    const double at = bound.low;
    if (side == Side::All || ((value.doubts | bound.doubts) & kMayFail) || value.may_be_nan() ||
        at != bound.high || !(::fabs(at) < 0x1p53)) {
      return value;
    }
    const bool whole = value.is_int();
    const double below = whole ? ::ceil(at) - 1 : ::nextafter(at, -INFINITY);
    const double above = whole ? ::floor(at) + 1 : ::nextafter(at, INFINITY);
    const double low = side == Side::Above ? above : side == Side::Equal ? at : value.low;
    const double high = side == Side::Below ? below : side == Side::Equal ? at : value.high;
    Interval part = value;
    part.low = greater(value.low, whole ? ::ceil(low) : low);
    part.high = lesser(value.high, high);
    is_vacuous |= part.low > part.high;
    return part.low > part.high ? value : part;
  }

  void check(In value) { note(value.doubts & ~unsigned(kApproximate | kNotRough)); }
  void check(In guard, In value) { check(guard.high == 0 ? guard : value.with(guard.doubts)); }

  template <class... Parts>
  void require(In condition, const Parts&...) {
    check(condition.doubting(condition.low == 0 && asserts == Asserts::Proved, kMayFail));
  }
  template <class T>
  static bool when(In, const T&) {
    return false;
  }
  static bool indices(List<int64_t>, In) { return false; }

  // Follows the longest run of the loop. Where runs differ in length, a variable is any of its
  // values.
  template <class Body>
  void range(In start, In stop, In step, Body body) {
    check(start.with(stop.doubts | step.doubts));
    const double gap = step.low > 0 ? stop.high - start.low : start.high - stop.low;
    const double trips = ::ceil(gap / lesser(::fabs(step.low), ::fabs(step.high)));
    if (step.may_be_zero() || trips > double(fuel) || gap >= 0x1p53) {
      doubts |= kMayFail | kInexact;
      fuel = step.may_be_zero() ? fuel : -1;
      return;
    }
    const bool outer = ragged_;
    ragged_ = start.low != start.high || stop.low != stop.high || step.low != step.high;
    const double low = step.low > 0 ? start.low : stop.low + 1;
    const double high = step.low > 0 ? stop.high - 1 : start.high;
    for (double trip = 0; trip < trips; ++trip, --fuel) {
      const Interval k = start + step * Interval::integers(trip, trip, 0);
      body(Interval::integers(greater(k.low, low), lesser(k.high, high), 0));
    }
    ragged_ = outer;
  }
  static Interval variable(In first) { return first.with(0); }
  static Interval variable(In first, Tag<double>) { return first.held_in_double(); }
  void carry(Interval& variable, In next) const {
    const Interval held = variable.is_int() ? next.with(0) : next.held_in_double();
    variable = ragged_ ? Interval::hull(variable, held) : held;
  }

  void store(Dtype dtype, In value) {
    stored = value;
    const DtypeInfo about = info(dtype);
    const bool in_range = (::trunc(value.low) >= about.low && value.high < about.high) ||
        (dtype == Dtype::Long && value.is_int());
    // The wide loop for an integer dtype has the C library's functions.
    const bool is_approximate = value.doubts & kApproximate;
    note(value.doubting(about.category <= Category::Integral && is_approximate, kWide)
             .doubting(about.category == Category::Integral && !in_range, kMayFail)
             .doubting(
                 about.category != Category::Complex && value.held_complex(), kMayFail | kInexact)
             .doubts);
  }

 private:
  bool ragged_ = false;

  void note(unsigned found) {
    const bool unseen = (found & kOpaque) && (found & kMayFail);
    doubts |= unseen ? (found & ~unsigned(kMayFail)) | kMayFailUnseen : found;
  }

  template <class Op>
  static Interval divided(In a, In b, Op op) {
    // A narrow loop takes a float's remainder in a way that needs the quotient to be this small.
    const bool is_short = b.is_finite() && a.reach() < 0x1p50 * (b.low > 0 ? b.low : -b.high);
    return Interval::exactly(a, b, op, [](In, In divisor) { return divisor.low < 0; })
        .doubting(!(a.is_int() && b.is_int()) && !is_short, kWide);
  }

  static Interval floor_quotient(In a, In b) {
    if (b.may_be_zero()) {
      return Interval::of(a, b, -INFINITY, INFINITY);
    }
    // For floats, the quotient may round up to an integer that the exact one is below.
    const Interval quotient =
        Interval::of_corners(a, b, [](double x, double y) { return ::floor(x / y); });
    return quotient.is_int() ? quotient : loosened(quotient + Interval::floats(-1, 0, 0));
  }

  static Interval remainder(In a, In b) {
    if (b.may_be_zero()) {
      return Interval::of(a, b, -INFINITY, INFINITY);
    }
    const double open = a.is_int() && b.is_int();
    if (open && b.low == b.high && greater(a.reach(), b.reach()) < 0x1p52) {
      // Between two multiples of the divisor, the remainder rises with `a`.
      const double taken = ::floor(a.low / b.low) * b.low;
      if (taken == ::floor(a.high / b.low) * b.low) {
        return Interval::of(a, b, a.low - taken, a.high - taken);
      }
    }
    return b.low > 0 ? Interval::of(a, b, 0, b.high - open) : Interval::of(a, b, b.low + open, 0);
  }

  static double power_of_two(double n) {
    return ::ldexp(1.0, static_cast<int>(lesser(greater(n, 0.0), 128.0)));
  }

  // Leaves room for the last bits of another library's functions.
  static Interval loosened(In a) {
    return Interval::floats(
        a.low - ::fabs(a.low) * 0x1p-48, a.high + ::fabs(a.high) * 0x1p-48, a.doubts);
  }

  template <class Function>
  static Interval rising(In a, Function f) {
    return a.is_finite() ? loosened(Interval::floats(f(a.low), f(a.high), a.doubts))
                         : unknown(a, f);
  }
  template <class Function>
  static Interval wave(In a, Function f) {
    return a.is_finite() ? Interval::floats(-1, 1, a.doubts) : unknown(a, f);
  }
  template <class Function>
  static Interval unknown(In a, Function) {
    return Interval::anything(a.doubts);
  }

  template <class Function>
  static Interval unknown(In a, In b, Function) {
    return Interval::anything(a.doubts | b.doubts);
  }
  // For a positive base, a power only rises or only falls with each operand.
  template <class Function>
  static Interval by_corners(In a, In b, Function f) {
    return a.low > 0 ? loosened(Interval::of_corners(to_float(a), to_float(b), f))
                     : unknown(a, b, f);
  }

  static Interval extreme(In a, In b, double low, double high) {
    Interval result = Interval::hull(a, b);
    if (!a.may_be_nan() && !b.may_be_nan()) {
      result.low = low;
      result.high = high;
    }
    return result;
  }

  static Interval element(double value) { return value; }
  static Interval element(int64_t value) { return integer(value); }
  template <class T>
  static Interval element(List<T> list, int64_t index) {
    return element(list.data[place_in(list.size, index)]);
  }
};

} // namespace opmint
