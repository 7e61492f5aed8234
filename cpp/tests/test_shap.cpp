#include <doctest/doctest.h>

#include <bit>
#include <numeric>

#include "explain/interventional.h"
#include "explain/quadrature.h"
#include "explain/shap.h"
#include "predict/predictor.h"
#include "random_models.h"

using namespace bocage;
using namespace bocage::testing;

namespace {

double mean_below(const Ensemble& ensemble, const Tree& tree, size_t node, size_t column,
                  const std::vector<double>& row, unsigned known) {
  if (tree.is_leaf(node)) return tree.leaf_values(node)[column];
  const size_t child = tree.child[node];
  const auto below = [&](size_t side) {
    return mean_below(ensemble, tree, child + side, column, row, known);
  };
  if (known >> tree.feature[node] & 1) return below(!tree.goes_left(node, row[tree.feature[node]]));
  double left = ensemble.cover_by_count ? double(tree.count[child]) : tree.hessian[child];
  double right = ensemble.cover_by_count ? double(tree.count[child + 1]) : tree.hessian[child + 1];
  if (left + right == 0) left = right = 1;
  return (left * below(0) + right * below(1)) / (left + right);
}

/// The worth of every set of known features.
std::vector<double> worths(const Ensemble& ensemble, size_t output,
                           const std::vector<double>& row) {
  std::vector<double> worth(size_t{1} << row.size(), ensemble.base_scores[output]);
  for (unsigned known = 0; known < worth.size(); ++known) {
    for (const Tree& tree : ensemble.trees) {
      if (output < tree.first_output || output >= tree.first_output + tree.width) continue;
      worth[known] += mean_below(ensemble, tree, 0, output - tree.first_output, row, known) *
                      tree.weight / (ensemble.average ? ensemble.rounds() : 1);
    }
  }
  return worth;
}

/// Shapley's sum over all sets of the other features: the value of i, or the index of (i, j).
double shapley_sum(const std::vector<double>& worth, size_t features, size_t i, size_t j) {
  const unsigned first = 1u << i, second = 1u << j, both = first | second;
  const int others = int(features) - std::popcount(both);
  double sum = 0;
  for (unsigned set = 0; set < worth.size(); ++set) {
    if (set & both) continue;
    const int size = std::popcount(set);
    const double gain = worth[set | first] - worth[set];
    sum += std::tgamma(size + 1) * std::tgamma(others - size + 1) / std::tgamma(others + 2) *
           (i == j ? gain : worth[set | both] - worth[set | second] - gain);
  }
  return sum;
}

void check_against_brute_force(const Ensemble& ensemble, const RandomRows<double>& data,
                               const Table& table) {
  const size_t features = table.features, outputs = ensemble.outputs();
  const Range rounds{0, ensemble.rounds()};
  std::vector<double> values(table.rows * features * outputs), pairs(values.size() * features);
  shap_values(ensemble, table, rounds, values.data());
  shap_interactions(ensemble, table, rounds, pairs.data());
  const std::vector<double> expected = expected_scores(ensemble, rounds);
  double error = 0;
  for (size_t row = 0; row < table.rows; ++row) {
    for (size_t output = 0; output < outputs; ++output) {
      const auto worth = worths(ensemble, output, data.row(ensemble, table, row));
      error += std::abs(expected[output] - worth[0]);
      for (size_t i = 0, place = row * features; i < features; ++i, ++place) {
        double rest = shapley_sum(worth, features, i, i);
        error += std::abs(values[place * outputs + output] - rest);
        for (size_t j = 0; j < features; ++j) {
          const double pair = pairs[(place * features + j) * outputs + output];
          if (j != i) error += std::abs(pair - shapley_sum(worth, features, i, j) / 2);
          rest -= pair;
        }
        error += std::abs(rest);
      }
    }
  }
  CHECK(error < 1e-11);
}

std::vector<double> values_against(const Ensemble& ensemble, const Table& table,
                                   const Table& background) {
  std::vector<u32> players(table.features);
  std::iota(players.begin(), players.end(), 0);
  std::vector<double> values(table.rows * table.features * ensemble.outputs());
  interventional_values(ensemble, table, background, players, {0, ensemble.rounds()},
                        values.data());
  return values;
}

/// The mean worths over the background, each from the score of one mix of the two rows.
std::vector<double> mixed_worths(const Ensemble& ensemble, size_t output,
                                 const std::vector<double>& row,
                                 const RandomRows<double>& background) {
  std::vector<double> worth(size_t{1} << row.size());
  for (size_t other = 0; other < background.dense.rows; ++other) {
    const std::vector<double> others = background.row(ensemble, background.dense, other);
    for (unsigned known = 0; known < worth.size(); ++known) {
      const auto value_of = [&](i32 feature) {
        return (known >> feature & 1 ? row : others)[feature];
      };
      for (const Tree& tree : ensemble.trees) {
        if (output < tree.first_output || output >= tree.first_output + tree.width) continue;
        worth[known] += tree.leaf_values(tree.find_leaf(value_of))[output - tree.first_output] *
                        tree.weight / double(background.dense.rows);
      }
    }
  }
  return worth;
}

std::vector<double> check_sums(const Ensemble& ensemble, const Table& table, int threads = 1) {
  const Range rounds{0, ensemble.rounds()};
  std::vector<double> values(table.rows * table.features), scores(table.rows);
  with_threads(threads, [&] { shap_values(ensemble, table, rounds, values.data()); });
  add_raw_scores(ensemble, table, {scores.data(), table.rows});
  const double expected = expected_scores(ensemble, rounds)[0];
  double error = 0;
  for (size_t row = 0; row < table.rows; ++row) {
    const double* first = &values[row * table.features];
    error += std::abs(std::accumulate(first, first + table.features, expected) - scores[row]);
  }
  CHECK(error < 1e-11 * table.rows);
  return values;
}

/// Each split has a leaf on its left, and a threshold a little above the last.
Ensemble chain(size_t levels, size_t features) {
  Ensemble ensemble = random_ensemble(1, {features, 1, levels + 1, 1, 1, 12, true});
  Tree& tree = ensemble.trees[0];
  for (size_t node = 0; node < tree.size(); ++node) {
    const bool leaf = node % 2 == 1 || node + 1 == tree.size();
    tree.feature[node] = leaf ? kLeaf : i32(node / 2 % features);
    tree.child[node] = i32(leaf ? node / 2 : node + 1);
    tree.threshold[node] = double(node) / double(tree.size()) - 1;
    tree.flags[node] = 0;
    tree.hessian[node] = leaf ? 1 : float(levels + 1 - node / 2);
  }
  return ensemble;
}

}  // namespace

