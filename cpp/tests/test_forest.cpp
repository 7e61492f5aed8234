#include <doctest/doctest.h>

#include "base/parallel.h"
#include "base/radix_sort.h"
#include "brute_force.h"
#include "forest/forest.h"
#include "forest/shortlist.h"
#include "forest/threshold_search.h"

using namespace bocage;
using namespace bocage::forest;
using namespace bocage::testing;

namespace {

constexpr size_t kRows = 400;

struct ForestCase {
  Impurity impurity;
  u32 classes;
  size_t columns;
  bool weighted;
};

struct ForestData {
  explicit ForestData(ForestCase shape, bool with_category)
      : shape(shape), table(kRows, 7, with_category) {
    RandomStream random(1);
    for (size_t label = 0; label < kRows * shape.columns; ++label) {
      const double size = std::abs(table.signal[label % kRows] + random.uniform());
      const bool is_whole = shape.classes > 0 || shape.impurity == Impurity::poisson;
      y.push_back(is_whole ? u32(2 * size) % (shape.classes > 0 ? shape.classes : 9) : size);
      if (shape.weighted && label < kRows) weights.push_back(0.25 * (1 + random.below(9)));
    }
    targets.rows = kRows;
    targets.columns = shape.columns;
    targets.y = {y.data(), kRows};
    targets.weights = weights;
    config.impurity = shape.impurity;
    config.classes.assign(shape.classes > 0 ? shape.columns : 0, shape.classes);
    config.bag.draws = kRows;
    config.tree_features = config.node_features = MixedTable::kFeatures;
    config.tree.penalty.min_child_rows = shape.weighted ? 3 : 1;
    counts = BagSampler(config.bag, kRows).counts(0);
  }

  std::vector<Tree> grow(const Table& from, Range numbers = {0, 1}) const {
    std::vector<Tree> trees;
    Forest(from, table.categories, targets, config).grow(numbers, trees);
    return trees;
  }

  /// The textbook impurity, times the rows' weight.
  double impurity(const RowList& rows) const {
    double total = 0;
    for (size_t column = 0; column < shape.columns; ++column) {
      std::vector<double> shares(shape.classes);
      double weight = 0, mean = 0;
      for (const u32 row : rows) weight += weight_of(row);
      for (const u32 row : rows) {
        mean += weight_of(row) / weight * targets.y[column][row];
        if (shape.classes > 0) shares[u32(targets.y[column][row])] += weight_of(row) / weight;
      }
      if (shape.impurity == Impurity::poisson && mean == 0) return kInfinity;
      for (const u32 row : rows) {
        total += weight_of(row) * loss(targets.y[column][row], mean, shares);
      }
    }
    return total / double(shape.columns);
  }

  double loss(double target, double mean, const std::vector<double>& shares) const {
    if (shape.impurity == Impurity::gini) return 1 - shares[u32(target)];
    if (shape.impurity == Impurity::entropy) return -std::log2(shares[u32(target)]);
    if (shape.impurity == Impurity::squared_error) return (target - mean) * (target - mean);
    return target > 0 ? target * std::log(target / mean) : 0;
  }

  double weight_of(u32 row) const { return counts[row] * targets.weight(row); }

  RowList bag() const {
    RowList all(kRows);
    std::iota(all.begin(), all.end(), 0);
    return divide(all, [&](u32 row) { return counts[row] > 0; }).first;
  }

  ForestCase shape;
  MixedTable table;
  std::vector<double> y, weights;
  Targets targets;
  ForestConfig config;
  std::vector<u32> counts;
};

const ForestCase kCases[] = {
    {Impurity::gini, 2, 1, false},         {Impurity::gini, 5, 1, false},
    {Impurity::gini, 3, 2, true},          {Impurity::entropy, 2, 1, true},
    {Impurity::entropy, 4, 1, false},      {Impurity::squared_error, 0, 1, false},
    {Impurity::squared_error, 0, 1, true}, {Impurity::squared_error, 0, 3, false},
    {Impurity::poisson, 0, 1, false},
};

}  // namespace

TEST_CASE("every split of a forest's tree is the best that brute force finds") {
  for (const ForestCase shape : kCases) {
    // Ordering levels by their mean is only known to be best for one output and no size limit.
    const ForestData data(shape, shape.columns == 1 && shape.classes <= 2 && !shape.weighted &&
                                     shape.impurity != Impurity::poisson);
    const Tree tree = data.grow(data.table.dense)[0];
    const std::vector<RowList> rows = rows_by_node(tree, data.table.dense, data.bag());
    REQUIRE(tree.size() > 50);
    for (size_t node = 0; node < tree.size(); ++node) {
      REQUIRE(tree.count[node] == rows[node].size());
      const double before = data.impurity(rows[node]);
      const auto gain = [&](size_t, const RowList& left, const RowList& right) {
        if (i64(std::min(left.size(), right.size())) < data.config.tree.penalty.min_child_rows)
          return -kInfinity;
        return before - data.impurity(left) - data.impurity(right);
      };
      const double best = best_gain(data.table, rows[node], gain);
      if (tree.is_leaf(node)) {
        CHECK((before < 1e-9 || best == -kInfinity));
        continue;
      }
      const size_t child = tree.child[node];
      CHECK(gain(0, rows[child], rows[child + 1]) == doctest::Approx(best).epsilon(1e-8));
      CHECK(tree.gain[node] * tree.gain_unit == doctest::Approx(best).epsilon(1e-5));
    }
  }
}

