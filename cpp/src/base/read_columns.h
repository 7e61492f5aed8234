// Reading a block of a dense table into one run of numbers for each column.
#pragma once

#include "base/isa.h"
#include "base/table.h"

namespace bocage {

// Each writes feature `features[k]` to [k][row - rows.begin]. The features ascend, and may repeat.
// Any table will do, but a row-major one of the same type is transposed in registers. Keep the
// stride off multiples of 1,024 bytes, or the columns compete for the same cache sets.
BOCAGE_KERNEL(void, read_float_columns,
              (const Table&, Range rows, std::span<const u32> features, Planes<float>));
BOCAGE_KERNEL(void, read_double_columns,
              (const Table&, Range rows, std::span<const u32> features, Planes<double>));

}  // namespace bocage
