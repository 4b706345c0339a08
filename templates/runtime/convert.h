// From a loop's values to elements.
#pragma once

#include <type_traits>

#include "complex_math.h"

namespace opmint {

template <class T>
constexpr bool kIsComplex =
    std::is_base_of_v<Complex<float>, T> || std::is_base_of_v<Complex<double>, T>;

// For a value that is known to fit. The 16-bit floats, which are classes, are reached through
// float.
template <class T, class Value>
OPMINT_INLINE T convert(Value value) {
  if constexpr (kIsComplex<T>) {
    using Part = decltype(T::real);
    if constexpr (kIsComplex<Value>) {
      return {static_cast<Part>(value.real), static_cast<Part>(value.imag)};
    } else {
      return {static_cast<Part>(value), 0};
    }
  } else if constexpr (kIsComplex<Value>) {
    return convert<T>(std::is_same_v<T, bool> && value.imag != 0 ? 1 : value.real);
  } else if constexpr (std::is_class_v<T>) {
    return T(static_cast<float>(value));
  } else {
    return static_cast<T>(value);
  }
}

} // namespace opmint
