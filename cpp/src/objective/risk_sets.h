// Cox's risk sets: at each time that an event was seen, the rows that were still waiting for
// theirs.
//
// Events at one time share a risk set, which is Breslow's rule for ties. The sets span the ranks,
// so every rank gathers every row's risk.
#pragma once

#include "objective/targets.h"

namespace bocage {

class RiskSets {
 public:
  /// Rejects rows that are censored other than on the right.
  RiskSets(const Targets& targets, std::string_view user, Collective& ranks);

  /// The distinct times of events, ascending. A set has the index of its time.
  std::span<const double> times() const { return times_; }

  /// The weight of the events at each time.
  std::span<const double> events() const { return events_; }

  /// For each of this rank's rows, how many of the sets it is in. Those are the first.
  std::span<const u32> memberships() const { return memberships_; }

  /// Each set's total risk. A row's risk is its weight times e^score.
  std::span<const double> total_risks(const double* scores);

  /// Those of this rank's rows, as of the last `total_risks`.
  std::span<const double> row_risks() const { return risks_; }

 private:
  /// Writes the sum of the values of the rows whose last set is each one.
  void sum_by_last_set(std::span<const double> own_values, std::span<double> sums);

  const Targets targets_;
  Collective& ranks_;
  std::vector<double> times_, events_;
  std::vector<u32> memberships_;
  std::vector<u32> order_;   // all ranks' rows, by their memberships
  std::vector<u32> starts_;  // in `order_`, of the rows whose last set is each one; then the end
  std::vector<double> risks_, ordered_, totals_;
};

}  // namespace bocage
