// What the CPU loops of all kernels share: instruction sets, threads and conversion.
#pragma once

#include "job.h"

// One binary holds each loop once for each instruction set. aarch64 has only the baseline, NEON.
#define OPMINT_BASELINE __attribute__((flatten))
#ifdef __x86_64__
#define OPMINT_AVX2 __attribute__((flatten, target("avx2,fma,f16c")))
#define OPMINT_AVX512 \
  __attribute__((flatten, target("avx2,fma,f16c,avx512f,avx512dq,avx512vl,avx512bw")))
#endif

namespace opmint {

enum class Isa : uint8_t { Baseline, Avx2, Avx512 };

// The best that this processor has. As for torch, ATEN_CPU_CAPABILITY can lower it.
Isa cpu_isa();

inline bool has_fma() {
#ifdef __x86_64__
  return cpu_isa() != Isa::Baseline;
#else
  return true;
#endif
}

// A `Work` may specialise this, to differ for one instruction set.
template <class Work>
struct ForAvx2 : Work {};

// `Work::run`, compiled for each instruction set.
template <class Work, class... Args>
struct Multiversioned {
  using Function = void (*)(Args...);

  OPMINT_BASELINE static void baseline(Args... args) { Work::run(args...); }
#ifdef __x86_64__
  OPMINT_AVX2 static void avx2(Args... args) { ForAvx2<Work>::run(args...); }
  OPMINT_AVX512 static void avx512(Args... args) { Work::run(args...); }

  static Function best(Isa most = Isa::Avx512) {
    const Isa isa = lesser(cpu_isa(), most);
    return isa == Isa::Avx512 ? avx512 : isa == Isa::Avx2 ? avx2 : baseline;
  }
#else
  static Function best(Isa = Isa::Baseline) { return baseline; }
#endif
};

// A loop computes this many elements at a time, and so may write past the end of a row. That way no
// element is left to a scalar tail, whose math functions would round differently.
constexpr int kLanes = 16;

inline int padded(int count) { return (count + kLanes - 1) & -kLanes; }

// Calls `visit` with each lane below `count`. If `Padded`, it goes on to a multiple of kLanes.
template <bool Padded, class Visit>
inline void each_lane(int count, Visit visit, int first = 0) {
  if constexpr (Padded) {
    const int lanes = padded(count);
#pragma omp simd safelen(kLanes)
    for (int lane = first; lane < lanes; ++lane) {
      visit(lane);
    }
  } else {
    for (int lane = first; lane < count; ++lane) {
      visit(lane);
    }
  }
}

constexpr int kMaxInterleaved = 64 * kLanes;

// The same as `each_lane<true>`, but all kLanes go through each step together. With vectors that
// are shorter than that, a long chain of steps then waits less for its own results.
template <class Visit>
inline void each_lane_interleaved(int count, Visit visit) {
  // A compiler takes as many lanes at a time as fill a vector with the narrowest type.
  uint16_t narrow[kMaxInterleaved];
  each_lane<true>(count, [&](int lane) {
    visit(lane);
    narrow[lane] = 0;
  });
  asm("" : : "m"(narrow));
}

// For a pass that needs no fetched value, and must not load one from a tensor that is not widened.
struct Unfetched : Untabled {
  template <class Py, class Offset, class Flag>
  static auto fetched(Py& py, int, int, const Elements& elements, Offset offset, Flag is_integer) {
    return decltype(py.read(elements, offset, is_integer))();
  }
};

// Where a loop writes next, with room for kLanes more.
struct Window {
  void* data;
  int size;
};

// Takes one thread's values in order. They go straight into the result where it has their type, and
// otherwise through a buffer that stays in the cache.
class Sink {
 public:
  Sink(const Job& job, Dtype lane, int64_t begin, int64_t end)
      : job_(job), lane_(lane), position_(begin), end_(end) {}

