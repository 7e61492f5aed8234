#include "explain/partial_dependence.h"

#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "explain/cover.h"

namespace bocage {

std::vector<double> partial_dependence(const Ensemble& ensemble, std::span<const u32> features,
                                       std::span<const double> points) {
  if (features.empty()) reject("Partial dependence needs a feature.");
  const size_t count = points.size() / features.size(), outputs = ensemble.outputs();
  std::vector<double> sums(count * outputs);
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);

  // A node's share is the same for all the points that reach it, so they go down together.
  struct Visit {
    size_t node;
    double share;
    std::span<size_t> points;
  };

  std::vector<Visit> stack;
  for (const Tree& tree : ensemble.trees) {
    if (tree.is_linear()) reject("Linear leaves need partial dependence with method='brute'.");
    check_interrupt();
    stack.push_back({0, tree.weight / double(ensemble.average ? ensemble.rounds() : 1), order});
    while (!stack.empty()) {
      const Visit visit = stack.back();
      stack.pop_back();
      if (visit.points.empty()) continue;
      if (tree.is_leaf(visit.node)) {
        const std::span<const double> values = tree.leaf_values(visit.node);
        for (size_t k = 0; k < values.size(); ++k) {
          double* sum = sums.data() + tree.first_output + k;
          for (const size_t point : visit.points) sum[point * outputs] += visit.share * values[k];
        }
        continue;
      }
      const size_t left = tree.child[visit.node];
      const size_t known =
          std::ranges::find(features, u32(tree.feature[visit.node])) - features.begin();
      if (known == features.size()) {
        const auto shares = branch_shares(tree, visit.node, ensemble.cover_by_count);
        stack.push_back({left, visit.share * shares[0], visit.points});
        stack.push_back({left + 1, visit.share * shares[1], visit.points});
        continue;
      }
      const auto middle =
          std::partition(visit.points.begin(), visit.points.end(), [&](size_t point) {
            return tree.goes_left(visit.node, points[point * features.size() + known]);
          });
      stack.push_back({left, visit.share, {visit.points.begin(), middle}});
      stack.push_back({left + 1, visit.share, {middle, visit.points.end()}});
    }
  }
  return sums;
}

}  // namespace bocage
