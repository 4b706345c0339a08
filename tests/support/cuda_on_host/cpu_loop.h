// Stands in for the runtime's cpu_loop.h, so that CPU tensors are written by the CUDA code.
#pragma once

#include "cuda.h"

namespace opmint {

template <class Body>
void run_on_cpu(Call& call, const Body& body, AnyBody any, Job& job) {
  static const RunRange on_host = any.run_checked;
  any.run_checked = [](const void* body, const Job& job, int64_t begin, int64_t end) {
    if (job.target.data) {
      raise_on_host({"the host would write to the device's memory"});
    }
    on_host(body, job, begin, end);
  };
  loop_on_cuda(call, body, any, job);
}

// As for a device, the host learns nothing of the elements.
template <class Body>
Job plan_on_cpu(Call& call, Body&, const AnyBody& any, const Shape& shape) {
  return plan(any, shape, call.dtype());
}

inline void fill_on_cpu(Call&, const Target& target, int64_t bytes, const Pattern& pattern) {
  fill_on_cuda(target, bytes, pattern);
}

} // namespace opmint
