// What the generated glue calls, between the dispatcher and the kernels.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/DefaultDtype.h>
#include <torch/library.h>

#include <initializer_list>
#include <optional>
#include <string_view>

#include "elements.h"
#include "result.h"

namespace opmint {

// Symbolic sizes as plain ones, and back.
inline int64_t concrete(const c10::SymInt& value) { return value.guard_int(__FILE__, __LINE__); }
inline at::IntArrayRef concrete(c10::SymIntArrayRef values) {
  return C10_AS_INTARRAYREF_SLOW(values);
}
inline std::optional<int64_t> concrete(const std::optional<c10::SymInt>& value) {
  return value ? std::make_optional(concrete(*value)) : std::nullopt;
}
inline at::OptionalIntArrayRef concrete(at::OptionalSymIntArrayRef values) {
  return values ? at::OptionalIntArrayRef(concrete(*values)) : std::nullopt;
}

inline c10::SymInt symbolic(int64_t value) { return value; }
inline c10::SymIntArrayRef symbolic(at::IntArrayRef values) {
  return c10::fromIntArrayRefSlow(values);
}
inline std::optional<c10::SymInt> symbolic(std::optional<int64_t> value) {
  return value ? std::make_optional(symbolic(*value)) : std::nullopt;
}
inline at::OptionalSymIntArrayRef symbolic(at::OptionalIntArrayRef values) {
  return values ? at::OptionalSymIntArrayRef(symbolic(*values)) : std::nullopt;
}

// Arguments as a generated kernel takes them.
inline bool plain(bool value) { return value; }
inline int64_t plain(int64_t value) { return value; }
inline double plain(double value) { return value; }
inline Text plain(std::string_view text) { return {text.data(), text.size()}; }

template <class T>
List<T> plain(at::ArrayRef<T> values) {
  return {values.data(), static_cast<int64_t>(values.size())};
}

inline Tensor plain(const at::Tensor& tensor) { return {plain(tensor.sizes())}; }

inline Number plain(const at::Scalar& value) {
  if (value.isFloatingPoint()) {
    return value.toDouble();
  }
  if (value.isBoolean()) {
    return value.toBool();
  }
  if (value.isComplex()) {
    const c10::complex<double> parts = value.toComplexDouble();
    return Complex<double>{parts.real(), parts.imag()};
  }
  return value.type() == at::kUInt64 ? int128(value.toUInt64()) : int128(value.toLong());
}

template <class T>
auto plain(const std::optional<T>& value) -> Optional<decltype(plain(*value))> {
  return {value.has_value(), value ? plain(*value) : decltype(plain(*value))()};
}

inline Optional<List<int64_t>> plain(at::OptionalIntArrayRef values) {
  return {values.has_value(), values ? plain(*values) : List<int64_t>()};
}

// The dtype that torch gives to the highest kind among `values`.
template <class... Values>
at::ScalarType infer_dtype(const Values&... values) {
  switch (highest_kind(values...)) {
    case Kind::Bool: return at::kBool;
    case Kind::Int: return at::kLong;
    case Kind::Float: return c10::get_default_dtype_as_scalartype();
    case Kind::Complex: break;
  }
  return c10::get_default_dtype_as_scalartype() == at::kDouble ? at::kComplexDouble
                                                               : at::kComplexFloat;
}

C10_NOINLINE inline c10::DispatchKey find_backend(
    const c10::OperatorHandle& op, at::Layout layout, at::Device device) {
  const std::string& name = op.operator_name().name;
  check_strided(name.c_str(), layout);
  // The dtype would only tell quantized backends apart, and the kernel refuses those dtypes.
  const c10::DispatchKey key = c10::computeDispatchKey(at::kFloat, layout, device);
  TORCH_CHECK_NOT_IMPLEMENTED(
      op.hasComputedKernelForDispatchKey(key), name, ": this build has no kernel for the device ",
      device);
  return key;
}

template <class Signature>
class Handle;

// An operator in the dispatcher. Its calls are large, so they are compiled once for each signature.
template <class Return, class... Args>
class Handle<Return(Args...)> {
 public:
  C10_NOINLINE Handle(const char* name, const char* overload)
      : op_(c10::Dispatcher::singleton()
                .findSchemaOrThrow(name, overload)
                .typed<Return(Args...)>()) {}

  C10_NOINLINE Return call(Args... args) const { return op_.call(std::forward<Args>(args)...); }

  // What BackendSelect does. It goes by the result alone: a tensor argument may be elsewhere.
  C10_NOINLINE Return call_backend(at::Layout layout, at::Device device, Args... args) const {
    const bool usual = layout == at::kStrided && device.is_cpu();
    const c10::DispatchKeySet keys = usual ? c10::DispatchKeySet(c10::DispatchKey::CPU)
                                           : c10::DispatchKeySet(find_backend(op_, layout, device));
    return op_.redispatch(keys, std::forward<Args>(args)...);
  }

  C10_NOINLINE Return call_with(c10::DispatchKeySet keys, Args... args) const {
    return op_.redispatch(keys, std::forward<Args>(args)...);
  }

 private:
  c10::TypedOperatorHandle<Return(Args...)> op_;
};

// torch::Library's methods, kept out of line since each use would be compiled again.
C10_NOINLINE inline void define(
    torch::Library& library, const char* schema, std::initializer_list<at::Tag> tags) {
  const std::vector<at::Tag> listed(tags);
  library.def(torch::schema(schema), listed);
}

template <class Function>
C10_NOINLINE void implement(torch::Library& library, const char* name, Function* kernel) {
  library.impl(name, kernel);
}

C10_NOINLINE inline void fall_through(torch::Library& library, const char* name) {
  library.impl(name, torch::CppFunction::makeFallthrough());
}

// The parts of `TensorOptions` that are none of the four options.
inline std::optional<at::MemoryFormat> memory_format_of(
    const at::TensorOptions& options, std::optional<at::MemoryFormat> memory_format) {
  TORCH_CHECK(
      !options.has_memory_format() || !memory_format,
      "Cannot set memory_format both in TensorOptions and as an explicit argument");
  return memory_format ? memory_format : options.memory_format_opt();
}

inline void refuse_memory_format(const char* name, const at::TensorOptions& options) {
  TORCH_CHECK(!options.has_memory_format(), name, ": this operator takes no memory_format");
}

inline at::Tensor with_requires_grad(at::Tensor tensor, const at::TensorOptions& options) {
  if (options.requires_grad()) {
    tensor.set_requires_grad(true);
  }
  return tensor;
}

} // namespace opmint
