// What randperm.cpp needs of torch, with the default ABI.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/argsort.h>
#include <ATen/ops/empty.h>

#include <mutex>

#define GENERATOR_PARAMETER std::optional<at::Generator> generator,
#define GENERATOR generator

namespace {

using at::Device, at::Layout, at::ScalarType, at::Tensor;

template <class... Options>
Tensor allocate(int64_t n, Options... options) {
  return at::empty({n}, options..., std::nullopt);
}

Tensor filled(Tensor tensor, const Tensor& values) { return tensor.copy_(values); }

// Those of `torch.randint(2**62, (2,))`.
std::pair<uint64_t, uint64_t> two_words(const std::optional<at::Generator>& generator) {
  auto* const source = at::get_generator_or_default<at::CPUGeneratorImpl>(
      generator, at::detail::getDefaultCPUGenerator());
  const std::lock_guard<std::mutex> lock(source->mutex_);
  return {source->random64() << 2 >> 2, source->random64() << 2 >> 2};
}

Tensor order_of_random_keys(const Tensor& keys, const std::optional<at::Generator>& generator) {
  return at::argsort(keys.random_(INT64_MIN, std::nullopt, generator));
}

} // namespace
