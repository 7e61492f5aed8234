#include "objective/risk_sets.h"

#include "base/math.h"
#include "base/radix_sort.h"
#include "objective/event_times.h"
#include "objective/survival_rows.h"

namespace bocage {
namespace {

constexpr size_t kRowsPerTask = 8192;

/// A sum of terms, none negative, whose bits do not depend on their order. Ranks may bring rows
/// with one time in any order, and ExactSum is slow on so few terms.
double orderless_sum(std::span<const double> terms) {
  if (terms.size() <= 2) return terms.size() == 2 ? terms[0] + terms[1] : terms[0];
  i64 largest = 0;  // such doubles are in the order of their bits
  for (const double term : terms) largest = std::max(largest, std::bit_cast<i64>(term));
  const i64 exponent = std::max<i64>((largest >> 52) - 1022, -900);
  const double shift = double(62 - i64(std::bit_width(terms.size())) - exponent);
  const double scale = math::power_of_two(shift);
  i64 sum = 0;
  for (const double term : terms) sum += i64(term * scale);
  return double(sum) * math::power_of_two(-shift);
}

void require_right_censoring(const Targets& targets, std::string_view user, Collective& ranks) {
  std::vector<double> widths(targets.rows);
  for (size_t row = 0; row < targets.rows; ++row)
    widths[row] = targets.y[1][row] - targets.y[0][row];
  const std::string refused = find_refused(targets, {widths.data(), 0}, 1, [](double width) {
    return width == 0 || width == kInfinity;
  });
  reject_together(ranks, refused.empty()
                             ? ""
                             : std::string(user) + " takes only right censoring, but in " +
                                   targets.name + ", the interval of " + refused +
                                   " long. Use aft for left and interval censoring.");
}

}  // namespace

RiskSets::RiskSets(const Targets& targets, std::string_view user, Collective& ranks)
    : targets_(targets), ranks_(ranks), risks_(targets.rows) {
  require_events(targets, user, ranks);
  require_right_censoring(targets, user, ranks);
  const auto lower = global_join<double>(ranks, {targets.y[0], targets.rows});
  const auto upper = global_join<double>(ranks, {targets.y[1], targets.rows});
  const auto counts = global_join<size_t>(ranks, {&targets.rows, 1});

  // By time, and at one time the events first, so that each of those opens a set.
  struct Keyed {
    u64 key;
    u32 row;
  };

  std::vector<Keyed> keyed(lower.size()), spare(lower.size());
  u64 varying = 0;
  for (size_t row = 0; row < lower.size(); ++row) {
    keyed[row] = {std::bit_cast<u64>(lower[row]) << 1 | (upper[row] == kInfinity), u32(row)};
    varying |= keyed[row].key ^ keyed[0].key;
  }
  const Keyed* sorted =
      radix_sort<Keyed>(keyed, spare.data(), varying, [](Keyed each) { return each.key; });
  std::vector<u32> memberships(lower.size());
  for (const Keyed each : std::span(sorted, lower.size())) {
    if (each.key % 2 == 0 && (times_.empty() || times_.back() != lower[each.row])) {
      times_.push_back(lower[each.row]);
      starts_.push_back(u32(order_.size()));
    }
    memberships[each.row] = u32(times_.size());
    if (!times_.empty()) order_.push_back(each.row);
  }
  starts_.push_back(u32(order_.size()));
  const u32* own = memberships.data();
  for (size_t rank = 0; rank < ranks.rank(); ++rank) own += counts[rank];
  memberships_.assign(own, own + targets.rows);

  ordered_.resize(order_.size());
  totals_.resize(times_.size());
  events_.resize(times_.size());
  std::vector<double> event_weights(targets.rows);
  for (size_t row = 0; row < targets.rows; ++row) {
    event_weights[row] = targets.y[1][row] < kInfinity ? targets.weight(row) : 0;
  }
  sum_by_last_set(event_weights, events_);
}

void RiskSets::sum_by_last_set(std::span<const double> own_values, std::span<double> sums) {
  std::vector<double> joined;
  if (ranks_.size() > 1) joined = global_join(ranks_, own_values);
  const double* values = ranks_.size() > 1 ? joined.data() : own_values.data();
  parallel_blocks(
      sums.size(), divide_up(kRowsPerTask * sums.size(), order_.size()), [&](Range sets, size_t) {
        for (size_t i = starts_[sets.begin]; i < starts_[sets.end]; ++i) {
          ordered_[i] = values[order_[i]];
        }
        for (size_t set = sets.begin; set < sets.end; ++set) {
          sums[set] = orderless_sum({&ordered_[starts_[set]], starts_[set + 1] - starts_[set]});
        }
      });
}

std::span<const double> RiskSets::total_risks(const double* scores) {
  parallel_blocks(targets_.rows, kRowsPerTask, [&](Range rows, size_t) {
    relative_risks(rows.size(), scores + rows.begin, risks_.data() + rows.begin);
    if (targets_.weights.empty()) return;
    for (size_t row = rows.begin; row < rows.end; ++row) risks_[row] *= targets_.weights[row];
  });
  sum_by_last_set(risks_, totals_);
  double later = 0;
  for (size_t set = totals_.size(); set-- > 0;) totals_[set] = later += totals_[set];
  return totals_;
}

}  // namespace bocage
