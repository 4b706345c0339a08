#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>

#include "by_hand/native.h"

namespace by_hand::native {

using std::optional;

at::Tensor sensor_cpu(
    at::IntArrayRef size, int64_t channel, optional<at::ScalarType> dtype,
    optional<at::Layout> layout, optional<at::Device> device, optional<bool> pin_memory) {
  TORCH_CHECK(dtype && layout && device && pin_memory, "an option is missing");
  return at::arange(
             channel, channel + c10::multiply_integers(size), dtype, layout, device, pin_memory)
      .view(size);
}

at::Tensor anywhere_symint(
    c10::SymInt n, const optional<at::Tensor>& weights, optional<at::Generator> generator,
    optional<at::ScalarType> other, optional<at::ScalarType> dtype, optional<at::Layout> layout,
    optional<at::Device> device, optional<bool> pin_memory,
    optional<at::MemoryFormat> memory_format) {
  const int code = weights.has_value() + 2 * generator.has_value() + 4 * (other == at::kHalf) +
      8 * memory_format.has_value();
  return at::full_symint({n}, code, dtype, layout, device, pin_memory);
}

at::Tensor only_cpu(
    at::IntArrayRef pair, at::ArrayRef<double> xs, optional<int64_t> k,
    at::OptionalIntArrayRef more, optional<at::ScalarType>, optional<at::Layout>,
    optional<at::Device>, optional<bool>) {
  return at::tensor(
      {double(pair.size()), double(pair.back()), xs.back(), double(k.value_or(-1)),
       more ? double(more->back()) : -1.0});
}

at::Tensor& only_cpu_out(int64_t n, at::Tensor& out) { return at::arange_out(out, n); }

} // namespace by_hand::native
