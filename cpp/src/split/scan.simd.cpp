#include "split/scan.h"

#include "base/lanes.h"

BOCAGE_SIMD_BEGIN

namespace {

using Doubles = Vector<double>;
using Integers = Vector<i64>;
constexpr size_t kWidth = kLanes<double>;
constexpr size_t kChunk = 64;
constexpr size_t kChunksAtOnce = 24;
constexpr double kRoughScale = 0x1p200;

/// From 1 to 1.125 times kRoughScale * a / b, for the price of a subtraction: the bits of a
/// positive double are close to its logarithm.
inline Doubles rough_ratio(Doubles a, Doubles b) {
  return Doubles(Integers(a) + (std::bit_cast<i64>(kRoughScale) - Integers(b)));
}

/// GL^2 / HL + GR^2 / HR as a fraction, so that it can be compared without dividing.
struct Fraction {
  Doubles numerator;  // negative where a child is too small
  Doubles denominator;
};

/// The first stage, in units of the fixed-point steps.
template <bool kHasL1>
class GainBound {
 public:
  GainBound(const NodeScan& scan, const LeftSums& left)
      : left_(left),
        steps_(scan.steps),
        count_bits_(scan.scale.count_bits),
        parent_gain_(scan.parent_gain),
        min_hessian_(double(scan.min_hessian)),
        min_rows_(scan.penalty.min_child_rows),
        max_rows_(scan.scale.rows(scan.total) - min_rows_) {}

  /// What a boundary's fraction must reach for its gain to be `gain`, less a margin for rounding.
  double needed_for(double gain) const {
    return std::max((gain + parent_gain_) * steps_.per_gain * (1 - 0x1p-40), 0.0);
  }

  Fraction at(size_t position) const {
    const Integers packed = load(left_.hessian_rows + position) + left_.extra.hessian_rows;
    const Integers rows = packed & ((i64{1} << count_bits_) - 1);
    const Doubles left_h = to_double(Integers(Vector<u64>(packed) >> count_bits_));
    const Doubles right_h = steps_.hessian - left_h;
    Doubles left_g = to_double(load(left_.gradient + position) + left_.extra.gradient);
    Doubles right_g = steps_.gradient - left_g;
    if constexpr (kHasL1) {
      left_g = shrunk(left_g);
      right_g = shrunk(right_g);
    }
    const Doubles left_curvature = left_h + steps_.l2, right_curvature = right_h + steps_.l2;
    const Doubles numerator =
        left_g * left_g * right_curvature + right_g * right_g * left_curvature;
    // A child that is too small makes one of these differences negative.
    const Doubles hessian_room = (left_h < right_h ? left_h : right_h) - min_hessian_;
    const Integers room = (rows - min_rows_) | (max_rows_ - rows) | Integers(hessian_room);
    return {Doubles(Integers(numerator + 1) | (room & std::numeric_limits<i64>::min())),
            left_curvature * right_curvature};
  }

  /// The highest of the chunk's boundaries in each lane, by a measure that is quicker than `at` and
  /// looser. Lanes past the chunk's end, and children that are too small, may be let through: they
  /// cost a second look and no more.
  Doubles rough_highest(Range chunk) const {
    Doubles highest{};
    if constexpr (kHasL1) {
      for (size_t position = chunk.begin; position < chunk.end; position += kWidth) {
        const auto [numerator, denominator] = at(position);
        highest =
            larger(rough_ratio(larger(numerator, Doubles{}), larger(denominator, broadcast(1.0))),
                   highest);
      }
    } else {
      // With a = HL + l2, b = HR + l2 and s = a + b, the same sum takes half the operations as
      // G^2 / s + (GL - a G / s)^2 s / (a b).
      const double sum = steps_.curvature, mean = steps_.gradient * steps_.per_curvature;
      const double least = min_hessian_ + steps_.l2;
      const Doubles least_product = broadcast(std::max(least * (sum - least), 1.0));
      const double extra_a = double(left_.extra.hessian_rows >> count_bits_) + steps_.l2;
      const Vector<u64> count_bits = broadcast(u64(count_bits_));
      for (size_t position = chunk.begin; position < chunk.end; position += kWidth) {
        const auto packed = Vector<u64>(load(left_.hessian_rows + position));
        const Doubles a = to_double(Integers(packed >> count_bits)) + extra_a;
        const Doubles excess =
            to_double(load(left_.gradient + position) + left_.extra.gradient) - mean * a;
        highest =
            larger(rough_ratio(excess * excess, larger(a * (sum - a), least_product)), highest);
      }
    }
    return highest;
  }

