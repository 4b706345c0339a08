// The kernel language on plain machine numbers, for loops that bounds.h has proved safe.
//
// Branches that are not taken, and lanes past the end of a row, are computed too. So every
// operation must survive any operands, though its value then means nothing.
#pragma once

#include <type_traits>

#include "convert.h"
#include "random.h"

namespace opmint {

// A condition that this version of the loop was compiled for.
template <bool Holds>
struct Known {
  OPMINT_INLINE constexpr operator bool() const { return Holds; }
};

// `Int` holds every integer. Each bit of `Switches` is one choice made when compiling.
template <class Int, unsigned Switches, Accuracy Least, class Memory = HostMemory>
struct Fast {
  static constexpr bool kRough = Least == Accuracy::Rough;
  template <class... T>
  static constexpr bool kFloat = (std::is_same_v<T, double> || ...);
  template <class T>
  static constexpr bool kBool = std::is_same_v<T, bool> || std::is_empty_v<T>;
  template <class... T>
  static constexpr bool kComplex = (kIsComplex<T> || ...);
  template <class... T>
  using Real =
      std::conditional_t<kFloat<T...>, double, std::conditional_t<(kBool<T> && ...), bool, Int>>;
  template <class... T>
  using Common = std::conditional_t<kComplex<T...>, FastComplex, Real<T...>>;

  // A 1 that GCC cannot see. It would merge a conversion to an int with a later one to a float:
  // from a bool that does not vectorise, and from a float it keeps the sign of a zero.
  Int one = 1;
  OPMINT_INLINE Fast() {
#ifndef __CUDACC__
    asm("" : "+r"(one));
#endif
  }

  OPMINT_INLINE static bool boolean(const Number64& a) { return integer(a) != 0; }
  OPMINT_INLINE static Int integer(const Number64& a) { return static_cast<Int>(a.whole); }
  OPMINT_INLINE static double floating(const Number64& a) { return a.parts.real; }
  OPMINT_INLINE static double scalar(const Number64& a) {
    return a.is_integer() ? static_cast<double>(static_cast<int64_t>(a.whole)) : a.parts.real;
  }
  OPMINT_INLINE static FastComplex as_complex(const Number64& a) {
    return {scalar(a), a.parts.imag};
  }
  template <int Bit>
  OPMINT_INLINE static Known<(Switches >> Bit & 1) != 0> boolean(const Number64&, Switch<Bit>) {
    return {};
  }
  template <int Bit>
  OPMINT_INLINE static auto scalar(const Number64& a, Switch<Bit>) {
    return select(boolean(a, Switch<Bit>()), integer(a), floating(a));
  }

  template <class A, class B>
  OPMINT_INLINE static Common<A, B> select(bool condition, A a, B b) {
    if constexpr (kComplex<A, B>) {
      const FastComplex x = a, y = b;
      return {select(condition, x.real, y.real), select(condition, x.imag, y.imag)};
    } else if constexpr (kBool<A> && kBool<B>) {
      // As bools, GCC would not vectorise this where one is the same for every element.
      const Int picks = condition;
      return ((picks & Int(a)) | (~picks & Int(b))) != 0;
    } else {
      return condition ? static_cast<Common<A, B>>(a) : static_cast<Common<A, B>>(b);
    }
  }
  template <class A, class B>
  OPMINT_INLINE static Common<A> select(Known<true>, A a, B) {
    return a;
  }
  template <class A, class B>
  OPMINT_INLINE static Common<B> select(Known<false>, A, B b) {
    return b;
  }

  // For two floats that do not change in the loop, and go straight into the result.
  OPMINT_INLINE static auto select_stored(bool condition, double a, double b) {
    using Stored = std::conditional_t<kRough, float, double>;
    const Stored x = static_cast<Stored>(a), y = static_cast<Stored>(b);
    return condition ? x : y;
  }

