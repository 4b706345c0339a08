// Costly values that use only some of the axes. A first pass of the same body computes each once.
//
// The body hands such a value to `grid.table`. The first pass keeps it, and the main pass returns
// the kept one instead, whereupon the compiler drops the work behind it.
#pragma once

#include "job.h"

namespace opmint {

// Lists the tables of a body, as `Tables<Table<axes, first column, columns>, ...>`.
template <unsigned Axes, int First, int Count>
struct Table {
  static constexpr unsigned kAxes = Axes;
  static constexpr int kFirst = First, kCount = Count;

  // Fills in the job's extents, with 1 for each axis that it does not use. Keys lie along
  // the last axis. Returns its length.
  static int64_t extents_in(const Job& job, int64_t* extents) {
    int64_t count = 1;
    for (int axis = 0; axis < job.axes; ++axis) {
      count *= extents[axis] = Axes >> axis & 1 ? job.extents[axis] : 1;
    }
    return Axes == kKeyed ? extents[job.axes - 1] = job.columns.keys : count;
  }
};

// What a column holds for a value of the type `Value`.
template <class Value, class Int>
using Cell = std::conditional_t<std::is_same_v<Value, double>, double, Int>;
// The type in which it is handed back.
template <class Value, class Int>
using FromCell = std::conditional_t<std::is_same_v<Value, bool>, bool, Cell<Value, Int>>;

// What the main pass reads. `lane` counts the elements past the cursor.
template <class Int, int Count, class Index, int Slot, unsigned Axes, class Value>
OPMINT_INLINE auto look_up(
    const Columns& columns, const Cursor<Count, Index>& cursor, Column<Slot, Axes>, Value value,
    int lane = 0, Int key = 0) {
  using Kept = Cell<Value, Int>;
  using Found = FromCell<Value, Int>;
  const Kept* cells = static_cast<const Kept*>(columns.data[Slot]);
  if constexpr (Axes != kKeyed) {
    int64_t place = 0;
    for (int axis = 0; axis < Count; ++axis) {
      place = Axes >> axis & 1 ? place * cursor.extent[axis] + cursor.index[axis] : place;
    }
    return static_cast<Found>((cells + place)[Axes >> (Count - 1) ? lane : 0]);
  } else if constexpr (sizeof(Int) == 4) {
    // A lane past the end of a row may have any key.
    const uint32_t place = uint32_t(key) - uint32_t(columns.first_key);
    return static_cast<Found>(cells[int32_t(lesser<uint32_t>(place, columns.keys - 1))]);
  } else {
    return static_cast<Found>(value);
  }
}

// Whether loops with these integers read the table.
template <class Int, class Filled>
constexpr bool kIsRead = Filled::kAxes != kKeyed || sizeof(Int) == 4;

// Allocates every column, with room for `spare` cells past its end.
template <class... Each>
void allocate_columns(Call& call, Job& job, Tables<Each...>, int spare) {
  if constexpr (sizeof...(Each) > 0) {
    int64_t extents[kMaxAxes];
    const auto bytes_of = [&](auto table) { return (table.extents_in(job, extents) + spare) * 8; };
    char* next = static_cast<char*>(call.scratch((0 + ... + (bytes_of(Each()) * Each::kCount))));
    const auto place = [&](auto table) {
      for (int column = 0; column < table.kCount; ++column, next += bytes_of(table)) {
        job.columns.data[table.kFirst + column] = next;
      }
    };
    (place(Each()), ...);
  }
}

} // namespace opmint
