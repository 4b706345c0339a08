// The arguments whose values a generated kernel needs: tensors' elements, and the seed.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randint_ops.h>

#include <mutex>

#include "glue.h"

namespace opmint {

// Contiguous, but that a dimension which repeats its elements goes on doing so.
inline at::Tensor without_gaps(const at::Tensor& tensor) {
  at::Tensor once = tensor;
  for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
    once = tensor.stride(dim) == 0 && tensor.size(dim) > 1 ? once.narrow(dim, 0, 1) : once;
  }
  return once.contiguous().expand(tensor.sizes());
}

C10_NOINLINE inline Tensor readable(Result& result, const char* argument, const at::Tensor& given) {
  const char* const name = result.name();
  check_strided(name, given.layout());
  result.check_device(argument, given);
  const Dtype dtype = static_cast<Dtype>(given.scalar_type());
  TORCH_CHECK_NOT_IMPLEMENTED(
      info(dtype).name && !given.is_complex(), name, ": '", argument,
      "' must have a real dtype of 8 to 64 bits, not ", given.scalar_type());
  TORCH_CHECK(
      fits_its_storage(given), name, ": the storage of '", argument,
      "' is too small for its shape");
  const bool is_ready = given.is_contiguous() || given.is_meta();
  const at::Tensor& tensor = is_ready ? given : result.keep(without_gaps(given));
  const auto [begin, end] = extent_of(tensor);
  const void* const data = tensor.is_meta() ? nullptr : tensor.const_data_ptr();
  return {
      plain(tensor.sizes()),
      plain(tensor.strides()),
      {data, (end - begin) / tensor.element_size(), dtype, tensor.is_cpu()}};
}

inline Optional<Tensor> readable(
    Result& result, const char* argument, const std::optional<at::Tensor>& given) {
  const bool present = given && given->defined();
  return {present, present ? readable(result, argument, *given) : Tensor()};
}

// A number of the kind that the tensor's elements have.
inline Number kind_of(const at::Tensor& tensor) {
  if (tensor.is_complex()) {
    return Complex<double>{0, 0};
  }
  return tensor.is_floating_point()       ? Number(0.0)
      : tensor.scalar_type() == at::kBool ? Number(false)
                                          : Number(0);
}

// For `x.item()` in a forward. `names` are those of all such arguments.
inline const at::Tensor& lone(const Result& result, const char* names, const at::Tensor& tensor) {
  TORCH_CHECK(
      tensor.dim() == 0, result.name(), " only supports 0-dimensional ", names,
      " tensors, but got one with ", tensor.dim(), " dimension(s)");
  return tensor;
}

C10_NOINLINE inline Number item(const Result& result, const at::Tensor& tensor) {
  const bool unknown = tensor.is_meta() && result.device_option().is_meta();
  return unknown ? kind_of(tensor).unless(true, Fault::Unknown) : plain(tensor.item());
}

// It has the words that a traced graph would draw with `torch.randint`.
class Seed {
 public:
  C10_NOINLINE Seed(Result& result, const std::optional<at::Generator>& generator) {
    const at::Device device = result.device_option();
    if (device.is_cpu()) {
      auto* const source = at::get_generator_or_default<at::CPUGeneratorImpl>(
          generator, at::detail::getDefaultCPUGenerator());
      const std::lock_guard<std::mutex> lock(source->mutex_);
      for (uint64_t& word : words_) {
        word = source->random64() % kSeedLimit;
      }
      elements_ = {words_, 2, Dtype::Long, true};
    } else if (!device.is_meta()) {
      const c10::SymInt count(2);
      const at::Tensor drawn = at::_ops::randint_generator::call(
          kSeedLimit, count, generator, at::kLong, at::kStrided, device, false);
      elements_ = {result.keep(drawn).const_data_ptr(), 2, Dtype::Long, false};
    }
  }

  C10_NOINLINE Seed(Result& result, const at::Tensor& seed)
      : elements_(readable(result, "seed", seed).elements) {
    TORCH_CHECK(
        elements_.dtype == Dtype::Long && elements_.count == 2, result.name(),
        ": a seed is two int64 values");
  }
  Seed(const Seed&) = delete;

  const Elements& elements() const { return elements_; }

 private:
  uint64_t words_[2];
  Elements elements_;
};

// For the Autograd key, the one place that sees the gradients of torch.func too.
C10_NOINLINE inline void refuse_gradient(
    const char* name, const char* argument, const std::optional<at::Tensor>& tensor) {
  if (tensor && tensor->defined()) {
    const bool backward = tensor->requires_grad() && c10::GradMode::is_enabled();
    TORCH_CHECK(
        !backward && !tensor->_fw_grad(0).defined(), name, ": no gradient flows to '", argument,
        "', which requires one; detach it");
  }
}

inline at::Device device_of(const std::optional<at::Tensor>& tensor, at::Device otherwise) {
  return tensor && tensor->defined() ? tensor->device() : otherwise;
}

} // namespace opmint