  template <class A, class B>
  OPMINT_INLINE static auto div(A a, B b) {
    if constexpr (kComplex<A, B>) {
      return FastComplex(divide_complex(FastComplex(a), FastComplex(b)));
    } else {
      return static_cast<double>(a) / static_cast<double>(b);
    }
  }

  template <class A, class B>
  OPMINT_INLINE static auto floordiv(A a, B b) {
    if constexpr (kFloat<A, B>) {
      return float_floor_divide(a, b, float_rest(a, b));
    } else if constexpr (sizeof(Int) == 4) {
      // Half a step keeps the product clear of every integer, so this is exact. Unlike integer
      // division it has vector instructions, and a divisor that does not change is inverted once.
      const double inverse = div(1, b);
      return static_cast<Int>(::floor(a * inverse + ::fabs(0.5 * inverse)));
    } else {
      return b == 0 || b == -1 ? static_cast<Int>(0 - Unsigned<Int>(a)) : floor_divide<Int>(a, b);
    }
  }

  template <class A, class B>
  OPMINT_INLINE static auto mod(A a, B b) {
    if constexpr (kFloat<A, B>) {
      return float_modulo(b, float_rest(a, b));
    } else {
      return static_cast<Int>(Unsigned<Int>(a) - Unsigned<Int>(floordiv(a, b)) * Unsigned<Int>(b));
    }
  }

  OPMINT_INLINE static Int shl(Int a, Int b) {
    return static_cast<Int>(Unsigned<Int>(a) << shift_count(b));
  }
  OPMINT_INLINE static Int shr(Int a, Int b) { return a >> shift_count(b); }

  template <class A>
  OPMINT_INLINE static auto abs(A a) {
    if constexpr (kComplex<A>) {
      return ::hypot(a.real, a.imag);
    } else if constexpr (kFloat<A>) {
      return ::fabs(a);
    } else {
      return greater<Int>(a, -static_cast<Int>(a));
    }
  }
  template <class A, class B>
  OPMINT_INLINE static auto min(A a, B b) {
    return lesser<Common<A, B, Int>>(a, b);
  }
  template <class A, class B>
  OPMINT_INLINE static auto max(A a, B b) {
    return greater<Common<A, B, Int>>(a, b);
  }

  template <class A>
  OPMINT_INLINE double to_float(A a) const {
    return static_cast<double>(number(a));
  }
  template <class A>
  OPMINT_INLINE Int to_int(A a) const {
    return static_cast<Int>(number(a)) ^ (kFloat<A> ? one - 1 : 0);
  }
  template <class A>
  OPMINT_INLINE Int as_int(A a) const {
    return to_int(a);
  }
  template <class A>
  OPMINT_INLINE Int floor(A a) const {
    return kFloat<A> ? to_int(::floor(double(a))) : to_int(a);
  }
  template <class A>
  OPMINT_INLINE Int ceil(A a) const {
    return kFloat<A> ? to_int(::ceil(double(a))) : to_int(a);
  }
  template <class A>
  OPMINT_INLINE Int round(A a) const {
    return kFloat<A> ? to_int(::rint(double(a))) : to_int(a);
  }
  template <class A>
  OPMINT_INLINE Common<A, Int> number(A a) const {
    if constexpr (kBool<A>) {
      return a ? one : 0;
    } else {
      return a;
    }
  }

  OPMINT_INLINE static bool isfinite(double a) { return is_finite(a); }
  OPMINT_INLINE static bool isnan(double a) { return a != a; }

  OPMINT_INLINE static FastComplex complex(double a, double b) { return {a, b}; }
  template <class A>
  OPMINT_INLINE static A real(A a) {
    return a;
  }
  OPMINT_INLINE static double real(FastComplex a) { return a.real; }
  template <class A>
  OPMINT_INLINE static A imag(A) {
    return 0;
  }
  OPMINT_INLINE static double imag(FastComplex a) { return a.imag; }
  template <class A>
  OPMINT_INLINE static auto as_real(A a) {
    return real(a);
  }

