// The search for the best boundary in a list of entries, for every criterion.
#pragma once

#include "forest/criteria.h"
#include "split/split.h"

namespace bocage::forest {

/// What both children must satisfy.
struct ChildLimits {
  u32 rows = 1;
  double weight = 0;         // on the node's scale
  bool needs_count = false;  // a Poisson leaf may not predict 0
  int direction = 0;         // the feature's monotone constraint
  Bounds bounds;
};

struct CodeBoundary {
  double score = -kInfinity;
  u32 below = 0;  // the codes on either side
  u32 above = 0;
  bool missing_left = false;
  bool has_missing = false;
  LabelSums left;
};

/// What the left and the right side would predict.
template <class Criterion>
std::array<double, 2> predictions(const Criterion& criterion, const NodeLabels& labels) {
  if constexpr (requires { criterion.medians(); }) {
    return criterion.medians();
  } else {
    const i64 amount = criterion.last_output_left();
    return {labels.mean(amount, criterion.left.weight()),
            labels.mean(labels.totals.back().amount - amount,
                        (labels.total - criterion.left).weight())};
  }
}

template <class Criterion>
bool is_acceptable(const Criterion& criterion, const NodeLabels& labels,
                   const ChildLimits& limits) {
  const LabelSums left = criterion.left;
  const LabelSums right = labels.total - left;
  if (std::min(left.rows(), right.rows()) < limits.rows) return false;
  if (std::min(left.weight(), right.weight()) < limits.weight) return false;
  if constexpr (std::is_same_v<Criterion, OutputTerms<Logs>>) {
    if (limits.needs_count && criterion.has_empty_side()) return false;
  }
  if (limits.direction == 0 && limits.bounds.is_open()) return true;
  const auto [on_left, on_right] = predictions(criterion, labels);
  return (on_right - on_left) * limits.direction >= 0 &&
         std::min(on_left, on_right) >= limits.bounds.lower &&
         std::max(on_left, on_right) <= limits.bounds.upper;
}

/// Tries every boundary between codes, with the entries of code `missing` on either side.
/// Returns whether one was better than `best`, which it then replaces. Ties go to the earliest.
template <class Criterion>
bool scan_entries(Criterion criterion, std::span<const Entry> entries, u32 missing,
                  const NodeLabels& labels, const ChildLimits& limits, CodeBoundary& best) {
  // Comparing a product saves a division, but rounds differently. The margin lets no winner slip.
  const auto just_below = [](double score) { return score - std::abs(score) * 0x1p-50; };
  size_t present = entries.size();
  while (entries[present - 1].code == missing) --present;
  const bool has_missing = present < entries.size();
  const double score_before = best.score;
  double best_score = best.score, to_beat = just_below(best.score);
  for (const bool missing_left : {false, true}) {
    criterion.reset();
    if (missing_left) {
      for (const Entry& entry : entries.subspan(present)) criterion.move_left(entry);
    }
    // With missing values on the right, all the others may go left.
    const size_t candidates = has_missing && !missing_left ? present : present - 1;
    for (size_t i = 0; i < candidates; ++i) {
      criterion.move_left(entries[i]);
      if (Criterion::kIsCostly && entries[i].code == entries[i + 1].code) continue;
      const Ratio ratio = criterion.score();
      if (!(ratio.numerator > to_beat * ratio.denominator)) [[likely]]
        continue;
      if (entries[i].code == entries[i + 1].code) continue;
      const double score = ratio.numerator / ratio.denominator;
      if (!(score > best_score) || !is_acceptable(criterion, labels, limits)) continue;
      best_score = score;
      to_beat = just_below(score);
      best = {score,        entries[i].code, entries[i + 1].code,
              missing_left, has_missing,     criterion.left};
    }
    if (!has_missing) break;
  }
  return best_score > score_before;
}

}  // namespace bocage::forest
