// The raw scores of one data set, kept up to date as the model grows.
#pragma once

#include "data/binned_matrix.h"
#include "model/ensemble.h"
#include "objective/targets.h"

namespace bocage {

class Scores {
 public:
  /// Starts from the model's scores plus the offsets. Either of `table` and `binned` may be null;
  /// both must outlive the scores.
  Scores(const Table* table, const BinnedMatrix* binned, const Targets& targets,
         const Ensemble& model);

  size_t rows() const { return rows_; }

  const Table* table() const { return table_; }

  Planes<double> planes() { return {values_.data(), stride_}; }

  /// Adds `factor` times the tree's leaf values, for rows whose leaves are known.
  void add(const Tree& tree, double factor, std::span<const u32> leaf_of_row) {
    add_to(planes(), tree, factor, leaf_of_row);
  }

  /// The same for any tree. One caller at a time.
  void add(const Tree& tree, double factor) { add_to(planes(), tree, factor, route(tree)); }

  /// Takes the trees out of the scores, each at its weight, and keeps their sum aside.
  void set_aside(const Ensemble& model, std::span<const size_t> trees);

  /// The same for all trees, without visiting them: what stays is the base score and the offset.
  void set_all_aside(const Ensemble& model, const Targets& targets);

  /// Adds `factor` times what was last set aside.
  void restore(double factor);

 private:
  std::span<const u32> route(const Tree& tree);
  void add_to(Planes<double> scores, const Tree& tree, double factor,
              std::span<const u32> leaf_of_row) const;

  const Table* table_;
  const BinnedMatrix* binned_;
  size_t rows_;
  size_t stride_;
  Buffer<double> values_;
  Buffer<double> aside_;
  Buffer<u32> leaf_of_row_;
};

}  // namespace bocage
