// The tensor that one call of a generated operator makes, or is given as `out`.
#pragma once

#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_native.h>
#include <ATen/ops/empty_ops.h>
#include <ATen/ops/empty_strided_native.h>
#include <ATen/ops/empty_strided_ops.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <torch/csrc/stable/c/shim.h>

#include <forward_list>
#include <optional>
#include <string>
#include <vector>

#include "../../dim_order.h"
#include "call.h"
#include "errors.h"
#include "host.h"
#include "out.h"

// Its header includes every operator's, which takes a quarter of the time to compile the glue.
namespace at {
TORCH_API std::vector<int64_t> infer_dense_strides(IntArrayRef sizes, IntArrayRef strides);
} // namespace at

namespace opmint {

#define OPMINT_SAME_NUMBER(enumerator, Element) \
  static_assert(int(Dtype::enumerator) == int(at::ScalarType::enumerator));
OPMINT_DTYPES(OPMINT_SAME_NUMBER)
#undef OPMINT_SAME_NUMBER

[[noreturn]] C10_NOINLINE inline void refuse_dtype(
    const char* name, DtypeSet dtypes, at::ScalarType dtype) {
  std::string allowed;
#define OPMINT_LIST(enumerator, Element)                                                  \
  if (dtypes >> int(Dtype::enumerator) & 1) {                                             \
    allowed += (allowed.empty() ? "" : ", ") + std::string(info(Dtype::enumerator).name); \
  }
  OPMINT_DTYPES(OPMINT_LIST)
#undef OPMINT_LIST
  const char* known = info(static_cast<Dtype>(dtype)).name;
  C10_THROW_ERROR(
      NotImplementedError,
      c10::str(
          name, ": dtype ", known ? known : c10::toString(dtype), " is not supported; use one of ",
          allowed));
}

inline Host host;

class Result final : public Call {
 public:
  C10_NOINLINE Result(
      const char* name, DtypeSet dtypes, at::ScalarType dtype, at::Layout layout, at::Device device,
      bool pin_memory)
      : Call(static_cast<Dtype>(dtype), device.is_cpu()),
        name_(name),
        device_(device),
        pin_memory_(pin_memory) {
    if (static_cast<unsigned>(dtype) >= 64 || !(dtypes >> static_cast<int>(dtype) & 1)) {
      refuse_dtype(name, dtypes, dtype);
    }
    check_strided(name, layout);
    const bool on_accelerator = !device.is_cpu() && !device.is_meta();
    if (on_accelerator || pin_memory) {
      expect_long_work();
    }
    if (on_accelerator) {
      guard_.reset_device(device);
    }
  }

  Result(const char* name, DtypeSet dtypes, const at::Tensor& out)
      : Result(name, dtypes, out.scalar_type(), out.layout(), out.device(), false) {
    check_writable(name, out);
    out_ = &out;
  }

  void expect_long_work() override {
    if (!paused_.state && host.pause) {
      paused_.state = host.pause();
    }
  }

  // The four options, with nothing missing, for a hand-written kernel.
  at::ScalarType dtype_option() const { return static_cast<at::ScalarType>(dtype()); }
  at::Layout layout_option() const { return at::kStrided; }
  at::Device device_option() const { return device_; }
  bool pin_memory_option() const { return pin_memory_; }

  void set_strides(at::IntArrayRef strides) { strides_.emplace(strides); }
  void set_dim_order(const char* argument, at::IntArrayRef order) {
    order_name_ = argument;
    strides_.emplace(order);
  }
  void set_memory_format(std::optional<at::MemoryFormat> format) { format_ = format; }
  // By default, a result of the shape of `self` gets its strides.
  void set_memory_format(std::optional<at::MemoryFormat> format, const at::Tensor& self) {
    if (format.value_or(at::MemoryFormat::Preserve) == at::MemoryFormat::Preserve) {
      like_ = &self;
    } else {
      format_ = format;
    }
  }

  void add_input(const std::optional<at::Tensor>& input) {
    if (input && input->defined()) {
      add_input(*input);
    }
  }
  void add_input(const at::Tensor& input) {
    check_not_nested(name_, input);
    if (out_) {
      check_apart(name_, *out_, input);
    }
  }

  // For a tensor whose elements the kernel may read.
  void check_device(const char* argument, const std::optional<at::Tensor>& tensor) const {
    if (!tensor || !tensor->defined()) {
      return;
    }
    const at::Device device = guard_.current_device().value_or(at::Device(device_.type()));
    TORCH_CHECK(
        tensor->device() == device, name_, ": '", argument, "' is on ", tensor->device(),
        ", but the result is on ", device);
  }

  const char* name() const { return name_; }
  // Holds a tensor until the call ends.
  const at::Tensor& keep(at::Tensor tensor) { return kept_.emplace_front(std::move(tensor)); }

  template <class Arguments>
  C10_NOINLINE void generate(void (*kernel)(Call&, const Arguments&), const Arguments& arguments) {
    try {
      kernel(*this, arguments);
    } catch (const Failure& failure) {
      TORCH_CHECK(false, name_, ": ", failure.what());
    }
  }

  // Takes what a hand-written kernel returned.
  void adopt(at::Tensor tensor) {
    TORCH_CHECK(tensor.defined(), name_, ": the kernel returned an undefined tensor");
    if (out_ && tensor.is_same(*out_)) {
      tensor.unsafeGetTensorImpl()->bump_version();
    } else if (out_ || like_ || format_) {
      staged_ = std::move(tensor);
    } else {
      tensor_ = std::move(tensor);
    }
  }

  at::Tensor finish() {
    if (staged_.defined()) {
      if (!tensor_.defined()) {
        place(staged_.sizes(), Access::InOrder);
      }
      tensor_.copy_(staged_);
    }
    return std::move(tensor_);
  }

