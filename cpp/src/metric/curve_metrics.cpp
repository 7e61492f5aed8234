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
    if (inputs_.has_classes()) scores = class_shares(scores);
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

}  // namespace

std::unique_ptr<Metric> make_curve_metric(const MetricInputs& inputs) {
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
