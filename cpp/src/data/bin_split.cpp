#include "data/bin_split.h"

namespace bocage {

BinSplit::BinSplit(const BinnedMatrix& matrix, size_t feature, double threshold,
                   std::span<const i32> categories, bool missing_left) {
  const FeatureBins& bins = matrix.features[feature];
  const size_t count = bins.missing_bin() + 1;
  if (count > few_sides_.size()) many_sides_.resize(count);
  const std::span<u8> sides(many_sides_.empty() ? few_sides_.data() : many_sides_.data(), count);
  std::fill(sides.begin(), sides.end(), 1);
  if (bins.is_categorical()) {
    for (const i32 code : categories) {
      if (u32(code) < bins.categories) sides[code] = 0;
    }
  } else {
    std::fill_n(sides.begin(), bins.bin_of(threshold) + 1, 0);
  }
  sides.back() = !missing_left;
  usual_side_ = sides[bins.common_bin];

  const auto [kind, index] = matrix.homes[feature];
  if (kind == BinnedMatrix::Home::sparse) sparse_ = &matrix.sparse[index];
  if (kind != BinnedMatrix::Home::dense) return;
  const DenseColumn& column = matrix.dense[index];
  bytes_ = column.bytes;
  words_ = column.words;
  stride_ = column.stride;
  if (!column.is_packed()) return;
  std::array<u8, 256> by_code{};
  const std::vector<u8>& bin_of_code = matrix.bins_of_codes[feature];
  std::transform(bin_of_code.begin(), bin_of_code.end(), by_code.begin(),
                 [=](u8 bin) { return sides[bin]; });
  few_sides_ = by_code;
  many_sides_.clear();
}

std::optional<BinSplit> BinSplit::of_node(const BinnedMatrix& matrix, const Tree& tree,
                                          size_t node) {
  const size_t feature = tree.feature[node];
  const FeatureBins& bins = matrix.features[feature];
  const u8 flags = tree.flags[node];
  const double threshold = tree.threshold[node];
  const bool is_categorical = flags & kCategorical;
  const bool is_between_bins = is_categorical || threshold == kInfinity ||
                               std::binary_search(bins.cuts.begin(), bins.cuts.end(), threshold);
  if (!is_between_bins || is_categorical != bins.is_categorical() || (flags & kZeroIsMissing) ||
      matrix.homes[feature].kind == BinnedMatrix::Home::none) {
    return std::nullopt;
  }
  return BinSplit(matrix, feature, threshold,
                  is_categorical ? tree.category_set(node) : std::span<const i32>(),
                  flags & kMissingLeft);
}

std::array<Range, 2> BinSplit::divide(RowItem* items, Range place, u32 larger_side, u8* marks,
                                      RowItem* spare) const {
  const std::span<RowItem> own(items + place.begin, place.size());
  size_t middle = place.begin;
  with_sides(own, marks,
             [&](RowSides sides) { middle += partition_items(sides, larger_side, own, spare); });
  const Range front{place.begin, middle}, back{middle, place.end};
  return larger_side == 0 ? std::array{front, back} : std::array{back, front};
}

Range BinSplit::entries_in(Range span) const {
  const auto& rows = sparse_->rows;
  const auto begin = std::lower_bound(rows.begin(), rows.end(), span.begin);
  return {size_t(begin - rows.begin()),
          size_t(std::lower_bound(begin, rows.end(), span.end) - rows.begin())};
}

}  // namespace bocage
