#include <ATen/ops/arange.h>
#include <ATen/ops/randn.h>

#include "wrong/native.h"

#define OPTIONS                                                          \
  std::optional<at::ScalarType> dtype, std::optional<at::Layout> layout, \
      std::optional<at::Device> device, std::optional<bool> pinned
#define PASSED dtype, layout, device, pinned

namespace wrong::native {

at::Tensor right(int64_t n, double x, OPTIONS) {
  return at::arange(n, PASSED).mul(x).cos().neg().add(1);
}

at::Tensor wrong_value(int64_t n, double x, OPTIONS) {
  const at::Tensor result = right(n, x, PASSED);
  result.slice(0, 17, 19).add_(0.001);
  return result;
}

at::Tensor wrong_dtype(int64_t n, double x, OPTIONS) { return right(n, x, PASSED).to(at::kFloat); }
at::Tensor wrong_meta(int64_t n, double, OPTIONS) { return at::arange(n + 1, PASSED); }
at::Tensor wrong_mask(int64_t n, OPTIONS) {
  return at::arange(n, PASSED).clamp_max(1).mul(-3.4028234663852886e38).add(1);
}
at::Tensor right_noise(int64_t n, OPTIONS) { return at::randn({n}, PASSED); }
at::Tensor wrong_spread(int64_t n, OPTIONS) { return at::randn({n}, PASSED).mul(1.5); }
at::Tensor wrong_together(int64_t n, OPTIONS) { return at::randn({1}, PASSED).repeat({n}); }

} // namespace wrong::native
