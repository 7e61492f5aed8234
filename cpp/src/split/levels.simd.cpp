#include "split/levels.h"

#include "base/lanes.h"
#include "base/ordering.h"

BOCAGE_SIMD_BEGIN

namespace {

using Doubles = Vector<double>;
using Integers = Vector<i64>;
constexpr size_t kWidth = kLanes<i64>;

/// The lanes from `first` that are below `count`.
inline unsigned lanes_below(size_t count, size_t first) {
  return (1u << std::min(count - first, kWidth)) - 1;
}

/// A vector of differences between running sums.
inline Integers steps(const i64* sums, size_t first) {
  const auto through = Vector<u64>(load(sums + first));
  return Integers(through - (first == 0 ? shift_up(through) : Vector<u64>(load(sums + first - 1))));
}

}  // namespace

void list_levels(const LeftSums& running, int count_bits, i64 fewest, Levels& levels) {
  const i64 row_mask = (i64{1} << count_bits) - 1;
  const LeftSums from = running;
  i64 *gradients = levels.gradients.data(), *hessians = levels.hessian_rows.data();
  i64* codes = levels.codes.data();
  Integers positions = lane_numbers<i64>();
  size_t size = 0;
  for (size_t i = 0; i < from.size; i += kWidth, positions += i64{kWidth}) {
    const Integers gradient = steps(from.gradient, i);
    const Integers hessian = steps(from.hessian_rows, i);
    const unsigned kept = lane_bits(fewest - 1 - (hessian & row_mask)) & lanes_below(from.size, i);
    store(gradients + size, compress(gradient, kept));
    store(hessians + size, compress(hessian, kept));
    store(codes + size, compress(positions, kept));
    size += std::popcount(kept);
  }
  levels.size = size;
}

// With curvatures a and b = s - a, a split scores G^2 / s + x^2 s / (a b), where x adds up the
// excess e = g - h G / s of the levels on one side. Now x is at most E, the sum of the positive
// excesses. And x^2 is at most a P, where P sums e^2 / h over those (Cauchy-Schwarz). The score is
// highest where these limits meet, at a = E^2 / P, or likewise for the negative excesses.
//
// One child's l2 is shared out among the levels, and the other's is one more level.
double bound_on_sets(const LeftSums& running, const NodeScan& scan, double extra_l2) {
  const NodeSums total = scan.scale.real(scan.total);
  const double l2 = scan.penalty.l2 + extra_l2, sum = total.hessian + 2 * l2;
  const double mean = total.gradient / sum, l2_share = l2 / double(running.size);
  // Levels whose hessian has rounded to 0 then make the bound very high, and not NaN.
  const Doubles least_hessian = broadcast(scan.scale.hessian_step * 0x1p-60);
  Integers positions = lane_numbers<i64>();
  Doubles excess{}, above{}, below{};
  for (size_t i = 0; i < running.size; i += kWidth, positions += i64{kWidth}) {
    const auto packed = Vector<u64>(steps(running.hessian_rows, i));
    const Doubles g = to_double(steps(running.gradient, i)) * scan.scale.gradient_step;
    const Doubles h =
        to_double(Integers(packed >> scan.scale.count_bits)) * scan.scale.hessian_step + l2_share;
    const Doubles e = positions < i64(running.size) ? g - mean * h : Doubles{};
    const Doubles rate = e / larger(h, least_hessian), positive = larger(e, Doubles{});
    excess += positive;
    above += positive * rate;
    below += (e - positive) * rate;
  }
  const double last = -mean * l2, last_square = mean * mean * l2;
  const double most = fold<plus>(excess)[0] + std::max(last, 0.0);
  const double positives = fold<plus>(above)[0] + (last > 0 ? last_square : 0);
  const double negatives = fold<plus>(below)[0] + (last > 0 ? 0 : last_square);
  const auto at_corner = [&](double squares) {
    const double rest = 1 - most / squares * (most / sum);  // b / s
    return rest > 0x1p-10 ? squares / rest : kInfinity;     // or rounding could mislead
  };
  const double score = std::max(at_corner(positives), at_corner(negatives));
  return (total.gradient * mean + score) * (1 + 0x1p-20) - scan.parent_gain;
}

size_t key_levels(const Levels& levels, const NodeScan& scan, const CategoryConfig& config,
                  u64* keys) {
  const FixedScale scale = scan.scale;
  const double smoothing = config.smoothing;
  // Without smoothing, levels are ordered by their regularised leaf value.
  const double prior = smoothing > 0 ? smoothing : scan.penalty.l2;
  // A level whose rows have little hessian is already predicted near 0 or 1, often by chance, and
  // picking it again only overfits. So its rows count for less, down to a quarter each, and
  // those of an uncertain level for more.
  const NodeSums total = scale.real(scan.total);
  const double rows_per_hessian = double(total.rows) / std::max(total.hessian, scale.hessian_step);
  // XGBoost puts a level that is too light for a leaf at 0, among those that the node lacks.
  const double least_hessian =
      (config.counts_absent ? scan.penalty.min_child_hessian : 0) - scale.hessian_step;

  const size_t size = levels.size;
  const i64 *gradients = levels.gradients.data(), *hessians = levels.hessian_rows.data();
  Integers indices = lane_numbers<i64>();
  size_t count = 0;
  for (size_t i = 0; i < size; i += kWidth, indices += i64{kWidth}) {
    const Integers packed = load(hessians + i);
    const Doubles hessian =
        to_double(Integers(Vector<u64>(packed) >> scale.count_bits)) * scale.hessian_step;
    const Doubles ratio = to_double(load(gradients + i)) * scale.gradient_step /
                          larger(hessian + prior, broadcast(scale.hessian_step));
    const auto bits = Integers(hessian < least_hessian ? Doubles{} : ratio);
    const Integers ordered = bits ^ ((bits >> 63) | i64(kSignBit));

    const Doubles rows = to_double(packed & ((i64{1} << scale.count_bits) - 1));
    const Doubles counted = larger(hessian * rows_per_hessian + 0.5, rows * 0.25);
    const unsigned is_rare =
        lane_bits(counted - smoothing) | lane_bits(rows * kMostRowsPerRow - smoothing);
    const unsigned kept = ~is_rare & lanes_below(size, i);
    store(keys + count, compress((ordered & ~i64(kLevelIndexMask)) | indices, kept));
    count += std::popcount(kept);
  }
  return count;
}

void strided_minima(std::span<const u64> keys, u64 flip, std::span<u64> minima) {
  u64* __restrict least = minima.data();
  std::fill_n(least, minima.size(), ~u64{0});
  for (size_t first = 0; first < keys.size(); first += minima.size()) {
    const size_t count = std::min(minima.size(), keys.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const u64 key = keys[first + i] ^ flip;
      least[i] = key < least[i] ? key : least[i];
    }
  }
}

size_t keys_up_to(std::span<const u64> keys, u64 flip, u64 limit, u64* kept) {
  size_t count = 0;
  for (size_t i = 0; i < keys.size(); i += kWidth) {
    const Vector<u64> run = load(keys.data() + i) ^ flip;
    const unsigned chosen = lane_bits(run <= limit) & lanes_below(keys.size(), i);
    store(kept + count, compress(run, chosen));
    count += std::popcount(chosen);
  }
  return count;
}

BOCAGE_SIMD_END
