// The rules of `out=`.
#pragma once

#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>

#include <optional>
#include <utility>

#include "layouts.h"
#include "overlap.h"

// Declared here, since its header is slow to compile.
namespace at::native {
TORCH_API bool resize_output_check(const Tensor& output, IntArrayRef shape);
} // namespace at::native

namespace opmint {

inline bool overlaps_itself(const at::Tensor& tensor) {
  return tensor.numel() != 0 && !tensor.is_non_overlapping_and_dense() &&
      overlaps_itself(steps_of(tensor.sizes(), tensor.strides()));
}

// The bytes of its storage that a tensor lies within.
inline std::pair<int64_t, int64_t> extent_of(const at::Tensor& tensor) {
  const int64_t begin = tensor.storage_offset() * tensor.element_size();
  return {
      begin,
      begin +
          at::detail::computeStorageNbytes(
              tensor.sizes(), tensor.strides(), tensor.element_size())};
}

// A storage can be freed or shrunk under its tensors.
inline bool fits_its_storage(const at::Tensor& tensor) {
  return tensor.numel() == 0 || extent_of(tensor).second <= int64_t(tensor.storage().nbytes());
}

inline void check_writable(const char* name, const at::Tensor& out) {
  check_not_nested(name, out);
  TORCH_CHECK(
      !out.requires_grad() || !c10::GradMode::is_enabled(), name,
      ": out= does not support automatic differentiation, but the tensor requires grad");
  TORCH_CHECK(
      !out.is_inference() || c10::InferenceMode::is_enabled(), name,
      ": an inference tensor cannot be written outside inference mode");
}

// As for torch's operators, tensors with gaps may interleave.
inline void check_apart(const char* name, const at::Tensor& out, const at::Tensor& input) {
  if (!input.has_storage() || !out.is_alias_of(input) || out.numel() == 0 || input.numel() == 0) {
    return;
  }
  const auto [out_begin, out_end] = extent_of(out);
  const auto [begin, end] = extent_of(input);
  const bool dense = out.is_non_overlapping_and_dense() && input.is_non_overlapping_and_dense();
  TORCH_CHECK(
      dense ? out_end <= begin || end <= out_begin : out_begin != begin, name,
      ": some elements of an input and of out refer to a single memory location");
}

// Gives `out` these sizes and counts the write. If that fails, `out` is as it was.
inline void prepare_out(
    const char* name, const at::Tensor& out, at::IntArrayRef sizes,
    std::optional<at::MemoryFormat> format) {
  if (out.sizes() == sizes) {
    TORCH_CHECK(!overlaps_itself(out), name, ": ", kOverlapsItself);
    TORCH_CHECK(fits_its_storage(out), name, ": the storage of out is too small for its shape");
  } else {
    // Shared memory claims to be resizable, but has no allocator, and resize_ would crash on it.
    const size_t needed =
        at::detail::computeStorageNbytesContiguous(sizes, out.element_size(), out.storage_offset());
    TORCH_CHECK(
        needed <= out.storage().nbytes() || out.storage().allocator() ||
            c10::multiply_integers(sizes) == 0,
        name, ": the storage of out is too small, and is not resizable");
    // resize_ changes the shape before it finds whether the storage can grow.
    const at::DimVector old_sizes(out.sizes()), old_strides(out.strides());
    at::native::resize_output_check(out, sizes);
    try {
      out.resize_(sizes, format);
    } catch (...) {
      out.unsafeGetTensorImpl()->set_sizes_and_strides(old_sizes, old_strides);
      throw;
    }
  }
  out.unsafeGetTensorImpl()->bump_version();
}

} // namespace opmint
