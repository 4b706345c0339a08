// Runs a body whose rows are a few stretches of one value each. See `grid.edge` in the body.
#pragma once

#include "cpu.h"

namespace opmint {

// A shorter row is computed sooner in full. Small elements would each take a second conversion.
inline int64_t shortest_plateau_row(Dtype dtype) { return info(dtype).size < 4 ? 160 : 384; }

// Computes the first element of each stretch, and finds from its tests where the next begins.
template <int Count, class Lane>
struct PlateauGrid : SpanGrid<Count, int64_t> {
  Plateaus& plateaus;
  int64_t length = 0;

  PlateauGrid(const Job& job, Plateaus& plateaus, int64_t begin, int64_t end)
      : SpanGrid<Count, int64_t>(job.extents, begin, end), plateaus(plateaus) {}

  template <class Rising, class Level>
  void edge(Rising rising, Level level) {
    using Side = std::common_type_t<Rising, Level, int64_t>;
    const Side a = rising, b = level;
    if constexpr (std::is_integral_v<Side>) {
      if (a <= b) {
        length = lesser<uint64_t>(length, uint64_t(b) - uint64_t(a) + (a == b));
      }
    } else if (a <= b && b - a < double(length)) {
      length = greater<int64_t>(static_cast<int64_t>(b - a), 1);
    }
  }

  template <class Element>
  void inner(Element element) {
    this->along_row([&](int64_t index, int64_t left) {
      length = left;
      const Lane value = convert<Lane>(element(index, 0));
      plateaus.add(value, length);
      return length;
    });
  }
};

template <class Body, unsigned Switches, class Lane>
OPMINT_BASELINE void walk_plateaus(const void* body, const Job& job, int64_t begin, int64_t end) {
  Fast<int64_t, Switches, Accuracy::Library> py;
  Plateaus plateaus(job, kLaneDtype<Lane>, begin, end);
  PlateauGrid<Body::kAxes, Lane> grid(job, plateaus, begin, end);
  static_cast<const Body*>(body)->run(py, grid);
  plateaus.write();
}

} // namespace opmint
