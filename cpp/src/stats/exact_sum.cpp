#include "stats/exact_sum.h"

#include <cmath>

#include "base/math.h"

namespace bocage {
namespace {

constexpr int kDigitBits = 32;
constexpr size_t kTermsInCache = 4096;
constexpr size_t kBlocksPerTask = 8;

/// The digit at `place` counts in units of 2 to this power.
int unit_exponent(i64 place) { return int(place) * kDigitBits - 1023; }

}  // namespace

void ExactSum::raise_place(i64 place) {
  if (place <= place_) return;
  const size_t shift = size_t(place - place_);
  for (size_t digit = digits_.size(); digit-- > 0;) {
    digits_[digit] = digit >= shift ? digits_[digit - shift] : 0;
  }
  place_ = place;
}

void ExactSum::add(std::span<const double> terms) {
  const i32 exponent = largest_exponent(terms);
  if (exponent == kNotFiniteExponent) {
    for (const double term : terms) {
      above_range_ |= !(term < kInfinity);
      below_range_ |= !(term > -kInfinity);
    }
    return;
  }
  // Every term is under half a unit of the next place up, where its digit would be 0.
  raise_place((exponent + 1) / kDigitBits);
  const Digits sums = sum_digits(terms, math::power_of_two(-unit_exponent(place_)));
  for (size_t digit = 0; digit < digits_.size(); ++digit) digits_[digit] += sums[digit];
}

void ExactSum::add(const ExactSum& other) {
  ExactSum aligned = other;
  aligned.raise_place(place_);
  raise_place(aligned.place_);
  for (size_t digit = 0; digit < digits_.size(); ++digit) digits_[digit] += aligned.digits_[digit];
  above_range_ |= other.above_range_;
  below_range_ |= other.below_range_;
}

double ExactSum::value() const {
  if (above_range_) return below_range_ ? kMissing : kInfinity;
  if (below_range_) return -kInfinity;
  // Carrying first means that digits cancel as integers, before anything is rounded.
  Digits digits = digits_;
  double fraction = 0;
  for (size_t digit = digits.size() - 1; digit > 0; --digit) {
    const i64 remainder = i32(digits[digit]);
    digits[digit - 1] += (digits[digit] - remainder) >> kDigitBits;
    fraction = (fraction + double(remainder)) * 0x1p-32;
  }
  return std::ldexp(double(digits[0]) + fraction, unit_exponent(place_));
}

void ExactSum::allreduce(Collective& ranks, std::span<ExactSum> sums) {
  if (ranks.size() == 1) return;
  std::vector<i64> ranges, digits;
  for (const ExactSum& sum : sums) {
    ranges.insert(ranges.end(), {sum.place_, i64(sum.above_range_), i64(sum.below_range_)});
  }
  ranks.allreduce(ranges, Reduction::max);
  const i64* range = ranges.data();
  for (ExactSum& sum : sums) {
    sum.raise_place(*range++);
    sum.above_range_ = *range++;
    sum.below_range_ = *range++;
    digits.insert(digits.end(), sum.digits_.begin(), sum.digits_.end());
  }
  ranks.allreduce(digits, Reduction::sum);
  const i64* total = digits.data();
  for (ExactSum& sum : sums) {
    for (i64& digit : sum.digits_) digit = *total++;
  }
}

std::vector<double> sum_rows(Collective& ranks, size_t rows, size_t count,
                             FunctionRef<void(Range, Planes<double>)> fill) {
  const size_t block = std::clamp<size_t>(kTermsInCache / count, 32, kSumBlock);
  std::vector<std::vector<ExactSum>> by_thread(thread_count());
  parallel_blocks(rows, block * kBlocksPerTask, [&](Range run, size_t thread) {
    std::vector<ExactSum>& sums = by_thread[thread];
    sums.resize(count);
    const std::unique_ptr<double[]> memory(new double[block * count]);
    const Planes<double> terms{memory.get(), block};
    for (size_t begin = run.begin; begin < run.end; begin += block) {
      const Range part{begin, std::min(run.end, begin + block)};
      fill(part, terms);
      for (size_t sum = 0; sum < count; ++sum) sums[sum].add({terms[sum], part.size()});
    }
  });
  std::vector<ExactSum> totals(count);
  for (const std::vector<ExactSum>& sums : by_thread) {
    for (size_t sum = 0; sum < sums.size(); ++sum) totals[sum].add(sums[sum]);
  }
  ExactSum::allreduce(ranks, totals);
  std::vector<double> values;
  for (const ExactSum& total : totals) values.push_back(total.value());
  return values;
}

}  // namespace bocage
