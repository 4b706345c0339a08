// From a kernel's values to the result's dtype, on either device.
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
