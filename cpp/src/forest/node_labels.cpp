#include "forest/node_labels.h"

#include <cstring>

#include "base/math.h"
#include "forest/bag_rows.h"

namespace bocage::forest {
namespace {

constexpr int kWeightBits = 31;  // rounding up adds at most 1 a row, so a total stays below 2^32
constexpr int kAmountBits = 50;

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
      output_of_class_(config.outputs(width)),
      is_present_(config.outputs(width)) {}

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
  const LabelSums sum = label_classes(rows, weight_scale, second, label_sums.data());
  totals.assign(1, sum);
  return sum.amount > 0 && sum.amount < sum.weight();
}

bool NodeLabels::load_classes(std::span<const BagRow> rows) {
  amount_scale = weight_scale;
  const bool has_one_gini = config_.impurity == Impurity::gini && width == 1;
  if (has_one_gini && config_.classes[0] == 2) return load_two_classes(rows, 1);
  list_present_classes(rows);
  if (present_classes_.size() == width) return false;
  if (has_one_gini && present_classes_.size() == 2) {
    std::fill_n(outputs.data(), rows.size(), 0);
    return load_two_classes(rows, present_classes_[1]);
  }
  output_multiple = 1;
  totals.assign(present_classes_.size(), {});
  const size_t count = rows.size() * width;
  LabelSums *labels = label_sums.data(), *sums = totals.data();
  label_classes(rows, weight_scale, 0, labels);
  // With several targets, each row's label is spread out from the back.
  for (size_t at = count; width > 1 && at-- > 0;) {
    const LabelSums first = labels[at / width];
    labels[at] = {first.amount, at % width == 0 ? first.mass : 0};
  }
  const u32* output_of_class = output_of_class_.data();
  for (u32& output : std::span(outputs.data(), count))
    sums[output = output_of_class[output]].add_at_once(*labels++);
  return true;
}

/// Also numbers them, and leaves each label's class in `outputs`.
void NodeLabels::list_present_classes(std::span<const BagRow> rows) {
  const size_t stride = width;
  u8* is_present = is_present_.data();
  u32 first_class = 0;
  for (size_t target = 0; target < width; first_class += config_.classes[target++]) {
    u32* classes = outputs.data() + target;
    for (size_t i = 0; i < rows.size(); ++i) {
      const double own = target == 0 ? rows[i].first_target : targets_.of(rows[i], target);
      is_present[classes[i * stride] = first_class + u32(own)] = 1;
    }
  }
  present_classes_.clear();
  for (size_t first = 0; first < is_present_.size(); first += sizeof(u64)) {
    u64 flags;
    std::memcpy(&flags, is_present + first, sizeof flags);
    for (std::memset(is_present + first, 0, sizeof flags); flags != 0; flags &= flags - 1) {
      const size_t class_id = first + std::countr_zero(flags) / 8;
      output_of_class_[class_id] = u32(present_classes_.size());
      present_classes_.push_back(u32(class_id));
    }
  }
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
  if (width == 1) {
    totals[0] = label_numbers(rows, weight_scale, origins_[0], target_scale, label_sums.data());
    return true;
  }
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
