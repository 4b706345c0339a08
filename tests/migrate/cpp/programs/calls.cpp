// Prints the same before and after migration. A comment gives the safety of each site on its line.
#include <ATen/CPUFunctions.h>
#include <ATen/EmptyTensor.h>
#include <ATen/TensorIterator.h>

#include <vector>

#include "show.h"

namespace th = torch;
using Opts = at::TensorOptions;

#define ZEROS(n) at::zeros({n}, at::kShort) /* safe */
#define LIKE(t, n) \
  at::ones({n}, (t).options()) /* unsafe */
#define DOUBLES at::dtype(at::kDouble)
#define FOUR at::kInt, std::nullopt, std::nullopt, std::nullopt
#define BORROW(n) at::zeros({n}, borrowed) /* safe */

int calls = 0;
at::Tensor global = at::ones({1});
const auto kBytes = at::dtype(at::kByte);

at::Tensor next_input() { return at::ones({++calls}); }
at::ScalarType next_dtype() { return ++calls % 2 ? at::kInt : at::kHalf; }
void widen(at::Tensor& t) { t = t.to(at::kDouble); }
void widen_global() { global = global.to(at::kLong); }
void take(at::Tensor&& t) { show(t); }

struct Config {
  at::ScalarType dtype() const { return at::kChar; }
  at::TensorOptions options() const { return held; }
  at::TensorOptions held = at::dtype(at::kDouble).requires_grad(true);
  const char* place = "meta";
};

template <typename T, typename Dtype, typename Place>
void unknown_types(Dtype dtype, Place place, const at::Tensor& x) {
  show(at::zeros({1}, x.options().dtype<T>()));  // safe
  show(at::zeros({1}, x.options().dtype(dtype).device(place)));  // safe
  show(at::zeros({1}, dtype));  // safe
  show(at::eye(2, dtype));  // manual
}

void spellings(at::Tensor x) {
  show(at::zeros({4}, x.options()));  // safe
  show(::torch::empty({4}, x.options().dtype(torch::kInt32)));  // safe
  show(th::ones({4}, th::kF64));  // safe
  show(at::zeros_symint({c10::SymInt(2)}, x.options()));  // safe
  show(at::symint::zeros<int64_t>({2}, x.options()));  // safe
  show(at::cpu::empty({2}, x.options()));  // safe
  show(at::Tensor(at::detail::empty_cpu({2}, x.options())));  // safe
  show(at::Tensor(at::detail::empty_strided_cpu({2}, {1}, x.options())));  // safe
  show(at::Tensor(at::detail::empty_cpu({2}, at::kInt)));
  show(x.new_full({5}, 2, at::TensorOptions().dtype(at::kBool)));  // safe
  show((&x)->new_ones({5}, (&x)->options().dtype(at::kHalf)));  // safe
  show(zeros_like(x, at::kShort));  // safe
  show(x.to(x.options().dtype(at::kInt), true));  // safe
  show(x.to(at::kInt));
  {
    using namespace at;
    show(full({1}, 3, dtype(kByte).device(kMeta)));  // safe
  }
  show(at::zeros({1}, x.type()));  // safe
  show(at::zeros({1}, x.dtype()));  // safe
  show(at::zeros({1}, at::CPU(at::kInt)));  // safe
  show(at::zeros({1}, {}));  // safe
  show(at::zeros({1}, "meta"));  // safe
  show(at::zeros({1}, {at::kMeta, 0}));  // safe
  show(at::zeros({1}, Opts{}.device(at::kMeta, 0).dtype<int16_t>()));  // safe
  show(at::zeros({2, 2}, Opts(at::kSparse)));  // safe
  show(at::zeros({1}, at::dtype(x.options().dtype())));  // safe
  show(at::zeros({1}, at::dtype(caffe2::TypeMeta::Make<int>())));  // safe
  show(at::zeros({1}, x.options().dtype(std::optional<at::ScalarType>())));  // safe
  show(at::zeros({1}, x.options().merge_in(at::dtype(at::kInt))));  // safe
  show(at::zeros({1}, x.dim() > 1 ? x.options() : at::dtype(at::kInt)));  // safe
  show(at::zeros({1}, DOUBLES));  // safe
  show(at::zeros({1}, FOUR));  // manual
  show(at::zeros({1}, kBytes));  // safe
  show(ZEROS(2));
  show(LIKE(x, 2));
  const auto borrowed = x.options();
  show(BORROW(1));
  show(at::ones({1}, borrowed));  // safe
  unknown_types<int>(at::kHalf, "meta", x);
  unknown_types<double>(x.dtype(), at::kCPU, x);
  Config config;
  show(at::zeros({1}, at::dtype(config.dtype()).device(config.place)));  // safe
  show(torch::zeros({1}, config.options()));  // safe
  auto out = x.clone();
  auto iterator = at::TensorIterator::unary_op(out, x);
  show(at::zeros({1}, at::dtype(iterator.dtype())));  // safe
  float data[2] = {};
  show(torch::from_blob(data, {2}, at::kFloat));  // manual
  show(torch::from_blob(data, {2}));
}

