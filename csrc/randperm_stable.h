// What randperm.cpp needs of torch, with the stable ABI. That has only the default generator.
#pragma once

#include <torch/csrc/stable/ops.h>

#define GENERATOR_PARAMETER
#define GENERATOR std::nullopt

namespace {

using torch::headeronly::Layout, torch::headeronly::ScalarType;
using torch::stable::Device, torch::stable::Tensor;

template <class... Arguments>
Tensor call(const char* name, const char* overload, const Arguments&... arguments) {
  StableIValue stack[] = {torch::stable::detail::from(arguments)...};
  TORCH_ERROR_CODE_CHECK(torch_call_dispatcher(name, overload, stack, TORCH_ABI_VERSION));
  return torch::stable::detail::to<Tensor>(stack[0]);
}

template <class... Options>
Tensor allocate(int64_t n, Options... options) {
  return torch::stable::empty({n}, options...);
}

Tensor filled(Tensor tensor, const Tensor& values) { return torch::stable::copy_(tensor, values); }

std::pair<uint64_t, uint64_t> two_words(std::nullopt_t none) {
  const std::optional<int64_t> limit = int64_t(1) << 62;
  const Tensor words =
      call("aten::random_", "from", allocate(2, ScalarType::Long), int64_t(0), limit, none);
  return {words.const_data_ptr<int64_t>()[0], words.const_data_ptr<int64_t>()[1]};
}

Tensor order_of_random_keys(const Tensor& keys, std::nullopt_t none) {
  const Tensor drawn = call("aten::random_", "from", keys, int64_t(INT64_MIN), none, none);
  return call("aten::argsort", "", drawn, int64_t(0), false);
}

} // namespace
