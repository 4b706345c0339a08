#pragma once

#include <torch/types.h>

#include <iostream>

// Prints all that options decide about a tensor, or that making it throws.
#define SHOW(...) show_at([&] { return __VA_ARGS__; })

inline void show(const at::Tensor& t) {
  std::cout << t.scalar_type() << ' ' << t.device() << ' ' << t.layout() << ' ' << t.sizes();
  if (t.layout() == at::kStrided) {
    std::cout << t.strides();
  }
  std::cout << ' ' << t.requires_grad() << t.is_leaf() << '\n';
}

template <typename Make>
void show_at(Make make) {
  try {
    show(make());
  } catch (const c10::Error&) {
    std::cout << "throws\n";
  }
}
