#include <doctest/doctest.h>

#include "predict/predictor.h"
#include "random_models.h"

using namespace bocage;
using namespace bocage::testing;

namespace {

constexpr Method kMethods[] = {Method::per_row, Method::per_tree, Method::sparse, Method::masks};

struct Found {
  std::vector<double> scores;
  std::vector<i32> leaves;
};

/// The definition in model/ensemble.h, for one row.
void predict_by_definition(const Ensemble& ensemble, const std::vector<double>& row, Range rounds,
                           Found& found) {
  std::vector<double> scores = ensemble.base_scores, sums(scores.size());
  for (size_t k = 0; k < ensemble.coefficients.size(); ++k) {
    const double value = row[k % row.size()];
    if (value == value) scores[k / row.size()] += ensemble.coefficients[k] * value;
  }
  const Range trees = trees_of(ensemble, rounds);
  for (size_t t = trees.begin; t < trees.end; ++t) {
    const Tree& tree = ensemble.trees[t];
    const size_t leaf = tree.find_leaf([&](size_t feature) { return row[feature]; });
    found.leaves.push_back(i32(leaf));
    for (size_t k = 0; k < tree.width; ++k) {
      (ensemble.average ? sums : scores)[tree.first_output + k] +=
          tree.weight * tree.leaf_values(leaf)[k];
    }
  }
  for (size_t k = 0; k < scores.size(); ++k) {
    found.scores.push_back(ensemble.average ? scores[k] + sums[k] / rounds.size() : scores[k]);
  }
}

template <class Real>
Found check_table(const Predictor& predictor, const RandomRows<Real>& data, const Table& table,
                  Range rounds, int threads = 1) {
  const Ensemble& ensemble = predictor.ensemble();
  Found expected;
  for (size_t row = 0; row < table.rows; ++row) {
    predict_by_definition(ensemble, data.row(ensemble, table, row), rounds, expected);
  }
  Found found{std::vector<double>(expected.scores.size()),
              std::vector<i32>(expected.leaves.size())};
  with_threads(threads, [&] {
    predictor.predict(table, {rounds, Answer::raw, {}}, found.scores.data());
    predictor.find_leaves(table, rounds, found.leaves.data());
  });
  CHECK(found.scores == expected.scores);
  CHECK(found.leaves == expected.leaves);
  return expected;
}

template <class Real>
void check_every_method(const Ensemble& ensemble, const RandomRows<Real>& data) {
  const Range all{0, ensemble.rounds()};
  Found expected;
  for (const Method method : kMethods) {
    CAPTURE(int(method));
    const Predictor predictor(ensemble, method);
    REQUIRE(predictor.method_for(data.sparse) == method);
    REQUIRE((predictor.method_for(data.dense) == method) == (method != Method::sparse));
    expected = check_table(predictor, data, data.dense, all);
    check_table(predictor, data, data.sparse, all);
    check_table(predictor, data, data.sparse, {1, 4});
  }
  const Predictor predictor(ensemble);
  std::vector<double> scores(expected.scores.size());
  for (size_t row = 0; row < data.dense.rows; ++row) {
    predictor.predict_row(data.row(ensemble, data.dense, row).data(), Answer::raw,
                          &scores[row * ensemble.outputs()]);
  }
  CHECK(scores == expected.scores);
}

void check_shape(const ModelShape& shape, size_t rows, bool missing = true) {
  Ensemble ensemble = random_ensemble(shape.leaves, shape);
  check_every_method(ensemble, RandomRows<double>(1, shape, rows, missing));
  ensemble.absent_is_missing = ensemble.average = true;
  check_every_method(ensemble, RandomRows<float>(2, shape, rows, missing));
}

}  // namespace

TEST_CASE("every method agrees with the definition for trees of any size") {
  for (const size_t leaves : {2, 8, 9, 16, 17, 32, 33, 64, 65, 256, 257, 513, 2048}) {
    CAPTURE(leaves);
    check_shape({.leaves = leaves}, 600);
  }
}

TEST_CASE("every method agrees with the definition for any number of rows") {
  for (const size_t rows : {1, 7, 256, 512, 513}) check_shape({}, rows);
}

TEST_CASE("every method agrees with the definition for models of any shape") {
  check_shape({.features = 2, .leaves = 300, .grid = 3000, .plain = true}, 600);
  check_shape({.leaves = 100, .plain = true}, 600, false);
  check_shape({.features = 400, .rounds = 10, .leaves = 40}, 40);
  check_shape({.features = 4000, .rounds = 4}, 3);
  check_shape({.rounds = 50, .outputs = 3}, 100);
  check_shape({.outputs = 6, .width = 3}, 100);
}

TEST_CASE("any thread count gives the same predictions") {
  const ModelShape shape{.outputs = 2};
  const Ensemble ensemble = random_ensemble(3, shape);
  const RandomRows<float> data(4, shape, 4000);
  for (const Method method : kMethods) {
    check_table(Predictor(ensemble, method), data, data.dense, {0, shape.rounds}, 7);
    check_table(Predictor(ensemble, method), data, data.sparse, {0, shape.rounds}, 7);
  }
}

TEST_CASE("a category code too large for a table falls back to the per-row scorer") {
  const ModelShape shape;
  Ensemble ensemble = random_ensemble(5, shape);
  ensemble.trees[0].categories.back() = std::numeric_limits<i32>::max();
  const RandomRows<double> data(6, shape, 50);
  for (const Method method : kMethods) {
    const Predictor predictor(ensemble, method);
    CHECK(predictor.method_for(data.dense) == Method::per_row);
    check_table(predictor, data, data.dense, {0, shape.rounds});
  }
}

TEST_CASE("the method suits the work") {
  const ModelShape small{.rounds = 50}, deep{.leaves = 5000};
  const Ensemble booster = random_ensemble(7, small), forest = random_ensemble(8, deep);
  const RandomRows<float> one(9, small, 1), few(9, small, 32), many(9, small, 20'000);
  CHECK(Predictor(booster).method_for(many.dense) == Method::masks);
  CHECK(Predictor(forest).method_for(many.dense) == Method::per_tree);
  CHECK(Predictor(forest).method_for(one.dense) == Method::per_row);

  const Predictor serving(booster);
  for (int call = 0; call < 20; ++call) {
    CHECK(serving.method_for(few.dense) == Method::masks);
    CHECK(serving.method_for(one.dense) == Method::per_row);
  }
}
