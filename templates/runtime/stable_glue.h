// From the stable ABI's values to a kernel's arguments.
#pragma once

#include "../../ops.h"
#include "stable_result.h"

namespace opmint::stable {

// A `str` argument. torch's own conversion leaks each string, and does not keep an optional one
// alive for a view.
struct BoxedText : std::string {};

} // namespace opmint::stable

template <>
struct torch::stable::detail::ToImpl<opmint::stable::BoxedText> {
  static opmint::stable::BoxedText call(StableIValue value, uint64_t, bool) {
    const StringHandle handle = torch::stable::detail::to<StringHandle>(value);
    const char* data = nullptr;
    size_t size = 0;
    TORCH_ERROR_CODE_CHECK(torch_string_c_str(handle, &data));
    TORCH_ERROR_CODE_CHECK(torch_string_length(handle, &size));
    opmint::stable::BoxedText text;
    text.assign(data, size);
    TORCH_ERROR_CODE_CHECK(torch_delete_string(handle));
    return text;
  }
};

namespace opmint::stable {

// How Python passes a Scalar: one of these, an integer, and the parts of a complex number.
enum Sent : int64_t { kBool, kInt, kFloat, kComplex, kUnsigned, kNone, kUnknown = 8 };

// A Scalar, or the stand-in for the element of a meta tensor.
struct Given {
  Scalar value;
  bool is_known = true;

  Given(const Scalar& value) : value(value) {}
  Given(int64_t sent, int64_t whole, double real, double imag) : is_known(!(sent & kUnknown)) {
    switch (sent & ~kUnknown) {
      case kBool: value = whole != 0; break;
      case kInt: value = whole; break;
      case kUnsigned: value = uint64_t(whole); break;
      case kFloat: value = real; break;
      default: value = std::complex<double>(real, imag);
    }
  }
  operator const Scalar&() const { return value; }
};

inline std::optional<Scalar> optional_scalar(
    int64_t sent, int64_t whole, double real, double imag) {
  return sent == kNone ? std::nullopt : std::make_optional(Given(sent, whole, real, imag).value);
}

inline bool plain(bool value) { return value; }
inline int64_t plain(int64_t value) { return value; }
inline double plain(double value) { return value; }
inline Text plain(std::string_view text) { return {text.data(), text.size()}; }

template <class T>
List<T> plain(torch::headeronly::HeaderOnlyArrayRef<T> values) {
  return {values.data(), static_cast<int64_t>(values.size())};
}

inline opmint::Tensor plain(const Tensor& tensor) { return {plain(tensor.sizes())}; }

inline Number plain(const Scalar& scalar) {
  struct Read {
    Number operator()(bool value) const { return value; }
    Number operator()(int64_t value) const { return value; }
    Number operator()(uint64_t value) const { return int128(value); }
    Number operator()(double value) const { return value; }
    Number operator()(std::complex<double> z) const { return Complex<double>{z.real(), z.imag()}; }
  };
  return std::visit(Read(), scalar);
}

inline Number plain(const Given& given) {
  return plain(given.value).unless(!given.is_known, Fault::Unknown);
}

template <class T>
auto plain(const std::optional<T>& value) -> Optional<decltype(plain(*value))> {
  return {value.has_value(), value ? plain(*value) : decltype(plain(*value))()};
}

inline opmint::Tensor readable(Result& result, const char* argument, const Tensor& given) {
  const Dtype dtype = static_cast<Dtype>(given.scalar_type());
  const Device device = result.placement().device, found = given.device();
  const auto require = [&](bool holds, const char* problem) {
    result.require(holds, holds ? "" : "'" + std::string(argument) + "' " + problem);
  };
  require(given.layout() == Layout::Strided, "must have the strided layout");
  require(
      found.type() == device.type() && (found.is_cpu() || !device.has_index() || found == device),
      "is not on the device of the result");
  require(
      info(dtype).name && info(dtype).category != Category::Complex,
      "must have a real dtype of 8 to 64 bits");
  require(result.fits_its_storage(given), "has a storage that is too small for its shape");
  const bool on_meta = result.is_on(DeviceType::Meta);
  const Tensor* tensor = &given;
  if (!given.is_contiguous() && !on_meta) {
    // Contiguous, but that a dimension which repeats its elements goes on doing so.
    Tensor once = given;
    for (int64_t dim = 0; dim < given.dim(); ++dim) {
      const bool repeats = given.stride(dim) == 0 && given.size(dim) > 1;
      once = repeats ? torch::stable::narrow(once, dim, 0, 1) : once;
    }
    StableIValue stack[] = {
        from(torch::stable::contiguous(once)), from(given.sizes()), from(false)};
    TORCH_ERROR_CODE_CHECK(torch_call_dispatcher("aten::expand", "", stack, TORCH_ABI_VERSION));
    tensor = &result.keep(to<Tensor>(stack[0]));
  }
  const int64_t count =
      tensor->numel() ? reach_of(steps_of(tensor->sizes(), tensor->strides())) + 1 : 0;
  const void* const data = on_meta ? nullptr : tensor->const_data_ptr();
  return {plain(tensor->sizes()), plain(tensor->strides()), {data, count, dtype, found.is_cpu()}};
}

inline Optional<opmint::Tensor> readable(
    Result& result, const char* argument, const std::optional<Tensor>& given) {
  return {given.has_value(), given ? readable(result, argument, *given) : opmint::Tensor()};
}

// The two words that Python has drawn, or else two from the default generator.
inline Elements seed_of(Result& result) {
  const Placement& placement = result.placement();
  if (placement.seed) {
    const Elements words = readable(result, "seed", *placement.seed).elements;
    result.require(words.dtype == Dtype::Long && words.count == 2, "a seed is two int64 values");
    return words;
  }
  StableIValue stack[] = {
      from(kSeedLimit),
      from(std::vector<int64_t>{2}),
      from(std::make_optional(ScalarType::Long)),
      from(std::nullopt),
      from(std::make_optional(placement.device)),
      from(std::nullopt)};
  TORCH_ERROR_CODE_CHECK(torch_call_dispatcher("aten::randint", "", stack, TORCH_ABI_VERSION));
  return readable(result, "seed", result.keep(to<Tensor>(stack[0]))).elements;
}

// For calls from C++. The ABI tells the default dtype only by making a tensor.
inline ScalarType default_dtype() { return torch::stable::empty({0}).scalar_type(); }

template <class... Values>
ScalarType infer_dtype(const Values&... values) {
  const Kind kind = highest_kind(values...);
  if (kind != Kind::Complex) {
    return kind == Kind::Float ? default_dtype()
        : kind == Kind::Int    ? ScalarType::Long
                               : ScalarType::Bool;
  }
  return default_dtype() == ScalarType::Double ? ScalarType::ComplexDouble
                                               : ScalarType::ComplexFloat;
}

inline Placement placed(
    const char* name, ScalarType dtype, Layout layout, Device device, bool pin_memory) {
  if (layout != Layout::Strided) {
    throw std::runtime_error(std::string(name) + ": only the strided layout is supported");
  }
  return {name, dtype, device, pin_memory};
}

inline Device device_of(const std::optional<Tensor>& tensor, Device otherwise) {
  return tensor ? tensor->device() : otherwise;
}

} // namespace opmint::stable
