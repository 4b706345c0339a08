// What host code may ask of the CUDA files, which are only in a build with OPMINT_CUDA.
#pragma once

#include "job.h"

namespace opmint {

// Defined in cuda_loop.cuh, and instantiated by each kernel's .cu file.
template <class Body>
void run_on_cuda(Call& call, const Body& body, Job& job);

void fill_on_cuda(const Target& target, int64_t bytes, const Pattern& pattern);

// Copies a list of 8-byte items to the device, on the target's stream.
const void* copy_to_cuda(Call& call, const Target& target, const void* items, int64_t count);

// `body`, with its lists in device memory.
template <class Body>
Body with_lists_on_cuda(Call& call, const Target& target, Body body) {
  body.each_list([&](auto& list) {
    if (list.size > 0) {
      list.data =
          static_cast<decltype(list.data)>(copy_to_cuda(call, target, list.data, list.size));
    }
  });
  return body;
}

} // namespace opmint
