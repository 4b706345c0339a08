// The kernel language as Python means it, with every error found.
//
// A generated loop is written once, against an object `py`. This is one of its three meanings.
// bounds.h has the one that proves this one's checks needless, and fast.h the one that omits them.
#pragma once

#include "errors.h"
#include "random.h"

namespace opmint {

// The quotient, rounded once, of integers too large for doubles.
OPMINT_OUTLINE double divide_wide(int128 a, int128 b) {
  const uint128 divisor = magnitude(b);
  uint128 quotient = magnitude(a) / divisor, rest = magnitude(a) % divisor;
  int exponent = 0;
  for (; rest != 0 && quotient >> 56 == 0; --exponent) {
    rest *= 2;
    quotient = 2 * quotient + (rest >= divisor);
    rest -= rest >= divisor ? divisor : 0;
  }
  const double size = ::ldexp(static_cast<double>(quotient | (rest != 0)), exponent);
  return (a < 0) != (b < 0) ? -size : size;
}

template <int Bits, class Memory = HostMemory>
struct Checked {
  using Value = Exact<Bits>;
  using In = const Value&;

  // Values from outside the loop.
  OPMINT_INLINE static Value boolean(In a) { return a; }
  OPMINT_INLINE static Value integer(In a) { return a; }
  OPMINT_INLINE static Value floating(In a) { return a; }
  OPMINT_INLINE static Value scalar(In a) { return a; }
  OPMINT_INLINE static Value as_complex(In a) { return a; }
  template <int Bit>
  OPMINT_INLINE static Value boolean(In a, Switch<Bit>) {
    return a;
  }
  template <int Bit>
  OPMINT_INLINE static Value scalar(In a, Switch<Bit>) {
    return a;
  }

  OPMINT_INLINE static Value select(In condition, In a, In b) {
    return Value::either(condition.holds(), a, b).after(condition);
  }
  OPMINT_INLINE static Value select_stored(In condition, In a, In b) {
    return select(condition, a, b);
  }

  OPMINT_INLINE static Value div(In a, In b) {
    if (a.is_complex() || b.is_complex()) {
      return Value(divide_complex(a.complex(), b.complex())).after(a, b);
    }
    const bool integers = a.is_integer() && b.is_integer();
    if (integers && b.whole != 0 && (magnitude(a.whole) | magnitude(b.whole)) >> 53 != 0) {
      return Value(divide_wide(a.whole, b.whole)).after(a, b);
    }
    return Value(a.real() / b.real())
        .unless(integers && b.whole == 0, Fault::DivisionByZero)
        .after(a, b);
  }

  OPMINT_INLINE static Value floordiv(In a, In b) {
    if (!a.is_integer() || !b.is_integer()) {
      const double x = a.real(), y = b.real();
      return Value(float_floor_divide(x, y, ::fmod(x, y))).after(a, b);
    }
    if (b.whole == 0 || b.whole == -1) {
      return (-a).unless(b.whole == 0, Fault::DivisionByZero).after(a, b);
    }
    return Value::integer(quotient(a.whole, b.whole)).after(a, b);
  }

  OPMINT_INLINE static Value mod(In a, In b) {
    if (!a.is_integer() || !b.is_integer()) {
      return Value(float_modulo(b.real(), ::fmod(a.real(), b.real()))).after(a, b);
    }
    if (b.whole == 0 || b.whole == -1) {
      return Value(0).unless(b.whole == 0, Fault::DivisionByZero).after(a, b);
    }
    const uint128 taken = uint128(quotient(a.whole, b.whole)) * uint128(b.whole);
    return Value::integer(static_cast<int128>(uint128(a.whole) - taken)).after(a, b);
  }

  OPMINT_INLINE static Value shl(In a, In b) {
    const int count = static_cast<int>(lesser<uint128>(b.whole, 127));
    const int128 shifted = static_cast<int128>(uint128(a.whole) << count);
    return Value::integer(shifted, shifted >> count != a.whole || (b.whole > 127 && a.whole != 0))
        .unless(b.whole < 0, Fault::NegativeShift)
        .after(a, b);
  }

