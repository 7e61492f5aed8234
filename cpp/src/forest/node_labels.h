// A node's targets and weights as integers, so that every way of adding them gives the same sums.
//
//   lane    one running sum: a class that is present in the node, or one regression target
//   amount  what a row adds to a lane: its weight, or its weight times its target; never
//           negative
//   cell    an amount with the row's mass. A row has one cell for each target.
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

struct Cell {
  i64 amount = 0;
  u64 mass = 0;  // weight << 32 | rows, held by the first cell of a row alone

  u32 weight() const { return u32(mass >> 32); }

  u32 rows() const { return u32(mass); }

  bool is_empty() const { return (u64(amount) | mass) == 0; }

  void operator+=(Cell other) {
    amount += other.amount;
    mass += other.mass;
  }

  Cell operator-(Cell other) const { return {amount - other.amount, mass - other.mass}; }
};

/// One lane, or about half of them.
struct LaneSet {
  u64 bits = 0;  // lane i is in the set if bit i % 64 is set
  u32 sole = ~u32{0};

  static LaneSet only(u32 lane) { return {0, lane}; }

  static LaneSet half(u64 random_bits, u32 inside, u32 outside) {
    return {(random_bits & ~(u64{1} << outside % 64)) | u64{1} << inside % 64};
  }

  bool contains(u32 lane) const { return ((bits >> lane % 64) & 1) | (lane == sole); }

  bool operator==(const LaneSet&) const = default;
};

/// How a node's rows differ in their amount, within some lanes, for each unit of weight.
struct LaneSpread {
  double mean = 0;
  double squares = 0;         // the weighted sum of squared distances from the mean
  double typical_weight = 0;  // sum(w^2) / sum(w)
};

class NodeLabels {
 public:
  NodeLabels(const ForestTargets& targets, const ForestConfig& config);

  /// Loads a node of the given total weight. Returns false, and loads nothing, if it is pure.
  bool load(std::span<const BagRow> rows, double weight);

  /// The mean of a single target, or the share of the second of two classes, from the last lane.
  double mean(i64 amount, u32 weight) const {
    return origins_[0] + double(amount) / weight * (weight_scale / amount_scale);
  }

  /// Takes a pass over the rows, unless the node was last asked for the same lanes.
  LaneSpread spread(LaneSet chosen);

  const size_t width;            // cells a row
  const bool has_whole_weights;  // which then need no scale
  Buffer<Cell> cells;            // [row][target]
  Buffer<u32> lanes;             // the lane of each cell
  std::vector<Cell> totals;      // of each lane
  Cell total;
  double weight_scale = 1;
  double amount_scale = 1;
  double top_rate = 1;       // the most amount that a unit of weight has
  double lane_multiple = 1;  // 2 when one lane stands for both of two classes

 private:
  bool load_classes(std::span<const BagRow> rows);
  bool load_two_classes(std::span<const BagRow> rows, double second);
  bool load_numbers(std::span<const BagRow> rows, double weight);
  u64 mass_of(const BagRow& row) const;

  const ForestTargets& targets_;
  const ForestConfig& config_;
  std::vector<double> origins_;     // what is subtracted from each regression target
  std::vector<u32> lane_of_class_;  // classes of all targets, side by side
  std::vector<u32> present_classes_;
  LaneSpread spread_;
  LaneSet spread_lanes_;
};

/// The largest power of two that does not lift `magnitude` to 2^bits.
double scale_to_bits(double magnitude, int bits);

}  // namespace bocage::forest
