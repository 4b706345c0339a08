// What stands between the dispatcher and a kernel that gets its arguments as they were passed.
#pragma once

#include <ATen/Context.h>

#include "glue.h"

namespace opmint {

template <class Visit>
void each_tensor(const at::Tensor& tensor, Visit visit) {
  if (tensor.defined()) {
    visit(tensor);
  }
}

template <class Visit>
void each_tensor(const std::optional<at::Tensor>& tensor, Visit visit) {
  each_tensor(tensor.value_or(at::Tensor()), visit);
}

template <class Visit>
void each_tensor(at::TensorList tensors, Visit visit) {
  for (const at::Tensor& tensor : tensors) {
    each_tensor(tensor, visit);
  }
}

template <class Visit>
void each_tensor(const c10::List<std::optional<at::Tensor>>& tensors, Visit visit) {
  for (size_t index = 0; index < tensors.size(); ++index) {
    each_tensor(tensors.get(index), visit);
  }
}

template <class Tensors>
void count_write(const Tensors& tensors) {
  each_tensor(tensors, [](const at::Tensor& each) { each.unsafeGetTensorImpl()->bump_version(); });
}

// What BackendSelect goes by: the options, and the tensors too, which may be on an accelerator.
template <class... Tensors>
c10::DispatchKeySet backend_keys(
    std::optional<at::ScalarType> dtype, std::optional<at::Layout> layout,
    std::optional<at::Device> device, const Tensors&... tensors) {
  c10::DispatchKeySet keys(c10::computeDispatchKey(dtype, layout, device));
  (each_tensor(tensors, [&](const at::Tensor& tensor) { keys = keys | tensor.key_set(); }), ...);
  return keys &
      c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, c10::DispatchKey::BackendSelect);
}

// The device that was asked for, or else that of the first tensor.
template <class... Tensors>
std::optional<at::Device> device_to_guard(
    std::optional<at::Device> device, const Tensors&... tensors) {
  if (device && !device->is_cpu()) {
    at::globalContext().lazyInitDevice(device->type());
  }
  (each_tensor(tensors, [&](const at::Tensor& each) { device = device.value_or(each.device()); }),
   ...);
  return device;
}

template <class... Tensors>
void check_same_device(const char* name, const Tensors&... tensors) {
  const std::optional<at::Device> first = device_to_guard(std::nullopt, tensors...);
  const auto check = [&](const at::Tensor& tensor) {
    TORCH_CHECK(
        tensor.device() == *first, name, ": all tensors must be on one device, but found ", *first,
        " and ", tensor.device());
  };
  (each_tensor(tensors, check), ...);
}

inline at::Tensor& copy_out(const char* name, const at::Tensor& result, at::Tensor& out) {
  check_writable(name, out);
  TORCH_CHECK(
      result.scalar_type() == out.scalar_type() && result.device() == out.device(), name,
      ": the result is ", result.scalar_type(), " on ", result.device(), ", but out is ",
      out.scalar_type(), " on ", out.device());
  prepare_out(name, out, result.sizes(), std::nullopt);
  return out.copy_(result);
}

} // namespace opmint
