#include "cpu.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <mutex>

#include "store.h"

namespace opmint {
namespace {

// Fewer elements than this take less time to compute than level rows do to find.
constexpr int64_t kLevelCount = 512;

Isa detect_isa() {
#ifdef __x86_64__
  const char* limit = std::getenv("ATEN_CPU_CAPABILITY");
  const auto limited_to = [&](const char* name) { return limit && std::strcmp(limit, name) == 0; };
  __builtin_cpu_init();
  if (!limited_to("default") && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool avx512 = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw");
    return avx512 && !limited_to("avx2") ? Isa::Avx512 : Isa::Avx2;
  }
#endif
  return Isa::Baseline;
}

template <class From, class To>
struct Convert {
  static void run(const void* from, void* to, int count) {
    const From* __restrict values = static_cast<const From*>(from);
    To* __restrict elements = static_cast<To*>(to);
    for (int place = 0; place < count; ++place) {
      elements[place] = convert<To>(values[place]);
    }
  }
};

using Converter = void (*)(const void* from, void* to, int count);

template <class From>
Converter converter_from(Dtype to) {
  Converter converter = nullptr;
  with_element(to, [&](auto tag) {
    using To = typename decltype(tag)::Type;
    // Complex values are for complex results only, and floats for those that are floats.
    constexpr bool floats = !std::is_integral_v<To> || !std::is_same_v<From, float>;
    if constexpr (kIsComplex<From> ? kIsComplex<To> : floats) {
      converter = Multiversioned<Convert<From, To>, const void*, void*, int>::best();
    }
  });
  return converter;
}

Converter converter(Dtype lane, Dtype to) {
  switch (lane) {
#define OPMINT_CASE(enumerator, Lane) \
  case Dtype::enumerator: return converter_from<Lane>(to);
    OPMINT_LANES(OPMINT_CASE)
#undef OPMINT_CASE
    default: return nullptr;
  }
}

struct Repeat {
  static void run(char* data, int64_t bytes, const Pattern& pattern) {
    uint64_t low, high;
    std::memcpy(&low, pattern.bytes, 8);
    std::memcpy(&high, pattern.bytes + 8, 8);
    const int64_t whole = bytes / 16;
#pragma GCC unroll 4
    for (int64_t place = 0; place < whole; ++place) {
      std::memcpy(data + 16 * place, &low, 8);
      std::memcpy(data + 16 * place + 8, &high, 8);
    }
    std::memcpy(data + 16 * whole, pattern.bytes, bytes % 16);
  }
};

// Fills stretches of memory in turn. Each runs over into the next, so that it needs no tail.
struct RepeatEach {
  static void run(
      char*& data, const char* end, const char* elements, int size, List<int64_t> lengths) {
    using Block = uint64_t __attribute__((vector_size(32)));
    char* next = data;
    for (int place = 0; place < lengths.size; ++place) {
      const Pattern pattern = Pattern::of(elements + place * size, size);
      char* const stop = next + lengths.data[place] * size;
      if (end - stop < 32) {
        Repeat::run(next, stop - next, pattern);
      } else {
        const auto [low, high] = same_bits<Complex<uint64_t>>(pattern);
        const Block block = {low, high, low, high};
        std::memcpy(next, &block, 32);
        for (next += 32 - (reinterpret_cast<uintptr_t>(next) & 31 & -size); next < stop;
             next += 32) {
          std::memcpy(next, &block, 32);
        }
      }
      next = stop;
    }
    data = next;
  }
};

struct Level {
  int64_t rows = 0;
  double value = 0;
};

// As many of the first rows, or of the last, as the bounds show to hold one value.
Level level_rows(const AnyBody& body, const Job& job, bool at_end) {
  const int64_t rows = job.extents[0];
  Level level;
  for (int64_t others = rows / 2; others > 0; others /= 8) {
    Box box(job);
    box.first[0] += at_end ? others : 0;
    box.last[0] -= at_end ? 0 : others;
    Bounds bounds;
    body.bound(body.body, job.dtype, box, bounds);
    const Interval& found = bounds.stored;
    // An interval cannot tell the sign of a float's zero.
    if (found.low != found.high || (found.low == 0 && !found.is_int()) ||
        (bounds.doubts & (kMayFail | kMayFailUnseen))) {
      break;
    }
    level = {rows - others, found.low + 0.0};
  }
  return level;
}

} // namespace

Isa cpu_isa() {
  static const Isa isa = detect_isa();
  return isa;
}

void ask_for_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] int64_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr uintptr_t kHugePage = 2 << 20;
  if (bytes >= int64_t(2 * kHugePage)) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(data);
    const uintptr_t begin = (address + kHugePage - 1) & -kHugePage,
                    end = (address + bytes) & -kHugePage;
    madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
  }
