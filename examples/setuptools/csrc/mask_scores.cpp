#include "attention_ops/native.h"

#include "checks.h"

at::Tensor attention_ops::native::mask_scores(const at::Tensor& scores, double scale) {
  check_square(scores);
  return scores.mul(scale).add(causal_mask(scores.size(-1), scores.options()));
}
