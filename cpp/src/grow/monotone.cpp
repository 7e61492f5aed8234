#include "grow/monotone.h"

namespace bocage {
namespace {

/// The leaf values below one node.
struct Spread {
  double lowest = 0;
  double highest = 0;
  double mean = 0;
};

std::vector<Spread> spreads_of(const Tree& tree) {
  std::vector<Spread> spreads(tree.size());
  for (size_t node = tree.size(); node-- > 0;) {
    if (tree.is_leaf(node)) {
      const double value = tree.leaf_values(node)[0];
      spreads[node] = {value, value, value};
      continue;
    }
    const size_t child = tree.child[node];
    const Spread left = spreads[child], right = spreads[child + 1];
    const double left_share = double(tree.count[child]) / tree.count[node];
    spreads[node] = {std::min(left.lowest, right.lowest), std::max(left.highest, right.highest),
                     left_share * left.mean + (1 - left_share) * right.mean};
  }
  return spreads;
}

}  // namespace

void enforce_monotone(Tree& tree, const TreeConfig& config) {
  if (config.monotone.empty()) return;
  const std::vector<Spread> spreads = spreads_of(tree);
  std::vector<Bounds> bounds(tree.size());
  for (size_t node = 0; node < tree.size(); ++node) {
    const size_t child = tree.child[node];
    const auto [lower, upper] = bounds[node];
    if (tree.is_leaf(node)) {
      tree.values[child] = std::clamp(tree.values[child], lower, upper);
      continue;
    }
    const int direction = config.direction(tree.feature[node]);
    const Spread low = spreads[child + (direction < 0)], high = spreads[child + (direction >= 0)];
    // Between the two sides where they are apart, and within their overlap where they are not.
    const auto [from, to] = std::minmax(low.highest, high.lowest);
    const double middle = std::clamp(low.mean / 2 + high.mean / 2, from, to);
    const auto parted = part_bounds(bounds[node], direction, std::clamp(middle, lower, upper));
    bounds[child] = parted[0];
    bounds[child + 1] = parted[1];
  }
}

}  // namespace bocage
