// Areas under the ROC curve and the precision-recall curve.
//
// Several labels are averaged equally. Classes are each set against the rest, and averaged by their
// weight. A curve needs one order over all rows, so every rank gathers every rank's scores.
#include "base/errors.h"
#include "base/math.h"
#include "metric/makers.h"
#include "metric/score_sort.h"
#include "objective/link.h"
#include "stats/order_statistics.h"

namespace bocage {
namespace {

constexpr size_t kRowsPerTask = 8192;

struct ClassWeights {
  i64 positive = 0;
  i64 negative = 0;
};

/// Lowers the threshold past each run of equal scores, and adds strip(before, after).
template <class Strip>
double sweep(std::span<const ScoredRow> ascending, const Strip& strip) {
  double area = 0;
  ClassWeights before, after;
  for (size_t i = ascending.size(); i-- > 0;) {
    const i64 weight = ascending[i].weight;
    const i64 if_negative = weight & (weight >> 63);
    after.positive += weight - if_negative;
    after.negative -= if_negative;
    if (i > 0 && ascending[i - 1].key == ascending[i].key) continue;
    area += strip(before, after);
    before = after;
  }
  return area;
}

double roc_area(std::span<const ScoredRow> ascending, ClassWeights total) {
  const double doubled = sweep(ascending, [](ClassWeights before, ClassWeights after) {
    return double(after.negative - before.negative) * double(before.positive + after.positive);
  });
  return doubled / (2 * double(total.positive) * double(total.negative));
}

double average_precision(std::span<const ScoredRow> ascending, ClassWeights total) {
  const double sum = sweep(ascending, [](ClassWeights before, ClassWeights after) {
    const double precision = double(after.positive) / double(after.positive + after.negative);
    return double(after.positive - before.positive) * precision;
  });
  return sum / double(total.positive);
}

class CurveMetric final : public Metric {
 public:
  using Area = double (*)(std::span<const ScoredRow>, ClassWeights);

  CurveMetric(const MetricInputs& inputs, Area area)
      : inputs_(inputs),
        area_(area),
        weights_(inputs.targets.rows, inputs.targets.weights, inputs.ranks) {
    for (size_t output = 0; output < inputs.outputs; ++output) {
      const auto sums = count_rows(inputs.ranks, inputs.targets.rows, 2, [&](Range rows, i64* sum) {
        for (size_t row = rows.begin; row < rows.end; ++row) {
          sum[is_positive(output, row)] += weights_[row];
        }
      });
      totals_.push_back({sums[1], sums[0]});
      if (sums[0] > 0 && (sums[1] > 0 || inputs.has_classes())) continue;
      reject(inputs.title(), " needs two classes, but ", inputs.targets.name, " has only one",
             inputs.targets.columns > 1 ? " in column " + std::to_string(output) : "",
             ". Add rows of another class, or choose another metric.");
    }
  }

  double evaluate(RawScores scores) const override {
    // The other links keep the order of the scores.
    if (inputs_.link == Link::softmax) scores = class_shares(scores);
    double sum = 0, total = 0;
    for (size_t output = 0; output < inputs_.outputs; ++output) {
      if (totals_[output].positive == 0) continue;
      const double weight = inputs_.has_classes() ? double(totals_[output].positive) : 1;
      sum += weight * area_(sorted_rows(output, scores[output]), totals_[output]);
      total += weight;
    }
    return sum / total;
  }

 private:
  bool is_positive(size_t output, size_t row) const {
    return inputs_.targets.column_for(output)[row] == (inputs_.has_classes() ? double(output) : 1);
  }

  RawScores class_shares(RawScores scores) const {
    const size_t count = inputs_.targets.rows;
    shares_.resize(inputs_.outputs * count);
    const Planes<double> shares{shares_.data(), count};
    parallel_blocks(count, kRowsPerTask, [&](Range rows, size_t) {
      apply_link(Link::softmax, 1, inputs_.outputs, rows.size(), from_row(scores, rows.begin),
                 from_row(shares, rows.begin));
    });
    return shares;
  }

  std::span<const ScoredRow> sorted_rows(size_t output, const double* scores) const {
    rows_.resize(inputs_.targets.rows);
    parallel_blocks(rows_.size(), kRowsPerTask, [&](Range rows, size_t) {
      for (size_t row = rows.begin; row < rows.end; ++row) {
        const i64 sign = math::sign_of(is_positive(output, row));
        rows_[row] = {math::order_key(scores[row]), sign * weights_[row]};
      }
    });
    if (inputs_.ranks.size() > 1) rows_ = global_join<ScoredRow>(inputs_.ranks, rows_);
    spare_.resize(rows_.size());
    sort_by_key(rows_, spare_);
    return rows_;
  }

