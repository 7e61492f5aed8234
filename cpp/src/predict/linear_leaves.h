// Predicting with linear leaves: any scorer finds the leaves, and their terms are added here.
#pragma once

#include <memory>

#include "base/buffer.h"
#include "base/table.h"
#include "predict/scorer.h"

namespace bocage {

/// One thread's tool for some trees and one table. It gives the bits of Tree::linear_value.
class LinearLeafAdder {
 public:
  LinearLeafAdder(const Table& table, std::span<const Tree> trees, double absent);

  size_t most_rows() const { return most_rows_; }

  /// Takes up the next rows, of which there are at most `most_rows`.
  void read(Range rows);

  /// Adds `factor` times a linear tree. Both arrays start at the first row that was read.
  void add(const Tree& tree, double factor, const u32* leaf_of_row, double* scores);

 private:
  struct Term {
    const double* column;
    double slope;
  };

  void add_padded(const Tree& tree, double factor, const u32* leaf_of_row, double* scores);

  double* column(i32 feature) { return &cells_[slot_of_feature_[feature] * stride_]; }

  const Table& table_;
  double absent_;
  size_t most_rows_;
  size_t stride_ = 0;
  std::vector<u32> features_;         // those of the terms, ascending
  std::vector<u32> slot_of_feature_;  // 0 for the others; empty if the table is read in place
  Buffer<double> cells_;              // a column of zeros, and then one for each of `features_`
  Range rows_;
  std::vector<Term> padded_;
};

/// A scorer for any trees, from one that knows only constant leaves.
std::unique_ptr<Scorer> with_linear_leaves(std::unique_ptr<Scorer> scorer, const Ensemble& ensemble,
                                           const Table& table);

}  // namespace bocage
