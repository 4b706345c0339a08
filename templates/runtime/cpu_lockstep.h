// Runs a body's `range` loops for many elements together, so that each trip is vectorised.
//
// The loops take turns, and each turn has three phases. The whole element is evaluated in every
// phase. The compiler knows which it is, and drops the work that the phase does not store.
#pragma once

#include "cpu.h"
#include "tables.h"

namespace opmint {

template <class Body, class Int>
class Lockstep {
 public:
  static constexpr int kElements = 8 * kLanes;
  struct alignas(64) Room {
    char slots[Body::kSlots + !Body::kSlots][kElements * 8];
    // Of a ragged loop. An element has finished when its counter is at its stop.
    Int counters[kElements], stops[kElements], steps[kElements];
  };

  explicit Lockstep(Room& room) : room_(room) {}

  // Until `run`, an element enters no loop.
  void begin() { now_ = -1; }

  // After this, `element(lane)` only takes the loops' results and goes on from there.
  template <class Element, bool... IsRagged>
  void run([[maybe_unused]] int count, [[maybe_unused]] Element element, Turns<IsRagged...>) {
    [[maybe_unused]] int turn = 0;
    (take_turn<IsRagged>(turn++, count, element), ...);
    now_ = time_of(sizeof...(IsRagged), kLimits);
  }

  template <int Turn, int Number, class Value>
  auto kept(Slot<Turn, Number>, Value value, int lane) {
    return kept_from(time_of(Turn, kBegin), Number, value, lane);
  }

  template <class Py, int Turn, int First, class Trip, class... Variables>
  void lockstep(
      Py&, Slot<Turn, First>, int lane, Int start, Int stop, Int step, Trip trip,
      Variables&... variables) {
    if (now_ == time_of(Turn, kLimits)) {
      start_ = start, stop_ = stop, step_ = step;
    }
    if (is_ragged_ && now_ == time_of(Turn, kBegin)) {
      room_.counters[lane] = step > 0 ? lesser(start, stop) : greater(start, stop);
      room_.stops[lane] = stop;
      room_.steps[lane] = step;
    }
    int slot = First;
    ((variables = kept_from(time_of(Turn, kBegin), slot++, variables, lane)), ...);
    if (now_ == time_of(Turn, kTrip)) {
      const Int counter = is_ragged_ ? room_.counters[lane] : counter_;
      const bool is_live = !is_ragged_ || counter != room_.stops[lane];
      trip(counter);
      slot = First;
      ((save(slot, is_live ? variables : saved<Variables>(slot, lane), lane), ++slot), ...);
      if (is_ragged_) {
        room_.counters[lane] = next_counter(counter, room_.stops[lane], room_.steps[lane]);
      }
    }
  }

 private:
  enum Phase { kLimits, kBegin, kTrip, kPhases };

  static constexpr int time_of(int turn, Phase phase) { return turn * kPhases + phase; }

  static Unsigned<Int> distance(Int a, Int b) {
    return Unsigned<Int>(greater(a, b)) - Unsigned<Int>(lesser(a, b));
  }
  static Int next_counter(Int counter, Int stop, Int step) {
    return distance(counter, stop) > magnitude(step) ? counter + step : stop;
  }

  template <bool IsRagged, class Element>
  void take_turn(int turn, int count, Element element) {
    is_ragged_ = IsRagged;
    if constexpr (!IsRagged) {
      now_ = time_of(turn, kLimits);
      element(0);
    }
    now_ = time_of(turn, kBegin);
    each_lane<true>(count, element);
    now_ = time_of(turn, kTrip);
    if constexpr (IsRagged) {
      // Past the end of a row, the limits could be anything.
      each_lane<true>(count, [&](int lane) {
        const Int counter = room_.counters[lane], stop = room_.stops[lane];
        room_.counters[lane] = lane < count ? counter : stop;
      });
      for (int first = 0; first < count; first += kLanes) {
        while (Unsigned<Int> trips = sure_trips(first)) {
          for (; trips > 0; --trips) {
            each_lane<true>(first + kLanes, element, first);
          }
        }
      }
    } else {
      each_in_range(start_, stop_, step_, [&](Int counter) {
        counter_ = counter;
        each_lane<true>(count, element);
      });
    }
  }

  // Some element of a vector has at least so many left. It is 0 only if all have finished.
  Unsigned<Int> sure_trips(int first) const {
    Unsigned<Int> farthest = 0, longest = 1;
    const Int *counters = room_.counters + first, *stops = room_.stops + first,
              *steps = room_.steps + first;
#pragma omp simd reduction(max : farthest, longest)
    for (int lane = 0; lane < kLanes; ++lane) {
      farthest = greater(farthest, distance(counters[lane], stops[lane]));
      longest = greater(longest, magnitude(steps[lane]));
    }
    return farthest == 0 || longest == 1 ? farthest : (farthest - 1) / longest + 1;
  }

  template <class Value>
  auto kept_from(int time, int slot, Value value, int lane) {
    using Found = FromCell<Value, Int>;
    if (now_ == time) {
      save(slot, value, lane);
    }
    return now_ <= time ? Found(value) : Found(saved<Value>(slot, lane));
  }

  template <class Value>
  void save(int slot, Value value, int lane) {
    const Cell<Value, Int> cell = value;
    __builtin_memcpy(room_.slots[slot] + lane * sizeof cell, &cell, sizeof cell);
  }
  template <class Value>
  Cell<Value, Int> saved(int slot, int lane) const {
    Cell<Value, Int> cell;
    __builtin_memcpy(&cell, room_.slots[slot] + lane * sizeof cell, sizeof cell);
    return cell;
  }

  Room& room_;
  int now_ = -1;
  bool is_ragged_ = false;
  Int start_ = 0, stop_ = 0, step_ = 1, counter_ = 0;
};

} // namespace opmint
