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
      cells(targets.rows * width),
      lanes(targets.rows * width),
      targets_(targets),
      config_(config),
      origins_(width),
      lane_of_class_(config.outputs(width), kAbsent) {}

bool NodeLabels::load(std::span<const BagRow> rows, double weight) {
  if (!has_whole_weights) weight_scale = scale_to_bits(weight, kWeightBits);
  if (!(config_.is_classifier() ? load_classes(rows) : load_numbers(rows, weight))) return false;
  spread_lanes_ = {};
  total = {};
  for (const Cell lane : totals) total += lane;
  return true;
}

LaneSpread NodeLabels::spread(LaneSet chosen) {
  if (chosen == spread_lanes_) return spread_;
  i64 total_amount = 0;
  for (u32 lane = 0; lane < totals.size(); ++lane) {
    total_amount += totals[lane].amount * i64(chosen.contains(lane));
  }
  LaneSpread found{double(total_amount) / total.weight()};
  for (size_t first = 0; first < total.rows() * width; first += width) {
    i64 amount = 0;
    for (size_t cell = first; cell < first + width; ++cell) {
      amount += cells[cell].amount * i64(totals.size() == 1 || chosen.contains(lanes[cell]));
    }
    const double weight = cells[first].weight();
    const double gap = double(amount) - found.mean * weight;
    found.squares += gap * gap / weight;
    found.typical_weight += weight * weight;
  }
  found.typical_weight /= total.weight();
  spread_lanes_ = chosen;
  return spread_ = found;
}

u64 NodeLabels::mass_of(const BagRow& row) const {
  return u64(std::max(i64(row.weight * weight_scale + 0.5), i64{1})) << 32 | 1;
}

/// The Gini impurity of two classes is twice the variance of a 0/1 target, which needs one lane.
bool NodeLabels::load_two_classes(std::span<const BagRow> rows, double second) {
  lane_multiple = 2;
  Cell* cell = cells.data();
  Cell sum;
  for (const BagRow& row : rows) {
    const u64 mass = mass_of(row);
    sum += * cell++ = {i64(mass >> 32) * i64(row.first_target >= second), mass};
  }
  totals.assign(1, sum);
  return sum.amount > 0 && sum.amount < sum.weight();
}

bool NodeLabels::load_classes(std::span<const BagRow> rows) {
  amount_scale = weight_scale;
  const bool has_one_gini = config_.impurity == Impurity::gini && width == 1;
  if (has_one_gini && config_.classes[0] == 2) return load_two_classes(rows, 1);
  for (const u32 label : present_classes_) lane_of_class_[label] = kAbsent;
  present_classes_.clear();
  u32 first_label = 0;
  for (size_t target = 0; target < width; first_label += config_.classes[target++]) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const u32 label = first_label + u32(targets_.of(rows[i], target));
      lanes[i * width + target] = label;
      if (lane_of_class_[label] != kAbsent) continue;
      lane_of_class_[label] = 0;
      present_classes_.push_back(label);
    }
  }
  if (present_classes_.size() == width) return false;
  std::sort(present_classes_.begin(), present_classes_.end());
  for (u32 lane = 0; lane < present_classes_.size(); ++lane) {
    lane_of_class_[present_classes_[lane]] = lane;
  }
  if (has_one_gini && present_classes_.size() == 2) {
    std::fill_n(lanes.data(), rows.size(), 0);
    return load_two_classes(rows, present_classes_[1]);
  }
  lane_multiple = 1;
  totals.assign(present_classes_.size(), {});
  for (size_t i = 0; i < rows.size(); ++i) {
    const u64 mass = mass_of(rows[i]);
    for (size_t cell = i * width; cell < (i + 1) * width; ++cell) {
      lanes[cell] = lane_of_class_[lanes[cell]];
      totals[lanes[cell]] += cells[cell] = {i64(mass >> 32), cell == i * width ? mass : 0};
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
    Cell sum;
    for (size_t i = 0; i < rows.size(); ++i) {
      const u64 mass = mass_of(rows[i]);
      const double excess = (targets_.of(rows[i], target) - origins_[target]) * target_scale;
      const i64 amount = i64(excess * double(i64(mass >> 32)));
      sum += cells[i * width + target] = {amount, target == 0 ? mass : 0};
      lanes[i * width + target] = u32(target);
    }
    totals[target] = sum;
  }
  return true;
}

}  // namespace bocage::forest
