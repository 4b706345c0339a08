#include "cpu_tensors.h"

#include <array>
#include <mutex>

#include "store.h"

namespace opmint {
namespace {

// A pass over this many elements takes about as long as one read in a checked loop.
constexpr int64_t kScannedPerRead = 16;
// A pass over fewer takes less time than a plan does.
constexpr int64_t kFewElements = 2048;
constexpr int kPiece = 1024;

template <class T>
using Wide = std::conditional_t<
    std::is_integral_v<T>, std::conditional_t<sizeof(T) == 8, T, int64_t>, double>;

template <class T>
Wide<T> widened(const void* data, int64_t place) {
  using Held = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
  return Wide<T>(T(static_cast<const Held*>(data)[place]));
}

// The least and the greatest of some values. NaN counts as both infinities.
struct Extremes {
  double low = INFINITY, high = -INFINITY;

  void add(const Extremes& more) { *this = {lesser(low, more.low), greater(high, more.high)}; }
};

template <class T>
struct Scan {
  // Elements of fewer than 8 bytes are also widened, to `cells`.
  static void run(const void* data, int64_t begin, int count, void* cells, Extremes& found) {
    Wide<T> low = widened<T>(data, begin), high = low;
    int64_t nans = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : nans)
    for (int place = 0; place < count; ++place) {
      const Wide<T> value = widened<T>(data, begin + place);
      low = lesser(low, value);
      high = greater(high, value);
      nans += value != value;
      if constexpr (sizeof(T) < 8) {
        static_cast<Wide<T>*>(cells)[place] = value;
      }
    }
    found.add(nans ? Extremes{-INFINITY, INFINITY} : Extremes{double(low), double(high)});
  }
};

// How many of the first offsets, in whole vectors, are neighbours inside the tensor.
int adjacent(const uint32_t* offsets, int count, uint32_t last) {
  const uint32_t first = offsets[0];
  const auto ends_in_line = [&](int lanes) {
    return offsets[lanes - 1] == first + int64_t(lanes - 1) && offsets[lanes - 1] <= last;
  };
  if (!ends_in_line(kLanes)) {
    return 0;
  }
  // A row that wraps or is clamped does so near an end.
  const int lanes = ends_in_line(count) ? count
      : ends_in_line(count - kLanes)    ? count - kLanes
                                        : kLanes;
  uint32_t strays = 0;
  for (int lane = 0; lane < lanes; ++lane) {
    strays |= offsets[lane] ^ (first + lane);
  }
  return strays ? 0 : lanes;
}

template <class T>
struct Fetch {
  static void run(const void* data, uint32_t last, const uint32_t* offsets, int count, void* to) {
    Wide<T>* __restrict cells = static_cast<Wide<T>*>(to);
    while (count > 0) {
      int lanes = adjacent(offsets, count, last);
      if (lanes > 0) {
        const T* const neighbours = static_cast<const T*>(data) + offsets[0];
        each_lane<true>(lanes, [&](int lane) { cells[lane] = widened<T>(neighbours, lane); });
      } else {
        lanes = kLanes;
        for (int lane = 0; lane < kLanes; ++lane) {
          cells[lane] = widened<T>(data, lesser(offsets[lane], last));
          // Vector code would be slower, for its inserts and extracts.
          asm("" : "+m"(cells[lane]));
        }
      }
      offsets += lanes, cells += lanes, count -= lanes;
    }
  }
};

// The best version of `Work<T>` for each real dtype, by its number.
template <template <class> class Work, class... Args>
void (*version_for(Dtype dtype))(Args...) {
  static const auto versions = [] {
    std::array<void (*)(Args...), 8 * sizeof(DtypeSet)> found = {};
    for (size_t number = 0; number < found.size(); ++number) {
      with_element(static_cast<Dtype>(number), [&](auto tag) {
        using T = typename decltype(tag)::Type;
        if constexpr (!kIsComplex<T>) {
          found[number] = Multiversioned<Work<T>, Args...>::best();
        }
      });
    }
    return found;
  }();
  return versions[int(dtype)];
}

Dtype wide_dtype(const Elements& elements) {
  return elements.is_integer() ? Dtype::Long : Dtype::Double;
}

bool repays_a_pass(const Elements& elements, int64_t reads) {
  return elements.count / kScannedPerRead <= greater<int64_t>(reads, 256);
}

void scan(Call& call, Elements& elements, bool widens) {
  if (elements.count > kFastGrain) {
    call.expect_long_work();
  }
  double* const copy = widens ? static_cast<double*>(call.scratch(elements.count * 8)) : nullptr;
  const auto run = version_for<Scan, const void*, int64_t, int, void*, Extremes&>(elements.dtype);
  std::mutex mutex;
  Extremes all;
  in_parallel(call, elements.count, kFastGrain, [&](int64_t begin, int64_t end) {
    alignas(64) double unused[kPiece];
    Extremes part;
    for (; begin < end; begin += kPiece) {
      const int count = static_cast<int>(lesser<int64_t>(end - begin, kPiece));
      run(elements.data, begin, count, copy ? copy + begin : unused, part);
    }
    const std::lock_guard<std::mutex> lock(mutex);
    all.add(part);
  });
  elements.low = all.low;
  elements.high = all.high;
  if (copy) {
    elements.data = copy;
    elements.dtype = wide_dtype(elements);
  }
}

} // namespace

bool prepare(Call& call, Elements& elements, Read how, int64_t reads) {
  static constexpr int64_t kNothing = 0;
  if (elements.count == 0) {
    // No branch that is taken reads it, and the others need one place to load from.
    elements = {&kNothing, 1, wide_dtype(elements), true, false, 0, 0};
    return true;
  }
  const bool widens = how == Read::Singly && info(elements.dtype).size < 8;
  if (!repays_a_pass(elements, reads)) {
    return !widens;
  }
  elements.is_unscanned = !widens && elements.count >= kFewElements;
  if (!elements.is_unscanned) {
    scan(call, elements, widens);
  }
  return true;
}

void find_range(Call& call, Elements& elements) {
  if (elements.is_unscanned) {
    scan(call, elements, false);
  }
}

void fetch(Source source, const uint32_t* offsets, int count, void* cells) {
  version_for<Fetch, const void*, uint32_t, const uint32_t*, int, void*>(source.dtype)(
      source.data, static_cast<uint32_t>(source.count - 1), offsets, count, cells);
}

} // namespace opmint
