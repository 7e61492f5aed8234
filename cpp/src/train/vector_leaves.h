// Trees that serve all outputs. A tree's splits are fitted to a sketch of the gradients, and its
// leaves then take each output's own Newton step.
#pragma once

#include "split/gain.h"
#include "train/boost_config.h"
#include "train/gradient_pass.h"
#include "train/sketch.h"
#include "train/step.h"

namespace bocage {

class VectorLeaves {
 public:
  /// The arguments must outlive this. `ranks` hold the other rows.
  VectorLeaves(const BoostConfig& config, Objective& objective, const Targets& targets,
               Collective& ranks);

  /// Returns the gradients to split on, as one output. `model` is the one that gave `scores`.
  Gradients& begin_round(RawScores scores, const Ensemble& model, size_t round);

  /// Overwrites those gradients with another sketch, for tree `copy` of the same round.
  Gradients& sketch(RawScores scores, size_t round, size_t copy);

  /// Gives each leaf of a tree that was grown on the latest sketch a value for every output.
  void set_values(Tree& tree, std::span<const LeafContext> leaves, LeafRows rows,
                  const Round& round) const;

 private:
  void measure_spreads(RawScores scores);
  void measure_least_spreads(RawScores scores);

  const BoostConfig& config_;
  Objective& objective_;
  const Targets& targets_;
  Collective& ranks_;
  size_t total_rows_;
  bool has_log_odds_;
  Sketch sketch_;
  GradientPass pass_;
  std::vector<double> spreads_;  // of each output's gradients
  std::vector<double> least_spreads_;
};

}  // namespace bocage