  OPMINT_INLINE static Int isqrt(Int a) { return integer_root(greater<Int>(a, 0)); }
  OPMINT_INLINE static Int gcd(Int a, Int b) { return common_divisor(magnitude(a), magnitude(b)); }
  OPMINT_INLINE static Int bit_count(Int a) { return count_ones(magnitude(a)); }
  OPMINT_INLINE static Int bit_length(Int a) { return count_digits(magnitude(a)); }

#define OPMINT_DEFINE(name, trend)                                          \
  OPMINT_INLINE static double name(double a) { return library::name(a); }   \
  OPMINT_INLINE static double name(double a, Vector) {                      \
    return Least == Accuracy::Library ? library::name(a) : vector::name(a); \
  }
  OPMINT_UNARY_FUNCTIONS(OPMINT_DEFINE)
#undef OPMINT_DEFINE
#define OPMINT_DEFINE(name, trend)                                                     \
  OPMINT_INLINE static double name(double a, double b) { return library::name(a, b); } \
  OPMINT_INLINE static double name(double a, double b, Vector) {                       \
    return Least == Accuracy::Library ? library::name(a, b) : vector::name(a, b);      \
  }
  OPMINT_BINARY_FUNCTIONS(OPMINT_DEFINE)
#undef OPMINT_DEFINE

  OPMINT_INLINE static double sin(double a, Rough) { return cos_or_sin(false, a); }
  OPMINT_INLINE static double cos(double a, Rough) { return cos_or_sin(true, a); }
  OPMINT_INLINE static double cos_or_sin(bool is_cosine, double a) {
    return kRough ? rough::sine(a, is_cosine)
                  : select(is_cosine, cos(a, Vector()), sin(a, Vector()));
  }
  OPMINT_INLINE static double exp(double a, Rough) {
    return kRough ? rough::exp(a) : exp(a, Vector());
  }
  template <class B>
  OPMINT_INLINE static double pow(double a, B b, Rough) {
    return kRough ? rough::exp(b * vector::log(a)) : pow(a, b, Vector());
  }
  // The vector routine would hand each negative base to the scalar one.
  template <class B, class = std::enable_if_t<std::is_integral_v<B>>>
  OPMINT_INLINE static double pow(double a, B b, Vector) {
    const double exponent = b;
    return ::copysign(
        pow(::fabs(a), exponent, Vector()), ::floor(exponent / 2) * 2 == exponent ? 1.0 : a);
  }
  OPMINT_INLINE static double erfinv(double a, Rough) {
    return kRough ? special::erfinv<vector::Math>(a, Rough()) : erfinv(a, Vector());
  }
  OPMINT_INLINE static double erfcinv(double a, Rough) {
    return kRough ? special::erfcinv<vector::Math>(a, Rough()) : erfcinv(a, Vector());
  }

  template <class A, class... Precision>
  OPMINT_INLINE static auto exponential(A a, [[maybe_unused]] Precision... precision) {
    if constexpr (kComplex<A> && sizeof...(Precision) > 0) {
      const double length = exp(a.real, Vector());
      return FastComplex(from_polar(length, a.imag, cos(a.imag, Vector()), sin(a.imag, Vector())));
    } else if constexpr (kComplex<A>) {
      return FastComplex(complex_exp(a));
    } else {
      return exp(a, precision...);
    }
  }
  template <class A, class B, class... Precision>
  OPMINT_INLINE static auto power(A a, B b, [[maybe_unused]] Precision... precision) {
    if constexpr (kComplex<A, B>) {
      return FastComplex(complex_power(FastComplex(a), FastComplex(b)));
    } else if constexpr (kFloat<A, B>) {
      return pow(a, b, precision...);
    } else {
      Unsigned<Int> result = 1, square = a;
      for (Unsigned<Int> bits = b; bits != 0; bits /= 2, square *= square) {
        result *= bits % 2 ? square : 1;
      }
      return static_cast<Int>(result);
    }
  }