TEST_CASE("a forest's thresholds send its rows where it counted them, dense or sparse") {
  for (const ForestCase shape : kCases) {
    for (const bool random_thresholds : {false, true}) {
      for (const size_t max_bins : {0, 6}) {
        ForestData data(shape, true);
        data.config.tree.random_thresholds = random_thresholds;
        data.config.max_bins = max_bins;
        data.config.node_features = 2;
        const Tree tree = data.grow(data.table.dense)[0];
        CHECK(same_trees(tree, data.grow(data.table.sparse)[0]));
        std::vector<u32> sizes;
        for (const RowList& rows : rows_by_node(tree, data.table.dense, data.bag())) {
          sizes.push_back(u32(rows.size()));
        }
        CHECK(sizes == tree.count);
      }
    }
  }
}

TEST_CASE("a forest's tree depends on its number, and not on threads or on the trees before it") {
  ForestData data(kCases[1], true);
  data.config.node_features = 2;
  std::vector<Tree> together;
  with_threads(7, [&] { together = data.grow(data.table.dense, {0, 9}); });
  for (size_t number = 0; number < together.size(); ++number) {
    CHECK(same_trees(together[number], data.grow(data.table.dense, {number, number + 1})[0]));
  }
  CHECK(!same_trees(together[0], together[1]));
}

