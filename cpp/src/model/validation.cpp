#include "model/validation.h"

#include <cmath>
#include <functional>

#include "base/errors.h"
#include "base/limits.h"

namespace bocage {
namespace {

void require_finite(std::span<const double> numbers, const char* what) {
  for (const double number : numbers) {
    if (!std::isfinite(number)) reject("The model holds ", number, " as ", what, ".");
  }
}

void validate_sizes(const Tree& tree) {
  const size_t nodes = tree.size();
  if (nodes == 0 || nodes > size_t(std::numeric_limits<i32>::max())) {
    reject("A tree cannot have ", nodes, " nodes.");
  }
  for (const size_t size : {tree.child.size(), tree.threshold.size(), tree.flags.size(),
                            tree.count.size(), tree.hessian.size(), tree.gain.size()}) {
    if (size != nodes) reject("A tree of ", nodes, " nodes has an array of ", size, " entries.");
  }
  if (tree.width == 0 || tree.values.size() % tree.width != 0) {
    reject("A tree's ", tree.values.size(), " leaf values do not form rows of ", tree.width, ".");
  }
}

void validate_category_sets(const Tree& tree) {
  const auto& starts = tree.set_starts;
  if (starts.empty() || starts.front() != 0 || starts.back() != tree.categories.size() ||
      !std::is_sorted(starts.begin(), starts.end())) {
    reject("A tree's set_starts must ascend from 0 to ", tree.categories.size(), ".");
  }
  for (size_t set = 0; set + 1 < starts.size(); ++set) {
    const auto first = tree.categories.begin() + starts[set];
    const auto last = tree.categories.begin() + starts[set + 1];
    if (first == last) continue;
    if (*first < 0 || std::adjacent_find(first, last, std::greater_equal{}) != last) {
      reject("The codes of category set ", set, " must ascend from 0, with no repeats.");
    }
  }
}

void validate_split(const Tree& tree, size_t node) {
  const double threshold = tree.threshold[node];
  if (tree.feature[node] < 0) reject("Node ", node, " splits feature ", tree.feature[node], ".");
  if (std::isnan(threshold)) reject("Node ", node, " has NaN as its threshold.");
  if (!(tree.flags[node] & kCategorical)) return;
  const size_t sets = tree.set_starts.size() - 1;
  if (threshold < 0 || threshold >= double(sets) || threshold != std::floor(threshold)) {
    reject("Node ", node, " uses category set ", threshold, ", but the tree has ", sets, ".");
  }
}

void validate_nodes(const Tree& tree) {
  constexpr u32 kUnreached = ~u32{0};
  constexpr u8 kKnownFlags = kMissingLeft | kCategorical | kZeroIsMissing | kNeedsFloat64;
  const auto value_rows = i64(tree.values.size() / tree.width);
  // Parents come first, so one pass in order meets every link before the node it leads to.
  std::vector<u32> depth(tree.size(), kUnreached);
  depth[0] = 0;
  for (size_t node = 0; node < tree.size(); ++node) {
    const i64 child = tree.child[node];
    if (depth[node] == kUnreached) reject("Node ", node, " has no parent.");
    if (depth[node] > kMaxDepth) reject("A tree is deeper than the limit of ", kMaxDepth, ".");
    if (tree.flags[node] & ~kKnownFlags) reject("Node ", node, " has unknown flags.");
    if (tree.is_leaf(node)) {
      if (child < 0 || child >= value_rows) {
        reject("Leaf ", node, " uses row ", child, " of ", value_rows, " rows of values.");
      }
      continue;
    }
    validate_split(tree, node);
    if (child <= i64(node) || child + 1 >= i64(tree.size())) {
      reject("Node ", node, " has its children at ", child, " in a tree of ", tree.size(), ".");
    }
    for (const i64 next : {child, child + 1}) {
      if (depth[next] != kUnreached) reject("Node ", next, " has two parents.");
      depth[next] = depth[node] + 1;
    }
  }
}

void validate_terms(const Tree& tree) {
  const auto& starts = tree.term_starts;
  const size_t terms = tree.slopes.size();
  if (!tree.is_linear() && starts.empty() && terms == 0 && tree.term_features.empty()) return;
  if (tree.width != 1 || tree.intercepts.size() != tree.values.size()) {
    reject("A tree with linear leaves needs one value and one intercept for each leaf.");
  }
  if (starts.size() != tree.values.size() + 1 || starts.front() != 0 || starts.back() != terms ||
      !std::is_sorted(starts.begin(), starts.end()) || tree.term_features.size() != terms) {
    reject("A tree's term_starts must share its ", terms, " slopes and features among its leaves.");
  }
  require_finite(tree.intercepts, "an intercept");
  require_finite(tree.slopes, "a slope");
}

void validate_place(const Tree& tree, const Ensemble& ensemble) {
  if (const u64 end = u64{tree.first_output} + tree.width; end > ensemble.outputs()) {
    reject("A tree writes to output ", end - 1, ", but the model has ", ensemble.outputs(), ".");
  }
  const i32 last = *std::max_element(tree.feature.begin(), tree.feature.end());
  if (last >= i64(ensemble.features)) {
    reject("A tree splits feature ", last, ", but the model has ", ensemble.features, ".");
  }
  for (const i32 feature : tree.term_features) {
    if (feature < 0 || feature >= i64(ensemble.features)) {
      reject("A leaf has a slope for feature ", feature, " of ", ensemble.features, ".");
    }
  }
}

}  // namespace

void validate(const Tree& tree) {
  validate_sizes(tree);
  validate_category_sets(tree);
  validate_nodes(tree);
  validate_terms(tree);
  require_finite(tree.values, "a leaf value");
  require_finite({&tree.weight, 1}, "a tree's weight");
}

void validate(const Ensemble& ensemble) {
  const size_t outputs = ensemble.outputs();
  if (ensemble.features == 0 || ensemble.features > kMaxFeatures) {
    reject("A model has from 1 to ", kMaxFeatures, " features, not ", ensemble.features, ".");
  }
  if (outputs == 0 || outputs > kMaxOutputs) {
    reject("A model has from 1 to ", kMaxOutputs, " outputs, not ", outputs, ".");
  }
  if (ensemble.trees_per_round == 0 || ensemble.trees.size() % ensemble.trees_per_round != 0) {
    reject(ensemble.trees.size(), " trees do not form rounds of ", ensemble.trees_per_round, ".");
  }
  if (const size_t size = ensemble.coefficients.size();
      size != 0 && size != outputs * ensemble.features) {
    reject("The model has ", size, " coefficients, not ", outputs * ensemble.features, ".");
  }
  if (ensemble.link < Link::identity || ensemble.link > Link::gaps) {
    reject("The model's link, ", int(ensemble.link), ", is unknown.");
  }
  require_finite(ensemble.base_scores, "a base score");
  require_finite(ensemble.coefficients, "a coefficient");
  require_finite({&ensemble.link_scale, 1}, "its link scale");
  for (const Tree& tree : ensemble.trees) {
    validate(tree);
    validate_place(tree, ensemble);
  }
}

}  // namespace bocage
