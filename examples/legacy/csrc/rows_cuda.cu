#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

#include "rows.h"

template <class T>
__global__ void row_stats_kernel(
    const T* values, T* sums, int64_t* counts, int64_t rows, int64_t width) {
  const int64_t row = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
  if (row < rows) {
    T sum = 0;
    int64_t count = 0;
    for (int64_t column = 0; column < width; ++column) {
      sum += values[row * width + column];
      count += values[row * width + column] > 0;
    }
    sums[row] = sum;
    counts[row] = count;
  }
}

std::tuple<at::Tensor, at::Tensor> row_stats_cuda(const at::Tensor& x) {
  CHECK_MATRIX(x);
  const c10::cuda::CUDAGuard guard(x.device());
  const at::Tensor input = x.contiguous();
  const int64_t rows = input.size(0);
  at::Tensor sums = x.new_empty({rows});
  at::Tensor counts = at::empty({rows}, at::dtype(at::kLong).device(x.device()));
  AT_DISPATCH_FLOATING_TYPES_AND(at::kBFloat16, x.scalar_type(), "row_stats", [&] {
    row_stats_kernel<<<rows / 256 + 1, 256, 0, at::cuda::getCurrentCUDAStream()>>>(
        input.data_ptr<scalar_t>(), sums.data_ptr<scalar_t>(), counts.data_ptr<int64_t>(), rows,
        input.size(1));
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return {sums, counts};
}

TORCH_LIBRARY_IMPL(row_ops, CUDA, m) { m.impl("row_stats", &row_stats_cuda); }
