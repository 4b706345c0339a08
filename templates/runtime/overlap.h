// Whether two elements of a tensor share their memory.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "base.h"

namespace opmint {

// Sorted, the stride and the size of each dimension that has more than one element.
using Steps = std::vector<std::pair<int64_t, int64_t>>;

template <class Ints>
Steps steps_of(const Ints& sizes, const Ints& strides) {
  Steps steps;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] > 1) {
      steps.emplace_back(strides[dim], sizes[dim]);
    }
  }
  std::sort(steps.begin(), steps.end());
  return steps;
}

// The offset of the furthest element.
inline int64_t reach_of(const Steps& steps) {
  int64_t reach = 0;
  for (const auto& [stride, size] : steps) {
    reach += stride * (size - 1);
  }
  return reach;
}

// For a tensor that has elements.
inline bool overlaps_itself(const Steps& steps) {
  int64_t reach = 0, count = 1;
  bool interleaved = false;
  for (const auto& [stride, size] : steps) {
    interleaved |= stride <= reach;
    reach += stride * (size - 1);
    count *= size;
  }
  if (!interleaved || steps[0].first == 0 || count > reach + 1) {
    return interleaved;
  }
  std::vector<int64_t> offsets{0};
  for (const auto& [stride, size] : steps) {
    const size_t known = offsets.size();
    for (int64_t index = 1; index < size; ++index) {
      for (size_t place = 0; place < known; ++place) {
        offsets.push_back(offsets[place] + index * stride);
      }
    }
  }
  std::sort(offsets.begin(), offsets.end());
  return std::adjacent_find(offsets.begin(), offsets.end()) != offsets.end();
}

constexpr const char* kOverlapsItself =
    "more than one element of out refers to a single memory location; clone it first";

} // namespace opmint
