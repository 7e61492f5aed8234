// Sums of doubles whose bits do not depend on the order of the terms, and so not on how rows are
// shared between blocks, threads or ranks.
//
// The range of doubles is cut, at fixed places, into digits of 32 bits. A term is split into its
// digits, and each digit is summed as an integer. Only the three digits from the largest term's
// downwards are kept: at least 64 bits of that term, and the same digits in any order of arrival.
#pragma once

#include <array>

#include "base/isa.h"
#include "base/parallel.h"
#include "comm/collective.h"

namespace bocage {

/// Holds up to 2^32 terms. Infinities and NaN give what IEEE addition would.
class ExactSum {
 public:
  using Digits = std::array<i64, 3>;

  /// Fastest on runs of a few hundred terms or more that fit in the first-level cache.
  void add(std::span<const double> terms);
  void add(const ExactSum& other);
  double value() const;

  /// Replaces each sum with its total over the ranks.
  static void allreduce(Collective& ranks, std::span<ExactSum> sums);

 private:
  void raise_place(i64 place);

  i64 place_ = 0;  // of the first digit
  Digits digits_ = {};
  bool above_range_ = false;  // a NaN sets both
  bool below_range_ = false;
};

/// `fill` is never given more rows than this at once.
inline constexpr size_t kSumBlock = 1024;

/// `count` sums over the rows of all ranks, on all threads.
/// `fill(rows, terms)` writes the terms of a block to terms[sum][row - rows.begin].
std::vector<double> sum_rows(Collective& ranks, size_t rows, size_t count,
                             FunctionRef<void(Range, Planes<double>)> fill);

/// The sum of term(row) over the rows of all ranks.
template <class Term>
double sum_rows(Collective& ranks, size_t rows, const Term& term) {
  return sum_rows(ranks, rows, 1, [&](Range block, Planes<double> terms) {
    for (size_t i = 0; i < block.size(); ++i) terms[0][i] = term(block.begin + i);
  })[0];
}

inline constexpr i32 kNotFiniteExponent = 2047;

/// The largest biased exponent, which is kNotFiniteExponent if a term is not finite.
BOCAGE_KERNEL(i32, largest_exponent, (std::span<const double> terms));

/// The digit sums of terms * scale, whose magnitudes are below 2^31.
BOCAGE_KERNEL(ExactSum::Digits, sum_digits, (std::span<const double> terms, double scale));

}  // namespace bocage