  template <class T>
  OPMINT_INLINE static Common<T> item(List<T> list, Int index) {
    return static_cast<Common<T>>(Memory::item(list, wrapped(index, static_cast<Int>(list.size))));
  }
  OPMINT_INLINE static Int coordinate(List<int64_t> sizes, Int position, Int dimension) {
    const int64_t place = place_in(sizes.size, dimension);
    return place < 0 ? 0 : static_cast<Int>(index_along(sizes, position, place));
  }

  OPMINT_INLINE static Int offset(const Walk& walk, Int position) {
    return position * static_cast<Int>(walk.step);
  }
  OPMINT_INLINE static Int wrapped(Int index, Int size) { return index < 0 ? index + size : index; }
  template <class Flag>
  OPMINT_INLINE static auto read(const Elements& elements, Int offset, Flag is_integer) {
    return element(
        Memory::template load<int64_t>(elements, offset),
        Memory::template load<double>(elements, offset), is_integer);
  }
  template <class Flag>
  OPMINT_INLINE static auto element(int64_t whole, double real, Flag is_integer) {
    return select(is_integer, static_cast<Int>(whole), real);
  }

  OPMINT_INLINE static Stream seed(const Elements& words) { return Stream::seeded(words); }
  template <class... Numbers>
  OPMINT_INLINE static Stream stream(const Stream& seed, Numbers... numbers) {
    return seed.branch(numbers...);
  }
  OPMINT_INLINE static double uniform(const Stream& stream, int64_t position) {
    return stream.uniform(position);
  }
  OPMINT_INLINE static double normal(const Stream& stream, int64_t position) {
    return stream.normal<library::Math>(position);
  }
  OPMINT_INLINE static double normal(const Stream& stream, int64_t position, Vector) {
    return Least == Accuracy::Library ? normal(stream, position)
                                      : stream.normal<vector::Math>(position);
  }
  OPMINT_INLINE static double normal(const Stream& stream, int64_t position, Rough) {
    return kRough ? stream.rough_normal(position) : normal(stream, position, Vector());
  }
  OPMINT_INLINE static Int randrange(const Stream& stream, int64_t position, Int low, Int high) {
    const Unsigned<Int> span = Unsigned<Int>(high) - Unsigned<Int>(low);
    return static_cast<Int>(Unsigned<Int>(low) + stream.below(position, span));
  }

  template <class A, class B, int Number>
  OPMINT_INLINE static A tested(A value, B, Case<Number>) {
    return value;
  }

  template <class... Unused>
  OPMINT_INLINE static void check(const Unused&...) {}
  template <class... Unused>
  OPMINT_INLINE static void require(const Unused&...) {}
  template <class... Unused>
  OPMINT_INLINE static bool when(const Unused&...) {
    return false;
  }

  OPMINT_INLINE static bool indices(List<int64_t>, Int) { return false; }

  template <class Body>
  OPMINT_INLINE static void range(Int start, Int stop, Int step, Body body) {
    each_in_range(start, stop, step, body);
  }
  template <class A>
  OPMINT_INLINE static Common<A> variable(A first) {
    return first;
  }
  template <class A>
  OPMINT_INLINE static double variable(A first, Tag<double>) {
    return real(first);
  }
  template <class T, class A>
  OPMINT_INLINE static void carry(T& variable, A next) {
    variable = static_cast<T>(real(next));
  }

 private:
  OPMINT_INLINE static double float_rest(double a, double b) {
    return sizeof(Int) == 4 ? short_fmod(a, b) : ::fmod(a, b);
  }
  OPMINT_INLINE static Unsigned<Int> shift_count(Int count) {
    return lesser<Unsigned<Int>>(count, 8 * sizeof(Int) - 1);
  }
};

// Notes whether an assert fails.
template <class Py>
struct Asserting : Py {
  int strayed = 0;

  template <class... Unused>
  OPMINT_INLINE void require(bool condition, const Unused&...) {
    strayed |= !condition;
  }
};

} // namespace opmint
