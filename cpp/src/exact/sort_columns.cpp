#include "exact/sort_columns.h"

#include <array>
#include <numeric>

#include "base/math.h"
#include "base/ordering.h"
#include "base/radix_sort.h"

namespace bocage {
namespace {

/// The entries of a sparse table, regrouped by feature.
struct SparseColumns {
  std::vector<size_t> starts;
  std::vector<u32> rows;
  std::vector<u32> places;  // within the row

  explicit SparseColumns(const Table& table) {
    if (!table.is_sparse()) return;
    const SparseRows& sparse = table.sparse;
    starts.assign(table.features + 1, 0);
    for (i64 entry = sparse.starts[0]; entry < sparse.starts[table.rows]; ++entry) {
      ++starts[sparse.features[entry] + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    rows.resize(starts.back());
    places.resize(starts.back());
    std::vector<size_t> next = starts;
    for (size_t row = 0; row < table.rows; ++row) {
      const Range entries = sparse.entries(row);
      for (size_t place = 0; place < entries.size(); ++place) {
        const size_t slot = next[sparse.features[entries.begin + place]]++;
        rows[slot] = u32(row);
        places[slot] = u32(place);
      }
      if (row % 4096 == 0) check_interrupt();
    }
  }
};

/// One thread's working space.
class ColumnSorter {
 public:
  SortedColumn sort(const Table& table, const SparseColumns& sparse, size_t feature, u32 levels) {
    size_t count = table.is_sparse() ? read_sparse(table, sparse, feature)
                                     : read_dense(table.columns[feature], table.rows);
    count = set_aside_missing(count, levels);
    spare_.resize(cells_.size());
    const std::span cells(cells_.data(), count);
    if ((table.is_sparse() ? table.sparse.values : table.columns[feature]).fits_float()) {
      // As floats these values have shorter keys, which saves a pass.
      for (ColumnCell& cell : cells) {
        const u32 bits = std::bit_cast<u32>(float(cell.value));
        cell.short_key = cell.value < 0 ? 0 - bits : bits | u32{1} << 31;
      }
      return {sort_by(cells, [](const ColumnCell& cell) { return u64{cell.short_key}; }), missing_};
    }
    const auto key_of = [](const ColumnCell& cell) {
      return u64(math::order_key(cell.value)) ^ kSignBit;
    };
    return {sort_by(cells, key_of), missing_};
  }

 private:
  template <class KeyOf>
  std::span<const ColumnCell> sort_by(std::span<ColumnCell> cells, const KeyOf& key_of) {
    u64 varying = 0;
    for (const ColumnCell& cell : cells) varying |= key_of(cell) ^ key_of(cells[0]);
    return {radix_sort(cells, spare_.data(), varying, key_of), cells.size()};
  }

  size_t read_dense(const Column& column, size_t rows) {
    cells_.resize(rows);
    std::array<double, 512> values;
    size_t count = 0;
    for (size_t first = 0; first < rows; first += values.size()) {
      const Range block{first, std::min(rows, first + values.size())};
      column.read(block, values.data());
      for (size_t i = 0; i < block.size(); ++i) {
        cells_[count] = {values[i], u32(first + i)};
        count += values[i] != 0;
      }
    }
    return count;
  }

  size_t read_sparse(const Table& table, const SparseColumns& sparse, size_t feature) {
    cells_.clear();
    u32 next_row = 0;
    const auto list_absent_before = [&](size_t row) {
      if (!table.sparse.absent_is_missing) return;
      for (; next_row < row; ++next_row) cells_.push_back({kMissing, next_row});
      ++next_row;
    };
    for (size_t slot = sparse.starts[feature]; slot < sparse.starts[feature + 1]; ++slot) {
      const u32 row = sparse.rows[slot];
      const double value = table.sparse.values[table.sparse.starts[row] + sparse.places[slot]];
      list_absent_before(row);
      if (value != 0) cells_.push_back({value, row});
    }
    list_absent_before(table.rows);
    return cells_.size();
  }

  size_t set_aside_missing(size_t count, u32 levels) {
    missing_.clear();
    size_t kept = 0;
    for (ColumnCell cell : std::span(cells_.data(), count)) {
      if (levels > 0) {
        cell.value = cell.value >= 0 && cell.value < levels ? double(u32(cell.value)) : kMissing;
      }
      if (cell.value != cell.value) {
        missing_.push_back(cell);
      } else if (cell.value != 0) {
        cells_[kept++] = cell;
      }
    }
    return kept;
  }

  std::vector<ColumnCell> cells_;
  std::vector<ColumnCell> spare_;
  std::vector<ColumnCell> missing_;
};

}  // namespace

void sort_columns(const Table& table, std::span<const u32> categories, Range features,
                  FunctionRef<void(size_t, SortedColumn)> visit) {
  const SparseColumns sparse(table);
  std::vector<ColumnSorter> sorters(thread_count());
  parallel_for(features.size(), [&](size_t index, size_t thread) {
    const size_t feature = features.begin + index;
    visit(feature, sorters[thread].sort(table, sparse, feature, categories[feature]));
  });
}

}  // namespace bocage
