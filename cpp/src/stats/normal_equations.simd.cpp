#include "stats/normal_equations.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

using Doubles = Vector<double>;
constexpr size_t kStep = kLanes<double>;

template <size_t Half, class Lanes, size_t... Lane>
[[gnu::always_inline]] inline Lanes swapped(Lanes lanes, std::index_sequence<Lane...>) {
  return __builtin_shufflevector(lanes, lanes, (Lane ^ Half)...);
}

/// Runs are short, so their lanes are brought together by halves and not one by one.
template <size_t Half = kStep / 2>
[[gnu::always_inline]] inline u64 sum_of_lanes(Vector<u64> lanes) {
  lanes += swapped<Half>(lanes, std::make_index_sequence<kStep>());
  if constexpr (Half > 1) return sum_of_lanes<Half / 2>(lanes);
  return lanes[0];
}

template <size_t Half = kStep / 2>
[[gnu::always_inline]] inline void raise(double& most, Doubles values) {
  const Doubles others = swapped<Half>(values, std::make_index_sequence<kStep>());
  values = others > values ? others : values;
  if constexpr (Half > 1) return raise<Half / 2>(most, values);
  most = values[0] > most ? values[0] : most;
}

/// Adds to sums[j] the products a * b * z[j], each rounded to an integer. Adding the bias leaves
/// that in the low bits. Up to `Most` columns share a pass, and keep their sums in registers.
template <size_t Most = 8>
void add_rounded_dots(const double* a, const double* b, Planes<const double> z, size_t columns,
                      i64* sums) {
  if constexpr (Most > 1) {
    if (columns < Most) return add_rounded_dots<Most - 1>(a, b, z, columns, sums);
  }
  constexpr double kBias = 0x1.8p52;
  Vector<u64> lanes[Most] = {};
  for (size_t i = 0; i < z.stride; i += kStep) {
    const Doubles both = load(a + i) * load(b + i);
#pragma GCC unroll 8
    for (size_t j = 0; j < Most; ++j) lanes[j] += Vector<u64>(both * load(z[j] + i) + kBias);
  }
#pragma GCC unroll 8
  for (size_t j = 0; j < Most; ++j) {
    sums[j] += i64(sum_of_lanes(lanes[j]) - z.stride * std::bit_cast<u64>(kBias));
  }
  if (columns > Most) add_rounded_dots(a, b, {z[Most], z.stride}, columns - Most, sums + Most);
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
  return -i64(sum_of_lanes(Vector<u64>(negated_count)));
}

void add_products(const LeafRun& run, const Scaling* scalings, double* scratch, i64* sums) {
  const size_t size = run.columns.stride, unknowns = run.terms + 1;
  const Planes<double> scaled{scratch, size}, z{scaled[LeafRun::kFirstTerm], size};
  for (size_t i = 0; i < size; i += kStep) store(z[0] + i, broadcast(1.0));
  for (size_t column = 0; column < LeafRun::kFirstTerm + run.terms; ++column) {
    const auto [center, scale] = scalings[column];
    const double *from = run.columns[column], *gradients = run.columns[LeafRun::kGradients];
    double* to = scaled[column + (column >= LeafRun::kFirstTerm)];
    for (size_t i = 0; i < size; i += kStep) {
      const Doubles gradient = load(gradients + i);
      store(to + i, gradient == gradient ? (load(from + i) - center) * scale : 0.0);
    }
  }
  add_rounded_dots(scaled[LeafRun::kGradients], z[0], z, unknowns, sums);
  sums += unknowns;
  for (size_t k = 0; k < unknowns; sums += ++k) {
    add_rounded_dots(scaled[LeafRun::kHessians], z[k], z, k + 1, sums);
  }
}

BOCAGE_SIMD_END
