// Slow and plain ways to judge a grown tree, and awkward tables to grow it on.
#pragma once

#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "base/random.h"
#include "base/table.h"
#include "model/tree.h"

namespace bocage::testing {

using RowList = std::vector<u32>;
using SplitGain = std::function<double(size_t feature, const RowList& left, const RowList& right)>;

/// Columns of distinct values, of ties with gaps, of mostly zeros, a flag and a category.
struct MixedTable {
  static constexpr size_t kFeatures = 5;
  static constexpr u32 kLevels = 4;

  MixedTable(size_t rows, u64 seed, bool with_category) {
    if (with_category) categories.back() = kLevels;
    RandomStream random(seed);
    for (size_t row = 0; row < rows; ++row) {
      const double values[] = {
          random.uniform() - 0.5, random.below(8) == 0 ? kMissing : double(random.below(9)) - 4,
          random.below(10) > 0 ? 0 : double(random.below(7)) - 2.5, double(random.below(2)),
          random.below(9) == 0 ? kMissing : random.below(kLevels)};
      for (size_t feature = 0; feature < kFeatures; ++feature) {
        cells.push_back(values[feature]);
        if (values[feature] == 0) continue;
        entries.push_back(values[feature]);
        entry_features.push_back(i32(feature));
      }
      starts.push_back(i64(entries.size()));
      const double level = values[4] == 1 || values[4] == 3;
      signal.push_back(values[0] + (values[1] > 0) + values[2] / 2 - level + random.uniform());
    }
    dense = Table::of_rows(cells, kFeatures);
    sparse = {rows, kFeatures, {}, {starts, entry_features, {entries.data(), sizeof(double)}}};
  }

  std::vector<u32> categories = std::vector<u32>(kFeatures);
  std::vector<double> cells, entries, signal;
  std::vector<i32> entry_features;
  std::vector<i64> starts = {0};
  Table dense, sparse;
};

inline std::pair<RowList, RowList> divide(const RowList& rows,
                                          const std::function<bool(u32)>& goes_left) {
  std::pair<RowList, RowList> sides;
  for (const u32 row : rows) (goes_left(row) ? sides.first : sides.second).push_back(row);
  return sides;
}

/// Of every threshold and every set of levels, with missing values on either side.
inline double best_gain(const MixedTable& data, const RowList& rows, const SplitGain& gain) {
  double best = -kInfinity;
  for (size_t feature = 0; feature < MixedTable::kFeatures; ++feature) {
    const u32 levels = data.categories[feature];
    std::set<double> rules;
    for (u32 set = 0; levels > 0 && set < 1u << levels; ++set) rules.insert(set);
    for (const u32 row : rows) {
      const double value = data.dense.at(row, feature);
      if (levels == 0 && !std::isnan(value)) rules.insert(value);
    }
    for (const double rule : rules) {
      for (const bool missing_left : {false, true}) {
        const auto [left, right] = divide(rows, [&](u32 row) {
          const double value = data.dense.at(row, feature);
          if (std::isnan(value)) return missing_left;
          return levels > 0 ? (u32(rule) >> u32(value) & 1) == 1 : value <= rule;
        });
        if (!left.empty() && !right.empty()) best = std::max(best, gain(feature, left, right));
      }
    }
  }
  return best;
}

inline std::vector<RowList> rows_by_node(const Tree& tree, const Table& table, RowList root) {
  std::vector<RowList> rows(tree.size());
  rows[0] = std::move(root);
  for (size_t node = 0; node < tree.size(); ++node) {
    if (tree.is_leaf(node)) continue;
    std::tie(rows[tree.child[node]], rows[tree.child[node] + 1]) = divide(rows[node], [&](u32 row) {
      return tree.goes_left(node, table.at(row, tree.feature[node]));
    });
  }
  return rows;
}

inline bool same_trees(const Tree& a, const Tree& b) {
  const auto parts = [](const Tree& t) {
    return std::tie(t.feature, t.child, t.threshold, t.flags, t.gain, t.categories, t.values);
  };
  return parts(a) == parts(b);
}

}  // namespace bocage::testing
