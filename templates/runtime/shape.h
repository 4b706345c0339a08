// The sizes of a result, and the axes that its loop runs over.
#pragma once

#include "checked.h"

namespace opmint {

constexpr int kMaxAxes = 16;

// The first and last dimensions are axes. If `starred`, all those between them form one more.
// If `fused`, the last two axes are then walked as one.
struct Axes {
  int leading;
  bool starred = false;
  int trailing = 0;
  bool fused = false;
};

class Shape {
 public:
  // Each part is a size or a list of sizes. Raises if they are no valid shape for these axes.
  template <class... Parts>
  explicit Shape(Axes axes, const Parts&... parts) : axes_(axes) {
    const int64_t rank = (int64_t(0) + ... + length(parts));
    if (rank > kInline) {
      spilled_.data = sizes_ = new int64_t[rank];
    }
    (append(parts), ...);
    validate();
  }
  Shape(const Shape&) = delete;

  List<int64_t> sizes() const { return {sizes_, rank_}; }
  List<int64_t> starred() const {
    return {sizes_ + axes_.leading, rank_ - axes_.leading - axes_.trailing};
  }
  int64_t count() const { return count_; }

  // Fills in the length of each axis, and returns how many there are.
  int extents(int64_t* extents) const;

 private:
  static constexpr int kInline = 8;

  static int64_t length(const Number&) { return 1; }
  static int64_t length(List<int64_t> list) { return list.size; }

  void append(const Number& size) {
    Checked<64>::check(Number64::integer(size.whole).after(size));
    sizes_[rank_++] = static_cast<int64_t>(size.whole);
  }
  void append(List<int64_t> list) {
    for (int64_t place = 0; place < list.size; ++place) {
      sizes_[rank_++] = list.data[place];
    }
  }
  template <class T>
  static int64_t length(const Optional<T>& part) {
    return part.present ? length(part.value) : 0;
  }
  template <class T>
  void append(const Optional<T>& part) {
    if (part.present) {
      append(part.value);
    }
  }
  void validate();

  struct Spilled {
    int64_t* data = nullptr;
    ~Spilled() { delete[] data; }
  };

  Axes axes_;
  int64_t inline_[kInline];
  Spilled spilled_;
  int64_t* sizes_ = inline_;
  int64_t rank_ = 0;
  int64_t count_ = 1;
};

} // namespace opmint