  const MetricInputs inputs_;
  const Area area_;
  const WholeWeights weights_;
  std::vector<ClassWeights> totals_;

  // Kept between rounds, since fresh memory costs as much as the sort.
  mutable std::vector<double> shares_;
  mutable std::vector<ScoredRow> rows_, spare_;
};

/// AUC-mu (Kleiman and Page 2019): the mean, over pairs of classes, of how well the difference in
/// the expected cost of naming each tells their rows apart. As in LightGBM, raw scores stand in for
/// probabilities. Classes without rows are left out.
class PairwiseAuc final : public Metric {
 public:
  explicit PairwiseAuc(const MetricInputs& inputs)
      : inputs_(inputs), members_(inputs.outputs), totals_(inputs.outputs) {
    const Targets& targets = inputs.targets;
    const size_t given = inputs.config.confusion_costs.size(),
                 cells = inputs.outputs * inputs.outputs;
    if (given != 0 && given != cells) {
      reject(inputs.title(), " needs ", cells, " weights for ", inputs.outputs,
             " classes, but has ", given, ".");
    }
    weights_ = all_whole_weights(inputs);
    const auto labels = global_join<double>(inputs.ranks, {targets.y[0], targets.rows});
    for (size_t row = 0; row < labels.size(); ++row) {
      members_[size_t(labels[row])].push_back(u32(row));
      totals_[size_t(labels[row])] += weights_[row];
    }
    if (members_[size_t(labels[0])].size() < labels.size()) return;
    reject(inputs.title(), " needs two classes, but ", targets.name, " has only one.");
  }

  double evaluate(RawScores scores) const override {
    std::vector<std::vector<double>> joined;
    for (size_t k = 0; k < inputs_.outputs; ++k) {
      joined.push_back(global_join<double>(inputs_.ranks, {scores[k], inputs_.targets.rows}));
    }
    double sum = 0, pairs = 0;
    for (size_t first = 0; first < inputs_.outputs; ++first) {
      for (size_t second = 0; second < first; ++second) {
        if (totals_[first] == 0 || totals_[second] == 0) continue;
        sum += area(first, second, joined);
        ++pairs;
      }
    }
    return sum / pairs;
  }

 private:
  double cost(size_t label, size_t named) const {
    const std::vector<double>& costs = inputs_.config.confusion_costs;
    return label == named ? 0 : costs.empty() ? 1 : costs[label * inputs_.outputs + named];
  }

  double area(size_t first, size_t second, const std::vector<std::vector<double>>& scores) const {
    const double orientation = cost(first, second) + cost(second, first);
    std::vector<std::pair<const double*, double>> terms;
    for (size_t k = 0; k < inputs_.outputs; ++k) {
      const double factor = orientation * (cost(second, k) - cost(first, k));
      if (factor != 0) terms.emplace_back(scores[k].data(), factor);
    }
    std::vector<ScoredRow> rows;
    for (const size_t label : {first, second}) {
      for (const u32 row : members_[label]) {
        double lead = 0;
        for (const auto& [score, factor] : terms) lead += factor * score[row];
        rows.push_back({math::order_key(lead), math::sign_of(label == first) * weights_[row]});
      }
    }
    std::vector<ScoredRow> spare(rows.size());
    sort_by_key(rows, spare);
    return roc_area(rows, {totals_[first], totals_[second]});
  }

  const MetricInputs inputs_;
  std::vector<i64> weights_;               // of all ranks' rows
  std::vector<std::vector<u32>> members_;  // by class
  std::vector<i64> totals_;
};

}  // namespace

std::unique_ptr<Metric> make_curve_metric(const MetricInputs& inputs) {
  if (inputs.config.name == "auc_mu") {
    if (!inputs.has_classes()) {
      MetricInputs of_two = inputs;  // for which it is the plain AUC
      of_two.config.name = "auc";
      return make_curve_metric(of_two);
    }
    require_classes(inputs.targets, inputs.outputs, inputs.title(), inputs.ranks);
    return std::make_unique<PairwiseAuc>(inputs);
  }
  const bool roc = inputs.config.name == "auc";
  if (!roc && inputs.config.name != "average_precision") return nullptr;
  if (inputs.has_classes()) {
    require_classes(inputs.targets, inputs.outputs, inputs.title(), inputs.ranks);
  } else {
    require_column_per_output(inputs);
    require_domain(inputs.targets, Domain::binary, inputs.title(), inputs.ranks);
  }
  return std::make_unique<CurveMetric>(inputs, roc ? roc_area : average_precision);
}

}  // namespace bocage
