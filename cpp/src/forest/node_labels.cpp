#include "forest/node_labels.h"

#include "base/math.h"

namespace bocage::forest {
namespace {

constexpr int kWeightBits = 31;  // rounding up adds at most 1 a row, so a total stays below 2^32
constexpr int kAmountBits = 50;
constexpr u32 kAbsent = ~u32{0};

}  // namespace

double scale_to_bits(double magnitude, int bits) {
  const int exponent = int(std::bit_cast<u64>(magnitude) >> 52) - 1022;
  return math::power_of_two(std::clamp(bits - exponent, -1022, 1023));
}

NodeLabels::NodeLabels(const ForestTargets& targets, const ForestConfig& config)
    : width(targets.columns),
      has_whole_weights(targets.weights.empty() && !config.balance_classes),
      label_sums(targets.rows * width),
      outputs(targets.rows * width),
      targets_(targets),
      config_(config),
      origins_(width),
      output_of_class_(config.outputs(width), kAbsent) {}

bool NodeLabels::load(std::span<const BagRow> rows, double weight) {
  if (!has_whole_weights) weight_scale = scale_to_bits(weight, kWeightBits);
  if (!(config_.is_classifier() ? load_classes(rows) : load_numbers(rows, weight))) return false;
  spread_outputs_ = {};
  total = {};
  for (const LabelSums output : totals) total += output;
  return true;
}

OutputSpread NodeLabels::spread(OutputSet chosen) {
  if (chosen == spread_outputs_) return spread_;
  i64 total_amount = 0;
  for (u32 output = 0; output < totals.size(); ++output) {
    total_amount += totals[output].amount * i64(chosen.contains(output));
  }
  OutputSpread found{double(total_amount) / total.weight()};
  for (size_t first = 0; first < total.rows() * width; first += width) {
    i64 amount = 0;
    for (size_t at = first; at < first + width; ++at) {
      amount += label_sums[at].amount * i64(totals.size() == 1 || chosen.contains(outputs[at]));
    }
    const double weight = label_sums[first].weight();
    const double gap = double(amount) - found.mean * weight;
    found.squares += gap * gap / weight;
    found.typical_weight += weight * weight;
  }
  found.typical_weight /= total.weight();
  spread_outputs_ = chosen;
  return spread_ = found;
}

u64 NodeLabels::mass_of(const BagRow& row) const {
  return u64(std::max(i64(row.weight * weight_scale + 0.5), i64{1})) << 32 | 1;
}

/// The Gini impurity of two classes is twice the variance of a 0/1 target, which needs one output.
bool NodeLabels::load_two_classes(std::span<const BagRow> rows, double second) {
  output_multiple = 2;
  LabelSums* next = label_sums.data();
  LabelSums sum;
  for (const BagRow& row : rows) {
    const u64 mass = mass_of(row);
    sum += * next++ = {i64(mass >> 32) * i64(row.first_target >= second), mass};
  }
  totals.assign(1, sum);
  return sum.amount > 0 && sum.amount < sum.weight();
}

bool NodeLabels::load_classes(std::span<const BagRow> rows) {
  amount_scale = weight_scale;
  const bool has_one_gini = config_.impurity == Impurity::gini && width == 1;
  if (has_one_gini && config_.classes[0] == 2) return load_two_classes(rows, 1);
  for (const u32 class_id : present_classes_) output_of_class_[class_id] = kAbsent;
  present_classes_.clear();
  u32 first_class = 0;
  for (size_t target = 0; target < width; first_class += config_.classes[target++]) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const u32 class_id = first_class + u32(targets_.of(rows[i], target));
      outputs[i * width + target] = class_id;
      if (output_of_class_[class_id] != kAbsent) continue;
      output_of_class_[class_id] = 0;
      present_classes_.push_back(class_id);
    }
  }
  if (present_classes_.size() == width) return false;
  std::sort(present_classes_.begin(), present_classes_.end());
  for (u32 output = 0; output < present_classes_.size(); ++output) {
    output_of_class_[present_classes_[output]] = output;
  }
  if (has_one_gini && present_classes_.size() == 2) {
    std::fill_n(outputs.data(), rows.size(), 0);
    return load_two_classes(rows, present_classes_[1]);
  }
  output_multiple = 1;
  totals.assign(present_classes_.size(), {});
  for (size_t i = 0; i < rows.size(); ++i) {
    const u64 mass = mass_of(rows[i]);
    for (size_t at = i * width; at < (i + 1) * width; ++at) {
      outputs[at] = output_of_class_[outputs[at]];
      totals[outputs[at]] += label_sums[at] = {i64(mass >> 32), at == i * width ? mass : 0};
    }
  }
  return true;
}

bool NodeLabels::load_numbers(std::span<const BagRow> rows, double weight) {
  const bool is_poisson = config_.impurity == Impurity::poisson;
  bool is_pure = true;
  double reach = 0;
  for (size_t target = 0; target < width; ++target) {
    double lowest = kInfinity;
    double highest = -kInfinity;
    for (const BagRow& row : rows) {
      lowest = math::min(lowest, targets_.of(row, target));
      highest = math::max(highest, targets_.of(row, target));
    }
    is_pure &= lowest == highest;
    origins_[target] = is_poisson ? 0 : lowest;  // squared error ignores a shift
    reach += highest - origins_[target];
  }
  if (is_pure) return false;

  const double target_scale = scale_to_bits(reach * (weight * weight_scale), kAmountBits);
  amount_scale = target_scale * weight_scale;
  top_rate = reach * target_scale;
  totals.resize(width);
  for (size_t target = 0; target < width; ++target) {
    LabelSums sum;
    for (size_t i = 0; i < rows.size(); ++i) {
      const u64 mass = mass_of(rows[i]);
      const double excess = (targets_.of(rows[i], target) - origins_[target]) * target_scale;
      const i64 amount = i64(excess * double(i64(mass >> 32)));
      sum += label_sums[i * width + target] = {amount, target == 0 ? mass : 0};
      outputs[i * width + target] = u32(target);
    }
    totals[target] = sum;
  }
  return true;
}

}  // namespace bocage::forest
