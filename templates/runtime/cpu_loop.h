// Runs a generated body on the CPU.
#pragma once

#include <utility>

#include "cpu.h"
#include "runs.h"

namespace opmint {

// A grid that is never run: a body that walks it returns the type of its elements.
struct TypeGrid {
  template <class Inside>
  auto outer(int, Inside inside) {
    return inside(int64_t());
  }
  template <class Element>
  auto inner(Element element) {
    return element(int64_t());
  }
};

template <class Body, class Int, class Lane>
struct RowGrid : Cursor<Body::kAxes, int64_t> {
  using Base = Cursor<Body::kAxes, int64_t>;

  Sink& sink;
  Window window;

  RowGrid(const Job& job, Sink& sink)
      : Base(job.extents, sink.position()), sink(sink), window(sink.next()) {}

  template <class Inside>
  void outer(int axis, Inside inside) {
    Base::template walk<Int>(axis, inside);
  }

  template <class Element>
  void inner(Element element) {
    runs([&](Int index, Int) { return element(index); });
  }

  template <class Element, class... Ends>
  void runs(Element element, Ends... ends) {
    do {
      const int64_t first = Base::index[Base::kLast];
      int64_t end = Base::extent[Base::kLast];
      if constexpr (sizeof...(Ends) > 0) {
        // A run that starts off a vector's boundary ends at the next, so that long ones are
        // aligned.
        end = first % kLanes ? lesser(end, (first | (kLanes - 1)) + 1) : end;
        ((end = ends > first ? lesser<int64_t>(end, ends) : end), ...);
      }
      const int count = static_cast<int>(lesser<int64_t>(end - first, window.size));
      Lane* const lanes = static_cast<Lane*>(window.data);
      write(lanes, static_cast<Int>(first), count, element);
      Base::advance(count);
      window = window.size > count ? Window{lanes + count, window.size - count} : sink.next();
      if (window.size == 0) {
        Base::moved = Base::kDone;
      }
    } while (Base::moved == Base::kLast);
  }

  template <class Element>
  static void write(Lane* lanes, Int first, int count, Element& element) {
    const auto put = [&](int k) {
      lanes[k] = convert<Lane>(element(static_cast<Int>(first + k), first));
    };
    if constexpr (Body::kHasRanges) {
      // Past the end of a row, a `range` could be any length.
      for (int k = 0; k < count; ++k) {
        put(k);
      }
    } else {
      const int padded = (count + kLanes - 1) & -kLanes;
#pragma omp simd safelen(kLanes)
      for (int k = 0; k < padded; ++k) {
        put(k);
      }
    }
  }
};

template <class Body, class Int, class Lane>
constexpr bool kWalksRuns<RowGrid<Body, Int, Lane>> = true;

template <class Body, unsigned Switches, class Int, class Lane>
struct Rows {
  static void run(const void* body, const Job& job, Sink& sink) {
    Fast<Int, Switches, std::is_same_v<Lane, float> || std::is_same_v<Lane, Complex<float>>> py;
    RowGrid<Body, Int, Lane> grid(job, sink);
    static_cast<const Body*>(body)->run(py, grid);
  }

  static FastLoop compiled() {
    return {Multiversioned<Rows, const void*, const Job&, Sink&>::best(), kLaneDtype<Lane>};
  }
};

template <class Body, unsigned Switches>
FastLoop fast_loop(const Job& job) {
  using Py = Fast<int64_t, Switches, false>;
  using Stored =
      decltype(std::declval<const Body&>().run(std::declval<Py&>(), std::declval<TypeGrid&>()));
  constexpr bool integers = std::is_integral_v<Stored>;
  using Short = std::conditional_t<kIsComplex<Stored>, Complex<float>, float>;
  using Long = std::conditional_t<
      kIsComplex<Stored>, Complex<double>, std::conditional_t<integers, int64_t, double>>;

  if (job.mode == Mode::Wide) {
    return Rows<Body, Switches, int64_t, Long>::compiled();
  }
  if (job.mode == Mode::Rough && (!Body::kHasRough || has_fma())) {
    return Rows<Body, Switches, int32_t, Short>::compiled();
  }
  if constexpr (integers) {
    if (job.dtype != Dtype::Long) {
      return Rows<Body, Switches, int32_t, int32_t>::compiled();
    }
  }
  return Rows<Body, Switches, int32_t, Long>::compiled();
}

template <class Body>
void run_on_cpu(Call& call, const Body& body, const AnyBody& any, const Job& job) {
  if (job.mode == Mode::Checked) {
    return run_checked(call, any, job);
  }
  const auto pick = [&](auto switches) { return fast_loop<Body, decltype(switches)::value>(job); };
  run_fast(call, any, job, with_switches(body, pick));
}

inline void fill_on_cpu(Call& call, const Target& target, int64_t bytes, const Pattern& pattern) {
  fill_memory(call, target.data, bytes, pattern);
}

} // namespace opmint
