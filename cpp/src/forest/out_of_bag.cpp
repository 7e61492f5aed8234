#include "forest/out_of_bag.h"

#include <utility>

#include "base/parallel.h"
#include "forest/bag.h"

namespace bocage::forest {
namespace {

constexpr size_t kRowsPerTask = 1024;

std::vector<u32> rows_out_of_bag(const BagSampler& sampler, size_t tree) {
  const std::vector<u32> counts = sampler.counts(tree);
  std::vector<u32> rows;
  for (u32 row = 0; row < counts.size(); ++row) {
    if (counts[row] == 0) rows.push_back(row);
  }
  return rows;
}

double squared_error(std::span<const double> values, const Targets& targets, size_t row,
                     std::span<const u32> classes) {
  double error = 0;
  size_t output = 0;
  const auto add_next = [&](double truth) {
    const double miss = values[output++] - truth;
    error += miss * miss;
  };
  for (size_t column = 0; column < targets.columns; ++column) {
    const double target = targets.y[column][row];
    if (classes.empty()) {
      add_next(target);
      continue;
    }
    for (u32 label = 0; label < classes[column]; ++label) add_next(label == target);
  }
  return error / double(targets.columns);
}

/// Adds one tree's rise in error to `rises`. A row can change leaves only through the features on
/// its path, so the cost does not grow with the number of features.
void add_error_rises(const Tree& tree, const Table& table, const Targets& targets,
                     std::span<const u32> classes, std::vector<u32> rows, u64 key,
                     std::span<double> rises) {
  RandomStream random(key);
  for (size_t i = 1; i < rows.size(); ++i) std::swap(rows[i], rows[random.below(u32(i + 1))]);
  std::vector<size_t> tried_for(table.features, rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto own_value = [&](size_t feature) { return table.at(rows[i], feature); };
    const auto error_at = [&](size_t leaf) {
      return squared_error(tree.leaf_values(leaf), targets, rows[i], classes);
    };
    const double own_error = error_at(tree.find_leaf(own_value));
    for (size_t node = 0; !tree.is_leaf(node);) {
      const size_t feature = tree.feature[node];
      if (std::exchange(tried_for[feature], i) != i) {
        // The rows are in random order, so a rotation of them is a shuffle.
        const u32 donor = rows[(i + derive_key(key, feature) % rows.size()) % rows.size()];
        const double borrowed = table.at(donor, feature);
        const size_t leaf = tree.find_leaf(
            [&](size_t asked) { return asked == feature ? borrowed : own_value(asked); });
        rises[feature] += (error_at(leaf) - own_error) / double(rows.size());
      }
      node = tree.child[node] + !tree.goes_left(node, own_value(feature));
    }
    if (i % kRowsPerTask == 0) check_interrupt();
  }
}

}  // namespace

void predict_out_of_bag(const Ensemble& ensemble, const Table& table, const BagConfig& bag,
                        std::span<double> means) {
  const size_t outputs = ensemble.outputs();
  const BagSampler sampler(bag, table.rows);
  std::vector<u32> votes(table.rows);
  std::fill(means.begin(), means.end(), 0);
  for (size_t number = 0; number < ensemble.trees.size(); ++number) {
    const Tree& tree = ensemble.trees[number];
    const std::vector<u32> rows = rows_out_of_bag(sampler, number);
    parallel_blocks(rows.size(), kRowsPerTask, [&](Range block, size_t) {
      for (const size_t row : std::span(rows).subspan(block.begin, block.size())) {
        const auto values = tree.leaf_values(
            tree.find_leaf([&](size_t feature) { return table.at(row, feature); }));
        for (size_t k = 0; k < outputs; ++k) means[row * outputs + k] += values[k];
        ++votes[row];
      }
    });
  }
  for (size_t at = 0; at < means.size(); ++at) {
    means[at] = votes[at / outputs] > 0 ? means[at] / votes[at / outputs] : kMissing;
  }
}

std::vector<double> permutation_importances(const Ensemble& ensemble, const Table& table,
                                            const Targets& targets, const ForestConfig& config) {
  const BagSampler sampler(config.bag, table.rows);
  const size_t trees = ensemble.trees.size();
  std::vector<double> importances(table.features);
  // Trees are judged a few at a time, and added in their own order whatever the thread count.
  std::vector<std::vector<double>> rises(4 * thread_count());
  for (size_t first = 0; first < trees; first += rises.size()) {
    const size_t count = std::min(rises.size(), trees - first);
    parallel_for(count, [&](size_t index, size_t) {
      const size_t number = first + index;
      rises[index].assign(table.features, 0);
      add_error_rises(ensemble.trees[number], table, targets, config.classes,
                      rows_out_of_bag(sampler, number),
                      tree_key(config.bag, number, Draw::permutation), rises[index]);
    });
    for (size_t index = 0; index < count; ++index) {
      for (size_t feature = 0; feature < table.features; ++feature) {
        importances[feature] += rises[index][feature] / double(trees);
      }
    }
  }
  return importances;
}

}  // namespace bocage::forest
