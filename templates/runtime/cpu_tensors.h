// How the CPU's fast loops get at a tensor of any dtype. They compute with `int64_t` or `double`.
#pragma once

#include "cpu.h"

namespace opmint {

// Makes a tensor ready for a loop that reads about `reads` elements. One that is read singly is
// widened. The range of a large one may be left for `find_range`, since many loops do without it.
// Returns false if widening would cost more than a fast loop saves.
bool prepare(Call& call, Elements& elements, Read how, int64_t reads);
void find_range(Call& call, Elements& elements);

struct Source {
  const void* data;
  int64_t count;
  Dtype dtype;
};

// Widens the elements at `count` offsets, a multiple of kLanes. One outside the tensor gives any.
void fetch(Source source, const uint32_t* offsets, int count, void* cells);

} // namespace opmint
