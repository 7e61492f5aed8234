// A node's targets and weights as integers, so that every way of adding them gives the same sums.
//
//   output  a class that is present in the node, or one regression target. Each has its own sum.
//   amount  what a row adds to an output: its weight for a class, or its weight times its target.
//           It is never negative.
//   label   a row's amount for one target, with the output that it goes to
//
// Each node chooses its own scale, so an outlier costs no precision once it has been split off.
#pragma once

#include "base/buffer.h"
#include "forest/forest_config.h"
#include "objective/targets.h"

namespace bocage::forest {

/// A row that was drawn for the tree. Its first target travels with it, to save a cache miss.
struct BagRow {
  u32 row;
  float weight;
  double first_target;
};

/// The targets of a whole forest.
struct ForestTargets : Targets {
  double scale = 1;  // a power of two that keeps squares of regression targets in range

  double of(const BagRow& row, size_t column) const {
    return column == 0 ? row.first_target : y[column][row.row] * scale;
  }
};

/// The sums over some labels, or one label alone.
struct LabelSums {
  i64 amount = 0;
  u64 mass = 0;  // weight << 32 | rows, counted only in a row's first label

  u32 weight() const { return u32(mass >> 32); }

  u32 rows() const { return u32(mass); }

  bool is_empty() const { return (u64(amount) | mass) == 0; }

  void operator+=(LabelSums other) {
    amount += other.amount;
    mass += other.mass;
  }

  /// The same with one store, for sums that live in memory.
  void add_at_once(const LabelSums& other) {
    using Pair = u64 __attribute__((vector_size(16), aligned(8), may_alias));
    reinterpret_cast<Pair&>(*this) += reinterpret_cast<const Pair&>(other);
  }

  LabelSums operator-(LabelSums other) const { return {amount - other.amount, mass - other.mass}; }
};

/// The outputs whose summed amounts put levels in order: one, about half of them, or all.
struct OutputSet {
  u64 bits = 0;  // output i is in the set if bit i % 64 is set
  u32 sole = ~u32{0};

  static OutputSet all() { return {~u64{0}}; }

  static OutputSet only(u32 output) { return {0, output}; }

  static OutputSet half(u64 random_bits, u32 inside, u32 outside) {
    return {(random_bits & ~(u64{1} << outside % 64)) | u64{1} << inside % 64};
  }

  bool contains(u32 output) const { return ((bits >> output % 64) & 1) | (output == sole); }

  bool operator==(const OutputSet&) const = default;
};

/// How a node's rows differ in amount over weight, counting the amounts of some outputs only.
struct OutputSpread {
  double mean = 0;
  double squares = 0;         // the weighted sum of squared distances from the mean
  double typical_weight = 0;  // sum(w^2) / sum(w)
};

class NodeLabels {
 public:
  NodeLabels(const ForestTargets& targets, const ForestConfig& config);

  /// Loads a node of the given total weight. Returns false, and loads nothing, if it is pure.
  bool load(std::span<const BagRow> rows, double weight);

  /// The mean of a single target, or the share of the second of two classes, from the last output.
  double mean(i64 amount, u32 weight) const {
    return origins_[0] + double(amount) / weight * (weight_scale / amount_scale);
  }

  /// Takes a pass over the rows, unless the node was last asked for the same outputs.
  OutputSpread spread(OutputSet chosen);

  const size_t width;             // labels for each row: the number of targets
  const bool has_whole_weights;   // the weights are counts, and need no scale
  Buffer<LabelSums> label_sums;   // [row][target]
  Buffer<u32> outputs;            // the output of each label
  std::vector<LabelSums> totals;  // of each output
  LabelSums total;
  double weight_scale = 1;
  double amount_scale = 1;
  double top_rate = 1;         // an upper bound on a row's amount over its weight
  double output_multiple = 1;  // 2 when one output stands for both of two classes

 private:
  bool load_classes(std::span<const BagRow> rows);
  void list_present_classes(std::span<const BagRow> rows);
  bool load_two_classes(std::span<const BagRow> rows, double second);
  bool load_numbers(std::span<const BagRow> rows, double weight);
  u64 mass_of(const BagRow& row) const;

  const ForestTargets& targets_;
  const ForestConfig& config_;
  std::vector<double> origins_;       // what is subtracted from each regression target
  std::vector<u32> output_of_class_;  // classes of all targets, side by side
  Buffer<u8> is_present_;             // likewise; all zeros between uses
  std::vector<u32> present_classes_;
  OutputSpread spread_;
  OutputSet spread_outputs_;
};

/// The largest power of two that does not lift `magnitude` to 2^bits.
double scale_to_bits(double magnitude, int bits);

}  // namespace bocage::forest
