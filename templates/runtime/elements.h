// A tensor argument, as a kernel sees it.
#pragma once

#include "dtype.h"
#include "number.h"

namespace opmint {

// Memory in which every place below `count` is an element.
struct Elements {
  const void* data = nullptr;
  int64_t count = 0;
  Dtype dtype = Dtype::Double;
  bool on_host = false;
  // Whether it is worth finding the two below, and that has not been done.
  bool is_unscanned = false;
  // What the host knows of the values.
  double low = -INFINITY, high = INFINITY;

  OPMINT_INLINE bool is_integer() const { return info(dtype).category <= Category::Integral; }
  OPMINT_INLINE bool has(int64_t offset) const { return uint64_t(offset) < uint64_t(count); }
};

// A seed is two words, as `torch.randint(kSeedLimit, (2,))` draws them.
constexpr int64_t kSeedLimit = int64_t(1) << 62;

// Only `shape` is set unless the kernel reads elements.
struct Tensor {
  List<int64_t> shape;
  List<int64_t> strides = {};
  Elements elements = {};
};

// From a position among `sizes`, such as that of `lead` in `t[*lead, c]`, to an offset in a tensor.
struct Walk {
  // Empty where the offset is simply the position times `step`.
  List<int64_t> sizes = {}, shape = {}, strides = {};
  int64_t step = 0;
  // The first position that lies outside the tensor.
  int64_t outside = INT64_MAX;

  Walk() = default;
  // The indices stand for the tensor's dimensions from `first` on.
  Walk(List<int64_t> counted, List<int64_t> all_shape, List<int64_t> all_strides, int64_t first) {
    if (first + counted.size > all_shape.size) {
      return;
    }
    bool is_even = true;
    int64_t inner = 1;
    for (int64_t dim = counted.size - 1; dim >= 0; --dim) {
      const int64_t size = counted.data[dim], stride = all_strides.data[first + dim];
      if (size > all_shape.data[first + dim]) {
        outside = lesser(outside, all_shape.data[first + dim] * inner);
      }
      step = inner == 1 ? stride : step;
      is_even &= size == 1 || int128(step) * inner == stride;
      inner *= size;
    }
    if (outside != INT64_MAX || !is_even) {
      sizes = counted;
      shape = {all_shape.data + first, counted.size};
      strides = {all_strides.data + first, counted.size};
    }
  }

  // Negative if it lies outside the tensor.
  OPMINT_HD int64_t offset(int64_t position) const {
    int64_t sum = sizes.size == 0 ? position * step : 0;
    for (int64_t dim = sizes.size - 1; dim >= 0; position /= sizes.data[dim--]) {
      if (position % sizes.data[dim] >= shape.data[dim]) {
        return -1;
      }
      sum += position % sizes.data[dim] * strides.data[dim];
    }
    return sum;
  }
};

// How the CPU's loops load an element. An offset outside the tensor comes from a branch that is not
// taken, and gives any value.
struct HostMemory {
  static Number64 exact(const Elements& elements, int64_t offset);

  // For elements that `prepare` has widened.
  template <class Wide, class Int>
  static Wide load(const Elements& elements, Int offset) {
    return item(List<Wide>{static_cast<const Wide*>(elements.data), elements.count}, offset);
  }
  // An empty list must have one item's room. A load under a condition would not vectorise.
  template <class T, class Int>
  static T item(List<T> list, Int place) {
    const auto last =
        Unsigned<Int>(lesser<uint64_t>(greater<int64_t>(list.size - 1, 0), Unsigned<Int>(-1) / 2));
    return list.data[Int(lesser(Unsigned<Int>(place), last))];
  }
};

} // namespace opmint
