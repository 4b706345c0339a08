// What every part of the runtime shares. Nothing here knows of torch.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define OPMINT_HD __host__ __device__
#else
#define OPMINT_HD
#endif
#define OPMINT_INLINE OPMINT_HD inline __attribute__((always_inline))
#define OPMINT_OUTLINE OPMINT_HD inline __attribute__((noinline))

namespace opmint {

using int128 = __int128;
using uint128 = unsigned __int128;

template <class T>
struct List {
  const T* data;
  int64_t size;
};

struct Text {
  const char* data = "";
  size_t size = 0;
  // An argument's text is in host memory, where a device must not read it.
  bool is_literal = false;

  Text() = default;
  OPMINT_HD Text(const char* data, size_t size, bool is_literal = false)
      : data(data), size(size), is_literal(is_literal) {}
  template <size_t N>
  OPMINT_HD Text(const char (&literal)[N]) : Text(literal, N - 1, true) {}
};

inline bool same_text(Text a, Text b) {
  return a.size == b.size && (a.size == 0 || __builtin_memcmp(a.data, b.data, a.size) == 0);
}

template <class T>
struct Optional {
  bool present = false;
  T value = {};
};

template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T real, imag;
};

template <class To, class From>
OPMINT_INLINE To same_bits(const From& from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// Carries a type where a value is passed or returned.
template <class T>
struct Tag {
  using Type = T;
};

// Names one of the choices that a loop is compiled separately for.
template <int Bit>
struct Switch {};

// Names a column of a table, with one bit for each axis that it uses. See tables.h.
template <int Slot, unsigned Axes>
struct Column {};
// In place of the axes, for a table that has a cell for each value of a key.
constexpr unsigned kKeyed = 1u << 31;
template <class... Each>
struct Tables {};

// Names where a value is kept for a `range` loop, and that loop's turn. See cpu_lockstep.h.
template <int Turn, int Number>
struct Slot {};
// For each such loop, whether neighbouring elements may make different trips.
template <bool... IsRagged>
struct Turns {};

// Whether the CPU's loops read some elements of a tensor where they stand, or fetch them all.
enum class Read : uint8_t { Singly, Fetched };

// Names a test that the host bounds each side of by itself. See `Bounds::tested`.
template <int Number>
struct Case {};

// How exactly a math function must be computed. Without either, it is the C library's.
struct Vector {}; // To 4 ulp.
struct Rough {};  // For a result of 32 bits or fewer, to 2^-27.
// The least exact of those that a version of a loop makes use of.
enum class Accuracy : uint8_t { Library, Vector, Rough };

// Why a value could not be computed.
enum class Fault : uint8_t {
  None,
  Overflow,
  DivisionByZero,
  NegativeExponent,
  NegativeShift,
  NegativeRoot,
  NotFinite,
  NotInteger,
  NotReal,
  Index,
  ZeroStep,
  TensorIndex,
  // No error: the host cannot see the element or the seed that this comes from.
  Unknown,
};

OPMINT_HD inline const char* describe(Fault fault) {
  switch (fault) {
    case Fault::Overflow: return "integer overflow";
    case Fault::DivisionByZero: return "integer division or modulo by zero";
    case Fault::NegativeExponent:
      return "an integer cannot be raised to a negative integer power; make it a float, as in 2.0 "
             "** k";
    case Fault::NegativeShift: return "negative shift count";
    case Fault::NegativeRoot: return "isqrt() of a negative number";
    case Fault::NotFinite: return "NaN or infinity cannot be converted to an integer";
    case Fault::NotInteger: return "an integer is needed, not a float or a complex number";
    case Fault::NotReal: return "a complex number cannot be used as a real one";
    case Fault::Index: return "list index out of range";
    case Fault::ZeroStep: return "the step of range() must not be zero";
    case Fault::TensorIndex: return "an index is out of bounds for a tensor";
    case Fault::Unknown: return "the length of a range() depends on a value that is not known";
    case Fault::None: break;
  }
  return "";
}

} // namespace opmint
