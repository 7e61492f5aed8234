// Choosing how to send a table's rows down the trees.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "predict/mask_program.h"
#include "predict/packed_trees.h"

namespace bocage {

enum class Method { per_row, per_tree, sparse, masks };

struct Plan {
  Method method = Method::per_row;
  size_t block_rows = 0;  // the most that a scorer takes at once
};

/// Picks the method with the least estimated cost, from the model and the call in hand alone.
/// What a method needs prepared is made when it is first wanted, and then serves every call.
/// Many threads may use one planner at once.
class Planner {
 public:
  /// `preferred` is taken whatever it costs, if the model is within its limits.
  Planner(const Ensemble& ensemble, std::optional<Method> preferred);

  Plan plan(const Table& table, Range trees, size_t threads) const;

  std::unique_ptr<Scorer> make_scorer(const Plan& plan, const Table& table) const;

  /// Null for the first few calls, which a copy would not repay, and if the model does not suit.
  const PackedTrees* packed() const;

 private:
  std::unique_ptr<Scorer> make_constant_scorer(const Plan& plan, const Table& table) const;
  const ModelInputs& inputs() const;

  /// Null if the model is beyond the limits of masks.
  const MaskProgram* program() const;

  const Ensemble& ensemble_;
  std::optional<Method> preferred_;
  bool has_linear_leaves_;  // a block then also holds each row's leaf in each tree

  mutable std::once_flag inputs_made_, program_made_, packed_made_;
  mutable std::optional<ModelInputs> inputs_;
  mutable std::optional<MaskProgram> program_;
  mutable std::optional<PackedTrees> packed_;
  mutable std::atomic<int> unpacked_calls_ = 0;
};

}  // namespace bocage
