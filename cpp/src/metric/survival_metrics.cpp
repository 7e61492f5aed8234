// Metrics of times to an event. See objective/event_times.h for the targets.
#include <numeric>

#include "base/errors.h"
#include "base/math.h"
#include "metric/makers.h"
#include "metric/score_sort.h"
#include "objective/event_times.h"
#include "objective/risk_sets.h"
#include "objective/survival_rows.h"
#include "stats/exact_sum.h"

namespace bocage {
namespace {

/// The negative log of the partial likelihood, for each event.
class CoxLikelihood final : public Metric {
 public:
  explicit CoxLikelihood(const MetricInputs& inputs)
      : inputs_(inputs), sets_(inputs.targets, inputs.title(), inputs.ranks) {}

  double evaluate(RawScores scores) const override {
    const Targets& targets = inputs_.targets;
    const std::span<const double> totals = sets_.total_risks(scores[0]), events = sets_.events();
    const double of_sets = sum_rows(
        solo(), totals.size(), [&](size_t set) { return events[set] * math::log(totals[set]); });
    const double of_events = sum_rows(inputs_.ranks, targets.rows, [&](size_t row) {
      return targets.y[1][row] < kInfinity ? targets.weight(row) * scores[0][row] : 0;
    });
    return (of_sets - of_events) / std::accumulate(events.begin(), events.end(), 0.0);
  }

 private:
  const MetricInputs inputs_;
  mutable RiskSets sets_;
};

/// The mean negative log-likelihood, or the share of predicted times that are within their bounds.
class AftMetric final : public Metric {
 public:
  explicit AftMetric(const MetricInputs& inputs)
      : inputs_(inputs),
        times_(inputs.targets, inputs.title(), inputs.ranks),
        total_weight_(total_weight(inputs.targets, inputs.ranks)) {}

  double evaluate(RawScores scores) const override {
    const auto fill = [&](Range block, Planes<double> terms) {
      const AftRows rows{block.size(),
                         &times_.lower[block.begin],
                         &times_.upper[block.begin],
                         scores[0] + block.begin,
                         inputs_.config.aft_noise,
                         inputs_.config.aft_scale};
      if (inputs_.config.name == "aft") {
        aft_losses(rows, terms[0]);
      } else {
        for (size_t i = 0; i < rows.count; ++i) {
          terms[0][i] = (rows.lower[i] <= rows.scores[i]) & (rows.scores[i] <= rows.upper[i]);
        }
      }
      for (size_t i = 0; i < rows.count; ++i)
        terms[0][i] *= inputs_.targets.weight(block.begin + i);
    };
    return sum_rows(inputs_.ranks, inputs_.targets.rows, 1, fill)[0] / total_weight_;
  }

 private:
  const MetricInputs inputs_;
  const LogTimes times_;
  const double total_weight_;
};

/// Weights by position, with sums over the first positions in logarithmic time (Fenwick's tree).
class PrefixSums {
 public:
  explicit PrefixSums(size_t positions) : tree_(positions + 1) {}

  void add(size_t position, i64 weight) {
    for (size_t at = position + 1; at < tree_.size(); at += at & (0 - at)) tree_[at] += weight;
  }

  i64 before(size_t position) const {
    i64 sum = 0;
    for (; position > 0; position &= position - 1) sum += tree_[position];
    return sum;
  }

