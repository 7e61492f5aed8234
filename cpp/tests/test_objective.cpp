#include <doctest/doctest.h>

#include <cmath>

#include "base/errors.h"
#include "base/random.h"
#include "metric/metric.h"
#include "objective/objective.h"
#include "thread_ranks.h"

using namespace bocage;

namespace {

constexpr size_t kRows = 1200, kQueryRows = 20, kLeaves = 5, kClasses = 3;
constexpr Range kShares[] = {{0, 200}, {200, 200}, {200, kRows}};

/// Rows with weights, offsets and queries, whose targets are `lowest` and the next few integers.
struct Sample {
  std::vector<double> y, weights, offsets, scores;
  std::vector<u32> leaves;
  std::vector<i64> query_starts;

  Sample(double lowest, u32 levels) {
    RandomStream random(levels);
    for (size_t row = 0; row < kRows; ++row) {
      y.push_back(lowest + random.below(levels));
      weights.push_back(0.1 + random.uniform());
      leaves.push_back(random.below(kLeaves));
    }
    for (size_t place = 0; place < kClasses * kRows; ++place) {
      offsets.push_back(random.uniform());
      scores.push_back(random.uniform());
    }
    for (size_t row = 0; row <= kRows; row += kQueryRows) query_starts.push_back(i64(row));
  }

  Targets targets(Range rows) const {
    Targets own;
    own.rows = rows.size();
    own.y = {y.data() + rows.begin, kRows};
    own.weights = std::span(weights).subspan(rows.begin, own.rows);
    own.offsets = {offsets.data() + rows.begin, kRows};
    own.query_starts = std::span(query_starts).first(own.rows / kQueryRows + 1);
    return own;
  }

  RawScores scores_of(Range rows) const { return {scores.data() + rows.begin, kRows}; }
};

/// `compute(rows, ranks)` must give each of three ranks, one of them empty, what it gives one.
template <class Compute>
void check_ranks_agree(const Compute& compute) {
  const auto expected = compute(Range{0, kRows}, solo());
  run_ranks(3,
            [&](Collective& ranks) { CHECK(compute(kShares[ranks.rank()], ranks) == expected); });
}

std::unique_ptr<Objective> objective_named(const char* name, const Targets& targets,
                                           Collective& ranks = solo()) {
  LossConfig config;
  config.name = name;
  return make_objective(config, targets, ranks);
}

}  // namespace

TEST_CASE("start values and refitted leaves do not depend on the ranks") {
  for (const std::string name :
       {"squared_error", "absolute_error",    "quantile",    "huber",     "pseudo_huber",
        "mape",          "poisson",           "gamma",       "tweedie",   "log_loss",
        "exponential",   "softmax",           "rank_ndcg",   "rank_map",  "fair",
        "expectile",     "squared_log_error", "one_vs_rest", "intensity", "hinge"}) {
    const bool binary =
        name == "log_loss" || name == "exponential" || name == "intensity" || name == "hinge";
    const bool many = name == "softmax" || name == "one_vs_rest";
    const Sample sample(name == "gamma", binary ? 2 : many ? kClasses : 50);
    for (const Convention convention : {Convention::lightgbm, Convention::sklearn}) {
      LossConfig config;
      config.name = name;
      config.convention = convention;
      config.classes = kClasses;
      config.huber_delta = 0.9;
      check_ranks_agree([&](Range rows, Collective& ranks) {
        const auto objective = make_objective(config, sample.targets(rows), ranks);
        std::vector<double> results(kLeaves);
        objective->begin_round(sample.scores_of(rows), 0);
        const LeafRows leaves{std::span(sample.leaves).subspan(rows.begin, rows.size()), {}};
        objective->refit_leaves(0, sample.scores_of(rows), leaves, results);
        for (const double score : objective->initial_scores()) results.push_back(score);
        return results;
      });
    }
  }
}

TEST_CASE("metrics do not depend on the ranks") {
  for (const std::string name :
       {"log_loss", "error", "auc", "auc_mu", "average_precision", "rmse", "r2", "ndcg", "map"}) {
    for (const size_t outputs : {size_t{1}, kClasses}) {
      if (outputs > 1 && (name[0] == 'r' || name == "ndcg" || name == "map")) continue;
      const Sample sample(0, outputs > 1 ? kClasses : 2);
      MetricConfig config;
      config.name = name;
      const Link link = outputs > 1 ? Link::softmax : Link::logistic;
      check_ranks_agree([&](Range rows, Collective& ranks) {
        return make_metric(config, link, 1, sample.targets(rows), outputs, ranks)
            ->evaluate(sample.scores_of(rows));
      });
    }
  }
}

TEST_CASE("one rank's bad target is refused on every rank") {
  Sample sample(0, 5);
  sample.y[207] = -1;
  run_ranks(3, [&](Collective& ranks) {
    CHECK_THROWS_WITH_AS(objective_named("poisson", sample.targets(kShares[ranks.rank()]), ranks),
                         "On rank 2: The poisson loss needs targets of 0 or more, but in y, row 7 "
                         "is -1. Correct or drop such rows, or choose another.",
                         InvalidInput);
  });
}

TEST_CASE("a log-link step is kept when it is modest, and never overshoots by much") {
  const Sample sample(1, 5);
  const Targets targets = sample.targets({0, kRows});
  const auto poisson = objective_named("poisson", targets);
  const auto gamma = objective_named("gamma", targets);
  const double damping = std::exp(0.7);
  for (const double ratio : {0.4, 0.9, 1.0, 4.0}) {
    CHECK(poisson->safeguard((ratio - 1) / damping, 1e4) == (ratio - 1) / damping);
    CHECK(gamma->safeguard(1 - 1 / ratio, 1e4) == 1 - 1 / ratio);
  }
  CHECK(poisson->safeguard(999 / damping, 40) == doctest::Approx(std::log(1000) + 1));
  CHECK(gamma->safeguard(-999, 40) == doctest::Approx(-std::log(1000) - 1));
  // Seeing no event where three were expected is chance. Where a million were, it is not.
  CHECK(poisson->safeguard(-1 / damping, 3 * damping) == -1 / damping);
  CHECK(poisson->safeguard(-1 / damping, 1e6 * damping) < -10);
}
