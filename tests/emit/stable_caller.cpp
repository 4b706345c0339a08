#include <torch/csrc/stable/ops.h>

#include <iostream>

#include "own_stable/ops.h"

using torch::headeronly::ScalarType;

void show(const torch::stable::Tensor& tensor) {
  const auto values = torch::stable::to(tensor, ScalarType::Double);
  std::cout << tensor.scalar_type() << " " << tensor.numel() << " "
            << values.const_data_ptr<double>()[tensor.numel() - 1] << "\n";
}

int main() {
  show(own_stable::ramp(3));
  show(own_stable::ramp(3, 0.25, "km"));
  show(own_stable::ramp(3, 2, "m", ScalarType::Half));
  show(own_stable::sensor({2, 3}));
  show(own_stable::new_sensor(own_stable::ramp(1, 0.5), {4}, 7));
  const auto noise = own_stable::noise({2});
  std::cout << (noise.const_data_ptr<float>()[0] != noise.const_data_ptr<float>()[1]) << "\n";
  try {
    own_stable::ramp(-1);
  } catch (const std::runtime_error& error) {
    std::cout << error.what() << "\n";
  }
}
