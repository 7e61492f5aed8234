#include "predict/inputs.h"

#include <utility>

#include "base/read_columns.h"

namespace bocage {
namespace {

/// Enough for long runs of each row to be read, and few enough to stay in the cache.
constexpr size_t kColumnsAtOnce = 128;

}  // namespace

ModelInputs::ModelInputs(const Ensemble& ensemble) : absent(absent_value(ensemble)) {
  // A flag for each feature and reading, after a spare set that takes the leaves without a branch.
  constexpr size_t kReadings = 4;
  static_assert(kReadingFlags == 2 * (kReadings - 1) && kLeaf == -1);
  std::vector<u8> seen((ensemble.features + 1) * kReadings);
  for (const Tree& tree : ensemble.trees) {
    const std::span<const i32> split_features = tree.feature;
    const u8* flags = tree.flags.data();
    u8* marks = seen.data();
    for (size_t node = 0; node < split_features.size(); ++node) {
      marks[size_t(split_features[node] + 1) * kReadings + (flags[node] & kReadingFlags) / 2] = 1;
    }
    for (const size_t code : tree.categories) largest_code = std::max(largest_code, code);
  }
  first.reserve(ensemble.features + 1);
  for (size_t feature = 0; feature < ensemble.features; ++feature) {
    first.push_back(u32(size()));
    for (size_t reading = 0; reading < kReadings; ++reading) {
      if (!seen[(feature + 1) * kReadings + reading]) continue;
      features.push_back(u32(feature));
      readings.push_back(u8(2 * reading));
    }
  }
  first.push_back(u32(size()));
}

bool ModelInputs::fit_float(const Table& table) const {
  if (table.is_sparse()) return table.sparse.values.fits_float();
  return std::all_of(features.begin(), features.end(),
                     [&](u32 feature) { return table.columns[feature].fits_float(); });
}

template <class Real>
InputReader<Real>::InputReader(const ModelInputs& inputs, const Table& table, size_t most_rows)
    : inputs_(inputs), table_(table), stride_(round_up(most_rows, 32) + 16) {
  if (!table.is_sparse()) values_ = Buffer<Real>(stride_ * std::min(inputs.size(), kColumnsAtOnce));
}

template <class Real>
void InputReader<Real>::read(Range rows, Visit visit) {
  table_.is_sparse() ? read_sparse(rows, visit) : read_dense(rows, visit);
}

template <class Real>
void InputReader<Real>::read_dense(Range rows, Visit visit) {
  const Planes<Real> columns{values_.data(), stride_};
  for (size_t begin = 0; begin < inputs_.size(); begin += kColumnsAtOnce) {
    const size_t count = std::min(kColumnsAtOnce, inputs_.size() - begin);
    const auto features = std::span(inputs_.features).subspan(begin, count);
    if constexpr (sizeof(Real) == 4) {
      read_float_columns(table_, rows, features, columns);
    } else {
      read_double_columns(table_, rows, features, columns);
    }
    for (size_t k = 0; k < count; ++k)
      hand_over(begin + k, {columns[k], rows.size()}, nullptr, visit);
  }
}

/// A counting sort of the block's entries by input.
template <class Real>
void InputReader<Real>::read_sparse(Range rows, Visit visit) {
  const SparseRows& sparse = table_.sparse;
  entries_.clear();
  positions_.assign(inputs_.size(), 1);
  for (size_t i = 0; i < rows.size(); ++i) {
    const Range entries = sparse.entries(rows.begin + i);
    for (size_t k = entries.begin; k < entries.end; ++k) {
      const u32* used = &inputs_.first[sparse.features[k]];
      for (u32 input = used[0]; input < used[1]; ++input) {
        entries_.push_back({input, u32(i), Real(sparse.values[k])});
        ++positions_[input];
      }
    }
  }
  size_t total = 0;
  for (size_t& position : positions_) total += std::exchange(position, total);
  if (values_.size() < total) {
    values_ = Buffer<Real>(2 * total);
    entry_rows_.resize(2 * total);
  }
  for (const Entry& entry : entries_) {
    const size_t position = positions_[entry.input]++;
    values_[position] = entry.value;
    entry_rows_[position] = u16(entry.row);
  }
  for (size_t input = 0, begin = 0; input < inputs_.size(); begin = positions_[input++] + 1) {
    values_[positions_[input]] = Real(inputs_.absent);
    hand_over(input, {&values_[begin], positions_[input] + 1 - begin}, &entry_rows_[begin], visit);
  }
}

template <class Real>
void InputReader<Real>::hand_over(size_t input, std::span<Real> values, const u16* entry_rows,
                                  Visit visit) const {
  if (inputs_.readings[input] & kZeroIsMissing) {
    for (Real& value : values) value = counts_as_zero(value) ? Real(kMissing) : value;
  }
  visit(input, {values, entry_rows});
}

template class InputReader<float>;
template class InputReader<double>;

}  // namespace bocage
