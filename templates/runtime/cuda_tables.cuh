// The first pass over a body on a CUDA device, which fills one of its tables.
#pragma once

#include "cuda_math.cuh"
#include "launch.cuh"
#include "tables.h"

namespace opmint {

template <int Count>
struct TableLayout {
  Columns columns;
  int64_t count;
  int64_t extents[Count];
};

// One cell of a table.
template <int Count, class Int, unsigned Filled>
struct CellGrid : Cursor<Count, Int>, Untabled {
  using Base = Cursor<Count, Int>;

  const Columns& columns;
  int64_t cell;

  OPMINT_INLINE CellGrid(const TableLayout<Count>& layout, int64_t cell)
      : Base(layout.extents, cell), columns(layout.columns), cell(cell) {}

  template <int Slot, unsigned Axes, class Value>
  OPMINT_INLINE Value
  table(Column<Slot, Axes>, Value value, int /*lane*/ = 0, Int /*key*/ = 0) const {
    if constexpr (Axes == Filled) {
      static_cast<Cell<Value, Int>*>(columns.data[Slot])[cell] = value;
    }
    return value;
  }
  OPMINT_INLINE Int key(Int value, int /*lane*/) const {
    return Filled == kKeyed ? columns.first_key + Base::index[Base::kLast] : value;
  }
  template <class Inside>
  OPMINT_INLINE void outer(int axis, Inside inside) {
    inside(Base::index[axis]);
  }
  template <class Element>
  OPMINT_INLINE void inner(Element element) {
    element(Base::index[Base::kLast], 0);
  }
};

template <class Body, class Int, unsigned Switches, unsigned Filled>
__global__ void __launch_bounds__(kThreads)
    cells(const Body body, const TableLayout<Body::kAxes> layout) {
  const int64_t cell = int64_t(blockIdx.x) * kThreads + threadIdx.x;
  if (cell < layout.count) {
    OnDevice<Int, Switches> py;
    CellGrid<Body::kAxes, Int, Filled> grid(layout, cell);
    body.run(py, grid);
  }
}

template <unsigned Switches, class Body, class... Each>
void launch_tables(Call& call, const Body& body, Job& job, Tables<Each...> tables) {
  allocate_columns(call, job, tables, 0);
  [[maybe_unused]] const auto fill = [&](auto table) {
    constexpr unsigned kAxes = decltype(table)::kAxes;
    TableLayout<Body::kAxes> layout = {job.columns, 0, {}};
    layout.count = table.extents_in(job, layout.extents);
    const int64_t blocks = (layout.count - 1) / kThreads + 1;
    if (job.mode != Mode::Wide) {
      launch(cells<Body, int32_t, Switches, kAxes>, blocks, job.target.stream, body, layout);
    } else if constexpr (kIsRead<int64_t, decltype(table)>) {
      launch(cells<Body, int64_t, Switches, kAxes>, blocks, job.target.stream, body, layout);
    }
  };
  (fill(Each()), ...);
}

} // namespace opmint