TEST_CASE("quadrature integrates polynomials exactly") {
  for (const size_t points : {1, 2, 3, 8, 31, 400}) {
    for (const size_t degree : {size_t{0}, points, 2 * points - 1}) {
      double integral = 0;
      for (const auto [at, weight] : gauss_legendre(points))
        integral += weight * std::pow(at, degree);
      CHECK(std::abs(integral * double(degree + 1) - 1) < 1e-11);
    }
  }
}

TEST_CASE("values and interactions equal Shapley's sums over all sets of features") {
  for (const ModelShape shape :
       {ModelShape{.features = 1}, ModelShape{.rounds = 3, .leaves = 60},
        ModelShape{.features = 5, .rounds = 2, .outputs = 4, .width = 2}}) {
    Ensemble ensemble = random_ensemble(shape.features, shape);
    const RandomRows<double> data(2, shape, 19);
    check_against_brute_force(ensemble, data, data.dense);
    ensemble.average = ensemble.cover_by_count = ensemble.absent_is_missing = true;
    ensemble.trees[0].categories.back() = std::numeric_limits<i32>::max();
    check_against_brute_force(ensemble, data, data.sparse);
  }
}

TEST_CASE("values add up to the raw score, with the same bits on any thread count") {
  const ModelShape shape{.features = 30, .leaves = 1500};
  const Ensemble ensemble = random_ensemble(3, shape);
  const RandomRows<float> data(4, shape, 300);
  CHECK(check_sums(ensemble, data.dense) == check_sums(ensemble, data.dense, 7));
}

TEST_CASE("values against a background equal Shapley's sums over all mixes of two rows") {
  const ModelShape shape{.features = 5, .rounds = 2, .leaves = 40, .outputs = 4, .width = 2};
  const Ensemble ensemble = random_ensemble(8, shape);
  const RandomRows<double> data(9, shape, 3);
  for (const size_t rows : {1, 64, 530}) {
    const RandomRows<double> background(10, shape, rows);
    const std::vector<double> values = values_against(ensemble, data.dense, background.dense);
    double error = 0;
    for (size_t row = 0; row < data.dense.rows; ++row) {
      for (size_t output = 0; output < shape.outputs; ++output) {
        const auto worth =
            mixed_worths(ensemble, output, data.row(ensemble, data.dense, row), background);
        for (size_t i = 0; i < shape.features; ++i) {
          error += std::abs(values[(row * shape.features + i) * shape.outputs + output] -
                            shapley_sum(worth, shape.features, i, i));
        }
      }
    }
    CHECK(error < 1e-10);
  }
}

TEST_CASE("values against a background add up on very deep trees") {
  for (const auto& [levels, features] : {std::pair<size_t, size_t>{100'000, 3}, {600, 300}}) {
    const Ensemble ensemble = chain(levels, features);
    const RandomRows<double> data(5, {.features = features}, 9);
    const std::vector<double> values = values_against(ensemble, data.dense, data.dense);
    std::vector<double> scores(9);
    add_raw_scores(ensemble, data.dense, {scores.data(), scores.size()});
    const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / 9;
    CHECK(std::abs(std::accumulate(&values[0], &values[features], mean) - scores[0]) < 1e-11);
  }
  const RandomRows<double> wide(7, {.features = 5000}, 1);
  CHECK_THROWS_AS(values_against(chain(5000, 5000), wide.dense, wide.dense), std::invalid_argument);
}

TEST_CASE("very deep trees are explained") {
  check_sums(chain(100'000, 3), RandomRows<double>(5, {.features = 3}, 8).dense);
  check_sums(chain(600, 300), RandomRows<double>(6, {.features = 300}, 8).dense);
  const RandomRows<double> wide(7, {.features = 8000}, 1);
  CHECK_THROWS_AS(check_sums(chain(8000, 8000), wide.dense), std::invalid_argument);
}
