#include "data/column_counts.h"

#include "base/parallel.h"
#include "base/read_columns.h"
#include "encode/lookup.h"

namespace bocage {
namespace {

constexpr size_t kBlockRows = 256;
constexpr size_t kBlockStride = kBlockRows + 16;
constexpr size_t kWidestGroup = 16;
constexpr size_t kPartRows = 65536;

/// Neighbouring features are read together, since a row-major table has them in one cache line.
/// Floats are read as they are, since only that transposes them in registers.
template <class Real, class AddRun>
void scan_group(const Table& table, std::span<const u32> features, Range group, Range part,
                const AddRun& add) {
  alignas(64) Real buffer[kWidestGroup * kBlockStride];
  const Planes<Real> block{buffer, kBlockStride};
  for (size_t begin = part.begin; begin < part.end; begin += kBlockRows) {
    const Range rows{begin, std::min(part.end, begin + kBlockRows)};
    if constexpr (sizeof(Real) == 4) {
      read_float_columns(table, rows, features.subspan(group.begin, group.size()), block);
    } else {
      read_double_columns(table, rows, features.subspan(group.begin, group.size()), block);
    }
    for (size_t k = 0; k < group.size(); ++k) {
      add(group.begin + k, std::span<const Real>(block[k], rows.size()));
    }
    check_interrupt();
  }
}

/// Passes every value of `features` to add_run(place, values) or add(place, value, rows). A dense
/// table's rows are cut into `parts`, and each part has a run of places of its own.
template <class Add, class AddRun>
void scan(const Table& table, std::span<const u32> features, size_t parts, const Add& add,
          const AddRun& add_run) {
  if (!table.is_sparse()) {
    const size_t count = features.size();
    const size_t groups =
        std::min(count, std::max(divide_up(count, kWidestGroup), divide_up(thread_count(), parts)));
    return parallel_for(groups * parts, [&](size_t task, size_t) {
      const size_t part = task / groups;
      const Range group = share_of(count, task % groups, groups),
                  rows = share_of(table.rows, part, parts);
      const auto add_to_part = [&](size_t place, auto values) {
        add_run(part * count + place, values);
      };
      const auto is_float = [&](u32 feature) { return table.columns[feature].fits_float(); };
      std::ranges::all_of(features.subspan(group.begin, group.size()), is_float)
          ? scan_group<float>(table, features, group, rows, add_to_part)
          : scan_group<double>(table, features, group, rows, add_to_part);
    });
  }
  std::vector<i32> places(table.features, -1);
  for (size_t place = 0; place < features.size(); ++place) places[features[place]] = i32(place);
  std::vector<i64> absent(features.size(), i64(table.rows));
  for (size_t entry = 0; entry < size_t(table.sparse.starts.back()); ++entry) {
    const i32 place = places[table.sparse.features[entry]];
    if (place < 0) continue;
    add(place, table.sparse.values[entry], 1);
    --absent[place];
  }
  for (size_t place = 0; place < features.size(); ++place) {
    add(place, table.sparse.absent(), absent[place]);
  }
}

template <class Add>
void scan(const Table& table, std::span<const u32> features, const Add& add) {
  scan(table, features, 1, add, [&](size_t place, auto values) {
    for (const double value : values) add(place, value, 1);
  });
}

}  // namespace

std::vector<Census> column_censuses(const Table& table, std::span<const u32> features) {
  const size_t parts = table.is_sparse() ? 1 : std::min(thread_count(), table.rows / kPartRows + 1);
  std::vector<Census> censuses(parts * features.size());
  const auto add = [&](size_t place, double value, i64 rows) {
    if (value == 0 || rows == 0) return;
    censuses[place].add(value == value ? Census{0, rows, value, value} : Census{.missing = rows});
  };
  scan(table, features, parts, add, [&](size_t place, auto values) {
    if constexpr (sizeof values[0] == 4) {
      censuses[place].add(take_float_census(values));
    } else {
      censuses[place].add(take_census(values));
    }
  });
  for (size_t place = features.size(); place < censuses.size(); ++place) {
    censuses[place % features.size()].add(censuses[place]);
  }
  censuses.resize(features.size());
  return censuses;
}

void count_below(const Table& table, std::span<const u32> features, Planes<const double> edges,
                 Planes<i64> counts) {
  scan(table, features, [&](size_t place, double value, i64 rows) {
    for (size_t j = 0; j < edges.stride; ++j) counts[place][j] += rows * (value < edges[place][j]);
  });
}

std::vector<std::vector<i64>> count_levels(const Table& table, std::span<const u32> features,
                                           std::span<const u32> levels) {
  std::vector<std::vector<i64>> counts;
  for (const size_t count : levels) counts.emplace_back(count + 1);
  scan(table, features, [&](size_t place, double code, i64 rows) {
    if (code >= 0 && code < levels[place]) counts[place][size_t(code)] += rows;
    if (code == kUnseenLevel) counts[place].back() += rows;
  });
  return counts;
}

}  // namespace bocage