#endif
}

Window Sink::next() {
  const int size = info(job_.dtype).size;
  char* const result = static_cast<char*>(job_.target.data);
  if (window_.data == buffer_) {
    converter(lane_, job_.dtype)(buffer_, result + position_ * size, window_.size);
  }
  position_ += window_.size;
  const int64_t left = end_ - position_;
  if (lane_ == job_.dtype && left >= 2 * kLanes) {
    const int64_t direct = lesser<int64_t>((left - kLanes) & -kLanes, 1 << 30);
    window_ = {result + position_ * size, static_cast<int>(direct)};
  } else {
    window_ = {buffer_, static_cast<int>(lesser<int64_t>(left, kBufferBytes / info(lane_).size))};
  }
  return window_;
}

Plateaus::Plateaus(const Job& job, Dtype lane, int64_t begin, int64_t end)
    : lane_(lane),
      dtype_(job.dtype),
      next_(static_cast<char*>(job.target.data) + begin * info(dtype_).size),
      end_(next_ + (end - begin) * info(dtype_).size) {}

void Plateaus::write() {
  // `Pattern::of` reads 16 bytes.
  alignas(64) char elements[sizeof values_ + 16] = {};
  converter(lane_, dtype_)(values_, elements, count_);
  Multiversioned<RepeatEach, char*&, const char*, const char*, int, List<int64_t>>::best(Isa::Avx2)(
      next_, end_, elements, info(dtype_).size, {lengths_, count_});
  count_ = 0;
}

Span fill_level_rows(Call& call, const AnyBody& body, const Job& job) {
  const int64_t rows = job.extents[0], row = job.count / rows;
  if (job.count < kLevelCount || rows < 4 * row) {
    return {0, job.count};
  }
  const auto fill = [&](int64_t begin, int64_t end, double value) {
    if (begin < end) {
      const int size = info(job.dtype).size;
      char* const data = static_cast<char*>(job.target.data) + begin * size;
      fill_memory(call, data, (end - begin) * size, pattern_of(job.dtype, value));
    }
  };
  const Level head = level_rows(body, job, false), tail = level_rows(body, job, true);
  const int64_t begin = head.rows * row, end = greater(job.count - tail.rows * row, begin);
  fill(0, begin, head.value);
  fill(end, job.count, tail.value);
  return {begin, end};
}

void run_fast(Call& call, const void* body, const Job& job, FastLoop loop, Span span) {
  if (span.begin < span.end) {
    in_parallel(call, span.end - span.begin, kFastGrain, [&](int64_t begin, int64_t end) {
      Sink sink(job, loop.lane, span.begin + begin, span.begin + end);
      loop.run(body, job, sink);
    });
  }
}

void run_ranges(
    Call& call, const void* body, const Job& job, int64_t count, int64_t grain, RunRange run) {
  in_parallel(call, count, grain, [&](int64_t begin, int64_t end) { run(body, job, begin, end); });
}

void run_checked(Call& call, const AnyBody& body, const Job& job) {
  // The error of the earliest element, as one thread would report it.
  std::mutex mutex;
  std::exception_ptr error;
  int64_t earliest = job.count;
  in_parallel(call, job.count, kCheckedGrain, [&](int64_t begin, int64_t end) {
    try {
      body.run_checked(body.body, job, begin, end);
    } catch (...) {
      const std::lock_guard<std::mutex> lock(mutex);
      if (begin < earliest) {
        earliest = begin;
        error = std::current_exception();
      }
    }
  });
  if (error) {
    std::rethrow_exception(error);
  }
}

void fill_memory(Call& call, void* data, int64_t bytes, const Pattern& pattern) {
  // Memory sets the pace here, and when it is busy, stores of 64 bytes are slower than those of 32.
  const auto repeat = Multiversioned<Repeat, char*, int64_t, const Pattern&>::best(Isa::Avx2);
  in_parallel(call, bytes, kFillGrain, [&](int64_t begin, int64_t end) {
    repeat(static_cast<char*>(data) + begin, end - begin, pattern);
  });
}

} // namespace opmint
