#include "data/binned_matrix.h"

#include <bit>

#include "base/bucketize.h"
#include "base/read_columns.h"
#include "data/column_packing.h"

namespace bocage {
namespace {

/// From this share of rows in one bin, listing the others is smaller and faster than a column.
constexpr float kSparseShare = 0.85f;
constexpr size_t kBlockRows = 512;
constexpr size_t kBlockStride = kBlockRows + 16;
constexpr size_t kBlocksPerTask = 8;
constexpr size_t kFeaturesAtOnce = 16;
constexpr size_t kHugePage = size_t{2} << 20;

struct SparseEntry {
  u32 column;
  u32 row;
  u16 bin;
};

using Entries = std::vector<SparseEntry>;

class BinWriter {
 public:
  BinWriter(BinnedMatrix& matrix, bool is_training) : matrix_(matrix) {
    // The columns that packing may replace get memory of their own, which it then frees.
    std::vector<u32> lasting, packable;
    for (u32 feature = 0; feature < matrix.features.size(); ++feature) {
      const FeatureBins& bins = matrix.features[feature];
      const u32 codes = is_training ? bins.size() : bins.missing_bin() + 1;
      fits_byte_.push_back(codes <= 256);
      if (bins.size() < 2) continue;
      if (bins.common_share >= kSparseShare) {
        matrix.sparse.push_back({feature, {}, {}});
      } else {
        (is_training && codes <= kMostPackableBins ? packable : lasting).push_back(feature);
      }
    }
    allocate(lasting);
    allocate(packable);
    matrix.index_columns();
  }

  void write(const Table& batch, size_t first_row) {
    batch.is_sparse() ? list_absent(batch.sparse.absent()) : prepare_for_dense(batch);
    constexpr size_t kTaskRows = kBlockRows * kBlocksPerTask;
    const size_t task_rows = batch.rows < 8 * kTaskRows ? kBlockRows : kTaskRows;
    std::vector<Entries> entries(divide_up(batch.rows, task_rows));
    parallel_blocks(batch.rows, task_rows, [&](Range rows, size_t) {
      Entries& found = entries[rows.begin / task_rows];
      if (batch.is_sparse()) return write_sparse(batch, rows, first_row, found);
      for (size_t begin = rows.begin; begin < rows.end; begin += kBlockRows) {
        const Range block{begin, std::min(rows.end, begin + kBlockRows)};
        write_dense<float>(batch, block, read_as_float_, first_row, found);
        write_dense<double>(batch, block, read_as_double_, first_row, found);
      }
    });
    append(entries);
  }

 private:
  void allocate(std::span<const u32> features) {
    // The odd cache line keeps columns from sharing cache sets.
    const size_t stride = round_up(matrix_.rows, 128) + 64;
    size_t bytes = 0;
    for (const u32 feature : features) bytes += fits_byte_[feature] ? stride : 2 * stride;
    u8* next = matrix_.memory.emplace_back(bytes).data();
    // Every block of rows writes to all the columns, so the first would map them all by itself.
    parallel_blocks(bytes, kHugePage, [=](Range page, size_t) { next[page.begin] = 0; });
    for (const u32 feature : features) {
      DenseColumn& column = matrix_.dense.emplace_back();
      column.features = {feature};
      targets_.push_back(next);
      if (fits_byte_[feature]) {
        column.bytes = next;
      } else {
        column.words = reinterpret_cast<u16*>(next);
      }
      next += fits_byte_[feature] ? stride : 2 * stride;
    }
  }

  /// An absent sparse entry needs writing only where its bin is not what its column holds by
  /// default. Those features are dense or nearly always present, so visiting them in every row is
  /// no waste.
  void list_absent(double value) {
    absent_.clear();
    for (u32 feature = 0; feature < matrix_.features.size(); ++feature) {
      const FeatureBins& bins = matrix_.features[feature];
      const auto kind = matrix_.homes[feature].kind;
      const u32 bin = bins.bin_of(value);
      const u32 by_default = kind == BinnedMatrix::Home::sparse ? bins.common_bin : 0;
      if (kind != BinnedMatrix::Home::none && bin != by_default) absent_.push_back({feature, bin});
    }
  }

