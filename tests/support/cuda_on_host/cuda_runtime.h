// As much of the CUDA runtime as the generated .cu files use. Each thread runs on the host, in
// turn.
#pragma once

#define __global__
#define __launch_bounds__(threads)

struct dim3 {
  unsigned x;
  dim3(unsigned x = 0) : x(x) {}
};
inline thread_local dim3 blockIdx, threadIdx;

using cudaStream_t = struct CUstream_st*;
enum cudaError_t { cudaSuccess, cudaErrorInvalidConfiguration };

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream;
};

// A test program may define this to see each launch.
extern "C" __attribute__((weak, visibility("default"))) void on_launch(void* stream);

template <class Kernel, class... Arguments>
cudaError_t cudaLaunchKernelEx(
    const cudaLaunchConfig_t* config, Kernel kernel, const Arguments&... arguments) {
  if (config->gridDim.x == 0 || config->gridDim.x > 0x7fffffff) {
    return cudaErrorInvalidConfiguration;
  }
  if (on_launch) {
    on_launch(config->stream);
  }
  // Backwards, so that a thread that writes past its own elements spoils those of the next.
  for (blockIdx.x = config->gridDim.x; blockIdx.x-- > 0;) {
    for (threadIdx.x = config->blockDim.x; threadIdx.x-- > 0;) {
      kernel(arguments...);
    }
  }
  return cudaSuccess;
}

inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t) { return "invalid configuration"; }
