// Metrics of the order within each query. A query weighs the mean of its rows' weights.
//
// Rows with equal scores are averaged over all their orders (McSherry and Najork 2008), so a model
// gains nothing from data that comes sorted by label.
#include <map>
#include <numeric>

#include "base/errors.h"
#include "metric/makers.h"
#include "objective/relevance.h"
#include "stats/exact_sum.h"

namespace bocage {
namespace {

constexpr size_t kQueriesPerTask = 32;

enum class Measure { ndcg, average_precision, precision, ordered_pairs };

/// A run of positions whose rows have the same score.
struct Tie {
  size_t first;  // from 0
  size_t size;
  size_t counted;  // how many of them are within the top
  double gain;     // of all its rows
  double gain_above;

  double mean_gain() const { return gain / double(size); }

  /// The expected sum of the precision at each of its relevant rows.
  double summed_precision() const {
    const double others = size > 1 ? (gain - 1) / double(size - 1) : 0;
    double sum = 0;
    for (size_t i = 0; i < counted; ++i) {
      sum += (gain_above + 1 + double(i) * others) / double(first + i + 1);
    }
    return mean_gain() * sum;
  }
};

/// Of a query's pairs of rows with unequal labels, the share that the scores put in order.
double ordered_share(const double* labels, std::span<const double> scores,
                     std::span<const u32> order) {
  std::map<double, double> above;  // by label, how many rows have been passed
  const auto lead_over = [&](size_t first, size_t end) {
    double lead = 0;
    for (size_t i = first; i < end; ++i) {
      const double own = labels[order[i]];
      for (const auto& [label, rows] : above) lead += rows * ((label > own) - (label < own));
    }
    return lead;
  };
  double lead = 0;  // of the right pairs over the wrong ones
  for (size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && scores[order[end]] == scores[order[first]]) ++end;
    lead += lead_over(first, end);
    for (size_t i = first; i < end; ++i) ++above[labels[order[i]]];
  }
  double twice_pairs = 0;
  for (const auto& [label, rows] : above) twice_pairs += rows * (double(order.size()) - rows);
  return twice_pairs == 0 ? 0 : 0.5 + lead / twice_pairs;
}

class RankingMetric final : public Metric {
 public:
  RankingMetric(const MetricInputs& inputs, Measure measure, std::vector<double> gains)
      : inputs_(inputs),
        measure_(measure),
        gains_(std::move(gains)),
        discounts_(position_discounts(longest_query(inputs.targets))) {
    for (size_t query = 0; query < inputs.targets.queries(); ++query) {
      const Range rows = inputs.targets.query(query);
      double weight = 0, gain = 0;
      for (size_t row = rows.begin; row < rows.end; ++row) {
        weight += inputs.targets.weight(row);
        gain += gains_[row];
      }
      const auto [lowest, highest] =
          std::minmax_element(&gains_[rows.begin], gains_.data() + rows.end);
      if (measure == Measure::ordered_pairs && *lowest == *highest) weight = 0;
      weights_.push_back(weight / double(rows.size()));
      query_gains_.push_back(gain);
    }
    total_weight_ = sum_of(weights_);
    if (total_weight_ == 0) reject(inputs.title(), " needs a query whose labels differ.");
  }

  double evaluate(RawScores scores) const override {
    std::vector<double> terms(weights_.size());
    parallel_blocks(terms.size(), kQueriesPerTask, [&](Range queries, size_t) {
      std::vector<u32> order;
      for (size_t query = queries.begin; query < queries.end; ++query) {
        terms[query] = weights_[query] * measure_query(query, scores[0], order);
      }
    });
    return sum_of(terms) / total_weight_;
  }

 private:
  double sum_of(const std::vector<double>& terms) const {
    return sum_rows(inputs_.ranks, terms.size(), [&](size_t query) { return terms[query]; });
  }

  double measure_query(size_t query, const double* all_scores, std::vector<u32>& order) const {
    if (query_gains_[query] == 0 && measure_ != Measure::ordered_pairs) {
      return measure_ == Measure::precision ? 0 : inputs_.config.empty_query_score;
    }
    const Range rows = inputs_.targets.query(query);
    const std::span scores(all_scores + rows.begin, rows.size());
    const size_t top = positions_within(inputs_.config.top, rows.size());
    order.resize(rows.size());
    order_by_score(scores, order.data());
    if (measure_ == Measure::ordered_pairs)
      return ordered_share(&gains_[rows.begin], scores, order);

    double sum = 0, gain_above = 0;
    for (size_t first = 0, end = 0; first < top; first = end) {
      double gain = 0;
      do {
        gain += gains_[rows.begin + order[end++]];
      } while (end < order.size() && scores[order[end]] == scores[order[first]]);
      sum += worth({first, end - first, std::min(end, top) - first, gain, gain_above});
      gain_above += gain;
    }
    if (measure_ == Measure::ndcg) return sum;
    if (measure_ == Measure::precision) return sum / double(top);
    return sum / std::min(query_gains_[query], double(top));
  }

  double worth(const Tie& tie) const {
    if (measure_ == Measure::average_precision) return tie.summed_precision();
    if (measure_ == Measure::precision) return tie.mean_gain() * double(tie.counted);
    const double* discounts = &discounts_[tie.first];
    return tie.mean_gain() * std::accumulate(discounts, discounts + tie.counted, 0.0);
  }

  const MetricInputs inputs_;
  const Measure measure_;
  const std::vector<double> gains_;  // by row
  const std::vector<double> discounts_;
  std::vector<double> weights_, query_gains_;  // by query
  double total_weight_;
};

}  // namespace

std::unique_ptr<Metric> make_ranking_metric(const MetricInputs& inputs) {
  const MetricConfig& config = inputs.config;
  if (config.name != "ndcg" && config.name != "map" && config.name != "precision" &&
      config.name != "query_auc") {
    return nullptr;
  }
  require_queries(inputs.targets, inputs.title(), inputs.ranks);
  require_column_per_output(inputs);
  if (config.name == "query_auc") {
    const double* labels = inputs.targets.y[0];
    return std::make_unique<RankingMetric>(inputs, Measure::ordered_pairs,
                                           std::vector(labels, labels + inputs.targets.rows));
  }
  if (config.name == "ndcg") {
    return std::make_unique<RankingMetric>(
        inputs, Measure::ndcg,
        normalized_gains(inputs.targets, config.rank_gain, config.top, inputs.title(),
                         inputs.ranks));
  }
  const Measure measure = config.name == "map" ? Measure::average_precision : Measure::precision;
  return std::make_unique<RankingMetric>(inputs, measure, relevant_rows(inputs.targets));
}

}  // namespace bocage
