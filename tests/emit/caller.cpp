// Calls both forms of the C++ API, from a program with no Python.
#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>

#include <iostream>

#include "mint/ops.h"
#include "mint/tensor_meta.h"

namespace {

template <class Call>
bool raises(const char* message, Call call) {
  try {
    call();
  } catch (const std::exception& error) {
    return std::string(error.what()).find(message) != std::string::npos;
  }
  return false;
}

bool same(const at::Tensor& a, const at::Tensor& b) {
  return a.scalar_type() == b.scalar_type() && a.equal(b);
}

} // namespace

int main() {
  const auto none = std::nullopt;
  const at::Tensor sevens = at::full({2, 3}, 7, at::kInt);
  TORCH_CHECK(same(mint::full({2, 3}, 7, at::kInt, at::kStrided, at::kCPU, false), sevens));
  TORCH_CHECK(same(mint::full({2, 3}, 7, at::kInt), sevens));
  TORCH_CHECK(same(mint::full_symint(sevens.sym_sizes(), 7, sevens.options()), sevens));
  TORCH_CHECK(same(mint::full_like(sevens, 7), sevens));
  TORCH_CHECK(same(mint::new_full(sevens, {2, 3}, 7, none, none, none, none), sevens));
  TORCH_CHECK(same(mint::arange(5), at::arange(5)));
  TORCH_CHECK(same(mint::arange(1, 5), at::arange(1, 5)));
  TORCH_CHECK(same(mint::arange(1, 5, 0.5, at::kDouble), at::arange(1, 5, 0.5, at::kDouble)));
  TORCH_CHECK(mint::tril_indices(3, 3).scalar_type() == at::kLong);
  TORCH_CHECK(mint::tril_indices(3, 3, 0, none, none, none, none).scalar_type() == at::kLong);
  TORCH_CHECK(mint::eye(2, at::kMeta).is_meta());
  TORCH_CHECK(mint::ones({2}, at::requires_grad()).requires_grad());

  at::Tensor out = mint::empty({0}, at::kLong);
  TORCH_CHECK(mint::arange_out(out, 4).is_same(out) && same(out, at::arange(4)));

  const auto last = at::MemoryFormat::ChannelsLast;
  const auto packed = at::TensorOptions().memory_format(last);
  TORCH_CHECK(mint::empty({2, 3, 4, 5}, packed).is_contiguous(last));
  TORCH_CHECK(mint::empty({2, 3, 4, 5}, {}, last).is_contiguous(last));
  TORCH_CHECK(mint::empty({2, 3, 4, 5}, none, none, none, none, last).is_contiguous(last));
  TORCH_CHECK(raises("both", [&] { mint::empty({2, 3, 4, 5}, packed, last); }));
  TORCH_CHECK(raises("takes no memory_format", [&] { mint::ones({2, 3, 4, 5}, packed); }));
  TORCH_CHECK(raises("negative", [] { mint::ones({-1}); }));
  TORCH_CHECK(raises("", [] { mint::ones_like(at::Tensor()); }));
  TORCH_CHECK(mint::randint(3, 4, {2}).equal(at::full({2}, 3, at::kLong)));

  mint::TensorMeta::Record record;
  record.dtype = 4;
  record.sizes = {3, 2};
  record.dim_order = {1, 0};
  TORCH_CHECK(mint::TensorMeta(record).view(sevens).is_set_to(sevens.t()));
  record.storage_offset = 1;
  TORCH_CHECK(mint::TensorMeta(record).nbytes() == 28);
  TORCH_CHECK(raises("outside data", [&] { mint::TensorMeta(record).view(sevens); }));
  std::cout << "all right\n";
}
