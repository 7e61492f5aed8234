#include "stats/normal_equations.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

using Doubles = Vector<double>;
constexpr size_t kStep = kLanes<double>;

/// The sum of the products, each rounded to an integer. Adding the bias leaves that in the low
/// bits.
i64 rounded_dot(const double* a, const double* b, size_t size) {
  constexpr double kBias = 0x1.8p52;
  Vector<u64> sums{};
#pragma GCC unroll 4
  for (size_t i = 0; i < size; i += kStep) sums += Vector<u64>(load(a + i) * load(b + i) + kBias);
  u64 sum = 0;
  for (size_t lane = 0; lane < kStep; ++lane) sum += sums[lane];
  return i64(sum - size * std::bit_cast<u64>(kBias));
}

void raise(double& most, Doubles values) {
  for (size_t lane = 0; lane < kStep; ++lane) most = values[lane] > most ? values[lane] : most;
}

}  // namespace

void add_term(double slope, std::span<const double> column, double* sums) {
  for (size_t i = 0; i < column.size(); i += kStep) {
    store(sums + i, load(sums + i) + slope * load(column.data() + i));
  }
}

i64 keep_complete_rows(const LeafRun& run, double* extremes) {
  const size_t size = run.columns.stride, columns = LeafRun::kFirstTerm + run.terms;
  double* gradients = run.columns[LeafRun::kGradients];
  Vector<i64> negated_count{};
  for (size_t i = 0; i < size; i += kStep) {
    Doubles gradient = load(gradients + i);
    for (size_t column = LeafRun::kFirstTerm; column < columns; ++column) {
      gradient += load(run.columns[column] + i) * 0.0;  // NaN unless the value is finite
    }
    store(gradients + i, gradient);
    negated_count += gradient == gradient;
  }
  for (size_t column = 0; column < columns; ++column) {
    Doubles high = broadcast(-kInfinity), low = broadcast(kInfinity);
    for (size_t i = 0; i < size; i += kStep) {
      const Doubles value = load(run.columns[column] + i) + load(gradients + i) * 0.0;
      high = value > high ? value : high;
      low = value < low ? value : low;
    }
    raise(extremes[2 * column], high);
    raise(extremes[2 * column + 1], -low);
  }
  i64 count = 0;
  for (size_t lane = 0; lane < kStep; ++lane) count -= negated_count[lane];
  return count;
}

void add_products(const LeafRun& run, const Scaling* scalings, double* scratch, i64* sums) {
  const size_t size = run.columns.stride, unknowns = run.terms + 1;
  const Planes<double> scaled{scratch, size};
  for (size_t column = 0; column < LeafRun::kFirstTerm + run.terms; ++column) {
    const auto [center, scale] = scalings[column];
    const double *from = run.columns[column], *gradients = run.columns[LeafRun::kGradients];
    for (size_t i = 0; i < size; i += kStep) {
      const Doubles gradient = load(gradients + i);
      store(scaled[column] + i, gradient == gradient ? (load(from + i) - center) * scale : 0.0);
    }
  }
  alignas(64) double ones[LeafRun::kMostRows], weighted[LeafRun::kMostRows];
  for (size_t i = 0; i < size; i += kStep) store(ones + i, broadcast(1.0));
  const auto z = [&](size_t k) { return k == 0 ? ones : scaled[LeafRun::kFirstTerm + k - 1]; };

  for (size_t k = 0; k < unknowns; ++k) {
    *sums++ += rounded_dot(scaled[LeafRun::kGradients], z(k), size);
  }
  for (size_t k = 0; k < unknowns; ++k) {
    for (size_t i = 0; i < size; i += kStep) {
      store(weighted + i, load(scaled[LeafRun::kHessians] + i) * load(z(k) + i));
    }
    for (size_t j = 0; j <= k; ++j) *sums++ += rounded_dot(weighted, z(j), size);
  }
}

BOCAGE_SIMD_END
