#include "forest/leaves.h"

#include "forest/absolute_error.h"
#include "grow/monotone.h"

namespace bocage::forest {
namespace {

/// Averages the distances from one row's target, so that equal targets give exactly their value.
double mean_target(std::span<const BagRow> rows, const ForestTargets& targets, size_t column) {
  const double origin = targets.of(rows[0], column);
  double sum = 0;
  double weight = 0;
  for (const BagRow& row : rows) {
    sum += row.weight * (targets.of(row, column) - origin);
    weight += row.weight;
  }
  return (origin + sum / weight) / targets.scale;
}

double best_value(std::span<const BagRow> rows, const ForestTargets& targets, size_t column,
                  Impurity impurity) {
  return (impurity == Impurity::absolute_error ? median_target : mean_target)(rows, targets,
                                                                              column);
}

/// The weighted impurity of rows that are given `value`, in the units of the finder's gains.
double impurity_about(double value, std::span<const BagRow> rows, const ForestTargets& targets,
                      size_t column, Impurity impurity) {
  value *= targets.scale;
  double sum = 0;
  for (const BagRow& row : rows) {
    const double target = targets.of(row, column), gap = target - value;
    if (impurity != Impurity::poisson) {
      sum += row.weight * (impurity == Impurity::squared_error ? gap * gap : std::abs(gap));
    } else if (gap != 0 && target > 0 && value > 0) {
      sum += row.weight * target * math::log(target / value);
    }
  }
  return sum;
}

/// Appends a leaf's value for each target, and sets its gain.
void append_numbers(Tree& tree, size_t node, std::span<const BagRow> rows,
                    const ForestTargets& targets, Impurity impurity) {
  double remaining = 0;
  for (size_t column = 0; column < targets.columns; ++column) {
    const double value = tree.values.emplace_back(best_value(rows, targets, column, impurity));
    if (rows.size() > 1) remaining += impurity_about(value, rows, targets, column, impurity);
  }
  if (remaining > 0) tree.gain[node] = float(std::min(remaining / tree.gain_unit, 0x1p127));
}

void append_shares(std::span<const BagRow> rows, const ForestTargets& targets, size_t column,
                   size_t classes, std::vector<double>& values) {
  values.resize(values.size() + classes);
  const std::span<double> shares = std::span(values).last(classes);
  double weight = 0;
  for (const BagRow& row : rows) {
    shares[size_t(targets.of(row, column))] += row.weight;
    weight += row.weight;
  }
  for (double& share : shares) share /= weight;
}

bool is_pure(std::span<const BagRow> rows) {
  return std::all_of(rows.begin(), rows.end(),
                     [&](const BagRow& row) { return row.first_target == rows[0].first_target; });
}

/// The search kept the leaves in order up to the rounding of its sums. This makes it exact.
void fill_monotone_leaves(Tree& tree, const ForestTargets& targets, const ForestConfig& config,
                          RowsOfNode rows_of) {
  for (size_t node = 0; node < tree.size(); ++node) {
    if (!tree.is_leaf(node)) continue;
    if (config.is_classifier()) {
      tree.values.push_back(mean_target(rows_of(node), targets, 0));
    } else {
      append_numbers(tree, node, rows_of(node), targets, config.impurity);
    }
  }
  enforce_monotone(tree, config.tree);
  if (!config.is_classifier()) return;
  std::vector<double> shares;
  for (const double second : tree.values) shares.insert(shares.end(), {1 - second, second});
  tree.values = std::move(shares);
  tree.width = 2;
}

}  // namespace

void fill_leaves(Tree& tree, const ForestTargets& targets, const ForestConfig& config,
                 RowsOfNode rows_of) {
  tree.values.clear();
  if (!config.tree.monotone.empty()) return fill_monotone_leaves(tree, targets, config, rows_of);
  tree.width = u32(config.outputs(targets.columns));
  // Nearly every leaf of a full tree holds one class, and all such leaves share a row of values.
  std::vector<i32> row_of_class(config.classes.size() == 1 ? config.classes[0] : 0, -1);
  i32 value_rows = 0;
  for (size_t node = 0; node < tree.size(); ++node) {
    if (!tree.is_leaf(node)) continue;
    const std::span<const BagRow> rows = rows_of(node);
    tree.child[node] = value_rows;
    if (!row_of_class.empty() && is_pure(rows)) {
      i32& shared = row_of_class[size_t(rows[0].first_target)];
      if (shared < 0) shared = value_rows;
      tree.child[node] = shared;
      if (shared < value_rows) continue;
    }
    ++value_rows;
    if (!config.is_classifier()) append_numbers(tree, node, rows, targets, config.impurity);
    for (size_t column = 0; column < config.classes.size(); ++column) {
      append_shares(rows, targets, column, config.classes[column], tree.values);
    }
  }
  tree.values.shrink_to_fit();
}

}  // namespace bocage::forest