  OPMINT_INLINE static Value shr(In a, In b) {
    return Value::integer(a.whole >> static_cast<int>(lesser<uint128>(b.whole, 127)))
        .unless(b.whole < 0, Fault::NegativeShift)
        .after(a, b);
  }

  OPMINT_INLINE static Value abs(In a) {
    if (a.is_integer()) {
      return Value::natural(magnitude(a.whole)).after(a);
    }
    return Value(a.is_complex() ? ::hypot(a.parts.real, a.parts.imag) : ::fabs(a.parts.real))
        .after(a);
  }

  OPMINT_INLINE static Value min(In a, In b) { return select(b < a, b, a); }
  OPMINT_INLINE static Value max(In a, In b) { return select(b > a, b, a); }

  OPMINT_INLINE static Value to_float(In a) { return Value(a.real()).after(a); }
  OPMINT_INLINE static Value to_int(In a) { return rounded(a, ::trunc(a.parts.real)); }
  OPMINT_INLINE static Value floor(In a) { return rounded(a, ::floor(a.parts.real)); }
  OPMINT_INLINE static Value ceil(In a) { return rounded(a, ::ceil(a.parts.real)); }
  OPMINT_INLINE static Value round(In a) { return rounded(a, ::rint(a.parts.real)); }
  OPMINT_INLINE static Value as_real(In a) {
    return a.unless(a.is_complex(), Fault::NotReal).after(a);
  }
  OPMINT_INLINE static Value as_int(In a) {
    return Value(a.whole).unless(!a.is_integer(), Fault::NotInteger).after(a);
  }

  OPMINT_INLINE static Value isfinite(In a) { return Value(is_finite(a.parts.real)).after(a); }
  OPMINT_INLINE static Value isnan(In a) { return a != a; }
  OPMINT_INLINE static Value is_bool(In a) { return Value(a.kind == Kind::Bool).after(a); }
  OPMINT_INLINE static Value is_int(In a) { return Value(a.kind == Kind::Int).after(a); }
  OPMINT_INLINE static Value is_float(In a) { return Value(a.kind == Kind::Float).after(a); }
  OPMINT_INLINE static Value is_complex(In a) { return Value(a.is_complex()).after(a); }

  OPMINT_INLINE static Value complex(In a, In b) {
    return Value(Complex<double>{a.real(), b.real()}).after(a, b);
  }
  OPMINT_INLINE static Value real(In a) {
    return (a.is_integer() ? Value(a.whole) : Value(a.parts.real)).after(a);
  }
  OPMINT_INLINE static Value imag(In a) {
    return (a.is_integer() ? Value(0) : Value(a.parts.imag)).after(a);
  }

  OPMINT_INLINE static Value isqrt(In a) {
    return Value::integer(integer_root(greater<int128>(a.whole, 0)))
        .unless(a.whole < 0, Fault::NegativeRoot)
        .after(a);
  }
  OPMINT_INLINE static Value gcd(In a, In b) {
    return Value::natural(common_divisor(magnitude(a.whole), magnitude(b.whole))).after(a, b);
  }
  OPMINT_INLINE static Value bit_count(In a) {
    return Value(count_ones(magnitude(a.whole))).after(a);
  }
  OPMINT_INLINE static Value bit_length(In a) {
    return Value(count_digits(magnitude(a.whole))).after(a);
  }

#define OPMINT_DEFINE(name, trend)                      \
  template <class... Precision>                         \
  OPMINT_INLINE static Value name(In a, Precision...) { \
    return Value(library::name(a.real())).after(a);     \
  }
  OPMINT_UNARY_FUNCTIONS(OPMINT_DEFINE)
#undef OPMINT_DEFINE
#define OPMINT_DEFINE(name, trend)                               \
  template <class... Precision>                                  \
  OPMINT_INLINE static Value name(In a, In b, Precision...) {    \
    return Value(library::name(a.real(), b.real())).after(a, b); \
  }
  OPMINT_BINARY_FUNCTIONS(OPMINT_DEFINE)
#undef OPMINT_DEFINE

