#pragma once

#include <ATen/ATen.h>

#define CHECK_MATRIX(x) TORCH_CHECK(x.dim() == 2, #x " must have 2 dimensions, not ", x.dim())

// The sum of each row, and how many of its elements are positive.
std::tuple<at::Tensor, at::Tensor> row_stats_cpu(const at::Tensor& x);
std::tuple<at::Tensor, at::Tensor> row_stats_cuda(const at::Tensor& x);
