#include "rows.h"

#include <ATen/Parallel.h>
#include <torch/library.h>

std::tuple<at::Tensor, at::Tensor> row_stats_cpu(const at::Tensor& x) {
  CHECK_MATRIX(x);
  const at::Tensor input = x.contiguous();
  const int64_t rows = input.size(0), width = input.size(1);
  auto options = x.options();
  at::Tensor sums = at::zeros({rows}, options);
  at::Tensor counts = at::zeros({rows}, options.dtype(at::kLong));
  AT_DISPATCH_FLOATING_TYPES_AND(at::kBFloat16, x.scalar_type(), "row_stats", [&] {
    const scalar_t* values = input.data_ptr<scalar_t>();
    scalar_t* sum = sums.data_ptr<scalar_t>();
    int64_t* count = counts.data_ptr<int64_t>();
    at::parallel_for(0, rows, 64, [&](int64_t begin, int64_t end) {
      for (int64_t place = begin * width; place < end * width; ++place) {
        sum[place / width] += values[place];
        count[place / width] += values[place] > 0;
      }
    });
  });
  return {sums, counts};
}

// A matrix like `x` with one more column, that holds `value`.
at::Tensor padded(const at::Tensor& x, double value) {
  CHECK_MATRIX(x);
  at::Tensor result = at::full({x.size(0), x.size(1) + 1}, value, x.options());
  at::Tensor left = result.narrow(1, 0, x.size(1));
  left.copy_(x);
  return result;
}

TORCH_LIBRARY(row_ops, m) {
  m.def("row_stats(Tensor x) -> (Tensor, Tensor)");
  m.def("padded(Tensor x, float value) -> Tensor");
}

TORCH_LIBRARY_IMPL(row_ops, CPU, m) { m.impl("row_stats", &row_stats_cpu); }

TORCH_LIBRARY_IMPL(row_ops, CompositeExplicitAutograd, m) { m.impl("padded", padded); }
