// Columns as lists of rows in order of value, which a split divides without sorting again.
//
//   link  four bytes: a row, and a mark if its value differs from that of the link before it
//   run   the links of one feature in one node. Rows whose value is 0 have none: their sums are
//         what the others leave of the node's, so a sparse column costs only its entries.
#pragma once

#include "base/buffer.h"
#include "base/isa.h"
#include "base/parallel.h"
#include "base/table.h"

namespace bocage::exact {

inline constexpr u32 kNewValue = u32{1} << 31;

inline u32 row_of(u32 link) { return link & ~kNewValue; }

/// `parallel_for`, unless the work is too small to repay moving its data between cores.
inline void run_tasks(size_t count, bool is_large, FunctionRef<void(size_t, size_t)> task) {
  if (is_large) return parallel_for(count, task);
  for (size_t index = 0; index < count; ++index) task(index, 0);
}

struct Run {
  size_t begin = 0;
  u32 feature : 31 = 0;
  u32 fits_float32 : 1 = 0;  // every value of the feature does
  u32 negatives = 0;         // these come first,
  u32 present = 0;           // then the positive values up to here,
  u32 size = 0;              // and then the missing ones
};

/// One bit for each row. Small enough to stay in the fastest cache.
struct RowBits {
  Buffer<u32> words;

  explicit RowBits(size_t rows) : words(divide_up(rows, 32)) {}

  bool operator[](size_t row) const { return words[row / 32] >> row % 32 & 1; }
};

class PresortedColumns {
 public:
  PresortedColumns(const Table& table, std::span<const u32> categories, Range features);

  /// Begins a tree: returns the root's runs, of the flagged features and the `sampled` rows.
  std::vector<Run> restart(std::span<const u8> features, const RowBits* sampled);

  std::span<const u32> links(const Run& run) const { return {&working_[run.begin], run.size}; }

  /// Divides a run between two children, in place. `spare` has room for the whole run.
  std::pair<Run, Run> divide(const Run& run, const RowBits& goes_left, u32* spare);

 private:
  struct Original {
    Run run;
    std::vector<u32> links;
  };

  std::vector<Original> originals_;
  Buffer<u32> working_;
};

}  // namespace bocage::exact

namespace bocage {

/// Writes the links whose row has its bit set to `left`, which may lie at or before `links`, and
/// the others to `right`. Both keep their order and are marked anew. Returns how many went left.
BOCAGE_KERNEL(size_t, divide_links,
              (std::span<const u32> links, const u32* row_bits, u32* left, u32* right));

}  // namespace bocage
