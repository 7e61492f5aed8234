// What the first pass learns about one feature. Summaries of batches and of ranks merge.
//
// Zeros are never listed, only inferred from the row count. So a sparse matrix costs what its
// entries cost, and has the same summary as its dense copy.
#pragma once

#include "base/buffer.h"
#include "base/isa.h"

namespace bocage {

struct ValueCount {
  double value = 0;
  i64 count = 0;
};

/// What is cheap to know about all of a feature's values.
struct Census {
  i64 missing = 0;
  i64 nonzero = 0;
  double lowest = kInfinity;  // of those that are not zero
  double highest = -kInfinity;

  void add(const Census& other) {
    missing += other.missing;
    nonzero += other.nonzero;
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }
};

struct ColumnSummary {
  // Over all rows, to keep a rare flag or sentinel that a sample would miss.
  Census census;
  bool many_valued = false;
  std::vector<ValueCount> counts;  // ascending; dropped once there are too many

  // Over the sampled rows.
  i64 sampled_missing = 0;
  ScratchVector<double> sample;

  /// Adds counts in any order. Past `most` distinct values the feature becomes many-valued.
  void add_counts(std::span<const ValueCount> more, size_t most);

  void merge(const ColumnSummary& other, size_t most);

  void give_up_counting() {
    many_valued = true;
    counts = {};
  }
};

/// Fills one summary at a time from runs of values. Reusable.
class SummaryWriter {
 public:
  explicit SummaryWriter(size_t most_distinct);

  /// Adds `values`, of which those at `sampled` positions join the sample. Overwrites them.
  void add(ColumnSummary& summary, std::span<double> values, std::span<const u32> sampled);

  /// Completes the summary that `add` was given.
  void finish(ColumnSummary& summary);

 private:
  bool count(std::span<const double> values);

  size_t most_distinct_;
  std::vector<ValueCount> table_;  // open addressing; a value of 0 marks a free entry
  std::vector<u32> used_;
  std::vector<ValueCount> found_;
};

BOCAGE_KERNEL(Census, take_census, (std::span<const double> values));

/// Moves the values that are neither zero nor missing to the front, and returns their number.
BOCAGE_KERNEL(size_t, keep_nonzero, (std::span<double> values));

}  // namespace bocage
