// The first pass over a body on the CPU, which fills one of its tables.
#pragma once

#include "cpu.h"
#include "tables.h"

namespace opmint {

// Walks the cells in [begin, end), in pieces of a row. Lanes past a piece go to the buffer alone.
template <class Body, class Int, class Filled>
struct TableGrid : SpanGrid<Body::kAxes, Int, Unfetched> {
  using Base = SpanGrid<Body::kAxes, Int, Unfetched>;
  static constexpr bool kHasRows = Filled::kAxes >> Base::kLast;
  static constexpr int kPiece = kHasRows ? 8 * kLanes : 1;

  const Columns& columns;
  // Outside this object, so that the rest of it can live in registers.
  char (*buffers)[kPiece * 8];
  int widths[Filled::kCount] = {};

  TableGrid(
      const Columns& columns, const int64_t* extents, int64_t begin, int64_t end,
      char (*buffers)[kPiece * 8])
      : Base(extents, begin, end), columns(columns), buffers(buffers) {}

  template <int Slot, unsigned Axes, class Value>
  Value table(Column<Slot, Axes>, Value value, int lane = 0, Int /*key*/ = 0) {
    if constexpr (Axes == Filled::kAxes) {
      const Cell<Value, Int> kept = value;
      __builtin_memcpy(buffers[Slot - Filled::kFirst] + lane * sizeof kept, &kept, sizeof kept);
      widths[Slot - Filled::kFirst] = sizeof kept;
    }
    return value;
  }

  Int key(Int value, int lane) const {
    const Int counted = columns.first_key + static_cast<Int>(Base::index[Base::kLast]) + lane;
    return Filled::kAxes == kKeyed ? counted : value;
  }

  template <class Element>
  void inner(Element element) {
    Base::along_row([&](Int first, int64_t left) {
      const int count = static_cast<int>(lesser<int64_t>(left, kPiece));
      each_lane<kHasRows && Body::kIsPadded>(count, [&](int lane) { element(first + lane, lane); });
      for (int column = 0; column < Filled::kCount; ++column) {
        char* const cells = static_cast<char*>(columns.data[Filled::kFirst + column]);
        __builtin_memcpy(
            cells + Base::done * widths[column], buffers[column], count * widths[column]);
      }
      return count;
    });
  }
};

template <class Body, unsigned Switches, class Int, class Filled>
struct Cells {
  static void run(const void* body, const Job& job, int64_t begin, int64_t end) {
    using Grid = TableGrid<Body, Int, Filled>;
    int64_t extents[kMaxAxes];
    Filled::extents_in(job, extents);
    alignas(64) char buffers[Filled::kCount][Grid::kPiece * 8];
    // A wide loop may truncate these values.
    Fast<Int, Switches, sizeof(Int) == 4 ? Accuracy::Vector : Accuracy::Library> py;
    Grid grid(job.columns, extents, begin, end, buffers);
    static_cast<const Body*>(body)->run(py, grid);
  }

  static void fill(Call& call, const Body& body, const Job& job) {
    if constexpr (kIsRead<Int, Filled>) {
      int64_t extents[kMaxAxes];
      const auto best = Multiversioned<Cells, const void*, const Job&, int64_t, int64_t>::best();
      const int64_t count = Filled::extents_in(job, extents);
      // Lanes past a row read the spare cells, and arithmetic on stray bits can be very slow.
      for (int column = 0; column < Filled::kCount; ++column) {
        __builtin_memset(
            static_cast<double*>(job.columns.data[Filled::kFirst + column]) + count, 0, kLanes * 8);
      }
      run_ranges(call, &body, job, count, kCellGrain, best);
    }
  }
};

template <unsigned Switches, class Body, class... Each>
void fill_tables(Call& call, const Body& body, Job& job, Tables<Each...> tables) {
  allocate_columns(call, job, tables, kLanes);
  ((job.mode == Mode::Wide ? Cells<Body, Switches, int64_t, Each>::fill(call, body, job)
                           : Cells<Body, Switches, int32_t, Each>::fill(call, body, job)),
   ...);
}

} // namespace opmint
