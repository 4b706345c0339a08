#include "job.h"

#include "store.h"

namespace opmint {
namespace {

// How much work the host spends on proving a loop safe, before it leaves that to the elements.
constexpr int64_t kMaxBoxes = 4096;
constexpr int64_t kMaxTrips = 1 << 22;

// Halves a box until its bounds rule out an error or it is one element, which is then computed.
class Search {
 public:
  Search(const AnyBody& body, const Job& job)
      : body_(body), job_(job), boxes_(2 * lesser(job.count, kMaxBoxes / 2)) {}

  unsigned doubts_of(Box& box) {
    Bounds bounds;
    bounds.fuel = fuel_;
    body_.bound(body_.body, job_.dtype, box, bounds);
    fuel_ = bounds.fuel;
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
      body_.run_checked(body_.body, job_, position, position + 1);
      return kInexact;
    }
    const int64_t middle = first + (last - first) / 2;
    box.last[longest] = middle;
    unsigned doubts = doubts_of(box);
    box.first[longest] = middle + 1;
    box.last[longest] = last;
    doubts |= doubts_of(box);
    box.first[longest] = first;
    return doubts;
  }

 private:
  const AnyBody& body_;
  const Job& job_;
  int64_t boxes_;
  int64_t fuel_ = kMaxTrips;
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
  return axes;
}

Job plan(const AnyBody& body, const Shape& shape, Dtype dtype) {
  Job job;
  job.count = shape.count();
  job.axes = shape.extents(job.extents);
  job.dtype = dtype;
  Box box;
  unsigned doubts = 0;
  for (int axis = 0; axis < job.axes; ++axis) {
    box.first[axis] = 0;
    box.last[axis] = job.extents[axis] - 1;
    // Cursors step past the end of an axis, so this leaves them room.
    doubts |= job.extents[axis] >= 1 << 30 ? unsigned(kWide) : 0;
  }
  doubts |= Search(body, job).doubts_of(box);
  const DtypeInfo about = info(dtype);
  const bool short_floats = about.category >= Category::Floating && about.eps > 0x1p-24;
  job.mode = doubts & (kMayFail | kInexact)     ? Mode::Checked
      : doubts & kWide                          ? Mode::Wide
      : short_floats && !(doubts & kLargeAngle) ? Mode::Rough
                                                : Mode::Narrow;
  return job;
}

void store_on_host(Dtype dtype, void* data, int64_t position, const Number64& value) {
  store_exact(dtype, data, position, value);
}

} // namespace opmint
