// What a kernel sees of the operator call around it. This is all that it shares with the glue.
#pragma once

#include "dtype.h"

namespace opmint {

// How a kernel will write its result.
enum class Access : uint8_t {
  None,     // It only allocates.
  AnyOrder, // Every element gets the same value.
  InOrder,  // Elements are written as in a contiguous tensor.
  MayFail,  // The same, and an error may stop it halfway.
};

struct Target {
  // Null if there is nothing to write, as on the meta device.
  void* data = nullptr;
  bool on_cuda = false;
  void* stream = nullptr;
};

using Task = void (*)(int64_t begin, int64_t end, void* context);

class Call {
 public:
  Dtype dtype() const { return dtype_; }
  bool is_on_cpu() const { return is_on_cpu_; }

  // Lets other Python threads run for the rest of the call. A short call is faster without that.
  virtual void expect_long_work() = 0;
  // Once in each call, after every argument has been accepted.
  virtual Target allocate(List<int64_t> sizes, Access access) = 0;
  // Memory on the result's device, for the work that this call does or launches.
  virtual void* scratch(int64_t bytes) = 0;
  // Splits [0, count) among torch's threads. `task` must not throw.
  virtual void parallel(int64_t count, int64_t grain, Task task, void* context) = 0;

 protected:
  Call(Dtype dtype, bool is_on_cpu) : dtype_(dtype), is_on_cpu_(is_on_cpu) {}
  ~Call() = default;

 private:
  Dtype dtype_;
  bool is_on_cpu_;
};

} // namespace opmint
