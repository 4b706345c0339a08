// Runs a body's `range` loop for many elements together, so that each of its trips is vectorised.
//
// The whole element is evaluated in every phase. The compiler knows which it is, and drops the work
// that the phase does not store.
#pragma once

#include "cpu.h"
#include "tables.h"

namespace opmint {

template <class Int>
class Lockstep {
 public:
  static constexpr int kElements = 8 * kLanes;
  using Slot = char[kElements * 8];

  // They are outside this object, so that it can live in registers.
  explicit Lockstep(Slot* slots) : slots_(slots) {}

  // After this, `element(lane)` only takes the loop's results and goes on from there.
  template <class Element>
  void run(int count, Element element) {
    phase_ = Phase::Limits;
    element(0);
    phase_ = Phase::Begin;
    each_lane<true>(count, element);
    each_in_range(start_, stop_, step_, [&](Int counter) {
      phase_ = Phase::Trip;
      counter_ = counter;
      each_lane<true>(count, element);
    });
    phase_ = Phase::End;
  }

  template <class Value>
  auto kept(int slot, Value value, int lane) {
    using Found = FromCell<Value, Int>;
    if (phase_ == Phase::Begin) {
      save(slot, value, lane);
    }
    return phase_ < Phase::Trip ? Found(value) : Found(saved<Value>(slot, lane));
  }

  template <class Py, class Body, class... Variables>
  void lockstep(Py&, int lane, Int start, Int stop, Int step, Body body, Variables&... variables) {
    if (phase_ == Phase::Limits) {
      start_ = start, stop_ = stop, step_ = step;
    }
    int slot = 0;
    ((variables = kept(slot++, variables, lane)), ...);
    if (phase_ == Phase::Trip) {
      body(counter_);
      slot = 0;
      (save(slot++, variables, lane), ...);
    }
  }

 private:
  enum class Phase : uint8_t { Limits, Begin, Trip, End };

  template <class Value>
  void save(int slot, Value value, int lane) {
    const Cell<Value, Int> cell = value;
    __builtin_memcpy(slots_[slot] + lane * sizeof cell, &cell, sizeof cell);
  }
  template <class Value>
  Cell<Value, Int> saved(int slot, int lane) const {
    Cell<Value, Int> cell;
    __builtin_memcpy(&cell, slots_[slot] + lane * sizeof cell, sizeof cell);
    return cell;
  }

  Slot* slots_;
  Phase phase_ = Phase::End;
  Int start_ = 0, stop_ = 0, step_ = 1, counter_ = 0;
};

} // namespace opmint
