// What a loss states about itself, before it sees any data.
#pragma once

#include <optional>

#include "model/ensemble.h"
#include "objective/loss_config.h"

namespace bocage {

/// What the columns of y hold.
enum class TargetKind {
  numbers,
  shares,       // from 0 to 1, such as the labels of two classes
  two_classes,  // the same, but only for classifiers
  classes,      // the index of one of `LossConfig::classes`, each of which has an output
  relevance,    // within a query
  times,        // two columns, which are the bounds on the time of an event
};

struct LossTraits {
  TargetKind targets = TargetKind::numbers;
  Link link = Link::identity;
  double link_scale = 1;
  /// If set, y holds one target that all outputs share. Otherwise each column has an output.
  std::optional<size_t> outputs = {};
  /// The fields of LossConfig, among those that only some losses read, that this one does.
  std::vector<std::string> settings = {};
  /// The loss for two classes that stands in for one for many, or the reverse. Empty if none does.
  std::string counterpart = {};
  ScoreMeaning scores = ScoreMeaning::plain;

  size_t outputs_for(size_t target_columns) const { return outputs.value_or(target_columns); }
};

/// Rejects an unknown loss.
LossTraits loss_traits(const LossConfig& config);

}  // namespace bocage
