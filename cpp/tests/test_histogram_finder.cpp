#include <doctest/doctest.h>

#include "data/routing.h"
#include "grow/grower.h"
#include "hist/histogram_finder.h"
#include "hist/row_partition.h"
#include "hist/tile_builder.h"
#include "random_table.h"
#include "train/dataset.h"

using namespace bocage;

namespace {

TrainingBins bin(const RandomTable& data) {
  return TrainingBins(Batches::of(data.table, data.categories), {}, solo(), thread_count());
}

Tree grow(const RandomTable& data, const TrainingBins& bins, const TreeConfig& config,
          std::vector<u32>* leaf_of_row = nullptr) {
  const auto finder = make_histogram_finder(bins.layout, config, {0, data.features}, solo());
  const NodeSums root = finder->start(data.row_gradients(), {});
  Tree tree = grow_tree(*finder, config, root, data.features, {}, 1);
  if (leaf_of_row != nullptr) finder->find_leaves(tree, *leaf_of_row);
  return tree;
}

/// The gain of one division of `rows`, straight from the formula.
template <class GoesLeft>
double gain_of(const RandomTable& data, const std::vector<size_t>& rows, const Penalty& penalty,
               const GoesLeft& goes_left) {
  double g[2] = {}, h[2] = {};
  i64 count[2] = {};
  for (const size_t row : rows) {
    const bool side = goes_left(row);
    g[side] += data.gradients[row];
    h[side] += data.hessians[row];
    ++count[side];
  }
  if (std::min(count[0], count[1]) < penalty.min_child_rows) return 0;
  if (std::min(h[0], h[1]) < penalty.min_child_hessian) return 0;
  const auto score = [&](double gradient, double hessian) {
    const double shrunk = std::max(std::abs(gradient) - penalty.l1, 0.0);
    return shrunk * shrunk / (hessian + penalty.l2);
  };
  return score(g[0], h[0]) + score(g[1], h[1]) - score(g[0] + g[1], h[0] + h[1]);
}

/// Tries every value of every feature as a threshold or as a lone category.
double best_gain(const RandomTable& data, const std::vector<size_t>& rows, const Penalty& penalty) {
  double best = 0;
  for (size_t feature = 0; feature < data.features; ++feature) {
    const auto value = [&](size_t row) { return data.cells[row * data.features + feature]; };
    std::vector<double> tried;
    for (const size_t pivot : rows) {
      const double at = value(pivot);
      if (at != at || std::count(tried.begin(), tried.end(), at) > 0) continue;
      tried.push_back(at);
      for (const bool missing_left : {false, true}) {
        best = std::max(best, gain_of(data, rows, penalty, [&](size_t row) {
                          if (data.categories[feature] > 0) return value(row) == at;
                          return value(row) != value(row) ? missing_left : value(row) <= at;
                        }));
      }
    }
  }
  return best;
}

}  // namespace

TEST_CASE("every split of a histogram tree is the best that brute force finds") {
  for (u64 seed = 0; seed < 6; ++seed) {
    const RandomTable data(250, 4, seed);
    TreeConfig config;
    config.max_leaves = 8;
    config.categories.max_one_hot = 1000;
    config.penalty = {.l1 = seed % 2 * 0.02,
                      .l2 = double(seed % 3),
                      .min_child_hessian = seed / 3 * 4.0,
                      .min_child_rows = i64(1 + seed)};
    const Tree tree = grow(data, bin(data), config);
    REQUIRE(tree.size() == 15);

    std::vector<std::vector<size_t>> rows(tree.size());
    for (size_t row = 0; row < data.table.rows; ++row) rows[0].push_back(row);
    for (size_t node = 0; node < tree.size(); ++node) {
      CHECK(tree.count[node] == rows[node].size());
      if (tree.is_leaf(node)) continue;
      const auto goes_left = [&](size_t row) {
        return tree.goes_left(node, data.table.at(row, tree.feature[node]));
      };
      const auto best = doctest::Approx(best_gain(data, rows[node], config.penalty)).scale(0);
      CHECK(gain_of(data, rows[node], config.penalty, goes_left) == best);
      CHECK(tree.gain[node] * tree.gain_unit == best);
      for (const size_t row : rows[node]) rows[tree.child[node] + !goes_left(row)].push_back(row);
    }
  }
}

