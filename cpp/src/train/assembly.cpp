#include "train/assembly.h"

#include "base/errors.h"
#include "base/limits.h"
#include "exact/exact_finder.h"
#include "hist/exchange.h"
#include "hist/histogram_finder.h"
#include "train/finder_per_rank.h"
#include "train/linear_step.h"
#include "train/tree_step.h"

namespace bocage {
namespace {

/// Up to here a tree for each thread beats sharing one, and a finder for each costs little memory.
constexpr size_t kMostRowsForTreePerThread = 250'000;
/// With fewer cells than this for each thread, a tree's barriers cost more than the thread gains.
constexpr size_t kCellsForThread = 100'000;
constexpr size_t kCellsForSecondThread = 10'000;
constexpr size_t kNever = ~size_t{0};

struct ThreadPlan {
  size_t team;
  size_t fewest_at_once;  // this many trees get a thread each; fewer are shared by the team
};

/// A round has `trees` that could grow at once. With vector leaves it has one for all `outputs`,
/// and each of those is about as much work as a column.
ThreadPlan plan_threads(const Dataset& data, bool is_exact, size_t trees, size_t outputs,
                        Collective& ranks) {
  if (is_exact) return {thread_count(), kNever};
  const size_t cells = data.rows() * (data.categories().size() + outputs - trees);
  const size_t sharing =
      std::min(thread_count(),
               std::max<size_t>(1 + (cells >= kCellsForSecondThread), cells / kCellsForThread));
  if (trees < sharing || ranks.size() > 1 || data.rows() > kMostRowsForTreePerThread) {
    return {sharing, kNever};
  }
  return {std::min(thread_count(), trees), sharing};
}

void check_linear_leaves(const Dataset& data, const BoostConfig& config) {
  if (data.table() == nullptr) {
    reject("linear_tree needs the features' values, and this Dataset holds only their bins. Pass ",
           "the table itself.");
  }
  if (config.vector_leaves)
    reject("linear_tree needs a tree for each output. Leave out multi_strategy.");
  if (std::ranges::any_of(config.tree.monotone, [](i8 sign) { return sign != 0; })) {
    reject("Linear leaves cannot keep monotone_constraints. Leave out those, or linear_tree.");
  }
}

void check(const Dataset& data, const Targets& targets, const BoostConfig& config, RowPlace place) {
  const size_t features = data.categories().size();
  if (data.rows() != targets.rows) {
    reject("X has ", data.rows(), " rows, but y has ", targets.rows, ".");
  }
  if (place.total_rows == 0 || place.total_rows > kMaxRows) {
    reject("Training needs from 1 to ", kMaxRows, " rows, but was given ", place.total_rows, ".");
  }
  if (config.trees_per_output == 0 || config.sample.period == 0) {
    reject("The trees for each output, and the rounds for each sample, must be at least 1.");
  }
  const TreeConfig& tree = config.tree;
  if (!tree.monotone.empty() && tree.monotone.size() != features) {
    reject("There are ", tree.monotone.size(), " monotone constraints for ", features,
           " features.");
  }
  for (const size_t listed : {tree.feature_weights.size(), tree.gain_factors.size()}) {
    if (listed > 0 && listed != features) {
      reject("There are ", listed, " weights or gain factors for ", features, " features.");
    }
  }
  for (const auto& group : tree.interaction_groups) {
    for (const u32 feature : group) {
      if (feature >= features)
        reject("An interaction constraint names feature ", feature, " of ", features, ".");
    }
  }
  if (config.step != StepKind::histogram_tree && data.table() == nullptr) {
    reject("This Dataset holds only bins, so it can only train histogram trees.");
  }
  if (config.linear_leaves) check_linear_leaves(data, config);
}

std::unique_ptr<GradientFinder> exact_finder(const Dataset& data, const TreeConfig& config,
                                             Collective& ranks) {
  const Range own = share_of(data.categories().size(), ranks.rank(), ranks.size());
  return make_exact_finder(*data.table(), data.categories(), config, own);
}

std::unique_ptr<GradientFinder> histogram_finder(const TrainingBins& bins, const TreeConfig& config,
                                                 Collective& ranks, Collective& row_ranks) {
  const Range own = features_of_rank(bins.features, ranks.rank(), ranks.size());
  return make_histogram_finder(bins.layout, config, own, row_ranks);
}

/// Flags the features that could give both children enough rows. Empty if no features are sampled.
std::vector<u8> splittable_features(const Dataset& data, const TrainingBins* bins,
                                    const TreeConfig& config) {
  if (config.features_per_tree >= 1 && !config.samples_at_nodes()) return {};
  const auto flag = [&](std::span<const FeatureBins> features) {
    std::vector<u8> flags;
    for (const FeatureBins& feature : features) {
      flags.push_back(feature.most_split_off >= config.penalty.min_child_rows);
    }
    return flags;
  };
  if (bins != nullptr) return flag(bins->features);
  // The answer comes from the exact counts, so the sample can be as small as it likes.
  const std::vector<u32> categories(data.categories().begin(), data.categories().end());
  return flag(find_bins(Batches::of(*data.table(), categories), {.sample_rows = 1}, solo()));
}

}  // namespace

Assembly assemble(Dataset& data, const Targets& targets, const BoostConfig& config,
                  Objective& objective, Collective& ranks, Collective& row_ranks) {
  const RowPlace place = place_rows(row_ranks, data.rows());
  check(data, targets, config, place);
  Assembly assembly;
  if (config.step == StepKind::linear) {
    if (ranks.size() > 1) reject("The linear booster cannot be trained on several ranks.");
    assembly.step =
        make_linear_step(*data.table(), data.categories(), targets, config, objective, row_ranks);
    return assembly;
  }

  const size_t features = data.categories().size();
  const bool is_exact = config.step == StepKind::exact_tree;
  if (is_exact && row_ranks.size() > 1) {
    reject("Exact splits need all rows on every rank. Use tree_learner='feature', or histograms.");
  }
  if (config.vector_leaves && objective.outputs() > 1) {
    assembly.vector_leaves = std::make_unique<VectorLeaves>(config, objective, targets, row_ranks);
  }
  const size_t trees = assembly.vector_leaves ? 1 : objective.outputs();
  const ThreadPlan threads = plan_threads(data, is_exact, trees, objective.outputs(), ranks);
  assembly.threads = threads.team;
  if (!is_exact)
    assembly.bins = data.bins(row_ranks, trees >= threads.fewest_at_once ? 1 : threads.team);
  const auto make_finder = [&, bins = assembly.bins.get()] {
    auto finder = bins != nullptr ? histogram_finder(*bins, config.tree, ranks, row_ranks)
                                  : exact_finder(data, config.tree, ranks);
    if (ranks.size() == 1) return finder;
    return make_finder_per_rank(std::move(finder), ranks, bins != nullptr);
  };
  assembly.step =
      make_tree_step({config, objective, targets, features,
                      splittable_features(data, assembly.bins.get(), config.tree), place, row_ranks,
                      make_finder, threads.fewest_at_once, assembly.vector_leaves.get()});
  return assembly;
}

}  // namespace bocage
