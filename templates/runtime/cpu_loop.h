// Runs a generated body on the CPU.
#pragma once

#include <climits>
#include <utility>

#include "cpu_fetches.h"
#include "cpu_lockstep.h"
#include "cpu_plan.h"
#include "cpu_plateaus.h"
#include "cpu_tables.h"
#include "runs.h"

namespace opmint {

// A grid that is never run: a body that walks it returns the type of its elements.
struct TypeGrid : Untabled {
  template <class Inside>
  auto outer(int, Inside inside) {
    return inside(int64_t());
  }
  template <class Element>
  auto inner(Element element) {
    return element(int64_t(), 0);
  }
};

template <class Body, class Int, class Lane, bool Interleaves>
struct RowGrid : Cursor<Body::kAxes, int64_t>, Untabled, Fetches<Body>, Lockstep<Body, Int> {
  using Base = Cursor<Body::kAxes, int64_t>;
  using Ahead = Fetches<Body>;
  using Together = Lockstep<Body, Int>;
  using Ahead::fetched, Together::kept, Together::lockstep;
  // The most elements of a stretch for which every part has room.
  static constexpr int kLongest = lesser(
      lesser(
          Body::kSlots ? Together::kElements : INT_MAX,
          Body::kFetches ? Ahead::kElements : INT_MAX),
      Interleaves ? kMaxInterleaved : INT_MAX);

  Sink& sink;
  // A copy, which no store to the result can change.
  const Columns columns;
  int64_t done;
  Window window;

  RowGrid(const Job& job, Sink& sink, typename Ahead::Room& fetches, typename Together::Room& slots)
      : Base(job.extents, sink.position()),
        Ahead(fetches),
        Together(slots),
        sink(sink),
        columns(job.columns),
        done(sink.position()),
        window(sink.next()) {}

  int64_t position(int lane) const { return done + lane; }

  template <class Which, class Value, class... Place>
  auto table(Which column, Value value, Place... place) const {
    return look_up<Int>(columns, *this, column, value, place...);
  }

  template <class Inside>
  void outer(int axis, Inside inside) {
    Base::template walk<Int>(axis, inside);
  }

  template <class Element>
  void inner(Element element) {
    runs([&](Int index, int lane, Int) { return element(index, lane); });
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
      if constexpr (kLongest < INT_MAX) {
        end = lesser(end, first + kLongest);
      }
      const int count = static_cast<int>(lesser<int64_t>(end - first, window.size));
      Lane* const lanes = static_cast<Lane*>(window.data);
      const Int anchor = static_cast<Int>(first);
      const auto at = [&](int lane) {
        return element(static_cast<Int>(anchor + lane), lane, anchor);
      };
      Together::begin();
      Ahead::run(count, at);
      Together::run(count, at, typename Body::Turns());
      const auto store = [&](int lane) { lanes[lane] = convert<Lane>(at(lane)); };
      if constexpr (Interleaves) {
        each_lane_interleaved(count, store);
      } else {
        each_lane<Body::kIsPadded>(count, store);
      }
      done += count;
      Base::advance(count);
      window = window.size > count ? Window{lanes + count, window.size - count} : sink.next();
      if (window.size == 0) {
        Base::moved = Base::kDone;
      }
    } while (Base::moved == Base::kLast);
  }
};

template <class Body, class Int, class Lane, bool Interleaves>
constexpr bool kWalksRuns<RowGrid<Body, Int, Lane, Interleaves>> = true;

template <
    class Body, unsigned Switches, class Int, class Lane, Accuracy Least = Accuracy::Vector,
    bool Interleaves = false>
struct Rows {
  static void run(const void* body, const Job& job, Sink& sink) {
    Fast<Int, Switches, Least> py;
    // They are outside the grid, so that it can live in registers.
    typename Fetches<Body>::Room fetches;
    typename Lockstep<Body, Int>::Room slots;
    RowGrid<Body, Int, Lane, Interleaves> grid(job, sink, fetches, slots);
    static_cast<const Body*>(body)->run(py, grid);
  }

  static FastLoop compiled() {
    using Versions = Multiversioned<Rows, const void*, const Job&, Sink&>;
    if constexpr (Least == Accuracy::Library) {
      return {Versions::baseline, kLaneDtype<Lane>};
    } else {
      return {Versions::best(), kLaneDtype<Lane>};
    }
  }
};

template <class Body, unsigned Switches, class Lane, Accuracy Least>
struct ForAvx2<Rows<Body, Switches, int32_t, Lane, Least>>
    : Rows<Body, Switches, int32_t, Lane, Least, Body::kHasLongChain> {};

// The types in which a body's values can be handed on.
template <class Body, unsigned Switches>
struct LanesOf {
  using Py = Fast<int64_t, Switches, Accuracy::Library>;
  using Stored =
      decltype(std::declval<const Body&>().run(std::declval<Py&>(), std::declval<TypeGrid&>()));
  static constexpr bool kIntegers = std::is_integral_v<Stored>;
  using Short = std::conditional_t<kIsComplex<Stored>, Complex<float>, float>;
  using Long = std::conditional_t<
      kIsComplex<Stored>, Complex<double>, std::conditional_t<kIntegers, int64_t, double>>;
};

template <class Body, unsigned Switches>
FastLoop fast_loop(const Job& job) {
  using Types = LanesOf<Body, Switches>;
  using Long = typename Types::Long;
  if constexpr (Body::kLeast != Accuracy::Library && std::is_same_v<Long, double>) {
    // Truncating could show the last bit of a vector routine.
    if (job.mode == Mode::Wide && info(job.dtype).category <= Category::Integral) {
      return Rows<Body, Switches, int64_t, Long, Accuracy::Library>::compiled();
    }
  }
  if (job.mode == Mode::Wide) {
    return Rows<Body, Switches, int64_t, Long>::compiled();
  }
  if (job.mode == Mode::Rough && (Body::kLeast != Accuracy::Rough || has_fma())) {
    return Rows<Body, Switches, int32_t, typename Types::Short, Accuracy::Rough>::compiled();
  }
  if constexpr (Types::kIntegers) {
    if (job.dtype != Dtype::Long) {
      return Rows<Body, Switches, int32_t, int32_t>::compiled();
    }
  }
  return Rows<Body, Switches, int32_t, Long>::compiled();
}

template <class Body>
void run_on_cpu(Call& call, const Body& body, const AnyBody& any, Job& job) {
  ask_for_huge_pages(job.target.data, job.count * info(job.dtype).size);
  if (job.mode == Mode::Checked) {
    return run_checked(call, any, job);
  }
  with_switches(body, [&](auto switches) {
    constexpr unsigned kSwitches = decltype(switches)::value;
    if constexpr (Body::kHasEdges) {
      if (job.extents[Body::kAxes - 1] >= shortest_plateau_row(job.dtype)) {
        using Lane = typename LanesOf<Body, kSwitches>::Long;
        return run_ranges(
            call, &body, job, job.count, kFastGrain, walk_plateaus<Body, kSwitches, Lane>);
      }
    }
    fill_tables<kSwitches>(call, body, job, typename Body::Tables());
    const Span span = Body::kHasEdges ? fill_level_rows(call, any, job) : Span{0, job.count};
    run_fast(call, &body, job, fast_loop<Body, kSwitches>(job), span);
  });
}

inline void fill_on_cpu(Call& call, const Target& target, int64_t bytes, const Pattern& pattern) {
  ask_for_huge_pages(target.data, bytes);
  fill_memory(call, target.data, bytes, pattern);
}

} // namespace opmint
