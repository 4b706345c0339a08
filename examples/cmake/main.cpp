#include <iostream>

#include "tables/ops.h"

int main() {
  const at::Tensor distances = tables::distances(4, at::kInt);
  std::cout << distances.scalar_type() << ' ' << distances.sum().item<int>() << '\n';
}
