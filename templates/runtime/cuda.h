// What host code may ask of the CUDA files, which are only in a build with OPMINT_CUDA.
#pragma once

#include "job.h"

namespace opmint {

// The host cannot see a device's tensors, so for all it knows their elements need a slow loop. It
// first runs the loop that would do if none were past this, and no assert failed. That one watches
// for both, and the slow loop behind it returns at once unless it is needed.
constexpr int kHopedReach = 1 << 23;
// Fewer elements than this do not repay the further launches.
constexpr int64_t kHopefulCount = 1 << 20;

// Past a value that is not as hoped, a `range` could be any length.
template <class Body>
constexpr bool kIsWatched = Body::kReadsTensors && !Body::kHasRanges;

// A flag on the device: the first loop may set it, and the second runs only then.
struct Watch {
  int* strayed = nullptr;
  const int* only_if = nullptr;
};

// Defined in cuda_loop.cuh, and instantiated by each kernel's .cu file.
template <class Body>
void run_on_cuda(Call& call, const Body& body, Job& job, Watch watch);

void fill_on_cuda(const Target& target, int64_t bytes, const Pattern& pattern);

// Copies a list of 8-byte items to the device, on the target's stream.
const void* copy_to_cuda(Call& call, const Target& target, const void* items, int64_t count);

// `job`, planned for what the host hopes of the tensors.
template <class Body>
Job hopeful(Body body, AnyBody any, Job job) {
  body.each_tensor([](Elements& elements, Read) {
    // The largest of these would pass for small negative ones.
    if (elements.dtype != Dtype::UInt64) {
      elements.low = -kHopedReach;
      elements.high = kHopedReach;
    }
  });
  any.body = &body;
  choose_mode(any, job, Asserts::Watched);
  return job;
}

template <class Body>
void loop_on_cuda(Call& call, const Body& body, const AnyBody& any, Job& job) {
  Body on_device = body;
  on_device.each_list([&](auto& list) {
    if (list.size > 0) {
      list.data =
          static_cast<decltype(list.data)>(copy_to_cuda(call, job.target, list.data, list.size));
    }
  });
  Watch watch;
  if (kIsWatched<Body> && job.count >= kHopefulCount && job.mode != Mode::Rough) {
    Job first = hopeful(body, any, job);
    const bool is_rough = first.mode == Mode::Rough && Body::kLeast == Accuracy::Rough;
    if (is_rough || (job.mode == Mode::Checked && first.mode != Mode::Checked)) {
      int* const flag = static_cast<int*>(call.scratch(sizeof(int)));
      fill_on_cuda({flag, true, job.target.stream}, sizeof(int), {});
      run_on_cuda(call, on_device, first, {flag, nullptr});
      watch.only_if = flag;
    }
  }
  run_on_cuda(call, on_device, job, watch);
}

} // namespace opmint
