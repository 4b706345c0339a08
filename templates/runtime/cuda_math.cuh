// The kernel language as a device's fast loops compute it.
#pragma once

#include "cuda.h"
#include "store.h"

namespace opmint {

// A device reads tensors where they are, in their own dtypes.
struct DeviceMemory {
  OPMINT_INLINE static Number64 exact(const Elements& elements, int64_t offset) {
    return load_exact(elements, offset);
  }
  template <class Wide>
  OPMINT_INLINE static Wide load(const Elements& elements, int64_t offset) {
    return load_any<Wide>(elements, offset);
  }
  template <class T>
  OPMINT_INLINE static T item(List<T> list, int64_t place) {
    return uint64_t(place) < uint64_t(list.size) ? list.data[place] : 0;
  }
};

// Within 2^400 of 1. It is tested on the bits, since most devices have few float64 units.
OPMINT_INLINE bool is_moderate(double x) {
  return (uint32_t(same_bits<uint64_t>(x) >> 32) << 1) - (623u << 21) < 800u << 21;
}

template <class Int, unsigned Switches, Accuracy Least = Accuracy::Library>
struct OnDevice : Fast<Int, Switches, Least, DeviceMemory> {
  using Base = Fast<Int, Switches, Least, DeviceMemory>;

  // Most of a division is the inverse, which leaves the loop if the divisor does not change. One
  // correction then rounds as the division would (Brisebarre, Muller and Raina, 2004).
  template <class A, class B>
  OPMINT_INLINE static auto div(A a, B b) {
    if constexpr (Base::template kComplex<A, B>) {
      return Base::div(a, b);
    } else {
      const double x = a, y = b, inverse = 1 / y, near = x * inverse;
      if (Base::template kFloat<A, B> && !(is_moderate(y) && is_moderate(near))) {
        return x / y;
      }
      return ::fma(::fma(-near, y, x), inverse, near);
    }
  }
};

// Also notes whether an element of a tensor is not as small as the host hoped.
template <class Py>
struct Watchful : Asserting<Py> {
  bool is_hoping = false;

  template <class... Arguments>
  OPMINT_INLINE auto read(const Arguments&... arguments) {
    // A narrow loop would cut an integer before it is tested.
    const auto value = OnDevice<int64_t, 0>::read(arguments...);
    const bool strays = is_hoping && !(-kHopedReach <= value && value <= kHopedReach);
    this->strayed |= strays;
    return static_cast<decltype(Py::read(arguments...))>(strays ? 0 : value);
  }
};

} // namespace opmint
