// Between a kernel's values and the elements of any dtype, on either device.
#pragma once

#include <torch/headeronly/util/BFloat16.h>
#include <torch/headeronly/util/Half.h>

#include "checked.h"
#include "convert.h"

namespace opmint {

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

// `Wide` is `int64_t` or `double`. Outside the tensor, or for the other kind of dtype, it gives 0.
template <class Wide>
OPMINT_INLINE Wide load_any(const Elements& elements, int64_t offset) {
  Wide value = 0;
  with_element(elements.dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (!kIsComplex<T> && (std::is_integral_v<T> == std::is_integral_v<Wide>)) {
      // A bool's byte may hold any value.
      using Held = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
      if (elements.has(offset)) {
        value = static_cast<Wide>(static_cast<T>(static_cast<const Held*>(elements.data)[offset]));
      }
    }
  });
  return value;
}

OPMINT_OUTLINE Number64 load_exact(Elements elements, int64_t offset) {
  if (!elements.is_integer()) {
    return load_any<double>(elements, offset);
  }
  const int64_t value = load_any<int64_t>(elements, offset);
  return elements.dtype == Dtype::UInt64 ? int128(uint64_t(value)) : int128(value);
}

// Raises if `value` does not fit. Stores nothing if `data` is null.
OPMINT_OUTLINE void store_exact(Dtype dtype, void* data, int64_t position, const Number64& value) {
  check_store(dtype, value);
  if (!data) {
    return;
  }
  with_element(dtype, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    static_cast<T*>(data)[position] = !value.is_integer() ? convert<T>(value.parts)
        : fits_64(value.whole) ? convert<T>(static_cast<int64_t>(value.whole))
                               : convert<T>(value.whole);
  });
}

} // namespace opmint
