#include "forest/forest.h"

#include <atomic>
#include <numeric>

#include "base/parallel.h"
#include "forest/bag_rows.h"
#include "forest/forest_finder.h"
#include "forest/leaves.h"
#include "grow/grower.h"
#include "grow/tree_builder.h"

namespace bocage::forest {
namespace {

constexpr double kLightestRow = 0x1p-100;
constexpr int kHeaviestRowBits = 40;

double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = math::max(largest, std::abs(value));
  return largest;
}

/// From the finder's gains to scikit-learn's impurities: in the targets' units or in bits, and
/// averaged over the targets.
double impurity_unit(Impurity impurity, const ForestTargets& targets) {
  double unit = 1 / targets.scale / double(targets.columns);
  if (impurity == Impurity::squared_error) unit /= targets.scale;
  if (impurity == Impurity::entropy) unit /= math::kLn2;
  return std::clamp(unit, 0x1p-700, 0x1p700);
}

}  // namespace

Forest::Forest(const Table& table, std::span<const u32> categories, const Targets& targets,
               const ForestConfig& config)
    : config_(config),
      targets_{targets},
      weight_scale_(
          std::min(1.0, scale_to_bits(largest_magnitude(targets.weights), kHeaviestRowBits))),
      sampler_(config.bag, table.rows),
      coded_(table, categories, config) {
  if (config.is_classifier()) return;
  double largest = 0;
  for (size_t column = 0; column < targets.columns; ++column) {
    largest = std::max(largest, largest_magnitude({targets.y[column], targets.rows}));
  }
  if (largest > 0) targets_.scale = scale_to_bits(largest, 0);
}

void Forest::grow(Range numbers, std::vector<Tree>& trees) const {
  const size_t first = trees.size();
  trees.resize(first + numbers.size());
  // Trees are claimed in order, so that an interruption wastes only those under way.
  std::atomic<size_t> next = 0;
  try {
    parallel_for(std::min(thread_count(), numbers.size()), [&](size_t, size_t) {
      ForestFinder finder(coded_, targets_, config_);
      for (size_t index = next++; index < numbers.size(); index = next++) {
        trees[first + index] = grow_one(numbers.begin + index, finder);
        check_interrupt();
      }
    });
  } catch (...) {
    const auto is_unfinished = [](const Tree& tree) { return tree.size() == 0; };
    trees.erase(std::find_if(trees.begin(), trees.end(), is_unfinished), trees.end());
    throw;
  }
}

Tree Forest::grow_one(size_t number, ForestFinder& finder) const {
  const NodeSums root =
      finder.start(fill_bag(number), features_of_tree(config_, coded_.columns.size(), number));
  const double unit = impurity_unit(config_.impurity, targets_);

  TreeConfig shape = config_.tree;
  shape.growth = shape.max_leaves > 0 ? Growth::leaf_wise : Growth::depth_first;
  shape.penalty.min_gain = config_.min_decrease * root.hessian / unit;
  Tree tree = grow_tree(finder, shape, root, coded_.columns.size(), {},
                        tree_key(config_.bag, number, Draw::nodes));

  std::vector<i32> grown_as;
  if (config_.leaf_cost > 0) {
    TreeBuilder builder(std::move(tree));
    grown_as = builder.prune_by_cost(config_.leaf_cost * root.hessian / unit);
    tree = builder.finish();
  }
  fill_leaves(tree, targets_, config_, [&](size_t node) {
    return finder.rows_of(grown_as.empty() ? node : size_t(grown_as[node]));
  });
  tree.gain_unit *= unit;
  return tree;
}

std::vector<BagRow> Forest::fill_bag(size_t number) const {
  const std::vector<u32> counts = sampler_.counts(number);
  std::vector<BagRow> rows(counts.size() + kRowPadding);
  size_t drawn = 0;
  for (u32 row = 0; row < counts.size(); ++row) {
    const double weight =
        counts[row] * math::max(targets_.weight(row) * weight_scale_, kLightestRow);
    rows[drawn] = {row, float(weight), targets_.y[0][row] * targets_.scale};
    drawn += counts[row] > 0;
  }
  rows.resize(drawn);
  if (config_.balance_classes) balance_classes(rows);
  return rows;
}

void Forest::balance_classes(std::span<BagRow> rows) const {
  for (size_t column = 0; column < targets_.columns; ++column) {
    std::vector<double> weights(config_.classes[column]);
    for (const BagRow& row : rows) weights[size_t(targets_.of(row, column))] += row.weight;
    const auto absent = size_t(std::count(weights.begin(), weights.end(), 0.0));
    const double each =
        std::accumulate(weights.begin(), weights.end(), 0.0) / double(weights.size() - absent);
    for (BagRow& row : rows) {
      const double factor = each / weights[size_t(targets_.of(row, column))];
      row.weight = float(math::max(row.weight * factor, kLightestRow));
    }
  }
}

}  // namespace bocage::forest
