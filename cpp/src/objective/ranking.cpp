// LambdaMART (Burges 2010, "From RankNet to LambdaRank to LambdaMART"): a logistic loss on each
// pair of a query's rows, weighted by how much the metric would change if the two swapped places.
#include "base/math.h"
#include "objective/loss.h"
#include "objective/rank_pairs.h"
#include "objective/relevance.h"

namespace bocage {
namespace {

enum class PairWeight { ndcg, average_precision, equal };

/// Each label's place among its query's labels, so that unequal labels are at least 1 apart.
std::vector<double> label_places(const Targets& targets) {
  std::vector<double> places(targets.rows);
  std::vector<u32> order(longest_query(targets));
  for (size_t query = 0; query < targets.queries(); ++query) {
    const Range rows = targets.query(query);
    const double* labels = targets.y[0] + rows.begin;
    double* place = places.data() + rows.begin;
    order_by_score({labels, rows.size()}, order.data());
    for (size_t i = 1; i < rows.size(); ++i) {
      place[order[i]] = place[order[i - 1]] - (labels[order[i]] != labels[order[i - 1]]);
    }
  }
  return places;
}

/// With h hits down to position t (from 1), and s the sum of 1 / position over those hits, a swap
/// changes the summed precision by the difference of h / t - s between its two ends.
void precision_changes(size_t count, const double* relevant, double* upper, double* lower) {
  double hits = 0, reciprocals = 0, total = 0;
  for (size_t i = 0; i < count; ++i) total += relevant[i];
  const double per_hit = 1 / math::max(total, 1);
  for (size_t i = 0; i < count; ++i) {
    const double reciprocal = 1 / double(i + 1);
    hits += relevant[i];
    reciprocals += relevant[i] * reciprocal;
    const double level = hits * reciprocal - reciprocals;
    upper[i] = (level + (1 - relevant[i]) * reciprocal) * per_hit;
    lower[i] = (level + relevant[i] * reciprocal) * per_hit;
  }
}

/// XGBoost scales the queries' weights to a mean of 1. A query weighs the mean of its rows.
double weight_scale(const LossInputs& inputs) {
  const Targets& targets = inputs.targets;
  if (inputs.config.convention != Convention::xgboost) return 1;
  const double total = sum_rows(inputs.ranks, targets.queries(), [&](size_t query) {
    const Range rows = targets.query(query);
    double sum = 0;
    for (size_t row = rows.begin; row < rows.end; ++row) sum += targets.weight(row);
    return sum / double(rows.size());
  });
  return double(global_sum(inputs.ranks, i64(targets.queries()))) / total;
}

class LambdaMart final : public Loss {
 public:
  LambdaMart(const LossInputs& inputs, PairWeight weight, std::vector<double> gains)
      : Loss(inputs),
        weight_(weight),
        weight_scale_(weight_scale(inputs)),
        gains_(std::move(gains)) {
    const size_t positions = round_up(longest_query(targets_), kPairLanes);
    if (weight == PairWeight::ndcg) {
      upper_ = lower_ = position_discounts(positions);
    } else {
      upper_.resize(positions, 1);
      lower_.resize(positions, 0);
    }
  }

  void derivatives(Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const override {
    Workspace workspace;
    for_each_query(rows, scores, gradients, hessians, [&](size_t first_row, LossRows query) {
      differentiate(first_row, query, workspace);
    });
  }

 private:
  struct Workspace {
    std::vector<u32> order;
    std::vector<double> numbers;
  };

  enum Plane { kScores, kGains, kUpper, kLower, kGradients, kHessians, kScratch, kPlanes = 9 };

  void differentiate(size_t first_row, LossRows rows, Workspace& workspace) const {
    const size_t padded = round_up(rows.count, kPairLanes);
    if (workspace.order.size() < padded) {
      workspace.order.resize(padded);
      workspace.numbers.resize(kPlanes * padded);
    }
    u32* order = workspace.order.data();
    const Planes<double> ranked{workspace.numbers.data(), padded};
    order_by_score({rows.scores, rows.count}, order);
    for (size_t i = 0; i < rows.count; ++i) {
      ranked[kScores][i] = rows.scores[order[i]];
      ranked[kGains][i] = gains_[first_row + order[i]];
    }
    RankedQuery query{rows.count,         positions_within(config_.rank_truncation, rows.count),
                      ranked[kScores],    ranked[kGains],
                      upper_.data(),      lower_.data(),
                      ranked[kGradients], ranked[kHessians],
                      ranked[kScratch]};
    if (weight_ == PairWeight::average_precision) {
      precision_changes(rows.count, query.gains, ranked[kUpper], ranked[kLower]);
      query.upper = ranked[kUpper];
      query.lower = ranked[kLower];
    }
    const bool all_tied = query.scores[0] == query.scores[rows.count - 1];
    const double steepness = config_.steepness;
    const double magnitude =
        steepness * pair_derivatives(query, steepness, config_.rank_by_distance && !all_tied);

    const bool damp = config_.rank_normalize && magnitude > 0;
    const double factor = damp ? math::log1p(magnitude) / (math::kLn2 * magnitude) : 1;
    const double hessian_factor = steepness * (config_.convention == Convention::xgboost ? 2 : 1);
    for (size_t i = 0; i < rows.count; ++i) {
      const double weight =
          factor * steepness * weight_scale_ * targets_.weight(first_row + order[i]);
      rows.gradients[order[i]] = weight * query.gradients[i];
      rows.hessians[order[i]] = weight * hessian_factor * math::max(query.hessians[i], 0);
    }
  }

  PairWeight weight_;
  double weight_scale_;
  std::vector<double> gains_;
  std::vector<double> upper_, lower_;  // by position; see RankedQuery
};

std::unique_ptr<Objective> make_lambda_mart(const LossInputs& inputs) {
  const LossConfig& config = inputs.config;
  const Targets& targets = inputs.targets;
  Collective& ranks = inputs.ranks;
  check_positive("The steepness of a logistic loss", config.steepness);
  require_queries(targets, inputs.title(), ranks);
  if (config.name == "rank_ndcg") {
    return std::make_unique<LambdaMart>(
        inputs, PairWeight::ndcg,
        normalized_gains(targets, config.rank_gain, config.rank_truncation, inputs.title(), ranks));
  }
  if (config.name == "rank_map") {
    return std::make_unique<LambdaMart>(inputs, PairWeight::average_precision,
                                        relevant_rows(targets));
  }
  return std::make_unique<LambdaMart>(inputs, PairWeight::equal, label_places(targets));
}

}  // namespace

std::optional<LossPlan> plan_ranking_loss(const LossConfig& config) {
  const std::string& name = config.name;
  if (name != "rank_ndcg" && name != "rank_map" && name != "rank_pairwise") return {};
  return LossPlan{
      {.targets = TargetKind::relevance,
       .outputs = 1,
       .settings = {"rank_truncation", "rank_normalize", "rank_by_distance", "steepness"}},
      make_lambda_mart};
}

}  // namespace bocage
