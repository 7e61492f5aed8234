// The columns that a model's trees test, and how a block of them is read.
//
// An input is a feature as splits see it: as a number or a category, with zero missing or not.
// Nearly always a feature is one input, or none if no tree uses it.
#pragma once

#include "base/buffer.h"
#include "base/parallel.h"
#include "base/table.h"
#include "model/ensemble.h"

namespace bocage {

/// What an absent sparse entry stands for.
inline double absent_value(const Ensemble& ensemble) {
  return ensemble.absent_is_missing ? kMissing : 0;
}

/// One cell of a table, where an absent sparse entry stands for `absent`.
inline double value_at(const Table& table, size_t row, i32 feature, double absent) {
  const double value = table.at(row, feature);
  if (value != 0 || absent == 0 || !table.is_sparse()) return value;
  const Range entries = table.sparse.entries(row);
  const auto present = table.sparse.features.subspan(entries.begin, entries.size());
  return std::binary_search(present.begin(), present.end(), feature) ? value : absent;
}

inline Range trees_of(const Ensemble& ensemble, Range rounds) {
  return {rounds.begin * ensemble.trees_per_round, rounds.end * ensemble.trees_per_round};
}

struct ModelInputs {
  static constexpr u8 kReadingFlags = kCategorical | kZeroIsMissing;

  explicit ModelInputs(const Ensemble& ensemble);

  size_t size() const { return features.size(); }

  bool is_categorical(size_t input) const { return readings[input] & kCategorical; }

  u32 of_split(const Tree& tree, size_t node) const {
    u32 input = first[tree.feature[node]];
    while (readings[input] != (tree.flags[node] & kReadingFlags)) ++input;
    return input;
  }

  /// Whether float32 holds every value that the model reads from `table`.
  bool fit_float(const Table& table) const;

  std::vector<u32> features;  // of each input, ascending
  std::vector<u8> readings;   // of each input: its splits' kReadingFlags
  std::vector<u32> first;     // feature f has the inputs first[f] .. first[f + 1]
  size_t largest_code = 0;    // in any category set
  double absent = 0;
};

/// One input over a block of rows. A zero that counts as missing has become NaN.
template <class Real>
struct InputBlock {
  /// Dense: one for each row. Sparse: one for each entry, and then one for all the other rows.
  std::span<const Real> values;
  const u16* entry_rows = nullptr;  // null if dense

  /// Turns something computed for each of a sparse block's `values` into one for each row.
  template <class T>
  void spread(const T* by_value, size_t rows, T* by_row) const {
    std::fill_n(by_row, rows, by_value[values.size() - 1]);
    for (size_t k = 0; k + 1 < values.size(); ++k) by_row[entry_rows[k]] = by_value[k];
  }
};

template <class Real>
class InputReader {
 public:
  using Visit = FunctionRef<void(size_t input, const InputBlock<Real>&)>;

  /// `most_rows` is below 65,536.
  InputReader(const ModelInputs& inputs, const Table& table, size_t most_rows);

  /// Visits every input in order. Sparse rows cost their entries, whatever the table's width.
  void read(Range rows, Visit visit);

 private:
  void read_dense(Range rows, Visit visit);
  void read_sparse(Range rows, Visit visit);
  void hand_over(size_t input, std::span<Real> values, const u16* entry_rows, Visit visit) const;

  const ModelInputs& inputs_;
  const Table& table_;
  size_t stride_;
  Buffer<Real> values_;

  struct Entry {
    u32 input;
    u32 row;
    Real value;
  };

  std::vector<Entry> entries_;
  std::vector<u16> entry_rows_;
  std::vector<size_t> positions_;
};

}  // namespace bocage
