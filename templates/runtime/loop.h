// The end of a generated kernel: it allocates its result and writes it, on whichever device.
#pragma once

#include "cpu_loop.h"
#include "cuda.h"

namespace opmint {

// Walks a box once, with an interval for each index.
struct BoxGrid : Untabled {
  const Box& box;
  int last_axis;
  Dtype dtype;
  Bounds& bounds;

  Interval indices(int axis) const {
    return Interval::integers(double(box.first[axis]), double(box.last[axis]), 0);
  }
  Interval key(const Interval& value, int) { return bounds.key = value; }
  template <class Inside>
  __attribute__((flatten)) void outer(int axis, Inside inside) {
    inside(indices(axis));
  }
  template <class Element>
  __attribute__((flatten)) void inner(Element element) {
    bounds.store(dtype, element(indices(last_axis), 0));
  }
};

// Walks one element at a time, on the host.
template <int Count>
struct ElementGrid : SpanGrid<Count, Number64> {
  const Job& job;

  ElementGrid(const Job& job, int64_t begin, int64_t end)
      : SpanGrid<Count, Number64>(job.extents, begin, end), job(job) {}

  template <class Element>
  void inner(Element element) {
    this->along_row([&](int64_t index, int64_t) {
      store_on_host(job.dtype, job.target.data, this->done, element(Number64(index), 0));
      return 1;
    });
  }
};

template <class Body>
__attribute__((flatten)) void bound(const void* body, Dtype dtype, const Box& box, Bounds& bounds) {
  BoxGrid grid{{}, box, Body::kAxes - 1, dtype, bounds};
  static_cast<const Body*>(body)->run(bounds, grid);
}

template <class Body>
void each_checked(const void* body, const Job& job, int64_t begin, int64_t end) {
  Checked<64> py;
  ElementGrid<Body::kAxes> grid(job, begin, end);
  static_cast<const Body*>(body)->run(py, grid);
}

// More elements than this may take longer than handing the GIL over does.
constexpr int64_t kShortLoop = 1 << 12;
constexpr int64_t kShortFill = 1 << 16;

// For a body of `pass`, and for a result with no elements, whose body Python would never run.
inline void allocate(Call& call, const Shape& shape) { call.allocate(shape.sizes(), Access::None); }

inline void fill(Call& call, const Shape& shape, const Number64& value) {
  if (shape.count() > kShortFill) {
    call.expect_long_work();
  }
  const int size = info(call.dtype()).size;
  const Pattern pattern = pattern_of(call.dtype(), value);
  const Target target = call.allocate(shape.sizes(), Access::AnyOrder);
  if (target.on_cuda) {
#ifdef OPMINT_CUDA
    fill_on_cuda(target, shape.count() * size, pattern);
#endif
  } else if (target.data) {
    fill_on_cpu(call, target, shape.count() * size, pattern);
  }
}

template <class Body>
void loop(Call& call, const Shape& shape, Body body) {
  if (shape.count() > kShortLoop) {
    call.expect_long_work();
  }
  // A branch that is not taken reads too, even an empty list.
  body.each_list([](auto& list) {
    static constexpr std::remove_pointer_t<decltype(list.data)> kNothing = 0;
    list.data = list.size ? list.data : &kNothing;
  });
  const AnyBody any = {&body, bound<Body>, each_checked<Body>};
  Job job = call.is_on_cpu() ? plan_on_cpu(call, body, any, shape) : plan(any, shape, call.dtype());
  job.target =
      call.allocate(shape.sizes(), job.mode == Mode::Checked ? Access::MayFail : Access::InOrder);
  if (job.target.on_cuda) {
#ifdef OPMINT_CUDA
    loop_on_cuda(call, body, any, job);
#endif
  } else if (job.target.data) {
    run_on_cpu(call, body, any, job);
  }
}

} // namespace opmint