void overloads(const at::Tensor& x, int64_t n) {
  show(at::randperm(3));
  show(at::randperm(3, at::device(at::kCPU)));  // safe
  show(at::randperm(3, std::nullopt, at::kInt));  // safe
  show(at::arange(n));
  show(at::arange(0, x.size(0), n + 1));
  show(at::arange(n, x.options()));  // safe
  show(at::arange(0, n, 2, at::kInt));  // safe
  show(at::eye(n, n));
  show(at::randint(0, 5, {n}));
  show(at::randint(5, {n}, at::kInt));  // safe
  show(at::hamming_window(n, true, 0.5, 0.5, at::kDouble));  // safe
  show(at::tril_indices(2, 2, 0, at::kInt));  // safe
  show(at::normal(0.0, 1.0, {2}, std::nullopt, at::kDouble));  // safe
  show(at::_empty_affine_quantized({2}, at::kQInt8, 0.5));  // safe
  show(at::zeros({1}, at::kInt, std::nullopt, std::nullopt, std::nullopt));
}

void flags(const at::Tensor& x, bool grad) {
  const auto last = at::MemoryFormat::ChannelsLast;
  show(torch::ones({2}, x.options().requires_grad(true)));  // safe
  show(torch::ones({2}, torch::requires_grad()));  // safe
  show(torch::empty({2}, x.options().requires_grad(grad)));  // safe
  show(at::ones({2}, x.options().requires_grad(true)));  // safe
  SHOW(at::empty({2}, x.options().requires_grad(true)));  // manual
  SHOW(at::empty({2}, x.options().requires_grad(grad)));  // safe
  const auto& bound = torch::ones({2}, torch::requires_grad());  // safe
  show(bound);
  take(torch::ones({2}, torch::requires_grad()));  // safe
  const auto moved = [](at::Tensor&& tensor) { show(tensor); };
  moved(torch::ones({2}, torch::requires_grad()));  // safe
  show(at::empty({1, 2, 3, 4}, x.options().memory_format(last)));  // safe
  show(at::empty({1, 2, 3, 4}, x.options(), /*memory_format=*/last));  // safe
  show(at::empty({1, 2, 3, 4}, last));  // safe
  show(at::zeros({1, 2, 3, 4}, x.options().memory_format(last)));  // safe
  SHOW(at::empty({1, 2, 3, 4}, x.options().memory_format(last), last));  // manual
  Config config;
  SHOW(at::empty_like(x, config.held));  // safe
  SHOW(torch::empty({1, 2, 3, 4}, config.held, last));  // safe
  auto values = torch::ones({1}).requires_grad_();
  auto indices = at::zeros({1, 1}).to(at::kLong);
  show(torch::sparse_coo_tensor(indices, values, {2}, at::kFloat));  // safe
  show(at::sparse_coo_tensor(indices, values, {2}, at::kFloat));  // safe
  show(torch::zeros_like(values, at::kDouble));  // safe
  auto later = x.options();
  if (grad) {
    later = later.requires_grad(true);
  }
  show(torch::ones({1}, later));  // safe
}

void evaluation(const at::Tensor& x) {
  show(at::zeros({1}, next_input().options()));  // safe
  show(at::zeros({1}, x.options().dtype(next_dtype())));  // safe
  show(at::zeros({1}, at::dtype(next_dtype()).dtype(at::kLong)));  // safe
  show(at::zeros({calls}, next_input().options()));  // unsafe
  if (calls > 100)
    show(at::zeros({1}, next_input().options()));  // safe
  else
    show(at::ones({1}, next_input().options()));  // safe
  show(calls > 100 ? at::zeros({1}, next_input().options()) : x);  // manual
  const auto once = at::dtype(next_dtype());
  show(at::zeros({1}, once));  // safe
  show(at::zeros({1}, once));  // safe
  auto ignored = at::dtype(next_dtype()).dtype(at::kInt);  // safe
  show(at::zeros({1}, ignored));  // safe
  std::cout << calls << '\n';
}