 private:
  std::vector<i64> tree_;
};

/// Harrell's concordance: of the pairs of rows whose order in time is known, the share that the
/// scores put in that order. Equal scores count half, and a pair weighs the product of its weights.
/// Every rank gathers every row's score.
class Concordance final : public Metric {
 public:
  explicit Concordance(const MetricInputs& inputs) : inputs_(inputs) {
    const Targets& targets = inputs.targets;
    weights_ = all_whole_weights(inputs);
    const auto lower = global_join<double>(inputs.ranks, {targets.y[0], targets.rows});
    const auto upper = global_join<double>(inputs.ranks, {targets.y[1], targets.rows});

    // A censored row outlived its lower bound, so it counts as just after that.
    for (size_t row = 0; row < lower.size(); ++row) {
      const i64 start = math::order_key(lower[row]) + (lower[row] < upper[row]);
      by_start_.push_back({-start, i64(row)});
      if (upper[row] < kInfinity) by_end_.push_back({-math::order_key(upper[row]), i64(row)});
    }
    sort(by_start_);
    sort(by_end_);
    if (by_start_[0].key < by_end_.back().key) return;
    reject(inputs.title(), " needs a row that outlasts another's event, but ", targets.name,
           " has none.");
  }

  double evaluate(RawScores scores) const override {
    const std::vector<u32> places = lateness(scores);
    PrefixSums later(places.size());
    i64 later_weight = 0;
    std::vector<double> right, all;
    auto next = by_start_.begin();
    for (const ScoredRow& event : by_end_) {
      for (; next != by_start_.end() && next->key < event.key; ++next) {
        later.add(places[row_of(*next)], weights_[row_of(*next)]);
        later_weight += weights_[row_of(*next)];
      }
      const size_t place = places[row_of(event)];
      const double weight = double(weights_[row_of(event)]);
      right.push_back(weight *
                      double(2 * later_weight - later.before(place) - later.before(place + 1)));
      all.push_back(weight * double(2 * later_weight));
    }
    ExactSum right_sum, all_sum;
    right_sum.add(right);
    all_sum.add(all);
    return right_sum.value() / all_sum.value();
  }

 private:
  /// Here a ScoredRow carries its row's number.
  static size_t row_of(const ScoredRow& each) { return size_t(each.weight); }

  static void sort(std::vector<ScoredRow>& rows) {
    std::vector<ScoredRow> spare(rows.size());
    sort_by_key(rows, spare);
  }

  /// Each row's place among the distinct scores, from the one that predicts the earliest event.
  std::vector<u32> lateness(RawScores scores) const {
    const auto joined = global_join<double>(inputs_.ranks, {scores[0], inputs_.targets.rows});
    const double sign = inputs_.config.scores == ScoreMeaning::log_hazard ? -1 : 1;
    std::vector<ScoredRow> rows(joined.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      rows[row] = {math::order_key(sign * joined[row]), i64(row)};
    }
    sort(rows);
    std::vector<u32> places(rows.size());
    for (size_t i = 1; i < rows.size(); ++i) {
      places[row_of(rows[i])] = places[row_of(rows[i - 1])] + (rows[i].key != rows[i - 1].key);
    }
    return places;
  }

  const MetricInputs inputs_;
  std::vector<i64> weights_;
  std::vector<ScoredRow> by_start_, by_end_;  // latest first; only rows with an event have an end
};

}  // namespace

std::unique_ptr<Metric> make_survival_metric(const MetricInputs& inputs) {
  const std::string& name = inputs.config.name;
  const bool is_cox = name == "cox", of_times = name == "aft" || name == "interval_accuracy";
  if (!is_cox && !of_times && name != "concordance") {
    if (!inputs.targets.are_times) return nullptr;
    reject(inputs.title(), " cannot judge censored times. Use concordance, or the loss's own.");
  }
  require_events(inputs.targets, inputs.title(), inputs.ranks);
  if (name == "concordance") return std::make_unique<Concordance>(inputs);
  if (is_cox != (inputs.config.scores == ScoreMeaning::log_hazard)) {
    reject(inputs.title(), " is for the objective ", is_cox ? "cox" : "aft",
           ". Concordance suits both.");
  }
  if (is_cox) return std::make_unique<CoxLikelihood>(inputs);
  check_positive("The scale of aft", inputs.config.aft_scale);
  return std::make_unique<AftMetric>(inputs);
}

}  // namespace bocage
