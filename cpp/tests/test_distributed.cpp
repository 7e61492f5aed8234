// Both ways of sharing a fit between ranks must give the bits that one process gives.
#include <doctest/doctest.h>

#include <cmath>

#include "base/random.h"
#include "comm/message.h"
#include "thread_ranks.h"
#include "train/booster.h"

using namespace bocage;

namespace {

constexpr size_t kFeatures = 12, kQueryRows = 10;
const std::vector<u32> kCategories = {0, 0, 0, 3, 40, 0, 0, 0, 0, 0, 0, 0};

struct Case {
  BoostConfig config;
  size_t rows = 900;
  bool sparse = false;
  double weight_range = 0;  // 0 for no weights
  const char* metric = "squared_error";

  explicit Case(const char* loss = "squared_error") {
    config.loss.name = loss;
    config.tree.max_leaves = 12;
    config.tree.penalty.min_child_rows = 5;
    config.learning_rate = 0.3;
  }
};

/// Some of the rows of a table in which shards differ: late rows alone hold class 2, some
/// categories and the missing values of feature 1, and feature 7 is constant in early rows.
struct Shard {
  std::vector<double> cells, y, weights, entries;
  std::vector<i64> starts = {0}, query_starts;
  std::vector<i32> entry_features;
  Table table;
  Targets targets;

  Shard(const Case& test, Range rows) {
    for (size_t row = rows.begin; row < rows.end; ++row) add_row(test, row);
    table = Table::of_rows(cells, kFeatures);
    if (test.sparse) {
      table.columns.clear();
      table.sparse = {starts, entry_features, {entries.data(), sizeof(double)}};
    }
    targets.rows = rows.size();
    targets.y = {y.data(), y.size()};
    targets.weights = weights;
    if (test.config.loss.name.starts_with("rank")) {
      for (size_t row = 0; row <= rows.size(); row += kQueryRows) query_starts.push_back(i64(row));
      targets.query_starts = query_starts;
    }
  }

  void add_row(const Case& test, size_t row) {
    u64 draws = 0;
    const auto draw = [&] { return double(derive_key(7, row, ++draws) >> 11) * 0x1p-53; };
    const bool late = row > test.rows * 2 / 3;
    const double group = std::floor(draw() * 4);
    const double x[kFeatures] = {draw(),
                                 late && draw() < 0.3 ? std::nan("") : draw() - 0.5,
                                 double(row),
                                 std::floor(draw() * 3),
                                 std::floor(draw() * (late ? 41 : 21)) - 1,
                                 draw() < 0.05 ? draw() : 0,
                                 (draw() < 0.9) == late ? draw() : 0,
                                 late ? std::floor(draw() * 5) : 1,
                                 double(group == 0),
                                 double(group == 1),
                                 double(group == 2),
                                 0};
    for (size_t feature = 0; feature < kFeatures; ++feature) {
      cells.push_back(x[feature]);
      if (x[feature] == 0) continue;
      entries.push_back(x[feature]);
      entry_features.push_back(i32(feature));
    }
    starts.push_back(i64(entries.size()));

    const double signal = x[0] + (x[1] > 0) + (x[3] == 1) + (int(x[4]) % 3 == 0) + 3 * x[5] + x[6] +
                          x[7] / 4 + x[9] + draw();
    const std::string& loss = test.config.loss.name;
    const bool is_graded = loss == "softmax" || loss.starts_with("rank");
    y.push_back(loss == "log_loss" ? signal > 3
                : is_graded        ? (signal > 3) + (late && signal > 4)
                                   : signal);
    if (test.weight_range > 0) weights.push_back(1 + draw() * draw() * test.weight_range);
  }
};

/// The model and its metric, as bytes.
Bytes train(const Case& test, Parallelism parallelism, Range rows, Collective& ranks, int threads) {
  const Shard shard(test, rows);
  BoostConfig config = test.config;
  config.parallelism = parallelism;
  MessageWriter result;
  with_threads(threads, [&] {
    Dataset data(shard.table, kCategories, {.max_bins = 63, .sample_rows = 500});
    Booster booster(data, shard.targets, config, nullptr, ranks);
    MetricConfig metric;
    metric.name = test.metric;
    booster.add_metric(booster.add_validation(shard.table, shard.targets), metric);
    for (size_t round = 0; round < 3; ++round) booster.run_round();
    result(booster.evaluate(1), booster.model().base_scores);
    for (const Tree& tree : booster.model().trees) {
      CHECK(tree.size() > 3);
      result(tree.feature, tree.child, tree.threshold, tree.flags, tree.count, tree.hessian,
             tree.gain, tree.categories, tree.values, tree.weight);
    }
  });
  return result.bytes();
}

/// `ends` are where the ranks' rows end, in hundredths of the table.
void check_ranks(const Case& test, Parallelism parallelism, const std::vector<size_t>& ends,
                 const Bytes& expected) {
  const auto row_at = [&](size_t end) { return test.rows * end / 100 / kQueryRows * kQueryRows; };
  std::vector<Bytes> results(ends.size());
  run_ranks(ends.size(), [&](Collective& ranks) {
    const size_t rank = ranks.rank();
    const Range own{rank == 0 ? 0 : row_at(ends[rank - 1]), row_at(ends[rank])};
    results[rank] =
        train(test, parallelism, parallelism == Parallelism::data ? own : Range{0, test.rows},
              ranks, rank == 1 ? 2 : 1);
  });
  INFO(ends.size(), " ranks, sharing ",
       std::string(parallelism == Parallelism::data ? "rows" : "features"));
  for (const Bytes& result : results) CHECK((result == expected));
}

void check_both_schemes(const Case& test) {
  const Bytes expected = train(test, Parallelism::data, {0, test.rows}, solo(), 1);
  check_ranks(test, Parallelism::feature, {100, 100, 100}, expected);
  if (test.config.step != StepKind::histogram_tree) return;
  check_ranks(test, Parallelism::data, {50, 100}, expected);
  check_ranks(test, Parallelism::data, {0, 2, 80, 100}, expected);
}

}  // namespace

