#include "exact/run_search.h"

#include "model/thresholds.h"
#include "split/rules.h"

namespace bocage::exact {

RunSearch::RunSearch(const Table& table, std::span<const u32> categories, const TreeConfig& config,
                     const FixedSums* row_sums)
    : table_(table),
      categories_(categories),
      config_(config),
      row_sums_(row_sums),
      gradients_(table.rows + 1),
      hessians_(table.rows + 1) {}

/// Each link overwrites the sums of its value, so the last one leaves them complete.
void RunSearch::add_values(std::span<const u32> links) {
  const FixedSums* row_sums = row_sums_;
  i64* gradients = gradients_.data();
  i64* hessians = hessians_.data();
  FixedSums running = running_;
  size_t values = values_;
  for (const u32 link : links) {
    running += row_sums[row_of(link)];
    values += link / kNewValue;
    gradients[values - 1] = running.gradient;
    hessians[values - 1] = running.hessian_rows;
  }
  running_ = running;
  values_ = values;
}

void RunSearch::improve(const NodeSearch& search, const Run& run, std::span<const u32> links) {
  run_ = run;
  links_ = links;
  values_ = 0;
  running_ = missing_ = {};
  zero_rows_ = size_t(search.node.sums.rows) - run.size;
  for (const u32 link : links.subspan(run.present)) missing_ += row_sums_[row_of(link)];

  add_values(links.first(run.negatives));
  const size_t zero = values_;
  if (zero_rows_ > 0) {
    gradients_[values_] = running_.gradient;
    hessians_[values_++] = running_.hessian_rows;
  }
  add_values(links.subspan(run.negatives, run.present - run.negatives));
  if (zero_rows_ > 0) {
    const FixedSums zeros = search.scan.total - running_ - missing_;
    for (i64& sum : std::span(&gradients_[zero], values_ - zero)) sum += zeros.gradient;
    for (i64& sum : std::span(&hessians_[zero], values_ - zero)) sum += zeros.hessian_rows;
  }

  const bool has_missing = run.present < run.size;
  if (values_ + has_missing < 2) return;
  if (categories_[run.feature] > 0) return scan_levels(search);
  scan_numbers(search, false);
  if (has_missing) scan_numbers(search, true);
}

/// The value at a place in the order of all the node's rows that are not missing.
double RunSearch::value_at(size_t place) const {
  if (place >= run_.negatives) {
    if (place < run_.negatives + zero_rows_) return 0;
    place -= zero_rows_;
  }
  return table_.at(row_of(links_[place]), run_.feature);
}

void RunSearch::scan_numbers(const NodeSearch& search, bool missing_left) {
  const auto feature = i32(run_.feature);
  const bool has_missing = run_.present < run_.size;
  const Range tried = candidates_to_try(values_ + has_missing - 1, config_.random_thresholds,
                                        search.node.key, feature);
  const FixedSums extra = missing_left ? missing_ : FixedSums{};
  const LeftSums left = LeftSums{gradients_.data(), hessians_.data(), values_, extra}.slice(tried);
  Split& best = search.best;
  const Boundary found = best_boundary(search.scan, left, config_.direction(feature), best.gain);
  if (!found.found() || !beats(found.gain, feature, best)) return;

  best = search.scan.split_at(feature, found.gain, left[found.position]);
  if (has_missing) best.missing_left = missing_left;
  const auto below = size_t(search.scan.scale.rows(left[found.position] - extra));
  best.threshold = tried.begin + found.position == values_ - 1
                       ? kInfinity
                       : threshold_between(value_at(below - 1), value_at(below), run_.fits_float32);
  best.fits_float32 = run_.fits_float32;
}

/// A level's code costs a cache miss to read. Until the feature wins, its first place stands in.
void RunSearch::scan_levels(const NodeSearch& search) {
  levels_.restart(values_ + 1);
  FixedSums before;
  for (size_t value = 0; value < values_; ++value) {
    const FixedSums through{gradients_[value], hessians_[value]};
    levels_.push_back(through - before, i32(search.scan.scale.rows(before)));
    before = through;
  }
  if (run_.present < run_.size) levels_.push_back(missing_, kMissingLevel);
  category_search_.improve(search.best, search.scan, config_, search.node, i32(run_.feature),
                           categories_[run_.feature], levels_);
  if (search.best.feature != i32(run_.feature)) return;
  for (i32& level : search.best.categories) level = i32(value_at(size_t(level)));
}

}  // namespace bocage::exact
