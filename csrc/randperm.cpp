// The kernels that the standard library's `randperm` names under `dispatch`.
//
// opmint has filled in the options, checked the dtype, and made the device current. The macros
// stand for "mint/native.h" and `mint`, so that the library builds under any namespace and for
// either ABI.
#include OPMINT_NATIVE_HEADER

#include <algorithm>

#ifdef OPMINT_STABLE
#include "randperm_stable.h"
#else
#include "randperm_aten.h"
#endif

namespace OPMINT_NAMESPACE::native {
namespace {

void check_length(int64_t n, ScalarType dtype) {
  STD_TORCH_CHECK(n >= 0, "randperm: n must be non-negative, got ", n);
  // A float holds every integer up to and with a power of two.
  const std::pair<ScalarType, int64_t> longest[] = {
      {ScalarType::Char, 1 << 7},        {ScalarType::Byte, 1 << 8},
      {ScalarType::Short, 1 << 15},      {ScalarType::UInt16, 1 << 16},
      {ScalarType::Int, 1L << 31},       {ScalarType::UInt32, 1L << 32},
      {ScalarType::BFloat16, 257},       {ScalarType::Half, 2049},
      {ScalarType::Float, (1 << 24) + 1}};
  for (const auto& [each, most] : longest) {
    STD_TORCH_CHECK(each != dtype || n <= most, "randperm: n is too large for ", dtype, ": ", n);
  }
}

// Lehmer's generator, with 128 bits of state.
struct Source {
  unsigned __int128 state;

  // Lemire's method: the high half of a product, drawn again where the low half would bias it.
  uint64_t below(uint64_t span) {
    while (true) {
      state *= 0xda942042e4dd58b5;
      const unsigned __int128 product = (state >> 64) * span;
      if (uint64_t(product) >= span || uint64_t(product) >= -span % span) {
        return product >> 64;
      }
    }
  }
};

// Fisher and Yates's shuffle. Places are drawn a batch ahead, so that their cache misses overlap.
template <class Index>
void shuffle(Index* values, int64_t n, Source source) {
  constexpr int64_t kBatch = 64;
  uint64_t others[kBatch];
  for (int64_t first = 0; first < n; first += kBatch) {
    const int64_t count = std::min(kBatch, n - first);
    for (int64_t k = 0; k < count; ++k) {
      others[k] = source.below(first + k + 1);
      __builtin_prefetch(values + others[k], 1);
    }
    for (int64_t k = 0; k < count; ++k) {
      values[first + k] = static_cast<Index>(first + k);
      std::swap(values[first + k], values[others[k]]);
    }
  }
}

} // namespace

Tensor randperm_cpu(
    int64_t n, GENERATOR_PARAMETER std::optional<ScalarType> dtype, std::optional<Layout> layout,
    std::optional<Device> device, std::optional<bool> pin_memory) {
  check_length(n, *dtype);
  const auto [high, low] = two_words(GENERATOR);
  const Source source{static_cast<unsigned __int128>(high) << 64 | low << 2 | 1};
  const ScalarType index = dtype == ScalarType::Int ? ScalarType::Int : ScalarType::Long;
  Tensor order = allocate(n, index, layout, device, pin_memory);
  index == ScalarType::Int ? shuffle(order.mutable_data_ptr<int32_t>(), n, source)
                           : shuffle(order.mutable_data_ptr<int64_t>(), n, source);
  return dtype == index ? order : filled(allocate(n, *dtype, layout, device, pin_memory), order);
}

// The order of random keys. With 64 bits, two of a billion keys are equal in one call of forty.
Tensor randperm_by_sorting(
    int64_t n, GENERATOR_PARAMETER std::optional<ScalarType> dtype, std::optional<Layout> layout,
    std::optional<Device> device, std::optional<bool> pin_memory) {
  check_length(n, *dtype);
  const Tensor keys = allocate(n, ScalarType::Long, layout, device, false);
  const Tensor order = order_of_random_keys(keys, GENERATOR);
  return dtype == ScalarType::Long ? order
                                   : filled(allocate(n, *dtype, layout, device, pin_memory), order);
}

} // namespace OPMINT_NAMESPACE::native
