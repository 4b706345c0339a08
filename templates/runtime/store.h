// From a kernel's values to the result's dtype, on either device.
#pragma once

#include <torch/headeronly/util/BFloat16.h>
#include <torch/headeronly/util/Half.h>

#include <type_traits>

#include "checked.h"

namespace opmint {

template <class T> constexpr bool kIsComplex = false;
template <class T> constexpr bool kIsComplex<Complex<T>> = true;

// For a value that is known to fit.
template <class T, class Value>
OPMINT_INLINE T convert(Value value) {
  if constexpr (kIsComplex<T>) {
    return {static_cast<decltype(T::real)>(value), 0};
  } else if constexpr (std::is_class_v<T>) {
    return T(static_cast<float>(value));
  } else {
    return static_cast<T>(value);
  }
}

// Calls `visit` with the tag of the dtype's element type.
template <class Visit>
OPMINT_INLINE void with_element(Dtype dtype, Visit visit) {
  switch (dtype) {
#define OPMINT_CASE(enumerator, Element) \
  case Dtype::enumerator: return visit(Tag<Element>());
    OPMINT_DTYPES(OPMINT_CASE)
#undef OPMINT_CASE
  }
}

// Raises if `value` does not fit. Stores nothing if `data` is null.
OPMINT_OUTLINE void store_exact(Dtype dtype, void* data, int64_t position, const Number64& value) {
  check_store(dtype, value);
  if (!data) {
    return;
  }
  with_element(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    T element = !value.is_integer() ? convert<T>(value.parts.real)
        : fits_64(value.whole)      ? convert<T>(static_cast<int64_t>(value.whole))
                                    : convert<T>(value.whole);
    if constexpr (kIsComplex<T>) {
      element.imag = static_cast<decltype(T::imag)>(value.parts.imag);
    } else if constexpr (std::is_same_v<T, bool>) {
      element = element || value.parts.imag != 0;
    }
    static_cast<T*>(data)[position] = element;
  });
}

} // namespace opmint
