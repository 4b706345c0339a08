#include "job.h"

#include "store.h"

namespace opmint {
namespace {

// How many trips of `range` loops one search follows.
constexpr int64_t kMaxTrips = 1 << 22;

// Bounds each side of the body's tests. If that leaves an error possible, it halves the grid until
// the bounds of a box rule that out or the box is one element, which is then computed.
class Search {
 public:
  Search(const AnyBody& body, const Job& job, Asserts asserts, int64_t boxes)
      : body_(body), job_(job), asserts_(asserts), boxes_(2 * lesser(job.count, boxes / 2)) {}

  // Over the whole grid, once `doubts` has run.
  Interval key = 0;

  unsigned doubts() {
    Box box(job_);
    const unsigned found = by_cases(box, Bounds(), 0);
    return found & kMayFail ? by_halves(box) : found;
  }

 private:
  Bounds bounded(const Box& box, Bounds bounds) {
    bounds.fuel = fuel_;
    bounds.asserts = asserts_;
    body_.bound(body_.body, job_.dtype, box, bounds);
    fuel_ = bounds.fuel;
    return bounds;
  }

  unsigned by_cases(const Box& box, Bounds start, int test) {
    const Bounds found = bounded(box, start);
    key = test == 0 ? found.key : key;
    if (found.is_vacuous) {
      return 0;
    }
    if (!(found.doubts & open_) || test == found.tests) {
      open_ &= found.doubts & kMayFail ? 0 : ~found.doubts;
      return found.doubts;
    }
    unsigned doubts = 0;
    for (const Side side : {Side::Below, Side::Equal, Side::Above}) {
      start.sides[test] = side;
      doubts |= open_ ? by_cases(box, start, test + 1) : 0;
    }
    return doubts;
  }

  unsigned by_halves(Box& box) {
    const Bounds bounds = bounded(box, Bounds());
    if (!(bounds.doubts & kMayFail) || --boxes_ < 0 || fuel_ < 0) {
      return bounds.doubts;
    }
    int longest = 0;
    int64_t position = 0;
    for (int axis = 0; axis < job_.axes; ++axis) {
      if (box.last[axis] - box.first[axis] > box.last[longest] - box.first[longest]) {
        longest = axis;
      }
      position = position * job_.extents[axis] + box.first[axis];
    }
    const int64_t first = box.first[longest], last = box.last[longest];
    if (first == last) {
      // The target may be a device's.
      Job trial = job_;
      trial.target = {};
      try {
        body_.run_checked(body_.body, trial, position, position + 1);
      } catch (const Undecided&) {
        boxes_ = 0;
      }
      return kInexact;
    }
    const int64_t middle = first + (last - first) / 2;
    box.last[longest] = middle;
    unsigned doubts = by_halves(box);
    box.first[longest] = middle + 1;
    box.last[longest] = last;
    doubts |= by_halves(box);
    box.first[longest] = first;
    return doubts;
  }

  const AnyBody& body_;
  const Job& job_;
  Asserts asserts_;
  int64_t boxes_;
  int64_t fuel_ = kMaxTrips;
  // The doubts that further cases could still clear.
  unsigned open_ = kMayFail | kMayFailUnseen;
};

} // namespace

void Shape::validate() {
  const int64_t named = axes_.leading + axes_.trailing;
  if (rank_ < named || (rank_ > named && !axes_.starred)) {
    const Text bound = axes_.starred ? Text("at least ") : Text();
    raise_on_host({"expected ", bound, Number(named), " dimensions, got ", sizes()});
  }
  bool overflowed = false, empty = false;
  for (int64_t place = 0; place < rank_; ++place) {
    const int64_t size = sizes_[place];
    if (size < 0) {
      raise_on_host(
          {"Trying to create tensor with negative dimension ", Number(size), ": ", sizes()});
    }
    overflowed |= __builtin_mul_overflow(count_, size, &count_);
    empty |= size == 0;
  }
  if (overflowed && !empty) {
    raise_on_host({"the number of elements overflowed with sizes=", sizes()});
  }
}

int Shape::extents(int64_t* extents) const {
  const int axes = axes_.leading + axes_.starred + axes_.trailing;
  for (int axis = 0; axis < axes; ++axis) {
    if (axis < axes_.leading) {
      extents[axis] = sizes_[axis];
    } else if (axis > axes_.leading) {
      extents[axis] = sizes_[rank_ - (axes - axis)];
    } else {
      const List<int64_t> between = starred();
      extents[axis] = 1;
      for (int64_t place = 0; place < between.size; ++place) {
        extents[axis] *= between.data[place];
      }
    }
  }
  if (axes_.fused) {
    extents[axes - 2] *= extents[axes - 1];
  }
  return axes - axes_.fused;
}

Job plan(const AnyBody& body, const Shape& shape, Dtype dtype, int64_t boxes) {
  Job job;
  job.count = shape.count();
  job.axes = shape.extents(job.extents);
  job.dtype = dtype;
  choose_mode(body, job, Asserts::Proved, boxes);
  return job;
}

void choose_mode(const AnyBody& body, Job& job, Asserts asserts, int64_t boxes) {
  Search search(body, job, asserts, boxes);
  unsigned doubts = search.doubts();
  const double keys = search.key.high - search.key.low + 1;
  if (!(search.key.doubts & (kMayFail | kWide)) && keys <= lesser(2.0 * job.count + 256, 0x1p29)) {
    job.columns.first_key = static_cast<int32_t>(search.key.low);
    job.columns.keys = static_cast<int32_t>(keys);
  } else {
    doubts |= kWide;
  }
  for (int axis = 0; axis < job.axes; ++axis) {
    // Cursors step past the end of an axis, so this leaves them room.
    doubts |= job.extents[axis] >= 1 << 30 ? unsigned(kWide) : 0;
  }
  const DtypeInfo about = info(job.dtype);
  const bool short_floats = about.category >= Category::Floating && about.eps > 0x1p-24;
  job.doubts = doubts & ~(kApproximate | kOpaque | (short_floats ? 0u : kNotRough));
  job.mode = doubts & (kMayFail | kMayFailUnseen | kInexact) ? Mode::Checked
      : doubts & kWide                                       ? Mode::Wide
      : short_floats && !(doubts & kNotRough)                ? Mode::Rough
                                                             : Mode::Narrow;
}

Number64 HostMemory::exact(const Elements& elements, int64_t offset) {
  return elements.on_host ? load_exact(elements, offset) : Fault::Unknown;
}

void store_on_host(Dtype dtype, void* data, int64_t position, const Number64& value) {
  store_exact(dtype, data, position, value);
}

Pattern pattern_of(Dtype dtype, const Number64& value) {
  Pattern element = {};
  store_exact(dtype, element.bytes, 0, value);
  return Pattern::of(element.bytes, info(dtype).size);
}

} // namespace opmint