  Target allocate(List<int64_t> list, Access access) override {
    const at::IntArrayRef sizes(list.data, list.size);
    // An error halfway must leave `out` as it was.
    const bool risky = out_ && access == Access::MayFail && device_.is_cpu();
    if (!risky) {
      place(sizes, access);
      if (access == Access::None || device_.is_meta()) {
        return {};
      }
    }
    if (risky || !is_direct(access)) {
      staged_ = empty(sizes, dtype_option(), false, std::nullopt, access);
    }
    const at::Tensor& written = staged_.defined() ? staged_ : tensor_;
    if (device_.is_cpu()) {
      return {written.mutable_data_ptr()};
    }
    const c10::Stream stream =
        c10::impl::VirtualGuardImpl(device_.type()).getStream(written.device());
    return {written.mutable_data_ptr(), true, stream.native_handle()};
  }

  void* scratch(int64_t bytes) override {
    return keep(empty(bytes, at::kByte, false, std::nullopt, Access::InOrder)).mutable_data_ptr();
  }

  void parallel(int64_t count, int64_t grain, Task task, void* context) override {
    // Unlike at::parallel_for this is compiled into torch, so it cannot start a second thread pool.
    const bool done = torch_parallel_for(0, count, grain, task, context) == AOTI_TORCH_SUCCESS;
    TORCH_CHECK(done, name_, ": torch could not run its threads");
  }

 private:
  bool is_direct(Access access) const {
    const bool dense = access == Access::AnyOrder ? tensor_.is_non_overlapping_and_dense()
                                                  : tensor_.is_contiguous();
    return dense && !tensor_.is_conj() && !tensor_.is_neg();
  }

  void place(at::IntArrayRef sizes, Access access) {
    if (order_name_) {
      const at::IntArrayRef order = *strides_;
      const auto strides =
          strides_in_order(name_, std::exchange(order_name_, nullptr), sizes, order);
      strides_.emplace(strides.begin(), strides.end());
    }
    if (strides_) {
      const at::IntArrayRef strides = *strides_;
      TORCH_CHECK(
          strides.size() == sizes.size(), name_, ": sizes ", sizes, " and strides ", strides,
          " differ in length");
      for (const int64_t stride : strides) {
        TORCH_CHECK(stride >= 0, name_, ": strides must not be negative, got ", strides);
      }
      if (out_ || !device_.is_cpu()) {
        // Raises on overflow, as the CPU's allocation does. The meta device would let it pass.
        at::detail::computeStorageNbytes(sizes, strides, info(dtype()).size);
      }
    }
    if (out_) {
      prepare_out(name_, *out_, sizes, format_);
      tensor_ = *out_;
    } else if (strides_) {
      tensor_ = empty_strided(sizes, *strides_, access);
    } else if (!like_ || like_->layout() != at::kStrided || like_->sizes() != sizes) {
      tensor_ = empty(sizes, dtype_option(), pin_memory_, format_, access);
    } else if (like_->is_non_overlapping_and_dense()) {
      tensor_ = empty_strided(sizes, like_->strides(), access);
    } else {
      tensor_ = empty_strided(sizes, at::infer_dense_strides(sizes, like_->strides()), access);
    }
  }

  c10::DispatchKeySet backend() const {
    return c10::DispatchKeySet(c10::computeDispatchKey(at::kFloat, at::kStrided, device_));
  }

  // torch's own `empty` is called where it does more than allocate: it sets a device up, and in
  // deterministic mode it fills memory that nothing else will.
  at::Tensor empty(
      at::IntArrayRef sizes, at::ScalarType dtype, bool pinned,
      std::optional<at::MemoryFormat> format, Access access) const {
    if (device_.is_cpu()) {
      return access == Access::None
          ? at::native::empty_cpu(sizes, dtype, at::kStrided, device_, pinned, format)
          : at::Tensor(at::detail::empty_cpu(sizes, dtype, pinned, format));
    }
    return at::_ops::empty_memory_format::redispatch(
        backend(), c10::fromIntArrayRefKnownNonNegative(sizes), dtype, at::kStrided, device_,
        pinned, format);
  }

  at::Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides, Access access) const {
    if (device_.is_cpu()) {
      const at::ScalarType dtype = dtype_option();
      return access == Access::None
          ? at::native::empty_strided_cpu(sizes, strides, dtype, at::kStrided, device_, pin_memory_)
          : at::Tensor(at::detail::empty_strided_cpu(sizes, strides, dtype, pin_memory_));
    }
    return at::_ops::empty_strided::redispatch(
        backend(), c10::fromIntArrayRefKnownNonNegative(sizes), c10::fromIntArrayRefSlow(strides),
        dtype_option(), at::kStrided, device_, pin_memory_);
  }

  struct Paused {
    void* state = nullptr;
    // Once Python is shutting down, resuming ends a daemon thread by unwinding it.
    ~Paused() noexcept(false) {
      if (state) {
        host.resume(state);
      }
    }
  };

  Paused paused_;
  const char* name_;
  at::Device device_;
  bool pin_memory_;
  c10::OptionalDeviceGuard guard_;
  // While `order_name_` is set, these are an order of the dimensions.
  std::optional<at::DimVector> strides_;
  const char* order_name_ = nullptr;
  std::optional<at::MemoryFormat> format_;
  const at::Tensor* like_ = nullptr;
  const at::Tensor* out_ = nullptr;
  at::Tensor tensor_;
  // Where the kernel writes if it cannot write to `tensor_`.
  at::Tensor staged_;
  std::forward_list<at::Tensor> kept_;
};

} // namespace opmint
