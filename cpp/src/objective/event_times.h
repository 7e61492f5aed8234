// What survival losses and metrics share. A row's event came between two times, the columns of y:
//
//   lower = upper      it was seen then
//   upper = infinity   right-censored: it had not yet come when the row was last seen
//   lower = 0          left-censored: it had already come when the row was first seen
#pragma once

#include "objective/targets.h"

namespace bocage {

/// Requires that y is such bounds, and that some row's event is known to have come.
void require_events(const Targets& targets, std::string_view user, Collective& ranks);

/// The logarithms of the bounds. An event at time 0 has none, and counts as left-censored at the
/// earliest time above 0.
struct LogTimes {
  LogTimes(const Targets& targets, std::string_view user, Collective& ranks);

  std::vector<double> lower, upper;
};

}  // namespace bocage
