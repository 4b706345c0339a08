// The tensor that one call makes, through nothing but torch's stable ABI.
#pragma once

#include <dlfcn.h>
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>

#include <forward_list>

#include "../../dim_order.h"
#include "call.h"
#include "elements.h"
#include "errors.h"
#include "overlap.h"

namespace opmint::stable {

using torch::headeronly::DeviceType;
using torch::headeronly::IntHeaderOnlyArrayRef;
using torch::headeronly::Layout;
using torch::headeronly::ScalarType;
using torch::stable::Device;
using torch::stable::Tensor;
using torch::stable::detail::from;
using torch::stable::detail::to;

// Where a result goes.
struct Placement {
  // For errors. Python adds the name itself, and passes none.
  const char* name;
  ScalarType dtype;
  Device device;
  bool pin_memory = false;
  // Written in place of a new tensor, if it suits.
  std::optional<Tensor> target = std::nullopt;
  std::optional<Tensor> seed = std::nullopt;
};

class Result final : public Call {
 public:
  Result(const Placement& placement, DtypeSet dtypes)
      : Call(static_cast<Dtype>(placement.dtype), placement.device.is_cpu()), to_(placement) {
    const int code = static_cast<int>(placement.dtype);
    require(code < 64 && (dtypes >> code & 1), "this dtype is not supported");
    if (!is_on(DeviceType::CPU) && !is_on(DeviceType::Meta) && to_.device.has_index()) {
      guard_.emplace(to_.device.index());
    }
  }

  bool is_on(DeviceType type) const { return to_.device.type() == type; }
  const Placement& placement() const { return to_; }
  const Tensor& keep(Tensor tensor) { return kept_.emplace_front(std::move(tensor)); }

  void require(bool holds, const std::string_view problem) const {
    if (!holds) {
      throw std::runtime_error(std::string(to_.name).append(*to_.name ? ": " : "").append(problem));
    }
  }

  // `strides` or an order of the dimensions, as the entry's key has it.
  void arrange(IntHeaderOnlyArrayRef strides, const char* order_name = nullptr) {
    arrangement_ = strides;
    order_name_ = order_name;
  }

  template <class Arguments>
  Tensor generate(void (*kernel)(Call&, const Arguments&), const Arguments& arguments) {
#ifdef OPMINT_CUDA
    const bool on_cuda = is_on(DeviceType::CUDA);
#else
    const bool on_cuda = false;
#endif
    require(
        is_on(DeviceType::CPU) || is_on(DeviceType::Meta) || on_cuda,
        "this build has no kernel for the device");
    try {
      kernel(*this, arguments);
    } catch (const Failure& failure) {
      require(false, failure.what());
    }
    if (arranged_ && arranged_->get() != tensor_->get()) {
      return torch::stable::copy_(*arranged_, *tensor_);
    }
    return *std::move(tensor_);
  }

  // The dispatcher has let go of the GIL already.
  void expect_long_work() override {}

  Target allocate(List<int64_t> list, Access access) override {
    const IntHeaderOnlyArrayRef sizes(list.data, list.size);
    int64_t bytes = info(dtype()).size;
    bytes *= std::find(sizes.begin(), sizes.end(), 0) == sizes.end();
    for (const int64_t size : sizes) {
      require(!__builtin_mul_overflow(bytes, size, &bytes), "the size of the storage overflowed");
    }
    const std::vector<int64_t> strides = arrangement_ ? strides_for(sizes) : std::vector<int64_t>();
    if (arrangement_ && !to_.target) {
      arranged_ = empty_strided(sizes, strides);
      tensor_ = access == Access::None || arranged_->is_contiguous() ? arranged_ : std::nullopt;
    } else if (to_.target && suits(*to_.target, sizes, access)) {
      tensor_ = to_.target;
    }
    if (!tensor_) {
      tensor_ = empty(sizes, to_.dtype, access == Access::None || to_.pin_memory, to_.pin_memory);
    }
    if (access == Access::None || is_on(DeviceType::Meta)) {
      return {};
    }
    const bool on_cuda = is_on(DeviceType::CUDA);
    return {tensor_->mutable_data_ptr(), on_cuda, on_cuda ? cuda_stream() : nullptr};
  }

  void* scratch(int64_t bytes) override {
    return keep(empty(bytes, ScalarType::Byte, false, false)).mutable_data_ptr();
  }

  void parallel(int64_t count, int64_t grain, Task task, void* context) override {
    require(
        torch_parallel_for(0, count, grain, task, context) == 0, "torch could not run its threads");
  }

