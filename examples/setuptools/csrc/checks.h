#pragma once

#include <ATen/core/Tensor.h>

inline void check_square(const at::Tensor& scores) {
  TORCH_CHECK(scores.dim() >= 2 && scores.size(-1) == scores.size(-2), "scores must be square");
}