TEST_CASE("ranks agree with one process for each shape of tree") {
  Case test;
  TreeConfig& tree = test.config.tree;
  SUBCASE("leaf-wise") {}
  SUBCASE("level-wise and pruned") {
    tree.growth = Growth::level_wise;
    tree.max_leaves = 0;
    tree.max_depth = 6;
    tree.prune = true;
    tree.penalty.min_gain = 0.5;
  }
  SUBCASE("sampled features") { tree.features_per_tree = tree.features_per_node = 0.7; }
  SUBCASE("one feature a node, and the rest if that fails") {
    tree.max_features = 1;
    tree.penalty.min_gain = 0;
  }
  SUBCASE("random thresholds") { tree.random_thresholds = true; }
  SUBCASE("constraints") {
    tree.monotone.assign(kFeatures, 0);
    tree.monotone[0] = tree.monotone[7] = 1;
    tree.interaction_groups = {{0, 1, 9}, {3, 4, 7}};
  }
  SUBCASE("exact splits") { test.config.step = StepKind::exact_tree; }
  SUBCASE("dropout") { test.config.dropout.at_least_one = true; }
  check_both_schemes(test);
}

TEST_CASE("ranks agree with one process for each kind of data and sample") {
  for (const size_t rows : {900, 12'000}) {  // with wide sums, and with narrow ones
    for (const bool sparse : {false, true}) {
      for (const Sampling method :
           {Sampling::uniform, Sampling::goss, Sampling::minimal_variance}) {
        INFO(rows, " rows, sparse ", sparse, ", sampler ", int(method));
        Case test("log_loss");
        test.rows = rows;
        test.sparse = sparse;
        test.weight_range = method == Sampling::goss ? 0 : sparse ? 1e4 : 3;
        test.config.sample = {.method = method, .rate = 0.6};
        test.metric = sparse ? "auc" : "log_loss";
        check_both_schemes(test);
      }
    }
  }
}

TEST_CASE("ranks agree with one process for each loss and its leaf refit") {
  for (const std::string loss : {"absolute_error", "huber", "quantile", "mape", "poisson", "gamma",
                                 "softmax", "rank_ndcg"}) {
    for (const Convention convention : {Convention::lightgbm, Convention::sklearn}) {
      INFO(loss, ", convention ", int(convention));
      Case test(loss.c_str());
      test.config.loss.convention = convention;
      test.config.loss.huber_delta = 0.9;
      if (convention == Convention::sklearn) {
        test.config.first_order = true;
        test.config.sample.rate = 0.7;
        test.weight_range = 5;
      }
      if (loss == "softmax") test.config.loss.classes = 3, test.metric = "log_loss";
      if (loss == "rank_ndcg") test.metric = "ndcg";
      check_both_schemes(test);
    }
  }
}

TEST_CASE("ranks agree with one process on vector leaves") {
  for (const size_t rows : {900, 6'000}) {
    for (const std::string loss : {"softmax", "quantile"}) {
      INFO(rows, " rows, ", loss);
      Case test(loss.c_str());
      test.rows = rows;
      test.weight_range = 3;
      test.config.vector_leaves = true;
      test.config.sample = {rows == 900 ? Sampling::uniform : Sampling::goss, 0.6};
      test.metric = loss == "softmax" ? "log_loss" : "absolute_error";
      if (loss == "softmax") test.config.loss.classes = 3;
      if (loss == "quantile") test.config.loss.quantiles = {0.2, 0.5, 0.8};
      check_both_schemes(test);
    }
  }
}

TEST_CASE("there may be more ranks than features") {
  const Case test;
  const Bytes expected = train(test, Parallelism::data, {0, test.rows}, solo(), 1);
  std::vector<size_t> ends;
  for (size_t rank = 1; rank <= kFeatures + 2; ++rank) ends.push_back(100 * rank / (kFeatures + 2));
  check_ranks(test, Parallelism::data, ends, expected);
  check_ranks(test, Parallelism::feature, ends, expected);
}
