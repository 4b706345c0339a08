// Runs a generated body on a CUDA device.
//
// A thread computes a piece, which is four neighbouring elements or one, stores it at once, and
// jumps past the pieces of the other threads of its block. It divides once to find its first
// indices, and after that only adds, so what depends on outer indices alone is computed again only
// when they change.
#pragma once

#include "cuda_tables.cuh"

namespace opmint {

constexpr int kQuad = 4;
// A quad that spans two rows is computed an element at a time, while its neighbours wait. Past this
// length of a row, that is rare enough.
constexpr int kQuadRow = 200;
// Once there are this many blocks, which fill any device, each takes a larger share of elements.
constexpr int kBlocks = 2048;
constexpr int kMaxShare = 1 << 14;

template <class T>
struct alignas(kQuad * sizeof(T)) Quad {
  T elements[kQuad];
};

template <int Count>
struct Layout {
  void* data;
  Columns columns;
  Watch watch;
  int64_t count;
  int64_t extents[Count];
  // The elements of a piece, and of a block's share.
  int piece, share;
  // From the last element of a piece to the thread's next, and that as an index on each axis.
  int gap, jump[Count];
  Dtype dtype;
  bool is_float32;
};

// `Int` is the type of the body's indices: Number64 for the checked loop.
template <int Count, class Int>
struct ThreadGrid : Cursor<Count, std::conditional_t<sizeof(Int) == 4, int32_t, int64_t>>,
                    Untabled {
  using Index = std::conditional_t<sizeof(Int) == 4, int32_t, int64_t>;
  using Base = Cursor<Count, Index>;
  using Base::extent, Base::index, Base::kLast, Base::moved;
  static constexpr bool kChecked = std::is_same_v<Int, Number64>;

  const Layout<Count>& layout;
  // Where the block's share begins. The others count from there.
  int64_t first;
  int done, end;

  OPMINT_INLINE ThreadGrid(const Layout<Count>& layout, int64_t first, int begin, int end)
      : Base(layout.extents, first + begin), layout(layout), first(first), done(begin), end(end) {}

  OPMINT_INLINE int64_t position(int lane) const { return first + (done + lane); }

  template <class Which, class Value, class... Place>
  OPMINT_INLINE auto table(Which column, Value value, [[maybe_unused]] Place... place) const {
    if constexpr (kChecked) {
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
      const int rest = ~done & (layout.piece - 1);
      if constexpr (kChecked) {
        store_exact(layout.dtype, layout.data, position(0), element(Int(index[kLast]), 0));
        jump(0);
      } else if (rest == kQuad - 1 && index[kLast] + kQuad <= extent[kLast]) {
        store_quad(element, index[kLast]);
        jump(kQuad - 1);
      } else {
        store_one(element(index[kLast], 0));
        if (rest == 0) {
          jump(0);
        } else {
          Base::advance(1);
          ++done;
        }
      }
      if (done >= end) {
        moved = Base::kDone;
      }
    } while (moved == kLast);
  }

 private:
  // nvcc makes four branches of the switch, which the commonest dtype is spared.
  template <class Visit>
  OPMINT_INLINE void with_stored(Visit visit) const {
    layout.is_float32 ? visit(Tag<float>()) : with_element(layout.dtype, visit);
  }

  template <class Element>
  OPMINT_INLINE void store_quad(Element& element, Index i) {
    const auto a = element(i, 0), b = element(i + 1, 1);
    const auto c = element(i + 2, 2), d = element(i + 3, 3);
    with_stored([&](auto tag) {
      using T = typename decltype(tag)::Type;
      if constexpr (sizeof(Quad<T>) <= 16) {
        *reinterpret_cast<Quad<T>*>(static_cast<T*>(layout.data) + position(0)) =
            Quad<T>{{convert<T>(a), convert<T>(b), convert<T>(c), convert<T>(d)}};
      }
    });
  }

  template <class Value>
  OPMINT_INLINE void store_one(const Value& value) {
    with_stored([&](auto tag) {
      using T = typename decltype(tag)::Type;
      static_cast<T*>(layout.data)[position(0)] = convert<T>(value);
    });
  }

  // To the next piece, where this one has `rest` more elements in the same row.
  OPMINT_INLINE void jump(int rest) {
    done += rest + layout.gap;
    index[kLast] += rest;
    moved = kLast;
    if (Count == 1 || index[kLast] + layout.gap < extent[kLast]) {
      index[kLast] += layout.gap;
      return;
    }
    moved = kLast - 1;
    bool carry = false;
    for (int axis = kLast; axis >= 0; --axis) {
      const Index sum = index[axis] + layout.jump[axis] + carry;
      carry = axis > 0 && sum >= extent[axis];
      const Index next = carry ? sum - extent[axis] : sum;
      moved = axis < kLast - 1 && next != index[axis] ? axis : moved;
      index[axis] = next;
    }
  }
};

template <class Body, class Py, class Int>
__global__ void __launch_bounds__(kThreads)
    elements(const Body body, const Layout<Body::kAxes> layout) {
  const int64_t first = int64_t(blockIdx.x) * layout.share;
  const int begin = threadIdx.x * layout.piece;
  const int end = static_cast<int>(lesser<int64_t>(layout.share, layout.count - first));
  if (begin >= end || (kIsWatched<Body> && layout.watch.only_if && !*layout.watch.only_if)) {
    return;
  }
  constexpr bool kWatches = kIsWatched<Body> && std::is_integral_v<Int>;
  std::conditional_t<kWatches, Watchful<Py>, Py> py;
  ThreadGrid<Body::kAxes, Int> grid(layout, first, begin, end);
  if constexpr (kWatches) {
    py.is_hoping = layout.watch.strayed;
  }
  body.run(py, grid);
  if constexpr (kWatches) {
    if (py.is_hoping && py.strayed) {
      *layout.watch.strayed = 1;
    }
  }
}

template <int Count>
Layout<Count> layout_of(const Job& job, Watch watch) {
  const int64_t row = job.extents[Count - 1];
  const bool has_quads = job.mode != Mode::Checked && kQuad * info(job.dtype).size <= 16 &&
      reinterpret_cast<uintptr_t>(job.target.data) % 16 == 0 &&
      (row % kQuad == 0 || row > kQuadRow);
  Layout<Count> layout;
  layout.data = job.target.data;
  layout.columns = job.columns;
  layout.watch = watch;
  layout.count = job.count;
  layout.dtype = job.dtype;
  layout.is_float32 = job.dtype == Dtype::Float;
  layout.piece = has_quads ? kQuad : 1;
  // A launch that will most likely return at once has few blocks, since each takes time to start.
  const int round = kThreads * layout.piece, most = watch.only_if ? 1 << 24 : kMaxShare;
  layout.share =
      round * static_cast<int>(lesser<int64_t>(job.count / (kBlocks * round) + 1, most / round));
  layout.gap = round - layout.piece + 1;
  const Cursor<Count, int64_t> jump(job.extents, layout.gap);
  for (int axis = 0; axis < Count; ++axis) {
    layout.extents[axis] = job.extents[axis];
    layout.jump[axis] = static_cast<int>(jump.index[axis]);
  }
  return layout;
}

template <class Body>
void run_on_cuda(Call& call, const Body& body, Job& job, Watch watch) {
  const auto fast = [&](auto switches) {
    constexpr unsigned kSwitches = decltype(switches)::value;
    constexpr Accuracy kLeast = Body::kLeast == Accuracy::Rough ? Body::kLeast : Accuracy::Library;
    launch_tables<kSwitches>(call, body, job, typename Body::Tables());
    return job.mode == Mode::Wide ? elements<Body, OnDevice<int64_t, kSwitches>, int64_t>
        : job.mode == Mode::Rough ? elements<Body, OnDevice<int32_t, kSwitches, kLeast>, int32_t>
                                  : elements<Body, OnDevice<int32_t, kSwitches>, int32_t>;
  };
  const auto kernel = job.mode == Mode::Checked
      ? elements<Body, Checked<64, DeviceMemory>, Number64>
      : with_switches(body, fast);
  const auto layout = layout_of<Body::kAxes>(job, watch);
  launch(kernel, (job.count - 1) / layout.share + 1, job.target.stream, body, layout);
}

} // namespace opmint