  /// What that measure must reach for a fraction to reach `needed`.
  double rough_needed(double needed) const {
    if constexpr (kHasL1) return needed * kRoughScale;
    const double of_node = steps_.gradient * steps_.gradient * steps_.per_curvature;
    return (needed * (1 - 0x1p-30) - of_node) * steps_.per_curvature * kRoughScale;
  }

 private:
  Doubles shrunk(Doubles gradient) const {
    const Doubles size = Doubles(Integers(gradient) & std::numeric_limits<i64>::max()) - steps_.l1;
    return size > 0 ? size : Doubles{};
  }

  const LeftSums& left_;
  const NodeScan::InSteps& steps_;
  int count_bits_;
  double parent_gain_, min_hessian_;
  i64 min_rows_, max_rows_;
};

/// Writes the bound of each boundary in the chunk, and returns the highest.
template <class Bound>
double divide_out(const Bound& bound, Range chunk, double* scores) {
  Integers positions = lane_numbers<i64>() + i64(chunk.begin);
  Doubles highest = broadcast(-1.0);
  for (size_t i = 0; i < chunk.size(); i += kWidth, positions += i64{kWidth}) {
    const Fraction fraction = bound.at(chunk.begin + i);
    const Doubles score =
        positions < i64(chunk.end) ? fraction.numerator / fraction.denominator : broadcast(-1.0);
    store(scores + i, score);
    highest = larger(score, highest);
  }
  return fold<larger>(highest)[0];
}

/// A bit for each of the scores, which fill whole vectors.
u64 lanes_at_least(const double* scores, size_t count, double least) {
  u64 lanes = 0;
  for (size_t i = 0; i < count; i += kWidth)
    lanes |= u64{lane_bits(load(scores + i) >= least)} << i;
  return lanes;
}

template <bool kHasL1>
Boundary search(const NodeScan& scan, const LeftSums& left, int direction, double to_beat) {
  const GainBound<kHasL1> bound(scan, left);
  Boundary best;
  double needed = bound.needed_for(to_beat);
  double scores[kChunk];

  const auto judge_exactly = [&](Range chunk, double at_least) {
    for (u64 lanes = lanes_at_least(scores, chunk.size(), std::max(at_least, needed)); lanes != 0;
         lanes &= lanes - 1) {
      const size_t index = std::countr_zero(lanes), position = chunk.begin + index;
      if (std::exchange(scores[index], -1) < needed) continue;
      const bool repeats = position > 0 &&
                           left.hessian_rows[position] == left.hessian_rows[position - 1] &&
                           left.gradient[position] == left.gradient[position - 1];
      if (repeats) continue;  // an empty bin
      const double gain = scan.gain(left[position], direction);
      if (gain < to_beat || (gain == best.gain && position > best.position)) continue;
      best = {gain, position};
      to_beat = gain;
      needed = bound.needed_for(gain);
    }
  };

  // The most promising chunk goes first, and its most promising boundary. Without constraints
  // that then rules out nearly all the rest.
  for (size_t begin = 0; begin < left.size; begin += kChunksAtOnce * kChunk) {
    const size_t count = std::min(kChunksAtOnce, divide_up(left.size - begin, kChunk));
    const auto chunk_at = [&](size_t i) {
      return Range{begin + i * kChunk, std::min(left.size, begin + (i + 1) * kChunk)};
    };
    double rough[kChunksAtOnce];
    for (size_t i = 0; i < count; ++i) rough[i] = fold<larger>(bound.rough_highest(chunk_at(i)))[0];
    for (;;) {
      size_t first = 0;
      double highest = rough[0];
      for (size_t i = 1; i < count; ++i) {
        first = rough[i] > highest ? i : first;
        highest = rough[i] > highest ? rough[i] : highest;
      }
      if (highest < 0 || highest < bound.rough_needed(needed)) break;
      rough[first] = -1;
      const Range chunk = chunk_at(first);
      const double top = divide_out(bound, chunk, scores);
      if (top < needed) continue;
      judge_exactly(chunk, top);
      judge_exactly(chunk, 0);
    }
  }
  return best;
}

}  // namespace

Boundary best_boundary(const NodeScan& scan, const LeftSums& left, int direction, double to_beat) {
  to_beat = std::max(to_beat, scan.least_gain);
  if (to_beat == kInfinity) return {};
  return scan.penalty.l1 > 0 ? search<true>(scan, left, direction, to_beat)
                             : search<false>(scan, left, direction, to_beat);
}

BOCAGE_SIMD_END
