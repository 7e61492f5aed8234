// Choosing how to send a table's rows down the trees.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "predict/mask_program.h"

namespace bocage {

enum class Method { per_row, per_tree, sparse, masks };

struct Plan {
  Method method = Method::per_row;
  size_t block_rows = 0;  // the most that a scorer takes at once
};

/// Picks the method with the least estimated cost. What a method needs prepared is made only once
/// the work so far would have paid for it, so no call, the first included, waits long for that.
/// Many threads may use one planner at once.
class Planner {
 public:
  /// `preferred` is taken whatever it costs, if the model is within its limits.
  Planner(const Ensemble& ensemble, std::optional<Method> preferred);

  Plan plan(const Table& table, Range trees, size_t threads);

  std::unique_ptr<Scorer> make_scorer(const Plan& plan, const Table& table) const;

 private:
  const Ensemble& ensemble_;
  std::optional<Method> preferred_;
  size_t nodes_ = 0;

  std::mutex mutex_;
  double cycles_spent_ = 0;
  std::unique_ptr<ModelInputs> inputs_;
  bool masks_possible_ = false;
  std::unique_ptr<MaskProgram> program_;
};

}  // namespace bocage
