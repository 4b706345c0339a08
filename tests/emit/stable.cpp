#include <torch/csrc/stable/ops.h>

#include "own_stable/native.h"

namespace own_stable::native {

using std::optional;
using torch::headeronly::IntHeaderOnlyArrayRef;
using torch::stable::Tensor;

Tensor sensor_cpu(
    IntHeaderOnlyArrayRef size, const opmint::Scalar& channel, optional<std::string_view> mode,
    optional<torch::headeronly::ScalarType> dtype, optional<torch::headeronly::Layout> layout,
    optional<torch::stable::Device> device, optional<bool> pin_memory) {
  STD_TORCH_CHECK(dtype && layout && device && pin_memory, "an option is missing");
  STD_TORCH_CHECK(std::holds_alternative<int64_t>(channel), "the channel is no integer");
  const double value = std::get<int64_t>(channel) * (mode == "negated" ? -1 : 1);
  return torch::stable::full(size, value, dtype, layout, device, pin_memory);
}

Tensor bump_(Tensor& self, double by) {
  *self.mutable_data_ptr<float>() += by;
  return self;
}

std::tuple<std::vector<Tensor>, int64_t> sizes(
    const std::vector<Tensor>& parts, const optional<Tensor>& extra, IntHeaderOnlyArrayRef pad,
    std::string_view name) {
  const int64_t total = pad[0] + pad[1] + extra.has_value() + name.size();
  return {{torch::stable::clone(parts.back())}, total};
}

void clear(Tensor& out, int64_t count) { std::fill_n(out.mutable_data_ptr<float>(), count, 0.0f); }

} // namespace own_stable::native