  OPMINT_INLINE static Value cos_or_sin(In is_cosine, In a) {
    return (is_cosine.holds() ? cos(a) : sin(a)).after(is_cosine);
  }

  // `exp` and `**`, of any kind of number.
  template <class... Precision>
  OPMINT_INLINE static Value exponential(In a, Precision...) {
    return a.is_complex() ? Value(complex_exp(a.parts)).after(a) : exp(a);
  }
  template <class... Precision>
  OPMINT_INLINE static Value power(In a, In b, Precision...) {
    if (a.is_integer() && b.is_integer()) {
      const Value result = integer_power(a.whole, b.whole);
      return Value(result.whole).after(result).after(a, b);
    }
    if (a.is_complex() || b.is_complex()) {
      return Value(complex_power(a.complex(), b.complex())).after(a, b);
    }
    return pow(a, b);
  }

  template <class T>
  OPMINT_INLINE static Value item(List<T> list, In index) {
    const int64_t place = place_in(list.size, index.whole);
    return Value(place < 0 ? T() : list.data[place]).unless(place < 0, Fault::Index).after(index);
  }
  OPMINT_INLINE static Value coordinate(List<int64_t> sizes, In position, In dimension) {
    const int64_t place = place_in(sizes.size, dimension.whole);
    return Value(place < 0 ? 0 : index_along(sizes, static_cast<int64_t>(position.whole), place))
        .unless(place < 0, Fault::Index)
        .after(dimension);
  }

  static Walk walk(List<int64_t> sizes, List<int64_t> shape, List<int64_t> strides, In first) {
    return {sizes, shape, strides, static_cast<int64_t>(first.whole)};
  }
  OPMINT_INLINE static Value offset(const Walk& walk, In position) {
    const int64_t found = walk.offset(static_cast<int64_t>(position.whole));
    return Value(found).unless(found < 0, Fault::TensorIndex);
  }
  OPMINT_INLINE static Value wrapped(In index, In size) {
    return select(index < 0, index + size, index);
  }
  OPMINT_INLINE static Value read(const Elements& elements, In offset, In /*is_integer*/) {
    return Value(Memory::exact(elements, static_cast<int64_t>(offset.whole))).after(offset);
  }

  OPMINT_INLINE static Stream seed(const Elements& words) {
    const Number64 start = Memory::exact(words, 0), key = Memory::exact(words, 1);
    return {uint64_t(start.whole), uint64_t(key.whole), !start.failed()};
  }
  template <class... Numbers>
  OPMINT_INLINE static Stream stream(const Stream& seed, const Numbers&... numbers) {
    return seed.branch(static_cast<int64_t>(Value(numbers).whole)...);
  }
  OPMINT_INLINE static Value uniform(const Stream& stream, int64_t position) {
    return Value(stream.uniform(position)).unless(!stream.is_known, Fault::Unknown);
  }
  template <class... Precision>
  OPMINT_INLINE static Value normal(const Stream& stream, int64_t position, Precision...) {
    return Value(stream.normal<library::Math>(position)).unless(!stream.is_known, Fault::Unknown);
  }
  OPMINT_INLINE static Value randrange(const Stream& stream, int64_t position, In low, In high) {
    const uint64_t span = uint64_t(high.whole) - uint64_t(low.whole);
    return Value(static_cast<int64_t>(uint64_t(low.whole) + stream.below(position, span)))
        .unless(!stream.is_known, Fault::Unknown)
        .unless(!fits_64(low.whole) || !fits_64(int128(uint128(high.whole) - 1)), Fault::Overflow)
        .after(low, high);
  }

  template <int Number>
  OPMINT_INLINE static Value tested(In value, In /*bound*/, Case<Number>) {
    return value;
  }

  // A part of a shape that only some calls have.
  static Optional<Number> size_if(In condition, In size) { return {condition.holds(), size}; }
  static Optional<List<int64_t>> size_if(In condition, List<int64_t> sizes) {
    return {condition.holds(), sizes};
  }

  OPMINT_INLINE static void check(In value) {
    if (value.failed() && value.fault != Fault::Unknown) {
      raise_fault(value.fault);
    }
  }
  OPMINT_INLINE static void check(In guard, In value) { check(select(guard, value, 0)); }