  void prepare_for_dense(const Table& batch) {
    read_as_float_.clear();
    read_as_double_.clear();
    for (u32 feature = 0; feature < batch.features; ++feature) {
      if (matrix_.homes[feature].kind == BinnedMatrix::Home::none) continue;
      const bool as_float = fits_byte_[feature] && batch.columns[feature].fits_float();
      (as_float ? read_as_float_ : read_as_double_).push_back(feature);
    }
    if (!searches_.empty()) return;
    searches_.resize(matrix_.features.size());
    parallel_blocks(searches_.size(), 64, [&](Range features, size_t) {
      for (size_t feature = features.begin; feature < features.end; ++feature) {
        const FeatureBins& bins = matrix_.features[feature];
        // Where the missing bin would not fit a byte, no row is in it.
        const u32 missing = std::min(bins.bin_of(kMissing), fits_byte_[feature] ? 255u : 65535u);
        searches_[feature] = CutSearch(bins.cuts, missing);
      }
    });
  }

  template <class Real, class Code>
  void find_codes(std::span<const Real> values, size_t feature, Code* __restrict codes) const {
    if (const auto levels = Real(matrix_.features[feature].categories); levels > 0) {
      for (size_t i = 0; i < values.size(); ++i) {
        const Real code = values[i] >= 0 ? values[i] : levels;
        codes[i] = Code(i32(code < levels ? code : levels));
      }
    } else if constexpr (sizeof(Code) == 2) {
      doubles_to_words(searches_[feature], values, codes);
    } else if constexpr (std::is_same_v<Real, float>) {
      floats_to_bytes(searches_[feature], values, codes);
    } else {
      doubles_to_bytes(searches_[feature], values, codes);
    }
  }

  template <class Code, class Real>
  void write_column(std::span<const Real> values, size_t start, size_t feature,
                    Entries& entries) const {
    const auto [kind, column] = matrix_.homes[feature];

    if (kind == BinnedMatrix::Home::dense) {
      Code* codes = reinterpret_cast<Code*>(targets_[column]);
      return find_codes(values, feature, codes + start);
    }
    constexpr size_t kPerWord = sizeof(u64) / sizeof(Code);
    const auto common = Code(matrix_.features[feature].common_bin);
    const u64 all_common = common * (~u64{0} / std::numeric_limits<Code>::max());
    Code codes[kBlockRows + kPerWord];
    find_codes(values, feature, codes);
    std::fill_n(codes + values.size(), kPerWord, common);
    for (size_t word = 0; word < values.size(); word += kPerWord) {
      u64 others;
      std::memcpy(&others, codes + word, sizeof others);
      for (others ^= all_common; others != 0;) {
        const size_t lane = size_t(std::countr_zero(others)) / (8 * sizeof(Code));
        entries.push_back({column, u32(start + word + lane), codes[word + lane]});
        others &= ~(u64{std::numeric_limits<Code>::max()} << lane * 8 * sizeof(Code));
      }
    }
  }

  template <class Real>
  void write_dense(const Table& batch, Range rows, std::span<const u32> features, size_t first_row,
                   Entries& entries) const {
    alignas(64) Real buffer[kFeaturesAtOnce * kBlockStride];
    const Planes<Real> block{buffer, kBlockStride};
    for (size_t first = 0; first < features.size(); first += kFeaturesAtOnce) {
      const auto group =
          features.subspan(first, std::min(kFeaturesAtOnce, features.size() - first));
      if constexpr (std::is_same_v<Real, float>) {
        read_float_columns(batch, rows, group, block);
      } else {
        read_double_columns(batch, rows, group, block);
      }
      for (size_t i = 0; i < group.size(); ++i) {
        const std::span<const Real> values(block[i], rows.size());
        if (fits_byte_[group[i]]) {
          write_column<u8>(values, first_row + rows.begin, group[i], entries);
        } else if constexpr (std::is_same_v<Real, double>) {
          write_column<u16>(values, first_row + rows.begin, group[i], entries);
        }
      }
    }
  }

