#include "objective/event_times.h"

#include "base/errors.h"
#include "base/math.h"

namespace bocage {

void require_events(const Targets& targets, std::string_view user, Collective& ranks) {
  if (!targets.are_times) {
    reject(user, " needs times and events as ", targets.name, ". Use the objective cox or aft.");
  }
  const auto is_finite = [](double time) { return time < kInfinity; };
  if (global_sum(ranks, std::any_of(targets.y[1], targets.y[1] + targets.rows, is_finite))) return;
  reject(user, " needs at least one event, but ", targets.name,
         " has no event: every row is censored.");
}

LogTimes::LogTimes(const Targets& targets, std::string_view user, Collective& ranks)
    : lower(targets.rows), upper(targets.rows) {
  double per_earliest = 0;
  for (size_t row = 0; row < targets.rows; ++row) {
    const double from = targets.y[0][row], to = targets.y[1][row];
    if (const double time = from > 0 ? from : to; time > 0) {
      per_earliest = math::max(per_earliest, 1 / time);
    }
  }
  global_max(ranks, {&per_earliest, 1});
  if (per_earliest == 0) reject(user, " needs a time above 0, but ", targets.name, " has none.");
  parallel_blocks(targets.rows, 4096, [&](Range rows, size_t) {
    for (size_t row = rows.begin; row < rows.end; ++row) {
      const double to = targets.y[1][row];
      lower[row] = math::log(targets.y[0][row]);
      upper[row] = math::log(to > 0 ? to : 1 / per_earliest);
    }
  });
}

}  // namespace bocage