  bool fits_its_storage(const Tensor& tensor) const {
    int64_t bytes = 0;
    TORCH_ERROR_CODE_CHECK(aoti_torch_get_storage_size(tensor.get(), &bytes));
    const int64_t end =
        tensor.storage_offset() + reach_of(steps_of(tensor.sizes(), tensor.strides()));
    return tensor.numel() == 0 || (end + 1) * int64_t(tensor.element_size()) <= bytes;
  }

 private:
  bool suits(const Tensor& target, IntHeaderOnlyArrayRef sizes, Access access) const {
    if (!target.sizes().equals(sizes) || target.numel() == 0) {
      return false;
    }
    const Steps steps = steps_of(sizes, target.strides());
    require(!overlaps_itself(steps), kOverlapsItself);
    require(fits_its_storage(target), "the storage of out is too small for its shape");
    switch (access) {
      case Access::None: return true;
      case Access::AnyOrder: return reach_of(steps) + 1 == target.numel();
      case Access::InOrder: return target.is_contiguous();
      // An error halfway must leave it as it was.
      case Access::MayFail: return target.is_contiguous() && !target.is_cpu();
    }
    return false;
  }

  std::vector<int64_t> strides_for(IntHeaderOnlyArrayRef sizes) const {
    std::vector<int64_t> strides = order_name_
        ? strides_in_order(to_.name, order_name_, sizes, *arrangement_)
        : arrangement_->vec();
    require(strides.size() == sizes.size(), "sizes and strides differ in length");
    int128 reach = 0;
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
      require(strides[dim] >= 0, "strides must not be negative");
      reach += int128(strides[dim]) * greater<int64_t>(sizes[dim] - 1, 0);
      require(reach < INT64_MAX / info(dtype()).size, "the size of the storage overflowed");
    }
    return strides;
  }

  Tensor empty_strided(IntHeaderOnlyArrayRef sizes, const std::vector<int64_t>& strides) const {
    StableIValue stack[] = {
        from(sizes),
        from(strides),
        from(std::make_optional(to_.dtype)),
        from(std::nullopt),
        from(std::make_optional(to_.device)),
        from(std::make_optional(to_.pin_memory))};
    allocated(torch_call_dispatcher("aten::empty_strided", "", stack, TORCH_ABI_VERSION));
    return to<Tensor>(stack[0]);
  }

  // torch's own `empty` also pins, and in deterministic mode fills.
  Tensor empty(IntHeaderOnlyArrayRef sizes, ScalarType dtype, bool by_torch, bool pinned) const {
    if (by_torch) {
      return torch::stable::empty(sizes, dtype, std::nullopt, to_.device, pinned);
    }
    int64_t few[8];
    std::vector<int64_t> many(sizes.size() > 8 ? sizes.size() : 0);
    int64_t* const strides = many.empty() ? few : many.data();
    uint64_t stride = 1;
    for (size_t dim = sizes.size(); dim-- > 0; stride *= greater<int64_t>(sizes[dim], 1)) {
      strides[dim] = stride;
    }
    AtenTensorHandle made = nullptr;
    allocated(aoti_torch_empty_strided(
        sizes.size(), sizes.data(), strides, to<int32_t>(from(dtype)),
        to<int32_t>(from(to_.device.type())), to_.device.index(), &made));
    return Tensor(made);
  }

  // Before torch 2.13, the ABI does not pass a failure's message on.
  void allocated(AOTITorchError status) const {
    require(status == 0, "torch could not allocate the memory");
  }

  // Looked up when it is needed, so that one library also loads beside a torch without CUDA.
  void* cuda_stream() const {
    using Find = AOTITorchError (*)(int32_t, void**);
    static void* const library = dlopen("libtorch_cuda.so", RTLD_NOW | RTLD_NOLOAD);
    static const auto find =
        reinterpret_cast<Find>(dlsym(library, "aoti_torch_get_current_cuda_stream"));
    void* stream = nullptr;
    require(find && find(tensor_->get_device_index(), &stream) == 0, "torch gives no CUDA stream");
    return stream;
  }

  const Placement& to_;
  std::optional<torch::stable::accelerator::DeviceGuard> guard_;
  std::optional<IntHeaderOnlyArrayRef> arrangement_;
  const char* order_name_ = nullptr;
  std::optional<Tensor> tensor_, arranged_;
  std::forward_list<Tensor> kept_;
};

} // namespace opmint::stable