  int64_t position() const { return position_; }
  // Takes the last window as full. A size of 0 ends the loop.
  Window next();

 private:
  static constexpr int kBufferBytes = 8192;

  const Job& job_;
  Dtype lane_;
  int64_t position_, end_;
  Window window_ = {nullptr, 0};
  alignas(64) char buffer_[kBufferBytes + kLanes * sizeof(Complex<double>)];
};

// Takes one thread's values in order, each with the number of elements that have it.
class Plateaus {
 public:
  Plateaus(const Job& job, Dtype lane, int64_t begin, int64_t end);

  template <class Lane>
  void add(const Lane& value, int64_t length) {
    char* const next = values_ + count_ * sizeof value;
    // The end of a row often runs on into the next.
    if (count_ > 0 && __builtin_memcmp(next - sizeof value, &value, sizeof value) == 0) {
      lengths_[count_ - 1] += length;
      return;
    }
    __builtin_memcpy(next, &value, sizeof value);
    lengths_[count_] = length;
    if (++count_ == kCapacity) {
      write();
    }
  }
  void write();

 private:
  static constexpr int kCapacity = 64;

  Dtype lane_, dtype_;
  char *next_, *end_;
  int count_ = 0;
  int64_t lengths_[kCapacity];
  alignas(64) char values_[kCapacity * sizeof(Complex<double>)];
};

// The types that loops compute.
#define OPMINT_LANES(X) \
  X(Int, int32_t)       \
  X(Long, int64_t)      \
  X(Float, float)       \
  X(Double, double) X(ComplexFloat, Complex<float>) X(ComplexDouble, Complex<double>)

template <class Lane>
constexpr Dtype kLaneDtype = Dtype::Bool;
#define OPMINT_DEFINE(enumerator, Lane) \
  template <>                           \
  inline constexpr Dtype kLaneDtype<Lane> = Dtype::enumerator;
OPMINT_LANES(OPMINT_DEFINE)
#undef OPMINT_DEFINE

// A loop that computes values of the type `lane`.
struct FastLoop {
  void (*run)(const void* body, const Job& job, Sink& sink);
  Dtype lane;
};

// Less work than this, in elements or bytes, is done before another thread would wake.
constexpr int64_t kFastGrain = 1 << 15;
constexpr int64_t kCheckedGrain = 1 << 11;
constexpr int64_t kCellGrain = 1 << 12;
constexpr int64_t kFillGrain = 1 << 18;

struct Span {
  int64_t begin, end;
};

// Calls `work(begin, end)` on parts of [0, count), in torch's threads if that is past `grain`.
template <class Work>
void in_parallel(Call& call, int64_t count, int64_t grain, Work work) {
  if (count <= grain) {
    return work(0, count);
  }
  // Threads take whole blocks, so that no two write to one cache line.
  constexpr int64_t kBlock = 256;
  auto blocks = [&](int64_t begin, int64_t end) {
    work(begin * kBlock, lesser(end * kBlock, count));
  };
  const Task task = [](int64_t begin, int64_t end, void* context) {
    (*static_cast<decltype(blocks)*>(context))(begin, end);
  };
  call.parallel((count + kBlock - 1) / kBlock, grain / kBlock, task, &blocks);
}

// Page faults cost more than the loop itself for a large, fresh result. A huge page takes one for
// 512.
void ask_for_huge_pages(void* data, int64_t bytes);
// In a tall mask, the first or the last rows often hold one value. Returns the other elements.
Span fill_level_rows(Call& call, const AnyBody& body, const Job& job);
void run_fast(Call& call, const void* body, const Job& job, FastLoop loop, Span span);
void run_ranges(
    Call& call, const void* body, const Job& job, int64_t count, int64_t grain, RunRange run);
void run_checked(Call& call, const AnyBody& body, const Job& job);
void fill_memory(Call& call, void* data, int64_t bytes, const Pattern& pattern);

} // namespace opmint
