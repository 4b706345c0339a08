// Plans a loop for the CPU, which can look at the tensors and try the asserts before it chooses.
#pragma once

#include <atomic>

#include "cpu_tensors.h"

namespace opmint {

// Bounding a box takes about as long as trying the asserts of this many elements.
constexpr int64_t kTriedPerBox = 2048;

// Walks the elements for their asserts alone. The compiler drops the work behind their values.
template <int Count, class Int>
struct AssertGrid : SpanGrid<Count, Int, Unfetched> {
  using SpanGrid<Count, Int, Unfetched>::SpanGrid;

  template <class Element>
  void inner(Element element) {
    this->along_row([&](Int first, int64_t left) {
      const int count = static_cast<int>(lesser<int64_t>(left, 1 << 30));
      each_lane<false>(count, [&](int lane) { element(first + lane, lane); });
      return count;
    });
  }
};

template <class Body, unsigned Switches, class Int>
struct Trial {
  using Versions = Multiversioned<Trial, const Body&, const Job&, Span, std::atomic<bool>&>;

  static void run(const Body& body, const Job& job, Span span, std::atomic<bool>& failed) {
    Asserting<Fast<Int, Switches, Accuracy::Library>> py;
    AssertGrid<Body::kAxes, Int> grid(job.extents, span.begin, span.end);
    body.run(py, grid);
    if (py.strayed) {
      failed = true;
    }
  }
};

template <class Body>
bool asserts_hold(Call& call, const Body& body, const Job& job) {
  const auto run = with_switches(body, [&](auto switches) {
    constexpr unsigned kSwitches = decltype(switches)::value;
    return job.mode == Mode::Wide ? Trial<Body, kSwitches, int64_t>::Versions::baseline
                                  : Trial<Body, kSwitches, int32_t>::Versions::best();
  });
  std::atomic<bool> failed = false;
  in_parallel(call, job.count, kFastGrain, [&](int64_t begin, int64_t end) {
    run(body, job, {begin, end}, failed);
  });
  return !failed;
}

template <class Body>
Job plan_on_cpu(Call& call, Body& body, const AnyBody& any, const Shape& shape) {
  bool are_ready = true, has_unscanned = false;
  body.each_tensor([&](Elements& elements, Read how) {
    are_ready &= prepare(call, elements, how, Body::kHasRanges ? INT64_MAX : shape.count());
    // A fetch has offsets of 32 bits.
    are_ready &= Body::kFetches == 0 || elements.count <= UINT32_MAX;
    has_unscanned |= elements.is_unscanned;
  });
  if (!are_ready) {
    // A fast loop loads in the branches that it does not take, too.
    Job job = plan(any, shape, call.dtype(), /*boxes=*/0);
    job.mode = Mode::Checked;
    return job;
  }
  const int64_t boxes =
      Body::kHasHardAsserts ? lesser(shape.count() / kTriedPerBox, kMaxBoxes) : kMaxBoxes;
  Job job = plan(any, shape, call.dtype(), boxes);
  if (has_unscanned && job.doubts) {
    body.each_tensor([&](Elements& elements, Read) { find_range(call, elements); });
    choose_mode(any, job, Asserts::Proved, boxes);
  }
  if constexpr (Body::kHasHardAsserts) {
    if (job.mode == Mode::Checked) {
      Job hoped = job;
      choose_mode(any, hoped, Asserts::Watched);
      if (hoped.mode != Mode::Checked && asserts_hold(call, body, hoped)) {
        return hoped;
      }
    }
  }
  return job;
}

} // namespace opmint
