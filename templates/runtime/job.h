// One run of a generated loop: what it writes, and which of its compiled versions may do it.
#pragma once

#include "bounds.h"
#include "call.h"
#include "fast.h"
#include "shape.h"

namespace opmint {

enum class Mode : uint8_t {
  Rough,   // Narrow, with a result of 32-bit floats or less, whose functions may be rough.
  Narrow,  // No error is possible, and every integer fits in 32 bits.
  Wide,    // No error is possible.
  Checked, // Python's own arithmetic, element by element.
};

constexpr int kMaxColumns = 16;

struct Columns {
  void* data[kMaxColumns];
  // The values that the key can have. Only loops of 32-bit integers have a table over it.
  int32_t first_key, keys;
};

struct Job {
  Target target;
  Columns columns = {};
  int64_t count;
  int64_t extents[kMaxAxes];
  int axes;
  Dtype dtype;
  Mode mode;
  // What kept it from a faster mode.
  unsigned doubts;
};

// The first and the last index on each axis.
struct Box {
  int64_t first[kMaxAxes], last[kMaxAxes];

  explicit Box(const Job& job) {
    for (int axis = 0; axis < job.axes; ++axis) {
      first[axis] = 0;
      last[axis] = job.extents[axis] - 1;
    }
  }
};

using RunRange = void (*)(const void* body, const Job& job, int64_t begin, int64_t end);

// A loop body, for the code that is compiled once for all of them.
struct AnyBody {
  const void* body;
  void (*bound)(const void* body, Dtype dtype, const Box& box, Bounds& bounds);
  // Computes the elements in [begin, end), and stores them if the job has a target.
  RunRange run_checked;
};

// How many boxes the host bounds to prove a loop safe, before it leaves that to the elements.
constexpr int64_t kMaxBoxes = 4096;

// Raises any error that the arguments and the index bounds reveal, and picks the mode.
Job plan(const AnyBody& body, const Shape& shape, Dtype dtype, int64_t boxes = kMaxBoxes);
void choose_mode(const AnyBody& body, Job& job, Asserts asserts, int64_t boxes = kMaxBoxes);

// One element's bytes, repeated.
struct alignas(16) Pattern {
  unsigned char bytes[16];

  // 16 bytes at `element` must be readable.
  static Pattern of(const void* element, int size) {
    uint64_t words[2];
    __builtin_memcpy(words, element, 16);
    if (size < 16) {
      const uint64_t ones = ~uint64_t(0) >> (64 - 8 * size);
      const uint64_t copies = size == 1 ? 0x0101010101010101
          : size == 2                   ? 0x0001000100010001
          : size == 4                   ? 0x100000001
                                        : 1;
      words[0] = words[1] = (words[0] & ones) * copies;
    }
    return same_bits<Pattern>(words);
  }
};

void store_on_host(Dtype dtype, void* data, int64_t position, const Number64& value);
// Raises if `value` does not fit.
Pattern pattern_of(Dtype dtype, const Number64& value);

// For a grid that computes every value where it stands, and for which positions do not matter.
struct Untabled {
  template <class Which, class Value, class... Place>
  OPMINT_INLINE static Value table(Which, Value value, const Place&...) {
    return value;
  }
  template <class Value>
  OPMINT_INLINE static Value key(Value value, int /*lane*/) {
    return value;
  }
  OPMINT_INLINE static int64_t position(int /*lane*/) { return 0; }
  // See cpu_lockstep.h.
  template <class Where, class Value>
  OPMINT_INLINE static Value kept(Where, Value value, int /*lane*/) {
    return value;
  }
  template <
      class Py, class Where, class Start, class Stop, class Step, class Body, class... Variables>
  OPMINT_INLINE static void lockstep(
      Py& py, Where, int /*lane*/, Start start, Stop stop, Step step, Body body, Variables&...) {
    py.range(start, stop, step, body);
  }
  // See cpu_fetches.h.
  template <class Py, class... Arguments>
  OPMINT_INLINE static auto fetched(
      Py& py, int /*slot*/, int /*lane*/, const Arguments&... arguments) {
    return py.read(arguments...);
  }
  // The body is about to compare these. The first gains 1 on the second with each element.
  template <class Rising, class Level>
  OPMINT_INLINE static void edge(const Rising&, const Level&) {}
};

// A place in the grid. A body walks it as nested loops, each of which goes on for as long as its
// own axis is the outermost that moved.
template <int Count, class Index>
struct Cursor {
  static constexpr int kLast = Count - 1;
  static constexpr int kDone = -1;

  Index index[Count], extent[Count];
  int moved = kLast;

  OPMINT_INLINE Cursor(const int64_t* extents, int64_t position) {
    for (int axis = kLast; axis >= 0; --axis) {
      extent[axis] = static_cast<Index>(extents[axis]);
      const bool beyond = axis > 0 && position >= extents[axis];
      index[axis] = static_cast<Index>(beyond ? position % extents[axis] : position);
      position = beyond ? position / extents[axis] : 0;
    }
  }

  // At most to the end of the row.
  OPMINT_INLINE void advance(Index steps) {
    index[kLast] += steps;
    moved = kLast;
    for (int axis = kLast; axis > 0; --axis) {
      if (index[axis] != extent[axis]) {
        break;
      }
      index[axis] = 0;
      ++index[axis - 1];
      moved = axis - 1;
    }
  }

  template <class Int, class Inside>
  OPMINT_INLINE void walk(int axis, Inside inside) {
    do {
      inside(Int(static_cast<int64_t>(index[axis])));
    } while (moved == axis);
  }
};

// A grid for the host, which walks the elements in [begin, end) in order. `Int` is the type of the
// body's indices, and `Defaults` has the rest of what a body asks of its grid.
template <int Count, class Int, class Defaults = Untabled>
struct SpanGrid : Cursor<Count, int64_t>, Defaults {
  using Base = Cursor<Count, int64_t>;

  int64_t done, end;

  SpanGrid(const int64_t* extents, int64_t begin, int64_t end)
      : Base(extents, begin), done(begin), end(end) {}

  int64_t position(int lane) const { return done + lane; }

  template <class Inside>
  void outer(int axis, Inside inside) {
    Base::template walk<Int>(axis, inside);
  }

  // `take(first, left)` gets the next index and how many are left, and returns how many it took.
  template <class Take>
  void along_row(Take take) {
    Base::template walk<int64_t>(Base::kLast, [&](int64_t first) {
      const int64_t taken = take(first, lesser(Base::extent[Base::kLast] - first, end - done));
      Base::advance(taken);
      Base::moved = (done += taken) == end ? Base::kDone : Base::moved;
    });
  }
};

// Calls `visit` with the body's switches as a compile-time constant.
template <class Body, unsigned Switches = 0, class Visit>
auto with_switches(const Body& body, Visit visit) {
  if constexpr (Switches + 1 < 1u << Body::kSwitches) {
    if (body.switches() != Switches) {
      return with_switches<Body, Switches + 1>(body, visit);
    }
  }
  return visit(std::integral_constant<unsigned, Switches>());
}

} // namespace opmint
