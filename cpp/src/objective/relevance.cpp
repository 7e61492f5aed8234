#include "objective/relevance.h"

#include "base/errors.h"
#include "base/math.h"

namespace bocage {
namespace {

constexpr size_t kQueriesPerTask = 64;

void require_gains(const Targets& targets, const RelevanceGain& gain, std::string_view user,
                   Collective& ranks) {
  if (gain.table.empty()) return require_domain(targets, Domain::not_negative, user, ranks);
  for (const double value : gain.table) {
    if (!(value >= 0 && value < kInfinity)) reject("A label's gain cannot be ", value, ".");
  }
  require_classes(targets, gain.table.size(), std::string(user) + ", with its table of gains,",
                  ranks);
}

/// Up to a factor that depends only on `best`, the query's highest label, and prevents overflow.
double gain_of(double label, double best, const RelevanceGain& gain) {
  if (!gain.table.empty()) return gain.table[size_t(label)];
  return gain.exponential ? math::exp2(label - best) - math::exp2(-best) : label;
}

}  // namespace

size_t longest_query(const Targets& targets) {
  size_t longest = 0;
  for (size_t query = 0; query < targets.queries(); ++query) {
    longest = std::max(longest, targets.query(query).size());
  }
  return longest;
}

std::vector<double> position_discounts(size_t positions) {
  std::vector<double> discounts(positions);
  for (size_t i = 0; i < positions; ++i) discounts[i] = 1 / math::log2(double(i + 2));
  return discounts;
}

std::vector<double> normalized_gains(const Targets& targets, const RelevanceGain& gain, size_t top,
                                     std::string_view user, Collective& ranks) {
  require_gains(targets, gain, user, ranks);
  const std::vector<double> discounts = position_discounts(longest_query(targets));
  std::vector<double> gains(targets.rows);
  parallel_blocks(targets.queries(), kQueriesPerTask, [&](Range queries, size_t) {
    std::vector<u32> order;
    for (size_t query = queries.begin; query < queries.end; ++query) {
      const Range rows = targets.query(query);
      const double* labels = targets.y[0] + rows.begin;
      const std::span own(gains.data() + rows.begin, rows.size());
      const double best = *std::max_element(labels, labels + own.size());
      for (size_t i = 0; i < own.size(); ++i) own[i] = gain_of(labels[i], best, gain);
      order.resize(own.size());
      order_by_score(own, order.data());
      double ideal = 0;
      for (size_t i = 0; i < positions_within(top, own.size()); ++i) {
        ideal += own[order[i]] * discounts[i];
      }
      if (ideal == 0) continue;
      for (double& value : own) value /= ideal;
    }
  });
  return gains;
}

std::vector<double> relevant_rows(const Targets& targets) {
  std::vector<double> relevant(targets.rows);
  for (size_t row = 0; row < targets.rows; ++row) relevant[row] = targets.y[0][row] > 0;
  return relevant;
}

}  // namespace bocage
