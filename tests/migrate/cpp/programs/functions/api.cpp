#include "api.h"

namespace lib {

at::Tensor scratch(int64_t n, const at::TensorOptions& options) {  // safe
  return torch::empty({n}, options);  // safe
}

at::Tensor indices(int64_t n, at::TensorOptions opts, bool ones) {  // safe
  const auto device = opts.device();
  std::cout << device << '\n';
  return ones ? at::ones({n}, opts) : scratch(n, opts.layout(at::kStrided));  // safe
}

at::Tensor like(const at::Tensor& x, const Opts& options) {  // safe
  const auto merged = x.options().merge_in(options);  // safe
  std::cout << merged.dtype() << merged.has_device() << '\n';
  return at::zeros(x.sizes(), merged);  // safe
}

at::Tensor pair(const Opts& first, const Opts& second) {  // safe
  auto later = [=] { return at::zeros({1}, first.merge_in(second)); };  // safe
  auto named = [second] { return at::zeros({1}, second); };  // safe
  show(named());
  return later();
}

at::Tensor wrap(float* data, const Opts& options) {  // safe
  return at::from_blob(data, {2}, options);  // manual
}

at::Tensor widened(Opts options) {  // safe
  if (!options.has_dtype()) {
    options = options.dtype(at::kDouble);
  }
  return torch::ones({1}, options);  // safe
}

void describe(const Opts& options) {  // safe
  std::cout << options.dtype() << options.dtype().itemsize() << (options.dtype() == at::kInt)
            << options.dtype().toScalarType() << c10::typeMetaToScalarType(options.dtype())
            << options.layout() << options.device() << int(options.device_index())
            << options.pinned_memory() << options.has_dtype() << options.has_layout()
            << options.has_device() << options.has_pinned_memory() << options.is_sparse()
            << options.layout_opt().has_value() << options.requires_grad()
            << options.has_memory_format() << '\n';
  show(at::zeros({1}, at::dtype(options.dtype()).device(options.device())));  // safe
}

at::Tensor parameter(const Opts& options) {  // manual
  show(forwarded(options));
  return torch::ones({1}, options);  // safe
}

at::Tensor forwarded(const Opts& options) { return torch::ones({1}, options); }  // safe, manual

at::Tensor formatted(const Opts& options) {  // manual
  return at::empty({1, 2, 3, 4}, options);  // safe
}

at::Tensor by_pointer(const Opts& options) { return at::ones({1}, options); }  // safe, manual

void adjust(Opts& options) { options = options.dtype(at::kShort).requires_grad(false); }  // manual

at::Tensor both(const Opts& options) { return at::ones({1}, options); }  // safe, manual

at::Tensor both(
    std::optional<at::ScalarType>, std::optional<at::Layout>, std::optional<at::Device>,
    std::optional<bool>) {
  return at::ones({7});
}

at::Tensor buffer(int64_t n, const Opts& options) { return at::ones({n}, options); }  // safe

at::Tensor buffer(int64_t n, at::ScalarType dtype) {
  return buffer(n + 1, at::dtype(dtype));  // safe
}

at::Tensor Zeros::take(int64_t n, const Opts& options) const {  // safe
  return at::zeros({n}, options_.merge_in(options));  // safe
}

} // namespace lib
