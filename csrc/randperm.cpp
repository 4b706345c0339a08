// The kernels that the standard library's `randperm` names under `dispatch`.
//
// opmint has filled in the options, checked the dtype, and made the device current. The two macros
// stand for "mint/native.h" and `mint`, so that the library builds under any namespace.
#include OPMINT_NATIVE_HEADER

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/argsort.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>
#include <mutex>

namespace OPMINT_NAMESPACE::native {
namespace {

void check_length(int64_t n, at::ScalarType dtype) {
  TORCH_CHECK(n >= 0, "randperm: n must be non-negative, got ", n);
  const int64_t bits = 8 * c10::elementSize(dtype);
  // Floats hold every integer up to and with a power of two.
  const int digits = dtype == at::kHalf ? 11 : dtype == at::kBFloat16 ? 8 : bits == 32 ? 24 : 53;
  const double most = at::isFloatingType(dtype) ? std::ldexp(1.0, digits) + 1
                                                : std::ldexp(1.0, bits - at::isSignedType(dtype));
  TORCH_CHECK(n <= most, "randperm: n is too large for the dtype ", dtype, ", got ", n);
}

// Lemire's method: the high half of a product, drawn again where the low half would bias it.
template <class Word, class Wide, class Draw>
Word below(Word span, Draw draw) {
  Wide product = Wide(draw()) * span;
  while (Word(product) < span && Word(product) < Word(-span) % span) {
    product = Wide(draw()) * span;
  }
  return product >> 8 * sizeof(Word);
}

// Fisher and Yates's shuffle. Places are drawn a batch ahead, so that their cache misses overlap.
template <class Index>
void shuffle(Index* values, int64_t n, at::CPUGeneratorImpl& source) {
  constexpr int64_t kBatch = 64;
  uint64_t others[kBatch];
  for (int64_t first = 0; first < n; first += kBatch) {
    const int64_t count = std::min(kBatch, n - first);
    for (int64_t k = 0; k < count; ++k) {
      const uint64_t span = first + k + 1;
      others[k] = span >> 32
          ? below<uint64_t, unsigned __int128>(span, [&] { return source.random64(); })
          : below<uint32_t, uint64_t>(span, [&] { return source.random(); });
      __builtin_prefetch(values + others[k], 1);
    }
    for (int64_t k = 0; k < count; ++k) {
      values[first + k] = static_cast<Index>(first + k);
      std::swap(values[first + k], values[others[k]]);
    }
  }
}

} // namespace

at::Tensor randperm_cpu(
    int64_t n, std::optional<at::Generator> generator, std::optional<at::ScalarType> dtype,
    std::optional<at::Layout> layout, std::optional<at::Device> device,
    std::optional<bool> pin_memory) {
  check_length(n, *dtype);
  auto* const source = at::get_generator_or_default<at::CPUGeneratorImpl>(
      generator, at::detail::getDefaultCPUGenerator());
  const at::ScalarType index = dtype == at::kInt ? at::kInt : at::kLong;
  const at::Tensor order = at::empty({n}, index, layout, device, pin_memory, std::nullopt);
  {
    const std::lock_guard<std::mutex> lock(source->mutex_);
    index == at::kInt ? shuffle(order.mutable_data_ptr<int32_t>(), n, *source)
                      : shuffle(order.mutable_data_ptr<int64_t>(), n, *source);
  }
  return dtype == index
      ? order
      : at::empty({n}, dtype, layout, device, pin_memory, std::nullopt).copy_(order);
}

// The order of random keys. With 64 bits, two of a billion keys are equal in one call of forty.
at::Tensor randperm_by_sorting(
    int64_t n, std::optional<at::Generator> generator, std::optional<at::ScalarType> dtype,
    std::optional<at::Layout> layout, std::optional<at::Device> device,
    std::optional<bool> pin_memory) {
  check_length(n, *dtype);
  const at::Tensor keys = at::empty({n}, at::kLong, layout, device, pin_memory, std::nullopt);
  return at::argsort(keys.random_(INT64_MIN, std::nullopt, generator)).to(*dtype);
}

} // namespace OPMINT_NAMESPACE::native
