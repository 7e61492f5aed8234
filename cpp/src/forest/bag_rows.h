// The passes that every node makes over its rows, whatever features it tries. Each array here must
// have room for kRowPadding more entries.
#pragma once

#include "base/isa.h"
#include "forest/node_labels.h"

namespace bocage {

inline constexpr size_t kRowPadding = 8;

/// Moves the rows whose code is below `first_right`, or is `also_left`, to the front. It keeps the
/// order within each side, and returns how many went left. `spare` is as long as `rows`.
BOCAGE_KERNEL(size_t, partition_bag,
              (std::span<forest::BagRow> rows, const u32* codes, u32 first_right, u32 also_left,
               forest::BagRow* spare));

/// These two write a label for each row's first target, and return the labels' sum. This one's
/// amount is the row's weight if its class is at least `second`.
BOCAGE_KERNEL(forest::LabelSums, label_classes,
              (std::span<const forest::BagRow> rows, double weight_scale, double second,
               forest::LabelSums* labels));

/// This one's is the weight times (target - origin) * scale.
BOCAGE_KERNEL(forest::LabelSums, label_numbers,
              (std::span<const forest::BagRow> rows, double weight_scale, double origin,
               double scale, forest::LabelSums* labels));

}  // namespace bocage