TEST_CASE("a histogram by subtraction equals a direct build, and both equal plain sums") {
  // Few rows are wide; more are narrow, and take several runs.
  for (const size_t rows : {900, 10'000}) {
    const RandomTable data(rows, 200, rows);
    const TrainingBins bins = bin(data);
    REQUIRE(!bins.matrix.sparse.empty());
    REQUIRE(std::any_of(bins.matrix.dense.begin(), bins.matrix.dense.end(),
                        [](const DenseColumn& column) { return column.is_packed(); }));
    RowPartition partition(bins.matrix);
    const FixedScale scale = partition.start(data.row_gradients(), solo()).scale;
    CHECK((partition.form().wide_sums != nullptr) == (rows == 900));

    HistogramPool pool(bins.layout.slots);
    std::vector<Items> pieces;
    const auto build = [&](i32 node) {
      const Histogram histogram = pool.take();
      partition.list_items(node, 0, 1, pieces);
      TileBuilder builder;
      for (const TilePlan& plan : plan_tiles(bins.layout, {}, {}, sizeof(FixedSums))) {
        builder.build(plan, pieces, partition.form(), scale.count_bits,
                      histogram.from(plan.tile->slots.begin));
      }
      return histogram;
    };
    const Histogram derived = build(0);
    partition.record(0, 1, 1, BinSplit(bins.matrix, 2, 9.5, {}, true));
    partition.divide(std::vector{0});
    subtract_slots(derived, build(1), {0, bins.layout.slots});
    const Histogram direct = build(2);

    size_t mismatches = 0;
    for (const Tile& tile : bins.layout.tiles) {
      for (const FeatureSlots& slots : tile.features) {
        std::vector<FixedSums> by_bin(slots.size);
        for (const Items items : pieces) {
          for (const RowItem item : items) {
            by_bin[bins.features[slots.feature].bin_of(data.table.at(item.row, slots.feature))] +=
                rows == 900 ? partition.form().wide_sums[item.row]
                            : NarrowAsWide{scale.count_bits}(item);
          }
        }
        FixedSums running;
        for (size_t slot = tile.slots.begin + slots.first; const FixedSums sums : by_bin) {
          running += sums;
          for (const FixedSums found : {derived[slot], direct[slot]}) {
            mismatches +=
                found.gradient != running.gradient || found.hessian_rows != running.hessian_rows;
          }
          ++slot;
        }
      }
    }
    CHECK(mismatches == 0);
  }
}

TEST_CASE("rows that use the spare bits are summed exactly, even when the large ones crowd a run") {
  constexpr size_t kRows = 200'000, kLarge = 1'300;
  RandomTable data(kRows, 0, 1);
  const TrainingBins bins = bin(data);
  for (const size_t gap : {1, 150}) {
    for (size_t row = 0; row < kRows; ++row) {
      const bool is_large = row % gap == 0 && row / gap < kLarge;
      data.hessians[row] = is_large ? 1 : 1e-4f;
      data.gradients[row] = -data.hessians[row];
    }
    RowGradients gradients = data.row_gradients();
    gradients.weights = WeightSpread::varied;
    RowPartition partition(bins.matrix);
    const FixedScale scale = partition.start(gradients, solo()).scale;
    REQUIRE(partition.form().uses_spare_bits);
    std::vector<Items> pieces;
    partition.list_items(0, 0, 1, pieces);
    HistogramPool pool(bins.layout.slots);
    const Histogram histogram = pool.take();
    for (const TilePlan& plan : plan_tiles(bins.layout, {}, {}, sizeof(PackedSums))) {
      TileBuilder().build(plan, pieces, partition.form(), scale.count_bits,
                          histogram.from(plan.tile->slots.begin));
    }
    FixedSums total;
    for (const Items items : pieces) {
      for (const RowItem item : items) total += NarrowAsWide{scale.count_bits}(item);
    }
    CHECK(scale.real(total).hessian ==
          doctest::Approx(kLarge + 1e-4 * (kRows - kLarge)).epsilon(1e-3));
    for (const Tile& tile : bins.layout.tiles) {
      for (const FeatureSlots& slots : tile.features) {
        const FixedSums last = histogram[tile.slots.begin + slots.first + slots.size - 1];
        CHECK(last.gradient == total.gradient);
        CHECK(last.hessian_rows == total.hessian_rows);
      }
    }
  }
}

TEST_CASE("seven threads, which split leaves on trial, grow the tree that one thread grows") {
  const RandomTable data(30'000, 60, 3);
  for (const Growth growth : {Growth::leaf_wise, Growth::level_wise}) {
    TreeConfig config;
    config.growth = growth;
    config.max_leaves = 90;
    config.features_per_node = 0.8;
    Tree trees[2];
    for (const size_t i : {0, 1}) {
      std::vector<u32> found(data.table.rows), routed(data.table.rows), walked;
      with_threads(i == 0 ? 1 : 7, [&] {
        const TrainingBins bins = bin(data);
        trees[i] = grow(data, bins, config, &found);
        CHECK(route_rows(bin_other_rows(data.table, bins.features), trees[i], {}, routed));
      });
      for (size_t row = 0; row < data.table.rows; ++row) {
        const size_t leaf =
            trees[i].find_leaf([&](size_t feature) { return data.table.at(row, feature); });
        walked.push_back(u32(trees[i].child[leaf]));
      }
      CHECK(found == walked);
      CHECK(routed == walked);
    }
    CHECK(trees[0].values.size() == 90);
    CHECK(trees[0].feature == trees[1].feature);
    CHECK(trees[0].threshold == trees[1].threshold);
    CHECK(trees[0].categories == trees[1].categories);
    CHECK(trees[0].values == trees[1].values);
  }
}
