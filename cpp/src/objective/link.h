// From raw scores to predictions.
#pragma once

#include "base/isa.h"
#include "model/ensemble.h"

namespace bocage {

/// Both are [output][row] for `rows` rows, and may be the same memory.
BOCAGE_KERNEL(void, apply_link,
              (Link link, double link_scale, size_t outputs, size_t rows,
               Planes<const double> scores, Planes<double> predictions));

}  // namespace bocage
