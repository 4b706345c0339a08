// Gives torch's CPU library two pretend CUDA devices, to see where the glue sends its launches.
#include <ATen/EmptyTensor.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include <cstdlib>
#include <iostream>

#include "mint_on_host/ops.h"

namespace {

c10::DeviceIndex current = 0;
c10::StreamId streams[2] = {10, 11};

struct Guard final : c10::impl::NoOpDeviceGuardImpl<at::kCUDA> {
  at::Device getDevice() const override { return {at::kCUDA, current}; }
  void setDevice(at::Device device) const override { current = device.index(); }
  void uncheckedSetDevice(at::Device device) const noexcept override { current = device.index(); }
  at::Device exchangeDevice(at::Device device) const override {
    return {at::kCUDA, std::exchange(current, device.index())};
  }
  c10::Stream getStream(at::Device device) const noexcept override {
    return c10::Stream(c10::Stream::UNSAFE, device, streams[device.index()]);
  }
  void* getStreamNativeHandle(const c10::Stream stream) const override {
    return reinterpret_cast<void*>(stream.id());
  }
};

struct Memory final : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    void* data = std::malloc(bytes);
    return {data, data, std::free, at::Device(at::kCUDA, current)};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
} memory;

at::Tensor empty(
    at::IntArrayRef size, std::optional<at::ScalarType> dtype, std::optional<at::Layout>,
    std::optional<at::Device>, std::optional<bool>, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(
      size, &memory, c10::DispatchKeySet(c10::DispatchKey::CUDA), *dtype, format);
}

} // namespace

extern "C" void on_launch(void* stream) {
  std::cout << "device " << int(current) << " stream " << reinterpret_cast<intptr_t>(stream)
            << "\n";
}

TORCH_LIBRARY_IMPL(aten, CUDA, m) { m.impl("empty.memory_format", &empty); }

int main() {
  static const Guard guard;
  const c10::impl::DeviceGuardImplRegistrar registered(at::kCUDA, &guard);
  namespace mint = mint_on_host;

  TORCH_CHECK(mint::ones({3}, at::kCUDA).get_device() == 0);
  at::Tensor second = mint::arange(5, at::Device(at::kCUDA, 1));
  TORCH_CHECK(second.get_device() == 1 && second.const_data_ptr<int64_t>()[4] == 4 && current == 0);
  streams[1] = 77;
  TORCH_CHECK(mint::new_zeros(second, {2}).get_device() == 1 && current == 0);
  TORCH_CHECK(mint::full_out(second, {5}, 9).const_data_ptr<int64_t>()[4] == 9 && current == 0);
  TORCH_CHECK(mint::ones({0}, at::kCUDA).is_cuda());
}
