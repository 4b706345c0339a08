// Runs a generated body on a CUDA device.
//
// A thread computes four neighbouring elements, stores them at once, and jumps past those of the
// other threads of its block. It divides once to find its first indices, and after that only adds,
// so what depends on outer indices alone is computed again only when they change.
#pragma once

#include "cuda.h"
#include "launch.cuh"
#include "store.h"

namespace opmint {

constexpr int kQuad = 4;
constexpr int kRound = kThreads * kQuad;
constexpr int kMaxRounds = 16;

template <class T>
struct alignas(sizeof(T) < 4 ? kQuad * sizeof(T) : 16) Quad {
  T elements[kQuad];
};

template <int Count>
struct Layout {
  void* data;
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
struct ThreadGrid : Cursor<Count, std::conditional_t<sizeof(Int) == 4, int32_t, int64_t>> {
  using Index = std::conditional_t<sizeof(Int) == 4, int32_t, int64_t>;
  using Base = Cursor<Count, Index>;

  const Layout<Count>& layout;
  int64_t position, end;

  OPMINT_INLINE ThreadGrid(const Layout<Count>& layout, int64_t begin, int64_t end)
      : Base(layout.extents, begin), layout(layout), position(begin), end(end) {}

  template <class Inside>
  OPMINT_INLINE void outer(int axis, Inside inside) {
    Base::template walk<Int>(axis, inside);
  }

  template <class Element>
  OPMINT_INLINE void inner(Element element) {
    do {
      const int stored = store(element, Base::index[Base::kLast]);
      Base::advance(stored);
      position += stored;
      if ((position & (kQuad - 1)) == 0) {
        jump();
      }
      if (position >= end) {
        Base::moved = Base::kDone;
      }
    } while (Base::moved == Base::kLast);
  }

  // Stores a whole quad where it lies in one row, and otherwise one element.
  template <class Element>
  OPMINT_INLINE int store(Element& element, Index i) {
    if constexpr (std::is_same_v<Int, Number64>) {
      store_exact(layout.dtype, layout.data, position, element(Int(i)));
    } else if (
        layout.aligned && (position & (kQuad - 1)) == 0 && i + kQuad <= Base::extent[Base::kLast]) {
      const auto a = element(i), b = element(i + 1), c = element(i + 2), d = element(i + 3);
      with_element(layout.dtype, [&](auto tag) {
        using T = typename decltype(tag)::Type;
        *reinterpret_cast<Quad<T>*>(static_cast<T*>(layout.data) + position) =
            Quad<T>{{convert<T>(a), convert<T>(b), convert<T>(c), convert<T>(d)}};
      });
      return kQuad;
    } else {
      const auto value = element(i);
      with_element(layout.dtype, [&](auto tag) {
        using T = typename decltype(tag)::Type;
        static_cast<T*>(layout.data)[position] = convert<T>(value);
      });
    }
    return 1;
  }

  OPMINT_INLINE void jump() {
    position += kRound - kQuad;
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

template <class Body>
void run_on_cuda(const Body& body, const Job& job) {
  Layout<Body::kAxes> layout;
  layout.data = job.target.data;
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

  const auto fast = [&](auto switches) {
    constexpr unsigned kSwitches = decltype(switches)::value;
    return job.mode == Mode::Wide ? elements<Body, Fast<int64_t, kSwitches, false>, int64_t>
        : job.mode == Mode::Rough
        ? elements<Body, Fast<int32_t, kSwitches, Body::kHasRough>, int32_t>
        : elements<Body, Fast<int32_t, kSwitches, false>, int32_t>;
  };
  const auto kernel =
      job.mode == Mode::Checked ? elements<Body, Checked<64>, Number64> : with_switches(body, fast);
  launch(
      kernel, (job.count - 1) / (int64_t(layout.rounds) * kRound) + 1, job.target.stream, body,
      layout);
}

} // namespace opmint
