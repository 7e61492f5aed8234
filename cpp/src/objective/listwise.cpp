// XE-NDCG (Bruch 2021, "An alternative cross entropy loss for learning-to-rank"): the cross entropy
// between a softmax of a query's scores and its rows' gains, which are perturbed in each round.
#include "base/math.h"
#include "base/random.h"
#include "objective/loss.h"

namespace bocage {
namespace {

constexpr u64 kGainStream = 0x78656e646367;

class CrossEntropyNdcg final : public Loss {
 public:
  explicit CrossEntropyNdcg(const LossInputs& inputs)
      : Loss(inputs), place_(place_rows(ranks_, targets_.rows)) {
    require_queries(targets_, inputs.title(), ranks_);
    require_domain(targets_, Domain::not_negative, inputs.title(), ranks_);
  }

  void begin_round(RawScores, size_t round) override {
    key_ = derive_key(config_.seed, kGainStream, round);
  }

  void derivatives(Range rows, RawScores scores, Planes<double> gradients,
                   Planes<double> hessians) const override {
    place_.for_each_piece(rows, [&](Range piece, u32 shift) {
      for (size_t row = piece.begin; row < piece.end; ++row) {
        gradients[0][row - rows.begin] = row_hash(key_, u32(row) + shift) * 0x1p-32;
      }
    });
    for_each_query(rows, scores, gradients, hessians,
                   [](size_t, LossRows query) { differentiate(query); });
  }

 private:
  /// On entry the gradients are uniform draws, by which the gains are lowered.
  static void differentiate(LossRows rows) {
    const std::span gradients(rows.gradients, rows.count), shares(rows.hessians, rows.count);
    const double best_score = *std::max_element(rows.scores, rows.scores + rows.count);
    const double best_label = *std::max_element(rows.y, rows.y + rows.count);
    const double unit = math::exp2(-best_label);
    double total_odds = 0, total_gain = 0;
    for (size_t i = 0; i < rows.count; ++i) {
      total_odds += shares[i] = math::bounded_exp(rows.scores[i] - best_score);
      total_gain += gradients[i] = math::exp2(rows.y[i] - best_label) - gradients[i] * unit;
    }
    // The hessian is not diagonal. Three terms of a series for its inverse are folded into the
    // gradient; each term is the row's share of the sum of the other rows' previous terms.
    const auto per_rest = [&](size_t i) { return 1 / math::max(1 - shares[i], 1e-15); };
    double first_sum = 0, second_sum = 0;
    for (size_t i = 0; i < rows.count; ++i) {
      shares[i] /= total_odds;
      gradients[i] = shares[i] - gradients[i] / total_gain;
      first_sum += gradients[i] * per_rest(i);
    }
    const auto second = [&](size_t i) {
      return shares[i] * (first_sum - gradients[i] * per_rest(i));
    };
    for (size_t i = 0; i < rows.count; ++i) second_sum += second(i) * per_rest(i);
    for (size_t i = 0; i < rows.count; ++i) {
      const double third = shares[i] * (second_sum - second(i) * per_rest(i));
      const double weight = rows.weights == nullptr ? 1 : rows.weights[i];
      gradients[i] = weight * (gradients[i] + second(i) + third);
      rows.hessians[i] = weight * shares[i] * (1 - shares[i]);
    }
  }

  RowPlace place_;
  u64 key_ = 0;
};

}  // namespace

std::optional<LossPlan> plan_listwise_loss(const LossConfig& config) {
  if (config.name != "rank_xendcg") return {};
  return LossPlan{{.targets = TargetKind::relevance, .outputs = 1}, make<CrossEntropyNdcg>};
}

}  // namespace bocage
