#include "objective/robust.h"

#include "base/math.h"

namespace bocage {

void RobustLoss::refit_leaves(size_t output, RawScores scores, LeafRows rows,
                              std::span<double> steps) const {
  const RowGroups leaves{steps.size(), rows.leaf_of_row, rows.sampled};
  const Residuals residual = residuals(output, scores);
  const double reach = newton_reach(output);
  const std::vector<i64> stalled =
      reach > 0 ? majority_beyond(reach, residual, leaves) : std::vector<i64>(steps.size(), 1);
  if (std::none_of(stalled.begin(), stalled.end(), [](i64 lead) { return lead > 0; })) return;
  const std::vector<double> searched = line_search(output, residual, leaves);
  for (size_t leaf = 0; leaf < steps.size(); ++leaf) {
    if (stalled[leaf] > 0 && !std::isnan(searched[leaf])) steps[leaf] = searched[leaf];
  }
}

std::vector<double> RobustLoss::line_search(size_t output, Residuals residual,
                                            RowGroups leaves) const {
  return group_quantiles(residual, weights_, leaves, level(output), ranks_);
}

double RobustLoss::best_constant(size_t output) const {
  const double* offsets = targets_.offsets.data == nullptr ? nullptr : targets_.offsets[output];
  return overall_quantile({targets_.rows, targets_.column_for(output), offsets}, weights_,
                          level(output), ranks_);
}

std::vector<i64> RobustLoss::majority_beyond(double reach, Residuals residual,
                                             RowGroups groups) const {
  return count_rows(ranks_, residual.rows, groups.count, [&](Range rows, i64* __restrict lead) {
    for (size_t row = rows.begin; row < rows.end; ++row) {
      const i64 side = math::sign_of(std::fabs(residual[row]) > reach);
      lead[groups.group(row)] += side * weights_[row] * groups.takes_part(row);
    }
  });
}

}  // namespace bocage