  template <class... Parts>
  OPMINT_INLINE static void require(In condition, const Parts&... parts) {
    check(condition);
    if (!condition.holds() && !condition.failed()) {
      raise(part(parts)...);
    }
  }
  template <class T>
  OPMINT_INLINE static Part when(In condition, const T& shown) {
    return condition.holds() ? Part(part(shown)) : Part();
  }

  OPMINT_INLINE static Part indices(List<int64_t> sizes, In position) { return {sizes, position}; }

  template <class Body>
  OPMINT_INLINE static void range(In start, In stop, In step, Body body) {
    const Value limits =
        Value(0).unless(step.whole == 0, Fault::ZeroStep).after(step).after(start, stop);
    check(limits);
#ifndef __CUDA_ARCH__
    if (limits.failed()) {
      throw Undecided();
    }
#endif
    each_in_range(start.whole, stop.whole, step.whole, [&](int128 k) { body(Value(k)); });
  }
  OPMINT_INLINE static Value variable(In first) { return first; }
  OPMINT_INLINE static Value variable(In first, Tag<double>) { return first; }
  OPMINT_INLINE static void carry(Value& variable, In next) { variable = next; }

 private:
  OPMINT_INLINE static int128 quotient(int128 a, int128 b) {
    return fits_64(a) && fits_64(b) ? floor_divide<int64_t>(a, b) : floor_divide(a, b);
  }

  OPMINT_INLINE static Value rounded(In a, double whole) {
    if (a.is_integer()) {
      return Value(a.whole).after(a);
    }
    const bool fits = whole >= -0x1p127 && whole < 0x1p127;
    const int128 value = ::fabs(whole) < 0x1p63 ? static_cast<int64_t>(whole)
        : fits                                  ? static_cast<int128>(whole)
                                                : 0;
    return Value::integer(value, !fits).unless(!is_finite(whole), Fault::NotFinite).after(a);
  }

  OPMINT_OUTLINE static Value integer_power(int128 base, int128 exponent) {
    Value result = 1, square = base;
    for (int128 bits = exponent; bits > 0; bits /= 2, square = square * square) {
      result = bits % 2 ? result * square : result;
    }
    return result.unless(exponent < 0, Fault::NegativeExponent);
  }

  OPMINT_INLINE static Number part(In number) { return number; }
  OPMINT_INLINE static Text part(Text text) { return text; }
  template <size_t N>
  OPMINT_INLINE static Text part(const char (&literal)[N]) {
    return literal;
  }
  OPMINT_INLINE static Part part(const Part& ready) { return ready; }
  template <class T>
  OPMINT_INLINE static List<T> part(List<T> list) {
    return list;
  }
};

// The attributes of `dtype`.
struct Limits {
  Number min, max, eps;
  bool is_floating_point = false, is_complex = false;
};

inline Limits limits(Dtype dtype) {
  const DtypeInfo about = info(dtype);
  if (about.category >= Category::Floating) {
    const bool is_complex = about.category == Category::Complex;
    return {about.low, about.high, about.eps, !is_complex, is_complex};
  }
  const int bits = about.category == Category::Bool ? 1 : 8 * about.size - (about.low < 0);
  return {static_cast<int64_t>(about.low), (int128(1) << bits) - 1, 1};
}

// Raises unless `value` can be stored.
OPMINT_INLINE void check_store(Dtype dtype, const Number64& value) {
  const DtypeInfo about = info(dtype);
  const bool takes_complex =
      about.category == Category::Complex || about.category == Category::Bool;
  Checked<64>::check(takes_complex ? value : Checked<64>::as_real(value));
  if (about.category == Category::Integral && !value.failed()) {
    const Number whole = Checked<128>::to_int(value);
    if (whole.failed() || !(whole >= about.low).holds() || !(whole < about.high).holds()) {
      const Text start = "value cannot be converted to type ", middle = " without overflow: ";
      raise(start, text_of(about.name), middle, Number(value));
    }
  }
}

} // namespace opmint
