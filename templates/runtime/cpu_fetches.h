// Reads a tensor for a stretch of elements before they are computed.
//
// For each of the body's fetches, a pass over the stretch keeps only the offsets, and the compiler
// drops all other work. Shared code then loads from them, whatever the dtype and the strides.
#pragma once

#include "cpu_tensors.h"

namespace opmint {

template <class Body>
class Fetches {
 public:
  static constexpr int kElements = 32 * kLanes;
  struct alignas(64) Room {
    uint32_t offsets[kElements];
    char cells[Body::kFetches + !Body::kFetches][kElements * 8];
  };

  explicit Fetches(Room& room) : room_(room) {}

  template <int Slot = 0, class Element>
  void run([[maybe_unused]] int count, [[maybe_unused]] Element element) {
    if constexpr (Slot < Body::kFetches) {
      sought_ = Slot;
      element(0);
      sought_ = kNone, filled_ = Slot;
      each_lane<true>(count, element);
      filled_ = kNone;
      fetch(source_, room_.offsets, padded(count), room_.cells[Slot]);
      run<Slot + 1>(count, element);
    }
  }

  template <class Py, class Offset, class Flag>
  auto fetched(
      Py& py, int slot, int lane, const Elements& elements, Offset offset, Flag is_integer) {
    if (slot == sought_) {
      source_ = {elements.data, elements.count, elements.dtype};
    }
    if (slot == filled_) {
      room_.offsets[lane] = static_cast<uint32_t>(offset);
    }
    return py.element(cell<int64_t>(slot, lane), cell<double>(slot, lane), is_integer);
  }

 private:
  static constexpr int kNone = -1;

  template <class Wide>
  Wide cell(int slot, int lane) const {
    Wide value;
    __builtin_memcpy(&value, room_.cells[slot] + lane * 8, 8);
    return value;
  }

  Room& room_;
  // The slot whose tensor, or whose offsets, this pass keeps.
  int sought_ = kNone, filled_ = kNone;
  Source source_ = {};
};

} // namespace opmint
