#include "ordinary/native.h"

namespace ordinary::native {

at::Tensor scaled(const at::Tensor& self, double factor, std::optional<at::ScalarType> dtype) {
  return self.mul(factor).to(dtype.value_or(self.scalar_type()));
}

at::Tensor& bump_(at::Tensor& self, const at::Scalar& by) { return self.add_(by); }

std::tuple<std::vector<at::Tensor>, int64_t> halves(
    at::TensorList parts, const std::optional<at::Tensor>& extra, at::IntArrayRef pad) {
  return {parts[0].chunk(2), pad[0] + pad[1] + extra.has_value()};
}

void clear_symint(at::Tensor& out, c10::SymInt from) { out.slice_symint(0, from).zero_(); }

at::Tensor twice(const at::Tensor& x) { return x.add(x).add(ramp(x.size(0))); }

std::tuple<at::Tensor, at::Tensor> step(
    at::Tensor& x, at::Tensor& y, at::OptionalIntArrayRef by, std::string_view) {
  *x.data_ptr<float>() += by->front();
  *y.data_ptr<float>() -= by->back();
  return {x, y};
}

bool paired(const at::Tensor&, const at::Tensor&) { return true; }

} // namespace ordinary::native
