// Runs a generated body on a CUDA device.
//
// A thread computes four neighbouring elements, stores them at once, and jumps past those of the
// other threads of its block. It divides once to find its first indices, and after that only adds,
// so what depends on outer indices alone is computed again only when they change.
#pragma once

#include "cuda.h"
#include "launch.cuh"
#include "store.h"
#include "tables.h"

namespace opmint {

constexpr int kQuad = 4;
constexpr int kRound = kThreads * kQuad;
constexpr int kMaxRounds = 16;

template <class T>
struct alignas(sizeof(T) < 4 ? kQuad * sizeof(T) : 16) Quad {
  T elements[kQuad];
};

// A device reads tensors where they are, in their own dtypes.
struct DeviceMemory {
  OPMINT_INLINE static Number64 exact(const Elements& elements, int64_t offset) {
    return load_exact(elements, offset);
  }
  template <class Wide>
  OPMINT_INLINE static Wide load(const Elements& elements, int64_t offset) {
    return load_any<Wide>(elements, offset);
  }
};

template <int Count>
struct Layout {
  void* data;
  Columns columns;
  int64_t count;
  int64_t extents[Count];
  // The distance from the end of a thread's quad to its next one, as an index on each axis.
  int jump[Count];
  int rounds;
  Dtype dtype;
  bool aligned;
};

// `Int` is the type of the body's indices: Number64 for the checked loop.
template <int Count, class Int>
struct ThreadGrid : Cursor<Count, std::conditional_t<sizeof(Int) == 4, int32_t, int64_t>>,
                    Untabled {
  using Index = std::conditional_t<sizeof(Int) == 4, int32_t, int64_t>;
  using Base = Cursor<Count, Index>;

  const Layout<Count>& layout;
  int64_t done, end;

  OPMINT_INLINE ThreadGrid(const Layout<Count>& layout, int64_t begin, int64_t end)
      : Base(layout.extents, begin), layout(layout), done(begin), end(end) {}

  OPMINT_INLINE int64_t position(int lane) const { return done + lane; }

  template <class Which, class Value, class... Place>
  OPMINT_INLINE auto table(Which column, Value value, [[maybe_unused]] Place... place) const {
    if constexpr (std::is_same_v<Int, Number64>) {
      return value;
    } else {
      return look_up<Int>(layout.columns, *this, column, value, place...);
    }
  }

  template <class Inside>
  OPMINT_INLINE void outer(int axis, Inside inside) {
    Base::template walk<Int>(axis, inside);
  }

  template <class Element>
  OPMINT_INLINE void inner(Element element) {
    do {
      const int stored = store(element, Base::index[Base::kLast]);
      Base::advance(stored);
      done += stored;
      if ((done & (kQuad - 1)) == 0) {
        jump();
      }
      if (done >= end) {
        Base::moved = Base::kDone;
      }
    } while (Base::moved == Base::kLast);
  }

  // Stores a whole quad where it lies in one row, and otherwise one element.
  template <class Element>
  OPMINT_INLINE int store(Element& element, Index i) {
    if constexpr (std::is_same_v<Int, Number64>) {
      store_exact(layout.dtype, layout.data, done, element(Int(i), 0));
    } else if (
        layout.aligned && (done & (kQuad - 1)) == 0 && i + kQuad <= Base::extent[Base::kLast]) {
      const auto a = element(i, 0), b = element(i + 1, 1);
      const auto c = element(i + 2, 2), d = element(i + 3, 3);
      with_element(layout.dtype, [&](auto tag) {
        using T = typename decltype(tag)::Type;
        *reinterpret_cast<Quad<T>*>(static_cast<T*>(layout.data) + done) =
            Quad<T>{{convert<T>(a), convert<T>(b), convert<T>(c), convert<T>(d)}};
      });
      return kQuad;
    } else {
      const auto value = element(i, 0);
      with_element(layout.dtype, [&](auto tag) {
        using T = typename decltype(tag)::Type;
        static_cast<T*>(layout.data)[done] = convert<T>(value);
      });
    }
    return 1;
  }

  OPMINT_INLINE void jump() {
    done += kRound - kQuad;
    bool carry = false;
    for (int axis = Base::kLast; axis >= 0; --axis) {
      const Index sum = Base::index[axis] + layout.jump[axis] + carry;
      carry = axis > 0 && sum >= Base::extent[axis];
      const Index index = carry ? sum - Base::extent[axis] : sum;
      Base::moved = index != Base::index[axis] ? lesser(Base::moved, axis) : Base::moved;
      Base::index[axis] = index;
    }
  }
};

template <class Body, class Py, class Int>
__global__ void __launch_bounds__(kThreads)
    elements(const Body body, const Layout<Body::kAxes> layout) {
  const int64_t share = int64_t(layout.rounds) * kRound;
  const int64_t block = blockIdx.x * share;
  const int64_t begin = block + threadIdx.x * kQuad, end = lesser(block + share, layout.count);
  if (begin < end) {
    Py py;
    ThreadGrid<Body::kAxes, Int> grid(layout, begin, end);
    body.run(py, grid);
  }
}

// One cell of a table, in the first pass.
template <int Count, class Int, unsigned Filled>
struct CellGrid : Cursor<Count, Int>, Untabled {
  using Base = Cursor<Count, Int>;