TEST_CASE("bins keep to their limit and do not lump a long tail together") {
  std::vector<double> cells;
  RandomStream random(3);
  for (size_t row = 0; row < 20'000; ++row) cells.push_back(1 / (random.uniform() + 0.001));
  cells.insert(cells.end(), {kInfinity, -kInfinity, kMissing});
  const std::vector<u32> numeric(1);
  ForestConfig config;
  config.max_bins = 64;
  const CodedTable coded(Table::of_rows(cells, 1), numeric, config);
  const CodeValues& values = coded.columns[0].values;
  CHECK(values.missing_code() <= 64);
  CHECK(values.missing_code() >= 60);
  for (u32 code = 1; code + 1 < values.missing_code(); ++code) {
    CHECK(values.top(code) - values.bottom(code) < 1000.0 / 16);
  }
}

TEST_CASE("the vector scans find the boundary that the scalar scan finds, ties included") {
  constexpr u32 kAll = 2000, kFeatures = 5;
  size_t compared_abreast = 0;
  for (u64 seed = 0; seed < 120; ++seed) {
    RandomStream random(seed);
    const u32 classes = seed % 2 * 2;
    std::vector<double> x, y;
    for (u32 row = 0; row < kAll; ++row) {
      for (const u32 values : {2, 7, 200, 1500, 1'000'000}) {
        x.push_back(seed % 3 == 0 && random.below(5) == 0 ? kMissing : 1 + random.below(values));
      }
      y.push_back(random.below(classes > 0 ? 2 : 4));
    }
    ForestTargets targets;
    targets.rows = kAll;
    targets.columns = 1;
    targets.y = {y.data(), kAll};
    ForestConfig config;
    config.impurity = classes > 0 ? Impurity::gini : Impurity::squared_error;
    config.classes.assign(classes > 0, classes);
    const CodedTable coded(Table::of_rows(x, kFeatures), std::vector<u32>(kFeatures), config);

    Buffer<BagRow> rows(seed < 80 ? 3 + seed % 30 : 20 * (seed - 78));
    double weight = 0;
    for (u32 i = 0; i < rows.size(); ++i) {
      rows[i] = {2 * i, float(1 + random.below(3)), y[2 * i]};
      weight += rows[i].weight;
    }
    NodeLabels labels(targets, config);
    if (!labels.load(rows.span(), weight)) continue;
    ChildLimits limits;
    limits.rows = 1 + seed % 5 / 3;
    NodeSorter sorter(labels, kAll, false);
    sorter.begin_node(rows.span());
    SmallNodeSearch abreast(coded, config);
    for (u32 feature = 0; feature < kFeatures; ++feature) abreast.add(feature);
    if (abreast.suits(rows.size())) abreast.run(rows.span(), labels, limits);

    for (u32 feature = 0; feature < kFeatures; ++feature) {
      const CodedColumn& column = coded.columns[feature];
      CodeBoundary scalar, vector;
      if (!sorter.read(column)) continue;
      if (!scan_entries(MeanGap(labels), sorter.order(), column.missing_code(), labels, limits,
                        scalar))
        continue;
      const auto fields = [](const CodeBoundary& found) {
        return std::tuple(found.score, found.below, found.above, found.missing_left,
                          found.has_missing, found.left.amount, found.left.mass);
      };
      sorter.read(column);
      search_thresholds(MeanGap(labels), sorter, column.missing_code(), labels, limits, vector);
      CHECK(fields(vector) == fields(scalar));
      if (!abreast.suits(rows.size())) continue;
      CHECK(fields(abreast.boundary(feature)) == fields(scalar));
      ++compared_abreast;
    }
  }
  CHECK(compared_abreast > 40);
}

TEST_CASE("the shortlist leaves the best threshold as a full sort finds it") {
  constexpr size_t kMany = 3000;
  size_t shortened = 0, turned_down = 0;
  for (u64 seed = 0; seed < 200; ++seed) {
    RandomStream random(seed);
    const u32 classes = std::array{0u, 0u, 2u, 3u}[seed % 4];
    const double spike = random.uniform();
    std::vector<double> x, y, weights;
    Buffer<BagRow> rows(kMany);
    double weight = 0;
    for (u32 row = 0; row < kMany; ++row) {
      const double value = random.below(9) == 0 ? 0.5 : random.uniform();
      double target = random.uniform() + (seed % 5 == 0) * value;
      if (seed % 3 == 0) target += 30 * (std::abs(value - spike) < 0.001);
      if (seed % 7 == 0) target = 1 / target;
      x.push_back(seed % 8 < 3 && random.below(20) == 0 ? kMissing : value);
      y.push_back(classes > 0 ? u32(3 * target) % classes : target);
      weights.push_back(seed % 11 < 4 ? 1.0 / 64 * (1 + random.below(999)) : 1);
      rows[row] = {row, float(weights.back()), y.back()};
      weight += weights.back();
    }
    ForestTargets targets;
    targets.rows = kMany;
    targets.columns = 1;
    targets.y = {y.data(), kMany};
    if (seed % 11 < 4) targets.weights = weights;
    ForestConfig config;
    config.impurity = classes > 0 ? Impurity::gini : Impurity::squared_error;
    config.classes.assign(classes > 0, classes);
    const CodedTable coded(Table::of_rows(x, 1), std::vector<u32>(1), config);
    const CodedColumn& column = coded.columns[0];
    NodeLabels labels(targets, config);
    REQUIRE(labels.load(rows.span(), weight));
    NodeSorter sorter(labels, kMany, true);
    sorter.begin_node(rows.span());
    Shortlist shortlist(labels);
    ChildLimits limits;
    limits.rows = seed % 13 < 3 ? 200 : 1;

    const auto compare = [&](const auto& sums) {
      CodeBoundary sorted;
      sorter.read(column);
      scan_entries(sums, sorter.order(), column.missing_code(), labels, limits, sorted);
      for (const double rival : {-kInfinity, sorted.score * (1 - 1e-12)}) {
        CodeBoundary found;
        found.score = rival;
        sorter.read(column);
        REQUIRE(shortlist.narrow(sorter, column.missing_code(), sums, limits, found));
        shortened += sorter.listing().codes.size() < kMany / 2;
        scan_entries(sums, sorter.order(), column.missing_code(), labels, limits, found);
        CHECK(std::tie(found.score, found.below, found.above, found.missing_left) ==
              std::tie(sorted.score, sorted.below, sorted.above, sorted.missing_left));
      }
      sorted.score *= 10;
      sorter.read(column);
      turned_down += !shortlist.narrow(sorter, column.missing_code(), sums, limits, sorted);
    };
    std::vector<OutputState> states(labels.totals.size());
    states.size() == 1 ? compare(MeanGap(labels)) : compare(OutputTerms<Squares>(labels, states));
  }
  CHECK(shortened > 300);
  CHECK(turned_down > 100);
}

TEST_CASE("a bag is uniform, and hardly changes when a row is appended") {
  BagConfig small, large;
  small.draws = 700;
  large.draws = 701;
  std::vector<double> means(700);
  for (size_t tree = 0; tree < 400; ++tree) {
    const std::vector<u32> before = BagSampler(small, 700).counts(tree);
    const std::vector<u32> after = BagSampler(large, 701).counts(tree);
    size_t changed = 0;
    for (size_t row = 0; row < 700; ++row) {
      changed += before[row] != after[row];
      means[row] += before[row] / 400.0;
    }
    CHECK(changed < 10);
  }
  for (const double mean : means) CHECK(std::abs(mean - 1) < 0.25);  // five standard errors
}

TEST_CASE("the radix sort is stable for any pattern of varying bits") {
  RandomStream random(5);
  for (const u64 varying : {u64{0}, u64{1} << 63 | 1, u64{0xff00ff} << 20, ~u64{0}}) {
    for (const size_t count : {0, 1, 50, 3000}) {
      std::vector<std::pair<u64, size_t>> items, spare(count);
      for (size_t i = 0; i < count; ++i) items.emplace_back(random.bits() & varying, i);
      auto expected = items;
      std::sort(expected.begin(), expected.end());
      const auto* sorted =
          radix_sort(std::span(items), spare.data(), varying, [](auto item) { return item.first; });
      CHECK(std::equal(expected.begin(), expected.end(), sorted));
    }
  }
}
