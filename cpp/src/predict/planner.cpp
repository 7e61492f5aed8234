// Costs are rough counts of processor cycles. They decide only speed, never a result.
#include "predict/planner.h"

#include "predict/linear_leaves.h"
#include "predict/per_row_scorer.h"
#include "predict/per_tree_scorer.h"
#include "predict/sparse_scorer.h"

namespace bocage {
namespace {

constexpr size_t kPerRowBlock = 64;
constexpr size_t kSparseBlock = 65'536;
constexpr size_t kMostScores = size_t{1} << 21;  // in a thread's block
constexpr size_t kMostMasks = size_t{1} << 18;
constexpr double kLeastCyclesForNode = 3;
constexpr int kCallsBeforePacking = 16;

struct Workload {
  double rows = 0;
  double trees = 0;
  double nodes = 0;
  double steps = 0;  // of one row through all the trees
};

Workload workload_of(const Ensemble& ensemble, const Table& table, Range trees) {
  Workload work{double(table.rows), double(trees.size())};
  for (size_t t = trees.begin; t < trees.end; ++t) {
    const Tree& tree = ensemble.trees[t];
    const size_t zero_path =
        table.is_sparse() && table.rows >= 16 ? zero_path_length(ensemble, tree) : 0;
    work.nodes += double(tree.size());
    work.steps += std::max(1.3 * double(std::bit_width(tree.size())), double(zero_path) / 2);
  }
  return work;
}

double per_row_cost(const Workload& work) {
  const double step = work.nodes < 50'000 ? 6 : 15;  // past that, the trees leave the cache
  return work.rows * (work.steps * step + 10 * work.trees);
}

double per_tree_cost(const Workload& work, double inputs, double blocks) {
  return blocks * (work.nodes * 8 + inputs * 200) +
         work.rows * (work.steps * 2.5 + 5 * work.trees + 2 * inputs);
}

double sparse_cost(const Workload& work, double entries, double blocks) {
  return blocks * work.nodes * 40 + work.trees * (40 * entries + 100 * work.rows);
}

double mask_cost(const Workload& work, double inputs, double masks, double blocks) {
  const double mask = masks < 16'000 ? 6 : 15;  // past that, the masks leave the cache
  return blocks * (work.nodes * 3 + 100 * work.trees + masks * mask + inputs * 200) +
         work.rows * (work.trees + inputs);
}

/// For methods that prepare every tree for each block: few blocks, and as many for each thread.
size_t long_block(size_t rows, size_t most_rows, size_t threads) {
  return rows == 0 ? 1 : divide_up(rows, round_up(divide_up(rows, most_rows), threads));
}

}  // namespace

Planner::Planner(const Ensemble& ensemble, std::optional<Method> preferred)
    : ensemble_(ensemble),
      preferred_(preferred),
      has_linear_leaves_(ensemble.has_linear_leaves()) {}

const ModelInputs& Planner::inputs() const {
  std::call_once(inputs_made_, [&] { inputs_.emplace(ensemble_); });
  return *inputs_;
}

const MaskProgram* Planner::program() const {
  std::call_once(program_made_, [&] {
    if (!suits_masks(ensemble_, inputs())) return;
    if (program_.emplace(ensemble_, inputs()).masks > kMostMasks) program_.reset();
  });
  return program_ ? &*program_ : nullptr;
}

const PackedTrees* Planner::packed() const {
  if (unpacked_calls_ < kCallsBeforePacking) {
    ++unpacked_calls_;
    return nullptr;
  }
  std::call_once(packed_made_, [&] {
    if (PackedTrees::suits(ensemble_)) packed_.emplace(ensemble_);
  });
  return packed_ ? &*packed_ : nullptr;
}

Plan Planner::plan(const Table& table, Range trees, size_t threads) const {
  const size_t held = ensemble_.outputs() + (has_linear_leaves_ ? trees.size() / 2 : 0);
  const size_t most_rows = std::max<size_t>(1, std::min(table.rows, kMostScores / held));
  const size_t mask_rows = std::min(kMaskRows, most_rows);
  if (trees.size() == 0) return {Method::per_row, mask_rows};
  if (table.rows == 1 && !preferred_) return {Method::per_row, 1};

  const Workload work = workload_of(ensemble_, table, trees);
  const auto blocks = [&](size_t rows) { return double(divide_up(table.rows, rows)); };
  Plan best{Method::per_row, std::min(kPerRowBlock, most_rows)};
  double least = per_row_cost(work);
  const auto wins = [&](Method method, double cost) {
    return preferred_ ? method == preferred_ : cost < least;
  };
  const auto consider = [&](Plan plan, double cost) {
    if (!wins(plan.method, cost)) return;
    best = plan;
    least = cost;
  };
  // Every other method visits each node, so a few rows need nothing prepared.
  if (!preferred_ && least <= kLeastCyclesForNode * work.nodes) return best;

  const double input_count = double(inputs().size());
  if (const size_t limit = per_tree_rows(ensemble_, inputs(), table); limit > 0) {
    const size_t rows = long_block(table.rows, std::min(limit, most_rows), threads);
    consider({Method::per_tree, rows}, per_tree_cost(work, input_count, blocks(rows)));
  }
  if (table.is_sparse()) {
    const size_t rows = long_block(table.rows, std::min(kSparseBlock, most_rows), threads);
    const double entries = double(table.sparse.features.size());
    consider({Method::sparse, rows}, sparse_cost(work, entries, blocks(rows)));
  }

  const auto cost_with = [&](double masks) {
    return mask_cost(work, input_count, masks, blocks(mask_rows));
  };
  // Counting the masks takes the program, so first guess that thresholds come from 255 bins.
  const double guess = std::min(work.nodes / 2, 255 * input_count);
  if (wins(Method::masks, cost_with(guess)) && program() != nullptr) {
    consider({Method::masks, mask_rows}, cost_with(program()->masks));
  }
  return best;
}

std::unique_ptr<Scorer> Planner::make_scorer(const Plan& plan, const Table& table) const {
  std::unique_ptr<Scorer> scorer = make_constant_scorer(plan, table);
  if (!has_linear_leaves_) return scorer;
  return with_linear_leaves(std::move(scorer), ensemble_, table);
}

std::unique_ptr<Scorer> Planner::make_constant_scorer(const Plan& plan, const Table& table) const {
  if (plan.method == Method::per_row) return make_per_row_scorer(ensemble_, packed(), table);
  if (plan.method == Method::sparse) return make_sparse_scorer(ensemble_, table);
  if (plan.method == Method::masks) return make_mask_scorer(ensemble_, inputs(), *program(), table);
  return make_per_tree_scorer(ensemble_, inputs(), table, plan.block_rows);
}

}  // namespace bocage