  const Columns& columns;
  int64_t cell;

  OPMINT_INLINE CellGrid(const Layout<Count>& layout, int64_t cell)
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

template <class Body, class Py, class Int, unsigned Filled>
__global__ void __launch_bounds__(kThreads)
    cells(const Body body, const Layout<Body::kAxes> layout) {
  const int64_t cell = int64_t(blockIdx.x) * kThreads + threadIdx.x;
  if (cell < layout.count) {
    Py py;
    CellGrid<Body::kAxes, Int, Filled> grid(layout, cell);
    body.run(py, grid);
  }
}

template <class Int, unsigned Switches, bool IsRough = false>
using OnDevice = Fast<Int, Switches, IsRough ? Accuracy::Rough : Accuracy::Library, DeviceMemory>;

template <unsigned Switches, class Body, class... Each>
void launch_tables(Call& call, const Body& body, Job& job, Tables<Each...> tables) {
  allocate_columns(call, job, tables, 0);
  [[maybe_unused]] const auto fill = [&](auto table) {
    constexpr unsigned kAxes = decltype(table)::kAxes;
    Layout<Body::kAxes> layout = {};
    layout.columns = job.columns;
    layout.count = table.extents_in(job, layout.extents);
    const int64_t blocks = (layout.count - 1) / kThreads + 1;
    if (job.mode != Mode::Wide) {
      const auto kernel = cells<Body, OnDevice<int32_t, Switches>, int32_t, kAxes>;
      launch(kernel, blocks, job.target.stream, body, layout);
    } else if constexpr (kIsRead<int64_t, decltype(table)>) {
      const auto kernel = cells<Body, OnDevice<int64_t, Switches>, int64_t, kAxes>;
      launch(kernel, blocks, job.target.stream, body, layout);
    }
  };
  (fill(Each()), ...);
}

template <class Body>
void run_on_cuda(Call& call, const Body& body, Job& job) {
  const auto fast = [&](auto switches) {
    constexpr unsigned kSwitches = decltype(switches)::value;
    launch_tables<kSwitches>(call, body, job, typename Body::Tables());
    return job.mode == Mode::Wide ? elements<Body, OnDevice<int64_t, kSwitches>, int64_t>
        : job.mode == Mode::Rough
        ? elements<Body, OnDevice<int32_t, kSwitches, Body::kLeast == Accuracy::Rough>, int32_t>
        : elements<Body, OnDevice<int32_t, kSwitches>, int32_t>;
  };
  const auto kernel = job.mode == Mode::Checked
      ? elements<Body, Checked<64, DeviceMemory>, Number64>
      : with_switches(body, fast);

  Layout<Body::kAxes> layout;
  layout.data = job.target.data;
  layout.columns = job.columns;
  layout.count = job.count;
  const Cursor<Body::kAxes, int64_t> jump(job.extents, kRound - kQuad);
  for (int axis = 0; axis < Body::kAxes; ++axis) {
    layout.extents[axis] = job.extents[axis];
    layout.jump[axis] = static_cast<int>(jump.index[axis]);
  }
  // A thread takes more rounds only once there are blocks enough to fill any device.
  layout.rounds = static_cast<int>(lesser<int64_t>(job.count / (2048 * kRound) + 1, kMaxRounds));
  layout.dtype = job.dtype;
  layout.aligned = reinterpret_cast<uintptr_t>(layout.data) % 16 == 0;
  launch(
      kernel, (job.count - 1) / (int64_t(layout.rounds) * kRound) + 1, job.target.stream, body,
      layout);
}

} // namespace opmint
