#include "split/scan.h"

#include "base/simd.h"

BOCAGE_SIMD_BEGIN

namespace {

using Doubles = Vector<double>;
using Integers = Vector<i64>;
constexpr size_t kWidth = kLanes<double>;
constexpr size_t kChunk = 128;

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
      : left_(left), count_bits_(scan.scale.count_bits), parent_gain_(scan.parent_gain) {
    const FixedScale& scale = scan.scale;
    // Rounding the penalties down keeps this an upper bound, and keeps its sums exact.
    const auto whole = [](double steps) { return double(i64(std::min(steps, 0x1p62))); };
    l1_ = whole(scan.penalty.l1 / scale.gradient_step);
    l2_ = whole((scan.penalty.l2 + scan.children.extra_l2) / scale.hessian_step);
    steps_per_gain_ = scale.hessian_step / scale.gradient_step / scale.gradient_step;
    gradient_ = double(scan.total.gradient);
    hessian_ = double(scan.total.hessian_rows >> count_bits_);
    min_hessian_ = double(scan.min_hessian);
    min_rows_ = scan.penalty.min_child_rows;
    max_rows_ = scale.rows(scan.total) - min_rows_;
  }

  /// What a boundary's fraction must reach for its gain to be `gain`, less a margin for rounding.
  double needed_for(double gain) const {
    return std::max((gain + parent_gain_) * steps_per_gain_ * (1 - 0x1p-40), 0.0);
  }

  Fraction at(size_t position) const {
    const Integers packed = load(left_.hessian_rows + position) + left_.extra.hessian_rows;
    const Integers rows = packed & ((i64{1} << count_bits_) - 1);
    const Doubles left_h = to_double(Integers(Vector<u64>(packed) >> count_bits_));
    const Doubles right_h = hessian_ - left_h;
    Doubles left_g = to_double(load(left_.gradient + position) + left_.extra.gradient);
    Doubles right_g = gradient_ - left_g;
    if constexpr (kHasL1) {
      left_g = shrunk(left_g);
      right_g = shrunk(right_g);
    }
    const Doubles left_curvature = left_h + l2_, right_curvature = right_h + l2_;
    const Doubles numerator =
        left_g * left_g * right_curvature + right_g * right_g * left_curvature;
    // A child that is too small makes one of these differences negative.
    const Doubles hessian_room = (left_h < right_h ? left_h : right_h) - min_hessian_;
    const Integers room = (rows - min_rows_) | (max_rows_ - rows) | Integers(hessian_room);
    return {Doubles(Integers(numerator + 1) | (room & std::numeric_limits<i64>::min())),
            left_curvature * right_curvature};
  }

  /// Whether any boundary of the chunk might reach `needed`. Lanes past the chunk's end, and
  /// children that are too small, may be let through: they cost a second look and no more.
  bool could_reach(Range chunk, double needed) const {
    Integers all_short = broadcast<i64>(-1);
    if constexpr (kHasL1) {
      for (size_t position = chunk.begin; position < chunk.end; position += kWidth) {
        const Fraction score = at(position);
        all_short &= Integers(score.numerator - needed * score.denominator);
      }
    } else {
      // With a = HL + l2, b = HR + l2 and s = a + b, the same sum takes half the operations as
      // G^2 / s + (GL - a G / s)^2 s / (a b).
      const double sum = hessian_ + 2 * l2_, mean = gradient_ / sum;
      const double factor = (needed * (1 - 0x1p-30) - gradient_ * mean) / sum;
      const Doubles least_product = broadcast((min_hessian_ + l2_) * (sum - min_hessian_ - l2_));
      const double extra_a = double(left_.extra.hessian_rows >> count_bits_) + l2_;
      const Vector<u64> count_bits = broadcast(u64(count_bits_));
      for (size_t position = chunk.begin; position < chunk.end; position += kWidth) {
        const auto packed = Vector<u64>(load(left_.hessian_rows + position));
        const Doubles a = to_double(Integers(packed >> count_bits)) + extra_a;
        const Doubles excess =
            to_double(load(left_.gradient + position) + left_.extra.gradient) - mean * a;
        const Doubles product = a * (sum - a);
        all_short &= Integers(excess * excess -
                              factor * (product > least_product ? product : least_product));
      }
    }
    return lane_bits(all_short) != (1u << kWidth) - 1;
  }

 private:
  Doubles shrunk(Doubles gradient) const {
    const Doubles size = Doubles(Integers(gradient) & std::numeric_limits<i64>::max()) - l1_;
    return size > 0 ? size : Doubles{};
  }

  LeftSums left_;
  int count_bits_;
  double parent_gain_, l1_, l2_, steps_per_gain_, gradient_, hessian_, min_hessian_;
  i64 min_rows_, max_rows_;
};

/// Writes the bound of each boundary in the chunk, and returns the highest.
template <class Bound>
double divide_out(const Bound& bound, Range chunk, double* scores) {
  Integers positions;
  for (size_t lane = 0; lane < kWidth; ++lane) positions[lane] = i64(chunk.begin + lane);
  Doubles highest = broadcast(-1.0);
  for (size_t i = 0; i < chunk.size(); i += kWidth, positions += i64{kWidth}) {
    const Fraction fraction = bound.at(chunk.begin + i);
    const Doubles score =
        positions < i64(chunk.end) ? fraction.numerator / fraction.denominator : broadcast(-1.0);
    store(scores + i, score);
    highest = score > highest ? score : highest;
  }
  double result = highest[0];
  for (size_t lane = 1; lane < kWidth; ++lane) result = std::max(result, highest[lane]);
  return result;
}

template <bool kHasL1>
Boundary search(const NodeScan& scan, const LeftSums& left, int direction, double to_beat) {
  const GainBound<kHasL1> bound(scan, left);
  Boundary best;
  double needed = bound.needed_for(to_beat);
  double scores[kChunk];

  const auto judge_exactly = [&](Range chunk, double at_least) {
    for (size_t i = 0; i < chunk.size(); i += kWidth) {
      for (unsigned lanes = lane_bits(load(scores + i) >= std::max(at_least, needed)); lanes != 0;
           lanes &= lanes - 1) {
        const size_t index = i + std::countr_zero(lanes), position = chunk.begin + index;
        scores[index] = -1;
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
    }
  };

  for (size_t begin = 0; begin < left.size; begin += kChunk) {
    const Range chunk{begin, std::min(left.size, begin + kChunk)};
    if (!bound.could_reach(chunk, needed)) continue;
    // The most promising boundary goes first. Without constraints it then rules out all the rest.
    judge_exactly(chunk, divide_out(bound, chunk, scores));
    judge_exactly(chunk, 0);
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
