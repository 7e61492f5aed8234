// The two formulas behind every impurity but absolute error. With S the sum of an output and W the
// weight of a side, a split's score adds up, over the outputs of both sides,
//
//   Squares  S^2 / W        for Gini and squared error
//   Logs     S log(S / W)   for entropy and Poisson deviance
//
// The score less the node's own is the fall in weighted impurity. A criterion moves entries from
// the right side of the split to the left, at a cost that does not grow with the number of outputs.
#pragma once

#include <array>

#include "base/math.h"
#include "forest/node_sorter.h"

namespace bocage::forest {

/// A score as a fraction, since most candidates can be turned down without dividing.
struct Ratio {
  double numerator;
  double denominator;
};

/// Squares of a single output, in a form that has no cancellation: (L Wr - R Wl)^2 / (Wl Wr W).
class MeanGap {
 public:
  static constexpr bool kIsCostly = false;

  explicit MeanGap(const NodeLabels& labels) : total_(labels.total) {}

  void reset() { left = {}; }

  void move_left(const Entry& entry) { left += entry.sums; }

  i64 last_output_left() const { return left.amount; }

  Ratio score() const { return score_of(left, total_ - left); }

  static Ratio score_of(LabelSums left, LabelSums right) {
    const double left_weight = left.weight();
    const double right_weight = right.weight();
    const double gap = double(left.amount) * right_weight - double(right.amount) * left_weight;
    return {gap * gap, left_weight * right_weight};
  }

  double squared_gaps(double score) const { return score; }

  double gain(double score, const NodeLabels& labels) const {
    const double per_amount = 1 / labels.amount_scale;
    return score / total_.weight() * per_amount * (labels.weight_scale * per_amount) *
           labels.output_multiple;
  }

  LabelSums left;

 private:
  LabelSums total_;
};

struct Squares {
  static constexpr bool kIsCostly = false;

  static double term(i64 sum) { return double(sum) * double(sum); }

  static Ratio score(double left_terms, LabelSums left, double right_terms, LabelSums right) {
    return {left_terms * right.weight() + right_terms * left.weight(),
            double(left.weight()) * right.weight()};
  }

  static double own_score(double terms, LabelSums total) { return terms / total.weight(); }

  static double gain_unit(const NodeLabels& labels) {
    return labels.weight_scale / labels.amount_scale / labels.amount_scale;
  }
};

struct Logs {
  static constexpr bool kIsCostly = true;

  /// Class counts are mostly small, so their logarithms are looked up.
  static double log_of(i64 sum) {
    static const auto table = [] {
      std::array<double, 1 << 13> logs{};
      for (size_t i = 1; i < logs.size(); ++i) logs[i] = math::log(double(i));
      return logs;
    }();
    return size_t(sum) < table.size() ? table[sum] : math::log(double(sum));
  }

  static double term(i64 sum) { return double(sum) * log_of(sum); }

  static Ratio score(double left_terms, LabelSums left, double right_terms, LabelSums right) {
    return {own_score(left_terms, left) + own_score(right_terms, right), 1};
  }

  static double own_score(double terms, LabelSums total) {
    return terms - double(total.amount) * log_of(total.weight());
  }

  static double gain_unit(const NodeLabels& labels) { return 1 / labels.amount_scale; }
};

struct OutputState {
  i64 left;
  i64 right;
  i64 left_term;
  i64 right_term;
};

/// The outputs' terms are rounded to integers before they are added, so that a score depends on the
/// sums alone and not on the steps by which the scan reached them.
template <class Formula>
class OutputTerms {
 public:
  static constexpr bool kIsCostly = Formula::kIsCostly;

  /// `outputs` is working space.
  OutputTerms(const NodeLabels& labels, std::span<OutputState> outputs)
      : totals_(labels.totals),
        total_(labels.total),
        outputs_(outputs),
        scale_(scale_to_bits(Formula::term(labels.total.amount) + 1, 62)) {}

  void reset() {
    left = {};
    left_terms_ = right_terms_ = 0;
    for (size_t output = 0; output < outputs_.size(); ++output) {
      outputs_[output] = {0, totals_[output].amount, 0, term(totals_[output].amount)};
      right_terms_ += outputs_[output].right_term;
    }
  }

  void move_left(const Entry& entry) {
    left += entry.sums;
    OutputState& output = outputs_[entry.output];
    left_terms_ -= output.left_term;
    right_terms_ -= output.right_term;
    left_terms_ += output.left_term = term(output.left += entry.sums.amount);
    right_terms_ += output.right_term = term(output.right -= entry.sums.amount);
  }

  i64 last_output_left() const { return outputs_.back().left; }

  /// Whether some target would be all zeros on one side only, which Poisson deviance forbids.
  bool has_empty_side() const {
    return std::any_of(outputs_.begin(), outputs_.end(), [](const OutputState& output) {
      return (output.left == 0) != (output.right == 0);
    });
  }

  Ratio score() const {
    const double unit = 1 / scale_;
    return Formula::score(double(left_terms_) * unit, left, double(right_terms_) * unit,
                          total_ - left);
  }

  /// For Squares, the sum over the outputs of what MeanGap would score.
  double squared_gaps(double score) const { return (score - own_score()) * total_.weight(); }

  double gain(double score, const NodeLabels& labels) const {
    return math::max(score - own_score(), 0) * Formula::gain_unit(labels);
  }

  LabelSums left;

 private:
  i64 term(i64 sum) const { return i64(Formula::term(sum) * scale_); }

  double own_score() const {
    double terms = 0;
    for (const LabelSums output : totals_) terms += Formula::term(output.amount);
    return Formula::own_score(terms, total_);
  }

  std::span<const LabelSums> totals_;
  LabelSums total_;
  std::span<OutputState> outputs_;
  double scale_;
  i64 left_terms_ = 0;
  i64 right_terms_ = 0;
};

}  // namespace bocage::forest
