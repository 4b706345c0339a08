// Prints the same before and after migration. A comment gives the safety of each site on its line.
#include <unordered_set>

#include "api.h"

int calls = 0;
at::Tensor next_input() { return at::ones({++calls}); }

// Each has a namesake that is no member of its family.
namespace one {
at::Tensor make(const at::TensorOptions& options) { return at::ones({1}, options); }  // safe
} // namespace one
namespace two {
at::Tensor make(at::ScalarType) { return at::ones({2}); }
} // namespace two
struct Set {
  void insert(const at::TensorOptions& options) { show(at::ones({3}, options)); }  // safe
  template <typename T, int N = 1>
  at::Tensor sized(const at::TensorOptions& options) { return at::ones({N}, options); }  // safe
};

int main() {
  show(one::make(at::kInt));  // safe
  show(two::make(at::kInt));
  std::unordered_set<at::Device> devices;
  devices.insert(at::Device(at::kCPU));
  auto set = std::make_unique<Set>();
  set->insert(at::kInt);  // safe
  show(set->sized<decltype(calls)>(at::kInt));  // safe
  show(set->template sized<std::vector<int>, sizeof(int)>(at::kInt));  // safe
  using namespace lib;
  const auto x = at::ones({2}).to(at::kHalf);
  float data[2] = {};
  show(scratch(1));
  show(lib::scratch(1, x.options()));  // safe
  show(scratch(1, next_input().options()));  // safe
  show(indices(2));
  show(indices(2, at::kMeta, true));  // safe
  show(like(x, {}));  // safe
  show(like(x, at::kInt));  // safe
  show(pair(x.options(), at::device(at::kMeta)));  // safe
  show(wrap(data, at::kFloat));  // safe
  show(widened(at::kMeta));  // safe
  describe(at::kInt);  // safe
  describe(at::TensorOptions().device(at::kMeta, 0).pinned_memory(false));  // safe
  show(parameter(torch::requires_grad()));
  show(formatted(at::MemoryFormat::ChannelsLast));
  const auto pointer = &by_pointer;
  show(pointer(at::kInt));
  auto adjusted = x.options();
  adjust(adjusted);
  show(torch::zeros({1}, adjusted));  // safe
  show(both(x.options()));
  show(buffer(1, at::kInt));
  show(buffer(1, x.options()));  // safe
  show(filled<int>(3, at::kShort));  // safe
  show(lib::filled<decltype(x.dim())>(3, x.options()));  // safe
  const Zeros zeros(x.options());
  const Pool& pool = zeros;
  show(pool.take(2, at::dtype(at::kByte)));  // safe
  auto local = [](const at::TensorOptions& options) { return at::ones({1}, options); };  // safe, manual
  show(local(at::kInt));
  std::cout << calls << '\n';
}