void aliased(const at::Tensor& in, at::Tensor& out) {
  const auto options = in.options();
  out = out.to(at::kShort);
  show(at::zeros({1}, options));  // safe
}

void aliases_global(const at::Tensor& in) {
  const auto options = in.options();
  widen_global();
  show(at::zeros({1}, options));  // safe
}

void locals(at::Tensor x) {
  const auto base = x.options();  // safe
  const auto ints = base.dtype(at::kInt);  // safe
  at::TensorOptions none;  // safe
  at::TensorOptions longs(at::kLong);  // safe
  at::TensorOptions meta{at::kMeta};  // safe
  show(torch::zeros({1}, ints));  // safe
  show(at::zeros({1}, none));  // safe
  show(at::zeros({1}, longs));  // safe
  show(at::zeros({1}, meta));  // safe

  auto assigned = x.options();
  x = x.to(at::kInt);
  show(at::zeros({1}, assigned));  // safe
  auto passed = x.options();
  widen(x);
  show(at::zeros({1}, passed));  // safe
  auto looped = x.options();
  for (int i = 0; i < 2; ++i) {
    show(at::zeros({1}, looped));  // safe
    x = x.to(at::kHalf);
  }
  auto shadowed = x.options();
  {
    auto x = at::ones({1});
    show(at::zeros({1}, shadowed));  // safe
  }
  auto captured = x.options();
  auto make = [captured] { return at::zeros({1}, captured); };  // safe
  auto deferred = [&] { return at::zeros({1}, captured); };  // safe
  x = x.to(at::kByte);
  show(make());
  show(deferred());
  auto moved = x.options();
  auto y = std::move(x);
  show(at::zeros({1}, moved));  // safe
  auto& other = y;
  auto referred = y.options();
  other = other.to(at::kFloat);
  show(at::zeros({1}, referred));  // safe
  auto z = at::ones({1});
  auto twin = z;
  auto rebound = z.options();
  twin.set_data(z.to(at::kDouble));
  show(at::zeros({1}, rebound));  // safe
  std::vector<at::Tensor> all = {z, y};
  int i = 0;
  auto indexed = all[i].options();
  ++i;
  show(at::zeros({1}, indexed));  // safe
  auto in_place = z.options();
  in_place.dtype<int>();
  show(at::zeros({1}, in_place));  // safe
  aliased(z, z);
  aliases_global(global);
#ifdef NEVER
  auto chosen = at::dtype(at::kInt);
#else
  auto chosen = at::dtype(at::kHalf).requires_grad(true);
#endif
  show(torch::zeros({1}, chosen));  // safe
}

void places(at::Tensor x) {
  using scalar_t = float;
  auto outer = x.options().dtype<scalar_t>();
  {
    using scalar_t [[maybe_unused]] = int;
    show(at::zeros({1}, outer));  // safe
  }
  auto sized = x.options().dtype(x.numel() > 10 ? at::kLong : at::kInt);
  x.resize_({100});
  show(at::zeros({1}, sized));  // safe
  auto grad = x.options().requires_grad(x.requires_grad());
  x.requires_grad_();
  show(torch::zeros({1}, grad));  // safe
  auto usual = at::dtype(at::get_default_dtype());
  at::set_default_dtype(caffe2::TypeMeta::Make<double>());
  show(at::zeros({1}, usual));  // safe
  show(at::zeros({1}, x.type().toScalarType(at::kInt)));  // safe
  show(at::zeros({1}, "meta:" + std::to_string(0)));  // safe
}

void first_only(const at::Tensor& x) {
  static const auto first = x.options();
  show(at::zeros({1}, first));  // safe
}

int main() {
  const auto x = at::ones({2, 3}).to(at::kDouble);
  spellings(x);
  overloads(x, 3);
  flags(x, true);
  flags(x, false);
  evaluation(x);
  locals(x);
  first_only(x);
  first_only(x.to(at::kInt));
  places(at::ones({1}));
}
