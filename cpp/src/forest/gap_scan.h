// The scan of best_boundary.h for the commonest case, a register of boundaries at a time: MeanGap
// on numeric features, with no monotone constraint. All three scans find the same boundary.
//
// A full tree's time goes to small nodes, where the scalar scan mostly waits on wrong guesses at
// its branches. The arrays here are padded like a Buffer.
#pragma once

#include "base/isa.h"
#include "forest/node_labels.h"

namespace bocage::forest {

struct GapRules {
  LabelSums total;
  u32 least_rows;  // in a child; at least 1
  double least_weight;
};

struct SlotBoundary {
  double score;
  u32 slot;  // the last on the left
  LabelSums left;
};

inline constexpr size_t kMostRowsToPair = 32;
inline constexpr size_t kFeaturesAbreast = 16;

/// Several features of one small node, a lane for each.
struct FeatureLanes {
  size_t count = 0;
  // A row's code is the four bytes at `offsets` in its record, under `masks`.
  u32 offsets[kFeaturesAbreast] = {};
  u32 masks[kFeaturesAbreast] = {};
  u32 missing_codes[kFeaturesAbreast] = {};

  // The best boundary of each, as in CodeBoundary. Only the score is set if there is none.
  double scores[kFeaturesAbreast];
  double below[kFeaturesAbreast];
  double above[kFeaturesAbreast];
  u64 amounts[kFeaturesAbreast];
  u64 masses[kFeaturesAbreast];
  u32 missing_left = 0;  // these three have a bit for each
  u32 has_missing = 0;
  u32 varies = 0;
};

}  // namespace bocage::forest

namespace bocage {

/// Tries a boundary after each slot, with `extra` on its left too. Returns whether one scored
/// higher than `best`, which it then replaces. The slots must be followed by empty ones.
BOCAGE_KERNEL(bool, scan_slots,
              (std::span<const forest::LabelSums> slots, forest::LabelSums extra,
               const forest::GapRules& rules, forest::SlotBoundary& best));

/// Sorts nothing: a boundary's left side is found by comparing its row with each of the others.
BOCAGE_KERNEL(void, scan_abreast,
              (std::span<const forest::BagRow> rows, const forest::LabelSums* labels,
               Planes<const u8> records, const forest::GapRules& rules,
               forest::FeatureLanes& features));

}  // namespace bocage
