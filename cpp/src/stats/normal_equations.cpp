#include "stats/normal_equations.h"

#include "base/ordering.h"
#include "stats/fixed_point.h"

namespace bocage {
namespace {

/// A feature that varies by less than this share of its size holds only rounding errors.
constexpr double kLeastRelativeRange = 0x1p-44;
/// Correlations are weakened as if this many more rows had shown none. Features that move together
/// in a leaf by chance would otherwise get huge opposite slopes, and new rows wild predictions.
constexpr double kUncorrelatedRows = 2;

/// Where each leaf's numbers start in an array that has size_of(terms) of them for each.
template <class Size>
std::vector<size_t> starts_by_leaf(const Tree& tree, const Size& size_of) {
  std::vector<size_t> starts = {0};
  for (size_t leaf = 0; leaf < tree.values.size(); ++leaf) {
    starts.push_back(starts.back() + size_of(tree.terms(leaf).size()));
  }
  return starts;
}

/// Each thread's sums, added up over the threads and the ranks.
std::vector<i64> total_of(std::vector<std::vector<i64>> by_thread, Collective& ranks) {
  for (size_t thread = 1; thread < by_thread.size(); ++thread) {
    for (size_t i = 0; i < by_thread[0].size(); ++i) by_thread[0][i] += by_thread[thread][i];
  }
  ranks.allreduce(by_thread[0], Reduction::sum);
  return std::move(by_thread[0]);
}

std::vector<double> largest_of(const std::vector<std::vector<double>>& by_thread,
                               Collective& ranks) {
  std::vector<i64> keys(by_thread[0].size(), std::numeric_limits<i64>::min());
  for (const std::vector<double>& values : by_thread) {
    for (size_t i = 0; i < keys.size(); ++i) {
      keys[i] = std::max(keys[i], i64(ordered_bits(values[i] + 0.0) ^ kSignBit));
    }
  }
  ranks.allreduce(keys, Reduction::max);
  std::vector<double> largest;
  for (const i64 key : keys) largest.push_back(from_ordered_bits(u64(key) ^ kSignBit));
  return largest;
}

Scaling feature_scaling(double low, double high) {
  const double center = low / 2 + high / 2, reach = std::max(high - center, center - low);
  const bool varies = reach > kLeastRelativeRange * std::abs(center) && reach > 0x1p-1000;
  return {center, varies ? 1 / reach : 0};
}

/// The gradients and hessians take as many bits as the leaf's sums leave room for.
void choose_scalings(i64 rows, std::span<const double> extremes, Scaling* scalings) {
  if (rows == 0) return;
  const int bits = std::min(48, 62 - int(std::bit_width(u64(rows))));
  for (size_t column = 0; 2 * column < extremes.size(); ++column) {
    const double high = extremes[2 * column], low = -extremes[2 * column + 1];
    scalings[column] = column < LeafRun::kFirstTerm
                           ? Scaling{0, 1 / step_for(std::max(high, -low), bits)}
                           : feature_scaling(low, high);
  }
}

}  // namespace

std::vector<NormalEquations> sum_normal_equations(const Table& table, const Tree& tree,
                                                  const RowGradients& gradients,
                                                  std::span<const u32> leaf_of_row,
                                                  LeafColumns& columns, Collective& ranks) {
  const size_t leaves = tree.values.size(), threads = thread_count();
  const auto first_column = starts_by_leaf(tree, [](size_t k) { return LeafRun::kFirstTerm + k; });
  std::vector counts(threads, std::vector<i64>(leaves));
  std::vector seen(threads, std::vector<double>(2 * first_column.back(), -kInfinity));
  columns.gather(table, tree, gradients, leaf_of_row, [&](const LeafRun& run, size_t thread) {
    counts[thread][run.leaf] += keep_complete_rows(run, &seen[thread][2 * first_column[run.leaf]]);
  });
  const std::vector<i64> rows = total_of(std::move(counts), ranks);
  const std::vector<double> extremes = largest_of(seen, ranks);

  std::vector<Scaling> scalings(first_column.back());
  size_t most_columns = 0;
  for (size_t leaf = 0; leaf < leaves; ++leaf) {
    const size_t first = first_column[leaf], count = first_column[leaf + 1] - first;
    choose_scalings(rows[leaf], {&extremes[2 * first], 2 * count}, &scalings[first]);
    most_columns = std::max(most_columns, count);
  }

  const auto first_sum = starts_by_leaf(tree, [](size_t k) { return (k + 1) * (k + 4) / 2; });
  std::vector partial(threads, std::vector<i64>(first_sum.back()));
  const size_t scratch_size = (most_columns + 1) * LeafRun::kMostRows;
  Buffer<double> scratch(threads * scratch_size);
  columns.for_each_run([&](const LeafRun& run, size_t thread) {
    add_products(run, &scalings[first_column[run.leaf]], &scratch[thread * scratch_size],
                 &partial[thread][first_sum[run.leaf]]);
  });
  const std::vector<i64> sums = total_of(std::move(partial), ranks);

  std::vector<NormalEquations> result(leaves);
  for (size_t leaf = 0; leaf < leaves; ++leaf) {
    if (rows[leaf] == 0) continue;
    const Scaling* scaling = &scalings[first_column[leaf]];
    const size_t terms = tree.terms(leaf).size();
    const double gradient_step = gradients.gradients.unit / scaling[LeafRun::kGradients].scale;
    const double hessian_step = gradients.hessians.unit / scaling[LeafRun::kHessians].scale;
    NormalEquations& equations = result[leaf];
    equations.rows = rows[leaf];
    equations.features.assign(scaling + LeafRun::kFirstTerm, scaling + LeafRun::kFirstTerm + terms);
    equations.rounding = double(rows[leaf]) * hessian_step;
    equations.gradient.resize(terms + 1);
    equations.hessian.resize((terms + 1) * (terms + 2) / 2);
    const i64* sum = &sums[first_sum[leaf]];
    for (double& entry : equations.gradient) entry = double(*sum++) * gradient_step;
    for (double& entry : equations.hessian) entry = double(*sum++) * hessian_step;
  }
  return result;
}

/// By the factors L D L' of the matrix. The column of ones comes first, which centres the others.
/// A feature whose pivot is no more than rounding is left out.
std::optional<LinearStep> solve(const NormalEquations& equations, double l2) {
  const size_t size = equations.gradient.size();
  if (size == 0 || equations.rows < i64(size) || !(equations.hessian[0] > 0)) return {};
  // To divide the covariances by this, multiply the diagonal and then the solution by it.
  const double inflation = 1 + kUncorrelatedRows / double(equations.rows);

  std::vector<double> memory((size + 2) * size);
  const Planes<double> lower{memory.data(), size};
  double *pivots = lower[size], *b = lower[size + 1];
  for (size_t i = 0; i < size; ++i) {
    double pivot = equations.hessian_at(i, i), variance = 0, right = -equations.gradient[i];
    for (size_t j = 0; j < i; ++j) {
      if (pivots[j] == 0) continue;
      double entry = equations.hessian_at(i, j);
      for (size_t k = 0; k < j; ++k) entry -= lower[i][k] * pivots[k] * lower[j][k];
      lower[i][j] = entry / pivots[j];
      pivot -= lower[i][j] * entry;
      right -= lower[i][j] * b[j];
      if (j == 0) variance = pivot;
    }
    if (i > 0) {
      const double scale = equations.features[i - 1].scale;
      pivot += variance * (inflation - 1) + l2 * scale * scale * inflation;
      const double noise = 16 * equations.rounding;
      if (!(variance > noise && pivot > noise && pivot < kInfinity)) continue;
    }
    pivots[i] = pivot;
    b[i] = right;
  }

  LinearStep step{b[0] / pivots[0], std::vector<double>(size - 1), std::vector<double>(size - 1)};
  for (size_t i = size; --i > 0;) {
    if (pivots[i] == 0) continue;
    b[i] /= pivots[i];
    for (size_t j = i + 1; j < size; ++j) b[i] -= lower[j][i] * b[j];
    const auto [center, scale] = equations.features[i - 1];
    step.feature_means[i - 1] = center + lower[i][0] / scale;
    step.slopes[i - 1] = b[i] * inflation * scale;
    step.swing += std::abs(b[i] * inflation) * (1 + std::abs(lower[i][0]));
  }
  return step;
}

}  // namespace bocage
