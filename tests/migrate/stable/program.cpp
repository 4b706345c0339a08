// Prints the same before and after `migrate --to stable --unsafe`.
#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <iostream>

void show(const at::Tensor& t, bool has_values = true) {
  TORCH_CHECK(t.defined(), "no tensor");
  std::cout << t.scalar_type() << " " << t.is_cpu();
  for (int64_t d = 0; d < t.dim(); ++d) {
    std::cout << " " << t.size(d) << ":" << t.stride(d);
  }
  if (has_values) {
    const at::Tensor values = t.to(at::kDouble).contiguous();
    for (int64_t i = 0; i < values.numel(); ++i) {
      std::cout << " " << values.data_ptr<double>()[i];
    }
  }
  std::cout << "\n";
}

void from_options(const at::Tensor& x, c10::optional<at::Tensor> maybe, at::IntArrayRef size) {
  show(at::empty({2, 3}), false);
  show(at::zeros({2}));
  show(at::ones(size, at::kInt));
  show(at::empty(size, x.options()), false);
  show(at::zeros({3}, x.options()));
  show(at::ones({3}, x.options().dtype(at::kLong)));
  show(at::zeros({1}, at::dtype(at::kShort).device(x.device())));
  show(at::zeros({1}, at::TensorOptions().dtype(x.dtype())));
  show(at::zeros({1}, at::device(x.device())));
  show(at::empty({1}, x.options().device(at::kMeta)), false);
  show(at::zeros({1}, maybe->options()));
  show(at::ones({1}, maybe.value().options().dtype(at::kBool)));
  const auto options = x.options().dtype(at::kByte);
  show(at::full({2}, 200, options));
  show(at::empty({1, 2, 3, 4}, x.options(), at::MemoryFormat::ChannelsLast), false);
  show(at::zeros({2}, at::kChar, std::nullopt, x.device(), std::nullopt));
}

void inferred(int count, double scale, bool flag) {
  show(at::full({1}, 7));
  show(at::full({1}, 0.5));
  show(at::full({1}, true));
  show(at::full({1}, count));
  show(at::full({1}, -scale));
  show(at::full({1}, flag));
  show(at::full({1}, 7, at::device(at::kCPU)));
}

void from_tensors(const at::Tensor& x) {
  show(at::empty_like(x), false);
  show(at::zeros_like(x));
  show(at::ones_like(x, x.options()));
  show(at::full_like(x, 2.5));
  show(at::zeros_like(x, at::kInt, at::MemoryFormat::Contiguous));
  show(x.new_empty({2}), false);
  show(x.new_zeros({2}));
  show(x.new_ones({2}, at::kInt));
  show(x.new_full({2}, 3, x.options().dtype(at::kLong)));
  show(at::empty({2}, x.options()).zero_());
}

void from_memory(int64_t rows) {
  float values[] = {1, 2, 3, 4, 5, 6};
  int32_t numbers[] = {1, 2, 3, 4, 5, 6};
  show(at::from_blob(values, {rows, 3}, at::kFloat));
  show(at::from_blob(values, {1, rows, 3}));
  show(at::from_blob(numbers, {2, 3}, {1, 2}, at::dtype(at::kInt)));
}

void from_containers(const at::Tensor& x) {
  const std::tuple<int, at::Tensor> pair{1, x};
  show(std::get<1>(pair).contiguous().view({-1}));
  std::map<int, at::Tensor> named{{0, x}};
  for (const auto& [key, value] : named) {
    show(value.select(0, key));
  }
  show(named.begin()->second.clone());
  std::vector<std::vector<at::Tensor>> rows{{x}};
  show(rows[0][0].flatten());
}

void from_members(const at::Tensor& x, int axis, at::IntArrayRef axes) {
  show(x.sum());
  show(x.sum(0));
  show(x.sum(axis, true));
  show(at::sum(x, {0, 1}));
  show(x.sum(axes));
  show(x.sub(x.select(0, 0)));
  show(at::ones({1}, at::kInt).to(x.dtype()));
  show(x.to(at::Device("cpu"), at::kInt));
}

void from_lists(at::TensorList list) {
  const std::set<size_t> counts{list.size(), list.slice(1).vec().size()};
  std::cout << std::accumulate(counts.begin(), counts.end(), std::min(at::get_num_threads(), 1));
  show(list.back());
}

#define REFUSE(why) AT_ERROR(why);
#define EXPECT_CPU(t) AT_ASSERTM(t.is_cpu(), #t)
#define EXPECT(t) EXPECT_CPU(t)

#define EXPECT_CUDA(t) TORCH_CHECK(t.is_cuda())

void a_bare_check(const at::Tensor& weights) {
  try {
    EXPECT_CUDA(weights);
  } catch (const std::exception& error) {
    const std::string text = error.what();
    std::cout << text.substr(text.find("Expected"), 30) << "\n";
  }
}

void checks_before_else(const at::Tensor& x) {
  if (x.is_cuda())
    AT_ERROR("a GPU has ", x.dim());
#ifndef ANY_DIM
  else if (x.dim() > 5)
    REFUSE("too many")
#endif
  else if (x.dim() > 4)
    EXPECT(x);
  else
    show(x);
}

int main() {
  const at::Tensor x = at::ones({3, 2}, at::kDouble).transpose(0, 1);
  from_options(x, x, {2, 1});
  inferred(3, 0.25, false);
  from_tensors(x);
  from_memory(2);
  from_containers(x);
  from_members(x, 1, {1});
  from_lists(x);
  from_lists(std::array<at::Tensor, 2>{x, x});
  checks_before_else(x);
  a_bare_check(x);
}
