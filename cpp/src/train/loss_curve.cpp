#include "train/loss_curve.h"

#include <cmath>

#include "stats/exact_sum.h"

namespace bocage {
namespace {

constexpr size_t kBlocksForTask = 16;

std::optional<LossFormula> formula_of(const LossConfig& loss) {
  const std::string& name = loss.name;
  if (name == "squared_error") return LossFormula::squared;
  if (name == "absolute_error" || name == "quantile") return LossFormula::piecewise_linear;
  if (name == "huber") return LossFormula::huber;
  if (name == "poisson") return LossFormula::poisson;
  if (name == "gamma") return LossFormula::gamma;
  if (name == "exponential" && loss.classes == 2) return LossFormula::exponential;
  if (name == "log_loss" && loss.classes == 2) return LossFormula::logistic;
  return {};
}

/// The gradients are floats, so no precision is lost. What goes is the last bits, which depend on
/// where the ranks' shards cut the blocks.
double to_float_precision(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(double(float(fraction)), exponent);
}

}  // namespace

bool LossCurve::can_follow(const BoostConfig& config) {
  // Otherwise a round is not fitted to the gradients at the scores that the one before it left.
  const bool adds_trees = config.step != StepKind::linear && !config.average &&
                          !config.vector_leaves && config.dropout.rate == 0 &&
                          !config.dropout.at_least_one;
  return adds_trees && config.loss.convention == Convention::sklearn &&
         (config.loss.name == "softmax" || formula_of(config.loss));
}

LossCurve::LossCurve(const BoostConfig& config, const Targets& targets, Collective& ranks)
    : targets_(targets),
      ranks_(ranks),
      formula_(formula_of(config.loss)),
      sampler_(config.sample, config.seeds.rows.value_or(config.seed),
               place_rows(ranks, targets.rows), {targets.y[0], targets.query_starts}, ranks) {}

void LossCurve::record(size_t round, RawScores scores, const Gradients& gradients) {
  const RowSample sample = sampler_.draw(round, 0, gradients);
  const size_t blocks = divide_up(targets_.rows, kLossBlock);
  std::vector<double> parts(4 * blocks);  // [in the sample or out][loss or weight][block]
  parallel_blocks(blocks, kBlocksForTask, [&](Range task, size_t) {
    for (size_t block = task.begin; block < task.end; ++block) {
      const Range rows{block * kLossBlock, std::min(targets_.rows, (block + 1) * kLossBlock)};
      const u8* sampled = sample.sampled.empty() ? nullptr : sample.sampled.data() + rows.begin;
      const auto totals = block_totals(rows, scores, gradients, sampled);
      for (const size_t side : {0, 1}) {
        parts[2 * side * blocks + block] = totals[side].loss;
        parts[(2 * side + 1) * blocks + block] = totals[side].weight;
      }
    }
  });
  ExactSum sums[4];
  for (size_t i = 0; i < 4; ++i) sums[i].add(std::span(parts).subspan(i * blocks, blocks));
  ExactSum::allreduce(ranks_, sums);
  points_.push_back({to_float_precision(sums[0].value() / sums[1].value()),
                     to_float_precision(sums[2].value() / sums[3].value())});
}

std::array<LossTotal, 2> LossCurve::block_totals(Range rows, RawScores scores,
                                                 const Gradients& gradients,
                                                 const u8* sampled) const {
  const double* weights = targets_.weights.empty() ? nullptr : &targets_.weights[rows.begin];
  std::vector<GradientRows> outputs;
  for (size_t output = 0; output < gradients.gradients.size(); ++output) {
    const ScaledFloats& own = gradients.gradients[output];
    outputs.push_back({rows.size(), own.values.data() + rows.begin, own.unit, weights,
                       targets_.column_for(output) + rows.begin, scores[output] + rows.begin});
  }
  std::array<LossTotal, 2> totals;
  RowLosses losses;
  for (size_t output = 0; output < (formula_ ? outputs.size() : 1); ++output) {
    formula_ ? find_row_losses(*formula_, outputs[output], losses)
             : find_softmax_losses(outputs, losses);
    const LossTotal inside = total_loss(losses, weights, sampled);
    const LossTotal all = sampled == nullptr ? inside : total_loss(losses, weights, nullptr);
    totals[0] = {totals[0].loss + inside.loss, totals[0].weight + inside.weight};
    totals[1] = {totals[1].loss + (all.loss - inside.loss),
                 totals[1].weight + (all.weight - inside.weight)};
  }
  return totals;
}

}  // namespace bocage
