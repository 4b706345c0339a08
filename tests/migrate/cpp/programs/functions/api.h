#pragma once

#include "../show.h"

#define PUBLIC_API

namespace lib {

using Opts = at::TensorOptions;

PUBLIC_API at::Tensor scratch(int64_t n, const at::TensorOptions& options = {});  // safe
at::Tensor indices(int64_t n, at::TensorOptions = at::kLong, bool ones = false);  // safe
at::Tensor like(const at::Tensor& x, const Opts& options);  // safe
at::Tensor pair(const Opts& first, const Opts& second);  // safe
at::Tensor wrap(float* data, const Opts& options);  // safe
at::Tensor widened(Opts options);  // safe
void describe(const Opts& options);  // safe

at::Tensor parameter(const Opts& options);  // manual: may get requires_grad
at::Tensor forwarded(const Opts& options);  // manual: from a function that may
at::Tensor formatted(const Opts& options);  // manual: may get a memory format
at::Tensor by_pointer(const Opts& options);  // manual: its address is taken
void adjust(Opts& options);  // manual
at::Tensor both(const Opts& options);  // manual: it has a split overload
at::Tensor both(
    std::optional<at::ScalarType>, std::optional<at::Layout>, std::optional<at::Device>,
    std::optional<bool>);

at::Tensor buffer(int64_t n, const Opts& options);  // safe
at::Tensor buffer(int64_t n, at::ScalarType dtype);

template <typename T>
at::Tensor filled(T value, const Opts& options) {  // safe
  return at::full({1}, value, options);  // safe
}

struct Pool {
  explicit Pool(const Opts& options) : options_(options) {}  // manual
  virtual ~Pool() = default;
  virtual at::Tensor take(int64_t n, const Opts& options) const = 0;  // safe
  Opts options_;
};

struct Zeros : Pool {
  using Pool::Pool;
  at::Tensor take(int64_t n, const Opts& options) const override;  // safe
};

} // namespace lib
