// An innermost loop whose branches on its index change only at a few known places.
#pragma once

#include "base.h"

namespace opmint {

// Whether a grid has `runs`, and so gains from knowing those places.
template <class Grid>
constexpr bool kWalksRuns = false;

// Calls `element(index, lane, anchor)`. No place of `ends` lies past the anchor and up to the
// index, so a branch may test the anchor instead. Where that is the same for a whole run, the test
// leaves the loop.
template <class Grid, class Element, class... Ends>
OPMINT_INLINE auto in_runs(Grid& grid, Element element, [[maybe_unused]] Ends... ends) {
  if constexpr (kWalksRuns<Grid>) {
    return grid.runs(element, ends...);
  } else {
    return grid.inner([&](auto index, int lane) { return element(index, lane, index); });
  }
}

} // namespace opmint