  void write_cell(size_t row, u32 feature, u32 bin, Entries& entries) const {
    const auto [kind, column] = matrix_.homes[feature];
    if (kind == BinnedMatrix::Home::sparse) {
      if (bin != matrix_.features[feature].common_bin)
        entries.push_back({column, u32(row), u16(bin)});
    } else if (kind == BinnedMatrix::Home::dense && fits_byte_[feature]) {
      targets_[column][row] = u8(bin);
    } else if (kind == BinnedMatrix::Home::dense) {
      reinterpret_cast<u16*>(targets_[column])[row] = u16(bin);
    }
  }

  void write_sparse(const Table& batch, Range rows, size_t first_row, Entries& entries) const {
    for (size_t row = rows.begin; row < rows.end; ++row) {
      auto next = absent_.begin();
      const auto write_absent_before = [&](u32 feature) {
        for (; next != absent_.end() && next->feature <= feature; ++next) {
          if (next->feature < feature)
            write_cell(first_row + row, next->feature, next->bin, entries);
        }
      };
      const Range present = batch.sparse.entries(row);
      for (size_t entry = present.begin; entry < present.end; ++entry) {
        const auto feature = u32(batch.sparse.features[entry]);
        write_absent_before(feature);
        const u32 bin = matrix_.features[feature].bin_of(batch.sparse.values[entry]);
        write_cell(first_row + row, feature, bin, entries);
      }
      write_absent_before(u32(batch.features));
    }
  }

  void append(const std::vector<Entries>& entries) {
    if (matrix_.sparse.empty()) return;
    parallel_for(thread_count(), [&, parts = thread_count()](size_t part, size_t) {
      const Range own = share_of(matrix_.sparse.size(), part, parts);
      for (const Entries& block : entries) {
        for (const auto [column, row, bin] : block) {
          if (column - own.begin >= own.size()) continue;
          matrix_.sparse[column].rows.push_back(row);
          matrix_.sparse[column].bins.push_back(bin);
        }
      }
    });
  }

  BinnedMatrix& matrix_;
  std::vector<u8> fits_byte_;  // by feature
  std::vector<CutSearch> searches_;
  std::vector<u32> read_as_float_;
  std::vector<u32> read_as_double_;
  std::vector<FeatureBin> absent_;
  std::vector<u8*> targets_;  // by dense column
};

BinnedMatrix write_bins(const Batches& batches, std::span<const FeatureBins> features,
                        bool is_training) {
  BinnedMatrix matrix;
  matrix.rows = batches.rows;
  matrix.features = features;
  BinWriter writer(matrix, is_training);
  batches.for_each([&](const Table& batch, size_t first_row) { writer.write(batch, first_row); });
  return matrix;
}

}  // namespace

void BinnedMatrix::index_columns() {
  homes.assign(features.size(), {});
  for (u32 column = 0; column < dense.size(); ++column) {
    for (const u32 feature : dense[column].features) homes[feature] = {Home::dense, column};
    const auto& combinations = dense[column].combinations;
    if (combinations.empty()) continue;
    bins_of_codes.resize(features.size());
    for (const u32 feature : dense[column].features) {
      bins_of_codes[feature].assign(combinations.size(), u8(features[feature].common_bin));
    }
    for (size_t code = 0; code < combinations.size(); ++code) {
      for (const auto [feature, bin] : combinations[code]) bins_of_codes[feature][code] = u8(bin);
    }
  }
  for (u32 column = 0; column < sparse.size(); ++column) {
    homes[sparse[column].feature] = {Home::sparse, column};
  }
}

BinnedMatrix bin_training_rows(const Batches& batches, std::span<const FeatureBins> features) {
  BinnedMatrix matrix = write_bins(batches, features, true);
  pack_columns(matrix);
  matrix.memory.erase(matrix.memory.begin() + 1);  // the packable columns as first written
  return matrix;
}

BinnedMatrix bin_other_rows(const Table& table, std::span<const FeatureBins> features) {
  return write_bins(Batches::of(table, {}), features, false);
}

}  // namespace bocage
