#include "exact/presorted.h"

#include "data/float64_detail.h"
#include "exact/sort_columns.h"
#include "model/thresholds.h"

namespace bocage::exact {
namespace {

constexpr size_t kLinksPerCopy = 1 << 15;

/// Divides the links of `run`, read from `links`, between `left` and `right`.
std::pair<Run, Run> divide_run(const Run& run, const u32* links, const RowBits& goes_left,
                               u32* left, u32* right) {
  u32 done = 0, lefts = 0;
  const auto divide_up_to = [&](u32 end) {
    if (end > done) {
      lefts += u32(divide_links({links + done, end - done}, goes_left.words.data(), left + lefts,
                                right + (done - lefts)));
    }
    done = end;
    return lefts;
  };
  const u32 negatives = divide_up_to(run.negatives);
  const u32 present = divide_up_to(run.present);
  const u32 size = divide_up_to(run.size);
  return {{run.begin, run.feature, run.fits_float32, negatives, present, size},
          {run.begin + size, run.feature, run.fits_float32, run.negatives - negatives,
           run.present - present, run.size - size}};
}

std::vector<double> distinct_values(SortedColumn column, size_t rows) {
  std::vector<double> values;
  values.reserve(column.present.size() + 1);
  for (const ColumnCell& cell : column.present) {
    if (values.empty() || cell.value != values.back()) values.push_back(cell.value);
  }
  if (column.present.size() + column.missing.size() < rows) {
    values.insert(std::lower_bound(values.begin(), values.end(), 0.0), 0.0);
  }
  return values;
}

}  // namespace

PresortedColumns::PresortedColumns(const Table& table, std::span<const u32> categories,
                                   Range features)
    : originals_(features.size()) {
  sort_columns(table, categories, features, [&](size_t feature, SortedColumn column) {
    auto& [run, links] = originals_[feature - features.begin];
    links.reserve(column.present.size() + column.missing.size());
    const std::vector<double> values = distinct_values(column, table.rows);
    run.fits_float32 = all_fit_float32(values);
    const bool is_fine = run.fits_float32 || has_float64_detail(values);
    double previous = kMissing;
    for (const ColumnCell& cell : column.present) {
      if (!is_fine && same_float32(cell.value, 0)) continue;  // it joins the unlisted zeros
      const bool is_new = is_fine ? cell.value != previous : !same_float32(cell.value, previous);
      links.push_back(cell.row | (is_new ? kNewValue : 0));
      run.negatives += cell.value < 0;
      previous = cell.value;
    }
    run.present = u32(links.size());
    for (const ColumnCell& cell : column.missing) links.push_back(cell.row);
    run.feature = u32(feature);
    run.size = u32(links.size());
  });
  std::erase_if(originals_, [](const Original& original) { return original.links.empty(); });
  size_t total = 0;
  for (Original& original : originals_) {
    original.run.begin = total;
    total += original.run.size;
  }
  working_ = Buffer<u32>(total);
}

std::vector<Run> PresortedColumns::restart(std::span<const u8> features, const RowBits* sampled) {
  std::vector<Run> runs(originals_.size());
  std::vector<std::vector<u32>> unsampled(thread_count());
  const size_t block_size = divide_up(kLinksPerCopy * runs.size() + 1, working_.size() + 1);
  parallel_blocks(runs.size(), block_size, [&](Range block, size_t thread) {
    for (size_t i = block.begin; i < block.end; ++i) {
      const auto& [run, links] = originals_[i];
      if (!features.empty() && !features[run.feature]) continue;
      if (sampled == nullptr) {
        std::copy(links.begin(), links.end(), &working_[run.begin]);
        runs[i] = run;
        continue;
      }
      std::vector<u32>& spare = unsampled[thread];
      spare.resize(std::max(spare.size(), links.size()));
      runs[i] = divide_run(run, links.data(), *sampled, &working_[run.begin], spare.data()).first;
    }
  });
  std::erase_if(runs, [](const Run& run) { return run.size == 0; });
  return runs;
}

std::pair<Run, Run> PresortedColumns::divide(const Run& run, const RowBits& goes_left, u32* spare) {
  u32* links = &working_[run.begin];
  const auto children = divide_run(run, links, goes_left, links, spare);
  std::copy_n(spare, children.second.size, &working_[children.second.begin]);
  return children;
}

}  // namespace bocage::exact
