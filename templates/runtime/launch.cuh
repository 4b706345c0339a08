#pragma once

#include <cuda_runtime.h>

#include "errors.h"

namespace opmint {

constexpr int kThreads = 256;

// Starts `kernel` on the current device, and does not wait for it.
template <class... Parameters, class... Arguments>
void launch(
    void (*kernel)(Parameters...), int64_t blocks, void* stream, const Arguments&... arguments) {
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(kThreads);
  config.stream = static_cast<cudaStream_t>(stream);
  const cudaError_t status = cudaLaunchKernelEx(&config, kernel, arguments...);
  if (status != cudaSuccess) {
    // Clears the error, which the next launch would otherwise be blamed for.
    cudaGetLastError();
    raise_on_host({"CUDA error: ", text_of(cudaGetErrorString(status))});
  }
}

} // namespace opmint
