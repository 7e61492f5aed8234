// A loss, as the boosting loop sees it.
#pragma once

#include <memory>

#include "comm/collective.h"
#include "model/ensemble.h"
#include "objective/loss_config.h"
#include "objective/targets.h"

namespace bocage {

/// Where the rows fell in one tree.
struct LeafRows {
  std::span<const u32> leaf_of_row;  // an index into the tree's leaf values
  std::span<const u8> sampled;       // which rows the tree was fitted on; empty if all
};

/// An objective belongs to one training set, and keeps the Targets and Collective it was made with.
class Objective {
 public:
  virtual ~Objective() = default;

  virtual size_t outputs() const = 0;

  virtual Link link() const { return Link::identity; }

  virtual double link_scale() const { return 1; }

  /// The constant raw score to start from, given the offsets.
  virtual std::vector<double> initial_scores() const = 0;

  /// Work on the whole set that a round's gradients depend on. Called once a round.
  virtual void begin_round(RawScores /*scores*/, size_t /*round*/) {}

  /// Writes the weighted derivatives of `rows` to [output][row - rows.begin]. Hessians are not
  /// negative. Threads call this at once, on blocks that hold whole queries.
  virtual void derivatives(Range rows, RawScores scores, Planes<double> gradients,
                           Planes<double> hessians) const = 0;

  /// The same, but only as precise as floats, which may be much quicker.
  virtual void rough_derivatives(Range rows, RawScores scores, Planes<double> gradients,
                                 Planes<double> hessians) const {
    derivatives(rows, scores, gradients, hessians);
  }

  /// Corrects a leaf's Newton step where the quadratic model of the loss is not to be trusted.
  /// `hessian` is the sum over the leaf's rows.
  virtual double safeguard(double newton_step, double /*hessian*/) const { return newton_step; }

  /// Whether `refit_leaves` does anything.
  virtual bool refits_leaves() const { return false; }

  /// Replaces the leaves' steps, before shrinkage, for losses that need a line search.
  /// Trees of different outputs may be refitted at once when there is a single rank.
  virtual void refit_leaves(size_t /*output*/, RawScores /*scores*/, LeafRows /*rows*/,
                            std::span<double> /*steps*/) const {}
};

/// Rejects an unknown loss, and a target outside the loss's domain.
std::unique_ptr<Objective> make_objective(const LossConfig& config, const Targets& targets,
                                          Collective& ranks);

}  // namespace bocage
